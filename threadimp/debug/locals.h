// GTHREAD_CHECK=locals: finds pointers to the locals of a swapped thread that is waiting.
//
// Swapped threads are copied out and in as ever, but each runs at addresses of its own, which are
// mapped only while it runs. So a waiting one costs no more memory, and no mapping.

#ifndef THREADIMP_DEBUG_LOCALS_H_
#define THREADIMP_DEBUG_LOCALS_H_

#include <ucontext.h>

#include <optional>
#include <span>

#include "gthread/memory/pages.h"
#include "threadimp/scheduler/scheduler.h"

namespace threadimp::debug {

// Reads GTHREAD_CHECK, and faults on an unknown value. False if out of address space.
bool start_checks(internal::Scheduler& scheduler, gthread::internal::Placement placement);
void stop_checks();

// Turns the check on or off, unless GTHREAD_CHECK has decided or a swapped thread is alive.
void want_checks(internal::Scheduler& scheduler, bool wanted);

// The rest are for a signal handler.

// What stands in for the master stack; empty unless the thread has run under the check.
std::span<char> checked_stack_of(const ThreadImp* thread);

struct StrayAccess {
  const char* address;
  internal::Scheduler* scheduler;
  const ThreadImp* owner;  // Null if it has ended.
};

std::optional<StrayAccess> find_stray_access(const char* address);

void report(const StrayAccess& access, const ucontext_t& context);

}  // namespace threadimp::debug

#endif  // THREADIMP_DEBUG_LOCALS_H_

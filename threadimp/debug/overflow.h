// Telling a stack overflow from other faults, inside a signal handler.

#ifndef THREADIMP_DEBUG_OVERFLOW_H_
#define THREADIMP_DEBUG_OVERFLOW_H_

#include <ucontext.h>

#include <csignal>
#include <cstddef>
#include <optional>

#include "threadimp/scheduler/thread.h"

namespace threadimp::debug {

struct Overflow {
  const ThreadImp* thread;
  size_t stack_bytes;
  const char* stack;  // What the report calls it.
};

// Measures the stack that the caller is on, which a handler could not.
void note_master_stack();

std::optional<Overflow> find_overflow(const siginfo_t& info, const ucontext_t& context);

void report(const Overflow& overflow, const ucontext_t& context);

}  // namespace threadimp::debug

#endif  // THREADIMP_DEBUG_OVERFLOW_H_

// The schedulers of the process, for those who come from outside: debuggers and signal handlers.

#ifndef THREADIMP_DEBUG_REGISTRY_H_
#define THREADIMP_DEBUG_REGISTRY_H_

#include <sys/types.h>

#include <atomic>

#include "threadimp/scheduler/scheduler.h"

namespace threadimp::debug {

// Entries are reused and never freed, so the list can be walked at any moment.
struct SchedulerEntry {
  SchedulerEntry* next = nullptr;
  std::atomic<pid_t> kernel_thread = 0;  // 0 while the entry is free.
  ThreadImp* master = nullptr;
  ThreadImp* const* current = nullptr;
  const GThread_CB* occupant = nullptr;  // Of the master stack.
  const internal::Lane* lanes = nullptr;
};

SchedulerEntry* first_scheduler();

// For the calling kernel thread's scheduler. False if out of memory.
bool register_scheduler(const internal::Scheduler& scheduler);
void unregister_scheduler();

}  // namespace threadimp::debug

#endif  // THREADIMP_DEBUG_REGISTRY_H_

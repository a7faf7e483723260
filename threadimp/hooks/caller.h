// Who is making a hooked call, and whether it may be parked.

#ifndef THREADIMP_HOOKS_CALLER_H_
#define THREADIMP_HOOKS_CALLER_H_

#include "threadimp/scheduler/scheduler.h"

namespace threadimp::hooks {

// All that a call from anywhere else pays.
inline bool is_in_thread() {
  const internal::Scheduler* scheduler = internal::this_scheduler;
  return scheduler != nullptr && scheduler->in_thread();
}

// Whether the running thread, or the master, is itself making the call. It is not in a signal
// handler that has its own stack or has found the scheduler idle. There must be a scheduler.
bool is_own_call();

// For a caller that is_in_thread.
bool may_park();

// The child of vfork shares its parent's scheduler, and must leave it alone. A system call.
bool owns_scheduler();

// Once, before any other call.
void follow_forks();

}  // namespace threadimp::hooks

#endif  // THREADIMP_HOOKS_CALLER_H_

// When to look at timers, descriptors and notifiers, and what to do when no thread is ready.

#ifndef THREADIMP_SCHEDULER_CHOOSE_NEXT_H_
#define THREADIMP_SCHEDULER_CHOOSE_NEXT_H_

#include "threadimp/scheduler/scheduler.h"

namespace threadimp::internal {

// Polls if it is time to, and blocks until there is a thread to run. It works on the stack of the
// thread that has just stopped, so if that one is the first to wake, nothing is switched or copied.
ThreadImp* choose_next(Scheduler& scheduler);

}  // namespace threadimp::internal

#endif  // THREADIMP_SCHEDULER_CHOOSE_NEXT_H_

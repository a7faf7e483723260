// When to look at timers, descriptors and doorbells, and what to do when no thread is ready.

#ifndef THREADIMP_INTERNAL_POLLING_H_
#define THREADIMP_INTERNAL_POLLING_H_

#include "threadimp/internal/scheduler.h"

namespace threadimp::internal {

// Polls if it is time to, and blocks until there is a thread to run. It works on the stack of the
// thread that has just stopped, so if that one is the first to wake, nothing is switched or copied.
ThreadImp* choose_next(Scheduler& scheduler);

}  // namespace threadimp::internal

#endif  // THREADIMP_INTERNAL_POLLING_H_

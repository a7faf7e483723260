// Where the scheduler calls on the facilities for inspecting and testing threads.

#ifndef THREADIMP_DEBUG_DEBUG_H_
#define THREADIMP_DEBUG_DEBUG_H_

#include "threadimp/scheduler/scheduler.h"

namespace threadimp::debug {

// For a new scheduler: shows it to debuggers, and obeys GTHREAD_TRACE and GTHREAD_DUMP. False if
// out of memory.
bool attach(internal::Scheduler& scheduler);
void detach(internal::Scheduler& scheduler);

// Around each choice of the next thread, while the scheduler cares for kObserved. The second may
// put another thread at the front of the ready queue. Both may change errno.
void before_choice(internal::Scheduler& scheduler);
void after_choice(internal::Scheduler& scheduler);

}  // namespace threadimp::debug

#endif  // THREADIMP_DEBUG_DEBUG_H_

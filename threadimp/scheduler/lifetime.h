// The start and end of a scheduler's own state. threadimp/startup.cc adds the layers above.

#ifndef THREADIMP_SCHEDULER_LIFETIME_H_
#define THREADIMP_SCHEDULER_LIFETIME_H_

#include <cstddef>

#include "threadimp/scheduler/scheduler.h"

namespace threadimp::internal {

// Makes it the calling kernel thread's, with its master and its Undertaker. False if out of memory.
bool start_scheduler(Scheduler& scheduler, size_t cushion);

// Then this may move its swapped threads from the master stack to lanes. False if out of memory.
bool add_lanes(Scheduler& scheduler, size_t count, undertaker::Placement placement);

// Undoes the start, even if it failed. The scheduler must hold no thread of a client's.
void stop_scheduler(Scheduler& scheduler);

}  // namespace threadimp::internal

#endif  // THREADIMP_SCHEDULER_LIFETIME_H_

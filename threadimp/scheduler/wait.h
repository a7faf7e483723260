// The one way to wait. interface.h has the contract; these are the inline forms, for hot paths.

#ifndef THREADIMP_SCHEDULER_WAIT_H_
#define THREADIMP_SCHEDULER_WAIT_H_

#include <cstdint>

#include "threadimp/scheduler/interface.h"
#include "threadimp/scheduler/scheduler.h"
#include "threadimp/scheduler/switch.h"
#include "threadimp/scheduler/thread.h"
#include "threadimp/scheduler/wake.h"

namespace threadimp::internal {

using sched::Interruptible;

// Waits with no further check. Any timer is already set.
[[gnu::always_inline]] inline int block(Scheduler& scheduler, WaitQueue* queue, State reason,
                                        WaitData data, Interruptible interruptible) {
  ThreadImp* self = scheduler.current;
  ThreadImp* next = scheduler.ready.leave(self);
  const bool uninterruptible = interruptible == Interruptible::kNo;
  if (has(self, kUninterruptible) != uninterruptible) [[unlikely]] {
    self->flags ^= kUninterruptible;
  }
  enter_wait(self, queue, reason, data);
  return reschedule(scheduler, self, next);
}

// sched::park for a wait that has a timer or is cancelled, and is not external.
int park_timed(Scheduler& scheduler, WaitQueue* queue, State reason, Expiry expiry, WaitData data);

// `queue` is known not to be in a swapped thread's frames, and the wait not to be external.
[[gnu::always_inline]] inline int park(Scheduler& scheduler, WaitQueue* queue, State reason,
                                       Expiry expiry, WaitData data = {}) {
  if (expiry != kForever || has(scheduler.current, kCancelled)) [[unlikely]] {
    return park_timed(scheduler, queue, reason, expiry, data);
  }
  return block(scheduler, queue, reason, data, Interruptible::kYes);
}

}  // namespace threadimp::internal

#endif  // THREADIMP_SCHEDULER_WAIT_H_

// The one way to wait, and to be woken. See personality.h for the contract; these are the inline
// forms, for the package's own hot paths.

#ifndef THREADIMP_SCHEDULER_WAIT_H_
#define THREADIMP_SCHEDULER_WAIT_H_

#include <cstdint>

#include "threadimp/scheduler/interface.h"
#include "threadimp/scheduler/scheduler.h"
#include "threadimp/scheduler/switch.h"
#include "threadimp/scheduler/thread.h"

namespace threadimp::internal {

using sched::Interruptible;

// The waits that the world outside may end at any time, so that they are never a deadlock.
inline bool is_external(State wait) { return wait == State::kDescriptor || wait == State::kSignal; }

inline void enter_wait(ThreadImp* waiter, WaitQueue* queue, State reason, intptr_t datum) {
  waiter->state = reason;
  waiter->datum = datum;
  waiter->queue = queue;
  if (queue != nullptr) queue->push_back(waiter);
}

inline void leave_wait(Scheduler& scheduler, ThreadImp* waiter) {
  if (waiter->queue != nullptr) waiter->queue->remove(waiter);
  if (waiter->timer_slot != 0) scheduler.timers.remove(waiter);
  if (is_external(waiter->state)) --scheduler.external_waits;
}

inline void make_ready(Scheduler& scheduler, ThreadImp* thread, int result) {
  thread->result = result;
  thread->state = State::kReady;
  scheduler.ready.push_back(thread);
}

// Waits with no further check. Any timer is already set.
[[gnu::always_inline]] inline int block(Scheduler& scheduler, WaitQueue* queue, State reason,
                                        intptr_t datum, Interruptible interruptible) {
  ThreadImp* self = scheduler.current;
  ThreadImp* next = scheduler.ready.leave(self);
  const bool uninterruptible = interruptible == Interruptible::kNo;
  if (has(self, kUninterruptible) != uninterruptible) [[unlikely]] {
    self->flags ^= kUninterruptible;
  }
  enter_wait(self, queue, reason, datum);
  return reschedule(scheduler, self, next);
}

// `queue` is known not to be in a swapped thread's frames.
[[gnu::always_inline]] inline int park(Scheduler& scheduler, WaitQueue* queue, State reason,
                                       Deadline deadline, intptr_t datum = 0) {
  if (deadline != kForever || has(scheduler.current, kCancelled)) [[unlikely]] {
    return sched::park(queue, reason, deadline, datum);
  }
  return block(scheduler, queue, reason, datum, Interruptible::kYes);
}

// Wakes the first waiter of a queue that is not empty, nor a descriptor's.
inline void wake_first(Scheduler& scheduler, WaitQueue& queue, int result) {
  ThreadImp* waiter = queue.head;
  if ((waiter->timer_slot | (waiter->flags & kWatch)) != 0) [[unlikely]] {
    return sched::wake(waiter, result);
  }
  queue.remove(waiter);
  waiter->result = result;
  waiter->state = State::kReady;
  scheduler.ready.hand_over_to(waiter, scheduler.current);
}

}  // namespace threadimp::internal

#endif  // THREADIMP_SCHEDULER_WAIT_H_

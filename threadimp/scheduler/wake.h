// Ending a wait. interface.h has the contract; these are the inline forms, for hot paths.

#ifndef THREADIMP_SCHEDULER_WAKE_H_
#define THREADIMP_SCHEDULER_WAKE_H_

#include "threadimp/scheduler/interface.h"
#include "threadimp/scheduler/scheduler.h"

namespace threadimp::internal {

// The waits that the world outside may end at any time, so that they are never a deadlock.
inline bool is_external(State wait) { return wait == State::kDescriptor || wait == State::kSignal; }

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

// Wakes the first waiter of a queue that is not empty, nor a descriptor's.
inline void wake_first(Scheduler& scheduler, WaitQueue& queue, int result) {
  ThreadImp* waiter = queue.head;
  if ((waiter->timer_slot | (waiter->flags & kWatch)) != 0) [[unlikely]] {
    if (has(waiter, kWatch) || !scheduler.timers.try_remove(waiter)) {
      return sched::wake(waiter, result);
    }
  }
  queue.remove(waiter);
  waiter->result = result;
  waiter->state = State::kReady;
  scheduler.ready.hand_over_to(waiter, scheduler.current);
}

// Makes the Undertaker the next to run, if it has work.
void wake_undertaker(Scheduler& scheduler);

}  // namespace threadimp::internal

#endif  // THREADIMP_SCHEDULER_WAKE_H_

#include "threadimp/scheduler/wake.h"

namespace threadimp::internal {

void wake_undertaker(Scheduler& scheduler) {
  if (!scheduler.undertaker.has_work() || !is_waiting(scheduler.undertaker_thread)) return;
  make_ready(scheduler, scheduler.undertaker_thread, 0);
  // Its turn must not count towards a poll interval that a client has chosen.
  ++scheduler.until_tick;
}

}  // namespace threadimp::internal

namespace threadimp::sched {

void wake(ThreadImp* waiter, int result) {
  internal::Scheduler& scheduler = internal::scheduler("a wake-up");
  if (!is_waiting(waiter)) [[unlikely]] {
    fault("a wake-up", "the thread is not waiting, or its control block is corrupt");
  }
  // After a long wait its frames are out of the cache, and this fetch overlaps that of its timer.
  if (internal::is_swapped(waiter)) __builtin_prefetch(waiter->cb.SwapArea);
  internal::leave_wait(scheduler, waiter);
  if (Watch* watch = Watch::of(waiter)) {
    waiter->state = State::kFree;
    const internal::SlowPathScope no_switching(scheduler, internal::kInCallback);
    return watch->call(result);
  }
  internal::make_ready(scheduler, waiter, result);
}

void wake_all(WaitQueue& queue, int result) {
  // Set aside first, since a watch's callback may join the queue again, or free it.
  WaitQueue leaving;
  while (!queue.empty()) internal::make_due(queue.head, result, leaving);
  while (!leaving.empty()) wake(leaving.head, result);
}

}  // namespace threadimp::sched

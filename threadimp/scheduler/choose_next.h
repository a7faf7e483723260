// When to look at timers, descriptors and notifiers, and what to do when no thread is ready.

#ifndef THREADIMP_SCHEDULER_CHOOSE_NEXT_H_
#define THREADIMP_SCHEDULER_CHOOSE_NEXT_H_

#include "threadimp/scheduler/scheduler.h"

namespace threadimp::internal {

// With so many turns to a tick, they are so quick that a reading of the clock would show in them.
constexpr int32_t kQuickTick = kLongestTick / 2;

// Polls if it is time to, and blocks until there is a thread to run. It works on the stack of the
// thread that has just stopped, so if that one is the first to wake, nothing is switched or copied.
ThreadImp* choose_next(Scheduler& scheduler);

// For when until_tick has run out. True if that was only a check of the time, and the tick can
// wait. Then the caller must count this reschedule again.
inline bool postpones_tick(Scheduler& scheduler) {
  constexpr uint64_t kOverdueCycles = 1 << 20;  // Longer than the usual time between ticks.
  if (scheduler.after_time_check == 0) return false;
  // A simulation must not depend on real time.
  if (gthread::arch::cycle_count() - scheduler.last_tick_cycles > kOverdueCycles &&
      !sched::clock_is_replaced()) {
    return false;
  }
  scheduler.tick_within(scheduler.after_time_check);
  return true;
}

// Sets the tick that will end a Thread_Step.
void begin_step(Scheduler& scheduler);

}  // namespace threadimp::internal

#endif  // THREADIMP_SCHEDULER_CHOOSE_NEXT_H_

// All that the scheduler knows of debugging. The fast path never calls it.

#ifndef THREADIMP_SCHEDULER_OBSERVER_H_
#define THREADIMP_SCHEDULER_OBSERVER_H_

#include "threadimp/scheduler/clock.h"

namespace threadimp::internal {

class Observer {
 public:
  // Before the first switch, and the first after each Thread_Run.
  virtual void run_begins() = 0;

  // When the scheduler is about to end the process for a deadlock. It runs on the master stack.
  virtual void deadlocked() = 0;

  // The rest are called only while kObserved is set, and may change errno.

  // Around each choice of the next thread. The second may reorder the ready queue.
  virtual void before_choice() = 0;
  virtual void after_choice() = 0;

  // When no thread is ready. Returns the time on the monotonic clock until which to block.
  virtual sched::Deadline before_blocking() = 0;

 protected:
  ~Observer() = default;
};

}  // namespace threadimp::internal

#endif  // THREADIMP_SCHEDULER_OBSERVER_H_

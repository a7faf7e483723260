// All that the scheduler knows of the poller.

#ifndef THREADIMP_SCHEDULER_EVENT_SOURCE_H_
#define THREADIMP_SCHEDULER_EVENT_SOURCE_H_

#include "threadimp/scheduler/clock.h"
#include "threadimp/scheduler/thread.h"

namespace threadimp::internal {

class EventSource {
 public:
  // Under load it pays to take events a batch at a time: the kernel has just touched those sockets,
  // and they are still in the cache when their threads run.
  enum class Extent : bool { kAll, kOneBatch };

  struct Collected {
    int threads = 0;           // Watches are not counted.
    bool may_be_more = false;  // A full batch or a signal may have left events in the kernel.
  };

  // Acquires what the next two need, unless that has been done. Returns 0 or an errno value.
  virtual int open() = 0;

  // Blocks until there is an event, a signal, an interrupt or the deadline, which is on the
  // monotonic clock. Then moves the waiters whose events have come to `due`.
  virtual Collected collect(sched::Deadline deadline, WaitQueue& due, Extent extent) = 0;

  // Ends the present or the next blocking collect. Safe in any kernel thread or signal handler.
  virtual void interrupt() = 0;

  // Blocks until a signal or the deadline, and needs no open.
  virtual void sleep_until(sched::Deadline deadline) = 0;

 protected:
  ~EventSource() = default;
};

}  // namespace threadimp::internal

#endif  // THREADIMP_SCHEDULER_EVENT_SOURCE_H_

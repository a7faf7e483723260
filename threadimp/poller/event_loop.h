#ifndef THREADIMP_POLLER_EVENT_LOOP_H_
#define THREADIMP_POLLER_EVENT_LOOP_H_

#include "threadimp/poller/poller.h"
#include "threadimp/scheduler/clock.h"
#include "threadimp/scheduler/thread.h"
#include "threadimp/scheduler/timer_heap.h"

namespace threadimp::io {

// A poller and timers with no scheduler, for code that must wait while no thread runs. One kernel
// thread at a time may use it. A scheduler can drive it too, by watching poller().fd() and
// earliest() and calling run_once(kAtOnce).
class EventLoop {
 public:
  // One wait at a time. Its callback gets 0, ETIMEDOUT or EBADF, inside run_once, and may arm,
  // disarm and destroy any watch. It must not outlive its loop.
  class Watch : public internal::CallbackWaiter {
   public:
    Watch(EventLoop& loop, Callback callback, void* context)
        : CallbackWaiter(callback, context), loop_(loop) {}
    ~Watch() { disarm(); }

    // Each replaces any earlier wait. They return 0; or kAlwaysReady or an errno value, and then
    // the callback will not run. For `drained`, see Poller::prepare.
    int arm(sched::Deadline deadline);
    int arm_on_descriptor(int fd, short poll_events, sched::Deadline deadline = sched::kForever,
                          bool drained = false);
    void disarm();

    // As poll(2)'s revents, in the callback of a descriptor's wait that gave 0.
    short ready_events() { return static_cast<short>(record()->wait_data.descriptor.events); }

   private:
    EventLoop& loop_;
  };

  // Blocks until a watch is due, a signal comes or the deadline passes, and runs the callbacks that
  // are due. It may return early, and never moves a replaced clock. Returns 0, or the error that
  // kept the poller from opening.
  int run_once(sched::Deadline deadline);

  // When run_once next has work, descriptors apart.
  sched::Deadline earliest() { return due_.empty() ? timers_.earliest() : sched::kAtOnce; }

  // For a descriptor that is about to be closed. Its watches get EBADF from the next run_once.
  void forget(int fd) { poller_.forget(fd, due_); }

  Poller& poller() { return poller_; }

 private:
  Poller poller_;
  internal::TimerHeap timers_;
  internal::WaitQueue due_;
};

}  // namespace threadimp::io

#endif  // THREADIMP_POLLER_EVENT_LOOP_H_

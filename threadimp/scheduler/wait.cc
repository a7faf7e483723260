#include "threadimp/scheduler/wait.h"

#include <poll.h>

#include <cerrno>

#include "threadimp/scheduler/interface.h"

namespace threadimp::sched {
namespace {

using internal::Scheduler;

// Sets a new wait's timer, and makes sure that busy threads will not keep it from being noticed.
int begin_wait(Scheduler& scheduler, ThreadImp* waiter, State reason, Deadline deadline) {
  if (deadline != kForever) {
    if (!scheduler.timers.add(waiter, deadline)) return ENOMEM;
    if (scheduler.policy.eager_timers) scheduler.slow_reasons |= internal::kEagerTimers;
  } else if (!internal::is_external(reason)) {
    return 0;
  }
  if (internal::is_external(reason)) ++scheduler.external_waits;
  if (scheduler.policy.interval == PollPolicy::kAdaptive) {
    scheduler.tick_soon(scheduler.adaptive_interval);
  }
  return 0;
}

// Not inlined, so that nothing of this is in the frame of a thread that goes on to wait.
[[gnu::noinline]] int prepare_descriptor(Scheduler& scheduler, int fd, short events, bool drained) {
  const int saved_errno = errno;
  if (scheduler.current->level != internal::level_of(THREAD_PRIORITY_DEFAULT)) {
    scheduler.poller.note_priority();
  }
  const int error = scheduler.poller.prepare(fd, events, drained, scheduler.due);
  // Their callbacks could close the descriptor under the caller, so they wait for the next tick.
  if (!scheduler.due.empty()) scheduler.tick_soon(0);
  errno = saved_errno;
  return error;
}

void refuse_swapped_frames(const Scheduler& scheduler, const void* object, const char* what) {
  if (internal::in_swapped_frames(scheduler, reinterpret_cast<uintptr_t>(object))) [[unlikely]] {
    fault("a wait", "%s is in the frames of a swapped thread, which are away while it waits", what);
  }
}

}  // namespace

int park(WaitQueue* queue, State reason, Deadline deadline, intptr_t datum,
         Interruptible interruptible) {
  Scheduler& scheduler = internal::scheduler("a wait");
  ThreadImp* self = scheduler.current;
  refuse_swapped_frames(scheduler, queue, "the object waited for");
  if (interruptible == Interruptible::kYes && is_cancelled(self)) return ECANCELED;
  if (deadline <= kAtOnce) return ETIMEDOUT;
  if (const int error = begin_wait(scheduler, self, reason, deadline)) return error;
  return internal::block(scheduler, queue, reason, datum, interruptible);
}

int park_on_descriptor(int fd, short poll_events, Deadline deadline, bool drained) {
  Scheduler& scheduler = internal::scheduler("a wait");
  if (const int error = prepare_descriptor(scheduler, fd, poll_events, drained)) {
    if (error != EPERM) return error;
    // poll(2) says that such a file can always be read and written, and never reports more.
    const auto ready =
        static_cast<short>(poll_events & (POLLIN | POLLOUT | POLLRDNORM | POLLWRNORM));
    if (ready == 0) return park(nullptr, State::kTime, deadline);
    scheduler.current->datum = internal::Poller::datum_for(fd, ready);
    return 0;
  }
  return park(&scheduler.poller.waiters_of(fd), State::kDescriptor, deadline,
              internal::Poller::datum_for(fd, poll_events));
}

void wake(ThreadImp* waiter, int result) {
  Scheduler& scheduler = internal::scheduler("a wake-up");
  if (!is_waiting(waiter)) [[unlikely]] {
    fault("a wake-up", "the thread is not waiting, or its control block is corrupt");
  }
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

int attach_descriptor(int fd) { return internal::scheduler(__func__).poller.attach(fd); }

void forget_descriptor(int fd) {
  WaitQueue orphans;
  internal::scheduler(__func__).poller.forget(fd, orphans);
  wake_all(orphans, EBADF);
}

Watch::Watch(Callback callback, void* context) : callback_(callback), context_(context) {
  record_.flags = internal::kWatch;
}

int Watch::arm(WaitQueue* queue, State reason, Deadline deadline, intptr_t datum) {
  Scheduler& scheduler = internal::scheduler("Watch");
  refuse_swapped_frames(scheduler, this, "the watch");
  refuse_swapped_frames(scheduler, queue, "the object waited for");
  disarm();
  if (const int error = begin_wait(scheduler, &record_, reason, deadline)) return error;
  internal::enter_wait(&record_, queue, reason, datum);
  return 0;
}

int Watch::arm_on_descriptor(int fd, short poll_events, Deadline deadline, bool drained) {
  Scheduler& scheduler = internal::scheduler("Watch");
  disarm();
  if (const int error = prepare_descriptor(scheduler, fd, poll_events, drained)) return error;
  return arm(&scheduler.poller.waiters_of(fd), State::kDescriptor, deadline,
             internal::Poller::datum_for(fd, poll_events));
}

void Watch::disarm() {
  if (!armed()) return;
  internal::leave_wait(internal::scheduler("Watch"), &record_);
  record_.state = State::kFree;
}

}  // namespace threadimp::sched

#include "threadimp/poller/event_loop.h"

#include <algorithm>
#include <cerrno>

namespace threadimp::io {

using internal::State;
using sched::Deadline;

int EventLoop::Watch::arm(Deadline deadline) {
  disarm();
  if (deadline != sched::kForever && !loop_.timers_.add(record(), deadline)) return ENOMEM;
  internal::enter_wait(record(), nullptr, State::kTime, {});
  return 0;
}

int EventLoop::Watch::arm_on_descriptor(int fd, short poll_events, Deadline deadline,
                                        bool drained) {
  disarm();
  const int answer = loop_.poller_.prepare(fd, poll_events, drained, loop_.due_);
  if (answer != 0) return answer == kNeverReady ? arm(deadline) : answer;
  if (const int error = arm(deadline)) return error;
  const internal::WaitData data = descriptor_wait(fd, poll_events);
  internal::enter_wait(record(), &loop_.poller_.queue_for(record(), data), State::kDescriptor,
                       data);
  return 0;
}

void EventLoop::Watch::disarm() {
  if (!armed()) return;
  ThreadImp* waiter = record();
  if (waiter->queue != nullptr) waiter->queue->remove(waiter);
  if (waiter->timer_slot != 0) loop_.timers_.remove(waiter);
  waiter->state = State::kFree;
}

int EventLoop::run_once(Deadline deadline) {
  if (const int error = poller_.open()) return error;
  deadline = std::max(std::min(deadline, earliest()), sched::kAtOnce);
  if (sched::clock_is_replaced() && deadline != sched::kForever) {
    deadline = sched::add_microseconds(sched::monotonic_now(), sched::timeout_until(deadline));
  }
  // After a signal it looks again, so that no wait times out while its descriptor is ready.
  if (poller_.collect(deadline, due_, Poller::Extent::kAll).may_be_more) {
    poller_.collect(sched::kAtOnce, due_, Poller::Extent::kAll);
  }
  if (!timers_.empty()) timers_.collect(sched::now(), due_);
  while (ThreadImp* waiter = due_.head) {
    auto* watch = reinterpret_cast<Watch*>(waiter);
    watch->disarm();
    watch->call(waiter->result);
  }
  return 0;
}

}  // namespace threadimp::io

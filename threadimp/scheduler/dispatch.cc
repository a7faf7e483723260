// The master's ways to let threads run. Each is a wait, which polling.cc ends.

#include <threadimp.h>

#include <cerrno>

#include "threadimp/scheduler/clock.h"
#include "threadimp/scheduler/interface.h"
#include "threadimp/scheduler/scheduler.h"
#include "threadimp/scheduler/wait.h"

namespace internal = threadimp::internal;
using internal::Scheduler;
using internal::State;

namespace {

Scheduler& in_master(const char* call) {
  Scheduler& scheduler = internal::scheduler(call);
  if (scheduler.current != scheduler.master) {
    internal::fault(call, "called from inside a thread; only the master may dispatch");
  }
  return scheduler;
}

int give_way(Scheduler& scheduler, State until) {
  return internal::block(scheduler, nullptr, until, 0, internal::Interruptible::kNo);
}

}  // namespace

void Thread_Dispatch() { give_way(in_master(__func__), State::kDispatch); }

int Thread_Run() {
  Scheduler& scheduler = in_master(__func__);
  scheduler.slow_reasons |= internal::kNewRun;
  return give_way(scheduler, State::kRun);
}

void Thread_Step() {
  Scheduler& scheduler = in_master(__func__);
  threadimp::sched::poll();
  scheduler.until_tick = internal::kLongestTick;
  // A tick ends the step by making the master urgent.
  const uint8_t level = scheduler.master->level;
  give_way(scheduler, State::kStep);
  internal::set_level(scheduler, scheduler.master, level);
}

int Thread_Loop_Fd() {
  Scheduler& scheduler = internal::scheduler(__func__);
  if (const int error = scheduler.poller.open()) {
    errno = error;
    return -1;
  }
  scheduler.embedded = true;
  scheduler.notifiers.listen_on(scheduler.poller.event_fd());
  return scheduler.poller.epoll_fd();
}

int64_t Thread_Loop_Timeout() {
  Scheduler& scheduler = internal::scheduler(__func__);
  const bool has_work = scheduler.ready.holds_other_than(scheduler.current) ||
                        scheduler.notifiers.has_pending() || !scheduler.due.empty() ||
                        scheduler.undertaker.has_work();
  return has_work ? 0 : internal::timeout_until(scheduler.timers.earliest());
}

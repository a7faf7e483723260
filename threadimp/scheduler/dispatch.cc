// The master's ways to let threads run. Each is a wait, which choose_next.cc ends.

#include <threadimp.h>

#include "threadimp/scheduler/choose_next.h"
#include "threadimp/scheduler/clock.h"
#include "threadimp/scheduler/interface.h"
#include "threadimp/scheduler/scheduler.h"
#include "threadimp/scheduler/wait.h"

namespace internal = threadimp::internal;
namespace sched = threadimp::sched;
using internal::Scheduler;
using internal::State;

namespace {

[[noreturn, gnu::cold, gnu::noinline]] void fault_in_thread(const ThreadImp* thread,
                                                            const char* call) {
  internal::require_on_own_stack(&thread->cb, gthread::arch::stack_pointer(), call);
  internal::fault(call, "called from inside a thread; only the master may dispatch");
}

Scheduler& in_master(const char* call) {
  Scheduler& scheduler = internal::scheduler(call);
  if (scheduler.current != scheduler.master) fault_in_thread(scheduler.current, call);
  return scheduler;
}

int wait_in_master(Scheduler& scheduler, State until) {
  return internal::block(scheduler, nullptr, until, {}, internal::Interruptible::kNo);
}

}  // namespace

void Thread_Dispatch() { wait_in_master(in_master(__func__), State::kDispatch); }

int Thread_Run() {
  Scheduler& scheduler = in_master(__func__);
  scheduler.slow_reasons |= internal::kNewRun;
  return wait_in_master(scheduler, State::kRun);
}

void Thread_Step() {
  Scheduler& scheduler = in_master(__func__);
  threadimp::sched::poll();
  internal::begin_step(scheduler);
  // A tick ends the step by making the master urgent.
  const uint8_t level = scheduler.master->level;
  wait_in_master(scheduler, State::kStep);
  internal::set_level(scheduler, scheduler.master, level);
}

int64_t Thread_Loop_Timeout() {
  Scheduler& scheduler = internal::scheduler(__func__);
  const bool has_work = scheduler.ready.holds_other_than(scheduler.current) ||
                        scheduler.notifiers.has_pending() || !scheduler.due.empty() ||
                        scheduler.undertaker.has_work();
  return has_work ? 0 : sched::timeout_until(scheduler.timers.earliest());
}

#include "threadimp/internal/ending.h"

#include <cxxabi.h>
#include <threadimp.h>

#include <cerrno>

#include "threadimp/internal/switch.h"
#include "threadimp/internal/wait.h"
#include "threadimp/personality.h"

namespace threadimp::internal {
namespace {

// For a thread that has ended, and is in no queue.
[[gnu::always_inline]] inline void retire(Scheduler& scheduler, ThreadImp* thread) {
  if (!thread->joiners.empty()) [[unlikely]] {
    set_flag(thread, kJoinable, false);
    personality::wake_all(thread->joiners, 0);
  }
  if (thread == scheduler.master) [[unlikely]] {
    return;
  }
  --(has(thread, kBackground) ? scheduler.living_in_background : scheduler.living);
  if (is_swapped(thread)) {
    --scheduler.living_swapped;
    if (scheduler.swapper.Occupant == &thread->cb) scheduler.swapper.Occupant = nullptr;
  }
  if (scheduler.undertaker.receive(&thread->cb)) [[unlikely]] {
    summon_undertaker(scheduler);
  }
}

void let_go(Scheduler& scheduler, ThreadImp* thread) {
  set_flag(thread, kJoinable, false);
  if (thread->state == State::kBuried) release_record(scheduler, thread);
}

}  // namespace

void end_running_thread(GThread_CB cb) {
  Scheduler& scheduler = *this_scheduler;
  ThreadImp* self = thread_of(cb);
  if (self->extras != nullptr) destroy_data(self);
  scheduler.ready.remove(self);
  self->state = State::kEnded;
  retire(scheduler, self);
  reschedule(scheduler, self, scheduler.ready.best());
}

void summon_undertaker(Scheduler& scheduler) {
  if (!scheduler.undertaker.has_work() || !is_waiting(scheduler.undertaker_thread)) return;
  make_ready(scheduler, scheduler.undertaker_thread, 0);
  // Its turn is not one of those that a client counts.
  ++scheduler.until_tick;
}

void bury_dead(Scheduler& scheduler) {
  scheduler.undertaker.bury_all([&](GThread_CB cb) {
    ThreadImp* thread = thread_of(cb);
    scheduler.reaped += has(thread, kBackground) ? 0 : 1;
    if (has(thread, kJoinable)) {
      thread->state = State::kBuried;
    } else {
      release_record(scheduler, thread);
    }
  });
}

void run_undertaker(intptr_t /*p1*/, intptr_t /*p2*/, intptr_t /*p3*/) {
  Scheduler& scheduler = *this_scheduler;
  while (true) {
    bury_dead(scheduler);
    block(scheduler, nullptr, State::kSuspend, 0, Interruptible::kNo);
  }
}

}  // namespace threadimp::internal

namespace internal = threadimp::internal;
using internal::Scheduler;
using internal::State;

void threadimp::personality::kill(ThreadImp* thread) {
  Scheduler& scheduler = internal::scheduler(__func__);
  internal::check_handle(scheduler, thread, __func__);
  if (thread == scheduler.current) Thread_Terminate();
  if (internal::has_ended(thread)) return;
  if (is_waiting(thread)) {
    internal::leave_wait(scheduler, thread);
  } else {
    scheduler.ready.remove(thread);
  }
  thread->state = State::kEnded;
  if (thread->extras != nullptr) internal::destroy_data(thread);
  internal::retire(scheduler, thread);
}

void Thread_Terminate() {
  Scheduler& scheduler = internal::scheduler(__func__);
  if (!scheduler.in_thread()) internal::fault_outside_thread(__func__);
  // The handlers that it is in will never finish, and would leak their exceptions.
  while (scheduler.exceptions->caught != nullptr) abi::__cxa_end_catch();
  internal::end_running_thread(&scheduler.current->cb);
  internal::fault(__func__, "a thread that has ended was resumed");
}

int Thread_Join(ThreadImp* thread, int64_t timeout) {
  Scheduler& scheduler = internal::scheduler(__func__);
  internal::check_handle(scheduler, thread, __func__);
  if (thread == scheduler.current) return EDEADLK;
  if (internal::has_ended(thread)) {
    internal::let_go(scheduler, thread);
    return 0;
  }
  return internal::park(scheduler, &thread->joiners, State::kThread,
                        threadimp::personality::deadline_after(timeout),
                        reinterpret_cast<intptr_t>(thread));
}

void Thread_Detach(ThreadImp* thread) {
  Scheduler& scheduler = internal::scheduler(__func__);
  internal::check_handle(scheduler, thread, __func__);
  internal::let_go(scheduler, thread);
}

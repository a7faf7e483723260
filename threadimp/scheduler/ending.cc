#include "threadimp/scheduler/ending.h"

#include <cxxabi.h>
#include <threadimp.h>

#include <cerrno>

#include "threadimp/scheduler/cleanup.h"
#include "threadimp/scheduler/interface.h"
#include "threadimp/scheduler/switch.h"
#include "threadimp/scheduler/wait.h"

namespace threadimp::internal {
namespace {

// True if the list is now long enough for the Undertaker to run at once.
[[gnu::always_inline]] inline bool add_to_dead_list(Scheduler& scheduler, ThreadImp* thread) {
  ++scheduler.counts.ended;
  if (has(thread, kBackground)) [[unlikely]] {
    ++scheduler.counts.background_ended;
  }
  // Its frames are of no more use, so the next switch need not copy them out.
  if (scheduler.swapper.Occupant == &thread->cb) [[likely]] {
    scheduler.swapper.Occupant = nullptr;
  } else if (Lane* lane = scheduler.lanes.of(thread)) {
    scheduler.lanes.unbind(*lane, thread);
  }
  if (GTHREAD_STATIC(&thread->cb)) [[unlikely]] {
    --scheduler.counts.living_static;
  }
  return scheduler.undertaker.add_dead(&thread->cb);
}

// Wakes the joiners, and puts any thread but the master on the dead list.
void announce_end(Scheduler& scheduler, ThreadImp* thread) {
  if (!thread->joiners.empty()) {
    // A join uses up the handle, and a case of a select does not.
    const ThreadImp* joiner = thread->joiners.head;
    while (joiner != nullptr && has(joiner, kWatch)) joiner = thread->joiners.after(joiner);
    if (joiner != nullptr) set_flag(thread, kJoinable, false);
    if (joiner == thread->joiners.head) wake_first(scheduler, thread->joiners, 0);
    if (!thread->joiners.empty()) sched::wake_all(thread->joiners, 0);
  }
  if (thread != scheduler.master && add_to_dead_list(scheduler, thread)) wake_undertaker(scheduler);
}

// These two are the rare cases of end_running_thread. An ended thread is never resumed, so its
// reschedule does not return.

[[gnu::noinline]] void end_in_general(Scheduler& scheduler, ThreadImp* self) {
  if (!self->extras.empty()) Cleanup::finish(self);
  scheduler.ready.remove(self);
  self->state = State::kEnded;
  announce_end(scheduler, self);
  reschedule(scheduler, self, scheduler.ready.best());
}

[[gnu::noinline]] void end_and_wake_undertaker(Scheduler& scheduler, ThreadImp* self) {
  wake_undertaker(scheduler);
  reschedule(scheduler, self, scheduler.ready.best());
}

void drop_handle(Scheduler& scheduler, ThreadImp* thread) {
  set_flag(thread, kJoinable, false);
  if (thread->state == State::kBuried) release_record(scheduler, thread);
}

}  // namespace

void end_running_thread(GThread_CB cb) {
  Scheduler& scheduler = *this_scheduler;
  ThreadImp* self = thread_of(cb);
  if (!self->extras.empty() || !self->joiners.empty() || self == scheduler.master) [[unlikely]] {
    return end_in_general(scheduler, self);
  }
  ThreadImp* next = scheduler.ready.leave(self);
  self->state = State::kEnded;
  if (add_to_dead_list(scheduler, self)) [[unlikely]] {
    return end_and_wake_undertaker(scheduler, self);
  }
  reschedule(scheduler, self, next);
}

void bury_dead(Scheduler& scheduler) {
  scheduler.undertaker.bury_all(scheduler.counts.created - scheduler.counts.buried,
                                [&](GThread_CB cb) {
                                  ThreadImp* thread = thread_of(cb);
                                  if (has(thread, kBackground | kJoinable)) [[unlikely]] {
                                    if (has(thread, kBackground))
                                      ++scheduler.counts.background_buried;
                                    thread->state = State::kBuried;
                                    if (has(thread, kJoinable))
                                      return;  // drop_handle will release the record.
                                  }
                                  release_record(scheduler, thread);
                                });
  scheduler.counts.buried = scheduler.counts.ended;
}

void run_undertaker(intptr_t /*p1*/, intptr_t /*p2*/, intptr_t /*p3*/) {
  Scheduler& scheduler = *this_scheduler;
  while (true) {
    bury_dead(scheduler);
    // Until wake_undertaker: for a long dead list, at a tick, or when no thread is ready.
    block(scheduler, nullptr, State::kSuspend, {}, Interruptible::kNo);
  }
}

}  // namespace threadimp::internal

namespace internal = threadimp::internal;
using internal::Scheduler;
using internal::State;

void threadimp::sched::kill(ThreadImp* thread) {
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
  if (!thread->extras.empty()) internal::Cleanup::finish(thread);
  thread->wait_data = {};  // Creating a thread does not clear it.
  internal::announce_end(scheduler, thread);
}

void Thread_Terminate() {
  Scheduler& scheduler = internal::scheduler(__func__);
  if (!scheduler.in_thread()) internal::fault_outside_thread(__func__);
  // The catch blocks that it is in will never finish, and would leak their exceptions.
  while (scheduler.exceptions->caught != nullptr) abi::__cxa_end_catch();
  internal::end_running_thread(&scheduler.current->cb);
  internal::fault(__func__, "a thread that has ended was resumed");
}

int Thread_Join(ThreadImp* thread, int64_t timeout) {
  Scheduler& scheduler = internal::scheduler(__func__);
  internal::check_handle(scheduler, thread, __func__);
  if (thread == scheduler.current) return EDEADLK;
  if (internal::has_ended(thread)) {
    internal::drop_handle(scheduler, thread);
    return 0;
  }
  return internal::park(scheduler, &thread->joiners, State::kThread,
                        threadimp::sched::Expiry::after(timeout), {.joined = thread});
}

void Thread_Detach(ThreadImp* thread) {
  Scheduler& scheduler = internal::scheduler(__func__);
  internal::check_handle(scheduler, thread, __func__);
  internal::drop_handle(scheduler, thread);
}

// Yielding, suspending, readying, cancelling and priorities.

#include <threadimp.h>

#include <cerrno>

#include "threadimp/scheduler/interface.h"
#include "threadimp/scheduler/scheduler.h"
#include "threadimp/scheduler/switch.h"
#include "threadimp/scheduler/wait.h"

namespace internal = threadimp::internal;
namespace sched = threadimp::sched;
using internal::is_waiting;
using internal::Scheduler;

namespace {

[[gnu::always_inline]] inline void go_to_back(Scheduler& scheduler) {
  ThreadImp* self = scheduler.current;
  ThreadImp* next = scheduler.ready.turn(self);
  if (next == nullptr) __builtin_unreachable();
  internal::reschedule(scheduler, self, next);
}

void interrupt(ThreadImp* thread, int result) {
  if (is_waiting(thread) && !has(thread, internal::kUninterruptible)) {
    sched::wake(thread, result);
  }
}

// Takes a thread out of the ready queue, to be put back elsewhere.
Scheduler& take_out(ThreadImp* thread, const char* call) {
  Scheduler& scheduler = internal::scheduler(call);
  if (thread->state != internal::State::kReady || thread == scheduler.current) {
    internal::fault(call, "the thread is running, or is not ready");
  }
  scheduler.ready.remove(thread);
  return scheduler;
}

}  // namespace

ThreadImp* Thread_Current() {
  const Scheduler& scheduler = internal::scheduler(__func__);
  return scheduler.in_thread() ? scheduler.current : nullptr;
}

[[gnu::aligned(64)]] void Thread_Yield() {
  Scheduler& scheduler = internal::scheduler(__func__);
  if (!scheduler.in_thread()) [[unlikely]] {
    internal::fault_outside_thread(__func__);
  }
  go_to_back(scheduler);
}

void Thread_Suspend() {
  Scheduler& scheduler = internal::scheduler(__func__);
  if (!scheduler.in_thread()) internal::fault_outside_thread(__func__);
  internal::block(scheduler, nullptr, internal::State::kSuspend, {}, internal::Interruptible::kYes);
}

void Thread_Ready(ThreadImp* thread) {
  internal::check_handle(internal::scheduler(__func__), thread, __func__);
  interrupt(thread, EINTR);
}

void Thread_Cancel(ThreadImp* thread) {
  internal::check_handle(internal::scheduler(__func__), thread, __func__);
  thread->flags |= internal::kCancelled;
  if (internal::is_cancelled(thread)) interrupt(thread, ECANCELED);
}

int Thread_Cancelled() {
  return internal::is_cancelled(internal::scheduler(__func__).current) ? 1 : 0;
}

int Thread_Cancel_Shield(int up) {
  ThreadImp* self = internal::scheduler(__func__).current;
  const bool was_up = has(self, internal::kShielded);
  set_flag(self, internal::kShielded, up != 0);
  return was_up ? 1 : 0;
}

int Thread_Priority(const ThreadImp* thread) {
  return internal::priority_of(internal::handle_or_caller(thread, __func__)->level);
}

int Thread_Set_Priority(ThreadImp* thread, int priority) {
  Scheduler& scheduler = internal::scheduler(__func__);
  thread = internal::handle_or_caller(thread, __func__);
  if (!internal::is_priority(priority)) return EINVAL;
  internal::set_level(scheduler, thread, internal::level_of(priority));
  return 0;
}

namespace threadimp::sched {

ThreadImp* self() { return internal::scheduler(__func__).current; }

void yield() { go_to_back(internal::scheduler(__func__)); }

bool in_swapped_frames(const void* address) {
  const Scheduler* scheduler = internal::this_scheduler;
  return scheduler != nullptr &&
         internal::in_swapped_frames(*scheduler, reinterpret_cast<uintptr_t>(address));
}

void move_to_front(ThreadImp* thread) {
  Scheduler& scheduler = take_out(thread, __func__);
  ThreadImp* first = scheduler.ready.first_of(thread->level);
  if (first == scheduler.current) return internal::link_before(thread, next_ready(first));
  scheduler.ready.push_front(thread);
}

void move_before(ThreadImp* thread, ThreadImp* other) {
  if (thread == other) return;
  Scheduler& scheduler = take_out(thread, __func__);
  thread->level = other->level;
  if (other != scheduler.current && other == scheduler.ready.first_of(other->level)) {
    return scheduler.ready.push_front(thread);
  }
  internal::link_before(thread, other);
}

void move_after(ThreadImp* thread, ThreadImp* other) {
  if (thread == other) return;
  take_out(thread, __func__);
  thread->level = other->level;
  internal::link_before(thread, next_ready(other));
}

}  // namespace threadimp::sched

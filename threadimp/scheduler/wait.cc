#include "threadimp/scheduler/wait.h"

#include <cerrno>

#include "threadimp/scheduler/choose_next.h"
#include "threadimp/scheduler/interface.h"

namespace threadimp::sched {
namespace {

using internal::Scheduler;

// Whether a timeout may as well start at the next poll.
bool polls_soon(const Scheduler& scheduler) {
  return scheduler.adaptive_interval >= internal::kQuickTick &&
         scheduler.policy.interval == PollPolicy::kAdaptive;
}

// Sets a new wait's timer, and makes sure that busy threads will not keep it from being noticed.
int begin_wait(Scheduler& scheduler, ThreadImp* waiter, State reason, Expiry expiry) {
  if (expiry != kForever) {
    if (expiry.is_timeout() && (!polls_soon(scheduler) || clock_is_replaced())) {
      expiry = expiry.deadline_from(now());
    }
    if (!scheduler.timers.add(waiter, expiry)) return ENOMEM;
    if (scheduler.policy.eager_timers) scheduler.slow_reasons |= internal::kEagerTimers;
  } else if (!internal::is_external(reason)) {
    return 0;
  }
  if (internal::is_external(reason)) ++scheduler.external_waits;
  if (scheduler.poll_times.gap_began == 0) [[unlikely]] {
    scheduler.poll_times.gap_began = monotonic_now();
  }
  if (scheduler.policy.interval == PollPolicy::kAdaptive) {
    scheduler.tick_soon(scheduler.adaptive_interval);
  }
  return 0;
}

// When memory is short, a wait that has other reasons to fail gets its swap area beforehand. `tip`
// is the end of the frames that it will keep.
[[gnu::cold, gnu::noinline]] bool has_room_to_wait(Scheduler& scheduler, State reason,
                                                   Expiry expiry, const void* tip) {
  GThread_CB cb = &scheduler.current->cb;
  return !internal::is_swapped(scheduler.current) ||
         (expiry == kForever && reason != State::kDescriptor) ||
         (scheduler.slow_reasons & internal::kInCallback) != 0 ||
         scheduler.undertaker.prepare_swap_area(cb, cb->StackOrigin - static_cast<const char*>(tip),
                                                scheduler.counts.living_swapped());
}

[[noreturn, gnu::cold, gnu::noinline]] void fault_swapped_frames(const char* what) {
  // From another stack, nearly everything seems to lie between the tip and the origin.
  internal::require_on_own_stack(&self()->cb, gthread::arch::stack_pointer(), "a wait");
  fault("a wait", "%s is in the frames of a swapped thread, which are away while it waits", what);
}

void refuse_swapped_frames(const Scheduler& scheduler, const void* object, const char* what) {
  if (internal::in_swapped_frames(scheduler, reinterpret_cast<uintptr_t>(object))) [[unlikely]] {
    fault_swapped_frames(what);
  }
}

}  // namespace

int park(WaitQueue* queue, State reason, Expiry expiry, WaitData data,
         Interruptible interruptible) {
  Scheduler& scheduler = internal::scheduler("a wait");
  ThreadImp* self = scheduler.current;
  refuse_swapped_frames(scheduler, queue, "the object waited for");
  if (interruptible == Interruptible::kYes && is_cancelled(self)) return ECANCELED;
  if (expiry == kAtOnce) return ETIMEDOUT;
  if (scheduler.undertaker.reserve().is_depleted() &&
      !has_room_to_wait(scheduler, reason, expiry, __builtin_dwarf_cfa())) [[unlikely]] {
    return ENOMEM;
  }
  if (const int error = begin_wait(scheduler, self, reason, expiry)) return error;
  return internal::block(scheduler, queue, reason, data, interruptible);
}

bool may_wait() {
  constexpr int kFramesOfWait = 2 << 10;
  const Scheduler* scheduler = internal::this_scheduler;
  if (scheduler == nullptr || (scheduler->slow_reasons & internal::kInCallback) != 0) return false;
  const ThreadImp* master = scheduler->master;
  return scheduler->current != master || scheduler->counts.living_swapped() == 0 ||
         gthread::arch::stack_pointer() > master->cb.StackOrigin + kFramesOfWait;
}

int Watch::arm(WaitQueue* queue, State reason, Deadline deadline, WaitData data) {
  Scheduler& scheduler = internal::scheduler("Watch");
  refuse_swapped_frames(scheduler, this, "the watch");
  refuse_swapped_frames(scheduler, queue, "the object waited for");
  disarm();
  if (const int error = begin_wait(scheduler, record(), reason, deadline)) return error;
  internal::enter_wait(record(), queue, reason, data);
  return 0;
}

void Watch::disarm() {
  if (!armed()) return;
  internal::leave_wait(internal::scheduler("Watch"), record());
  record()->state = State::kFree;
}

}  // namespace threadimp::sched

namespace threadimp::internal {

// The usual case makes no call but the switch, and so needs no frame. A simulation, which may have
// replaced the clock, is one of the slow reasons.
int park_timed(Scheduler& scheduler, WaitQueue* queue, State reason, Expiry expiry, WaitData data) {
  ThreadImp* self = scheduler.current;
  if (!expiry.is_timeout() || has(self, kCancelled) || scheduler.slow_reasons != 0 ||
      scheduler.poll_times.gap_began == 0 || !sched::polls_soon(scheduler) ||
      scheduler.policy.eager_timers || scheduler.undertaker.reserve().is_depleted() ||
      !scheduler.timers.try_add(self, expiry)) [[unlikely]] {
    return sched::park(queue, reason, expiry, data);
  }
  scheduler.tick_soon(scheduler.adaptive_interval);
  return block(scheduler, queue, reason, data, Interruptible::kYes);
}

}  // namespace threadimp::internal

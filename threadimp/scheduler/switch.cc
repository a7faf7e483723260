#include "threadimp/scheduler/switch.h"

#include <algorithm>
#include <cinttypes>
#include <utility>

#include "gthread/arch/arch.h"
#include "threadimp/scheduler/choose_next.h"
#include "threadimp/scheduler/interface.h"

namespace threadimp::internal {
namespace {

using gthread::arch::FloatControl;

const char* master_call(const ThreadImp* master) {
  switch (master->state) {
    case State::kDispatch:
      return "Thread_Dispatch";
    case State::kStep:
      return "Thread_Step";
    case State::kRun:
      return "Thread_Run";
    default:
      return "a wait or yield in the master";
  }
}

[[gnu::always_inline]] inline void check_depth_if_master(const Scheduler& scheduler,
                                                         const ThreadImp* self) {
  if (self == scheduler.master && scheduler.counts.living_swapped() > 0 && !has_ended(self)) {
    const int64_t overrun = self->cb.StackOrigin + kMasterMargin - gthread::arch::stack_pointer();
    if (overrun > 0) fault_master_too_deep(master_call(self), overrun);
  }
}

// Exceptions in flight and floating-point control are kept in this frame, so threads that have none
// need no room for it.
[[gnu::noinline]] int transfer_with_rare_state(ThreadImp* self, ThreadImp* next,
                                               Scheduler& scheduler) {
  check_depth_if_master(scheduler, self);
  const ExceptionRecord exceptions = std::exchange(*scheduler.exceptions, {});
  const bool own_float = has(self, kOwnFloat);
  FloatControl control;
  if (own_float) {
    control = FloatControl::read();
    scheduler.shared_float.write();
  }
  const int result = transfer(self, next, scheduler);
  if (own_float) {
    scheduler.shared_float = FloatControl::read();
    control.write();
  }
  *scheduler.exceptions = exceptions;
  return result;
}

[[gnu::noinline]] int start_on_lane(ThreadImp* self, ThreadImp* next, Scheduler& scheduler) {
  return transfer_directly(self, next, scheduler, scheduler.lanes.bind(next).swapper);
}

// Three lines hold what a switch needs of a record.
constexpr int32 kPrefetchBytes = 3 * gthread::arch::kCacheLineBytes;

// The copy of any more fetches them in time.
constexpr int32 kMostFrameBytes = 8 * kPrefetchBytes;

// `start` may be null or stale, so the sums are not a pointer's.
[[gnu::always_inline]] inline void prefetch(const void* start) {
  const auto address = reinterpret_cast<uintptr_t>(start);
  __builtin_prefetch(start);
  __builtin_prefetch(reinterpret_cast<void*>(address + gthread::arch::kCacheLineBytes));
  __builtin_prefetch(reinterpret_cast<void*>(address + (2 * gthread::arch::kCacheLineBytes)));
}

// Each turn fetches a record, and the frames of a thread whose record an earlier turn fetched.
// Following the links still waits for one miss in each turn. So a thread that yields leaves its
// address with one that has just done so, and in their next round that is known far enough ahead.
[[gnu::always_inline]] inline void prefetch_later_turns(ThreadImp* self, const ThreadImp* next) {
  const ThreadImp* third = next_in_ring(next_in_ring(next));
  const int32 frame_bytes = is_swapped(third) ? std::min(third->cb.StackUsed, kMostFrameBytes) : 0;
  for (int32 at = 0; at < frame_bytes; at += kPrefetchBytes) {
    prefetch(third->cb.SwapArea + at);
  }
  if (self->state != State::kReady) return prefetch(next_in_ring(third));
  prefetch(next->later_turn);
  thread_of(self->cb.LinkPrev->LinkPrev->LinkPrev->LinkPrev->LinkPrev)->later_turn = self;
}

void call_every_hook(ThreadImp* next) {
  for (const sched::SwitchHook hook : this_scheduler->hooks) {
    if (hook != nullptr) hook(next);
  }
}

}  // namespace

void fault_master_too_deep(const char* call, int64_t overrun) {
  fault(call,
        "the master is %" PRId64
        " bytes too deep, where swapped threads would overwrite it; raise "
        "Thread_Module_Options.cushion_bytes by at least that",
        overrun + static_cast<int64_t>(gthread::arch::kCacheLineBytes));  // The origin is rounded.
}

[[gnu::noinline]] int reschedule_slow(Scheduler& scheduler) {
  if (scheduler.until_tick < 0 && postpones_tick(scheduler)) {
    return reschedule(scheduler, scheduler.current, scheduler.ready.best());
  }
  if ((scheduler.slow_reasons & kInCallback) != 0) {
    fault("a wait or yield", "called from a callback that must not switch threads");
  }
  if ((scheduler.slow_reasons & kNewRun) != 0) [[unlikely]] {
    scheduler.slow_reasons &= ~kNewRun;
    scheduler.observer->run_begins();
  }
  ThreadImp* self = scheduler.current;
  ThreadImp* next = scheduler.ready.best();
  // The master comes here at every wait, mostly for no more than the check of its depth.
  if (next == nullptr || scheduler.until_tick < 0 || scheduler.slow_reasons != 0 ||
      scheduler.notifiers.has_pending()) {
    next = choose_next(scheduler);
  }
  if (next == self) return self->result;
  if (has(self, kOwnFloat) || scheduler.exceptions->uncaught != 0 ||
      scheduler.exceptions->caught != nullptr) {
    return transfer_with_rare_state(self, next, scheduler);
  }
  if (has(self, kCheckedMaster)) check_depth_if_master(scheduler, self);
  return transfer(self, next, scheduler);
}

[[gnu::noinline]] int transfer_hooked(ThreadImp* self, ThreadImp* next, Scheduler& scheduler) {
  scheduler.hook(next);
  return transfer_unhooked(self, next, scheduler);
}

[[gnu::noinline]] int transfer_by_detours(ThreadImp* self, ThreadImp* next, Scheduler& scheduler) {
  if ((scheduler.detours & kCrowded) != 0) prefetch_later_turns(self, next);
  if (Lane* lane = scheduler.lanes.of(next)) {
    lane->is_busy = true;
    return transfer_directly(self, next, scheduler, lane->swapper);
  }
  if (scheduler.lanes.are_open() && is_swapped(next)) return start_on_lane(self, next, scheduler);
  return transfer_directly(self, next, scheduler, scheduler.swapper);
}

}  // namespace threadimp::internal

namespace threadimp::sched {

void add_switch_hook(SwitchHook hook) {
  internal::Scheduler& scheduler = internal::scheduler("add_switch_hook");
  auto& hooks = scheduler.hooks;
  if (std::ranges::count(hooks, hook) > 0) return;
  auto* const slot = std::ranges::find(hooks, nullptr);
  if (slot == hooks.end()) fault("add_switch_hook", "there is no room for another");
  *slot = hook;
  scheduler.detours |= internal::kHooked;
  scheduler.hook = slot == hooks.begin() ? hook : internal::call_every_hook;
}

}  // namespace threadimp::sched

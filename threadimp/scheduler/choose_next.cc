#include "threadimp/scheduler/choose_next.h"

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <list>
#include <new>

#include "threadimp/scheduler/interface.h"
#include "threadimp/scheduler/wake.h"

namespace threadimp::internal {
namespace {

using sched::PollPolicy;
using Extent = EventSource::Extent;
using sched::wake;

// How long busy threads should go between polls. A poll takes about a thousandth of that.
constexpr Deadline kTickNanoseconds = 200'000;

bool is_observed(const Scheduler& scheduler) { return (scheduler.slow_reasons & kObserved) != 0; }

void run_notifiers(Scheduler& scheduler) {
  if (!scheduler.notifiers.has_pending()) return;
  const SlowPathScope no_switching(scheduler, kInCallback);
  scheduler.notifiers.run_pending();
}

void collect_events(Scheduler& scheduler, Deadline deadline, Extent extent) {
  // It is closed here only in the child of a fork, or if a notifier is all that needs it.
  if (const int error = scheduler.events->open()) {
    fault("the poller", "cannot open its descriptors: %s", std::strerror(error));
  }
  const bool blocks = deadline != kAtOnce;
  if (blocks && !scheduler.notifiers.interrupt_on_notify(scheduler.events)) deadline = kAtOnce;
  const auto [threads, may_be_more] = scheduler.events->collect(deadline, scheduler.due, extent);
  scheduler.turns_owed += threads;
  scheduler.has_backlog = may_be_more;
  if (blocks && !scheduler.embedded) scheduler.notifiers.interrupt_on_notify(nullptr);
}

void collect_timers(Scheduler& scheduler) {
  TimerHeap& timers = scheduler.timers;
  if (timers.empty()) return;
  const Deadline now = sched::now();
  if (timers.earliest() > now) return;
  // No wait may time out while its descriptor is ready.
  if (scheduler.has_backlog) collect_events(scheduler, kAtOnce, Extent::kAll);
  timers.collect(now, scheduler.due);
}

void sort_due(Scheduler& scheduler) {
  WaitQueue& due = scheduler.due;
  std::list<ThreadImp*> waiters;
  try {
    for (ThreadImp* at = due.head; at != nullptr; at = due.after(at)) waiters.push_back(at);
  } catch (const std::bad_alloc&) {
    return;  // Out of order is better than not at all.
  }
  waiters.sort(scheduler.policy.wakes_before);
  due = {};
  for (ThreadImp* waiter : waiters) due.push_back(waiter);
}

void wake_due(Scheduler& scheduler) {
  WaitQueue& due = scheduler.due;
  if (due.empty()) return;
  if (scheduler.policy.wakes_before != nullptr && due.after(due.head) != nullptr) {
    sort_due(scheduler);
  }
  while (!due.empty()) wake(due.head, due.head->result);
}

// Events may be left for a later poll only if that cannot change the order in which threads run.
bool may_batch(const Scheduler& scheduler) {
  return scheduler.policy.interval == PollPolicy::kAdaptive &&
         scheduler.policy.wakes_before == nullptr && !scheduler.mixed_priorities;
}

// Counts off the turns since the last tick. True if many threads that events have woken have yet
// to run: one woken now would only queue behind them, so the tick need not look for events.
bool defers_events(Scheduler& scheduler) {
  constexpr int64_t kFewTurns = 16;
  scheduler.turns_owed = std::max<int64_t>(scheduler.turns_owed - scheduler.adaptive_interval, 0);
  const bool defers = scheduler.turns_owed > kFewTurns;
  scheduler.has_backlog |= defers;
  return defers;
}

bool has_pollable_waits(const Scheduler& scheduler) {
  return !scheduler.timers.empty() || scheduler.external_waits > 0;
}

// Or had one since the last poll. Timeouts that are soon cancelled leave none at some ticks, and
// the pace that has been learnt must outlast that.
bool had_pollable_waits(const Scheduler& scheduler) {
  return has_pollable_waits(scheduler) ||
         (scheduler.poll_times.gap_began != 0 && !sched::clock_is_replaced());
}

// Counts a poll, and the gap that it ends. Returns the time.
Deadline end_gap(PollTimes& times) {
  const Deadline now = sched::monotonic_now();
  ++times.polls;
  times.total_gaps += now - times.gap_began;
  times.longest_gap = std::max(times.longest_gap, now - times.gap_began);
  return now;
}

// Wakes whatever is due, having blocked until there may be something or until `deadline`.
void poll_until(Scheduler& scheduler, Deadline deadline, Extent extent = Extent::kAll) {
  const NotifierQueue& notifiers = scheduler.notifiers;
  const bool blocks = deadline != kAtOnce;
  PollTimes& times = scheduler.poll_times;
  if (times.gap_began != 0) times.gap_began = end_gap(times);
  times.is_blocked = blocks;
  if (scheduler.external_waits > 0 || scheduler.embedded ||
      (blocks &&
       (notifiers.expects_any() || (notifiers.has_notifiers() && scheduler.events->open() == 0)))) {
    collect_events(scheduler, deadline, may_batch(scheduler) ? extent : Extent::kAll);
  } else if (blocks) {
    scheduler.events->sleep_until(deadline);
  }
  times.is_blocked = false;
  if (blocks) times.gap_began = sched::monotonic_now();
  collect_timers(scheduler);
  wake_due(scheduler);
  if (!has_pollable_waits(scheduler)) times.gap_began = 0;
  run_notifiers(scheduler);
}

// How many reschedules should pass before the next tick: as many as lately took kTickNanoseconds.
// The number falls at once, and at most doubles.
int32_t adapt_interval(Scheduler& scheduler) {
  int32_t& interval = scheduler.adaptive_interval;
  if (!had_pollable_waits(scheduler)) {
    interval = 1;
    return kLongestTick;
  }
  const Deadline now = sched::now();
  const int64_t elapsed = std::max<int64_t>(now - scheduler.last_tick, 1);
  scheduler.last_tick = now;
  interval = static_cast<int32_t>(std::clamp<int64_t>(interval * kTickNanoseconds / elapsed, 1,
                                                      std::min(2 * interval, kLongestTick)));
  return interval;
}

void set_next_tick(Scheduler& scheduler, int32_t reschedules) {
  if (scheduler.policy.interval != PollPolicy::kAdaptive || !had_pollable_waits(scheduler)) {
    return scheduler.tick_after_exactly(reschedules);
  }
  scheduler.last_tick_cycles = gthread::arch::cycle_count();
  scheduler.tick_within(reschedules);
}

void note_crowd(Scheduler& scheduler) {
  constexpr size_t kCrowd = 2048;
  const ThreadImp* best = scheduler.ready.best();
  scheduler.detours &= ~kCrowded;
  // Unoptimised, the detour is one more frame than the reserve allows a waiting thread.
  if (scheduler.undertaker.reserve().is_depleted()) return;
  // The ready queue keeps no count, but one or two threads are surely no crowd.
  if (scheduler.counts.living() >= kCrowd && best != nullptr &&
      next_in_ring(next_in_ring(best)) != best) {
    scheduler.detours |= kCrowded;
  }
}

void tick(Scheduler& scheduler) {
  note_crowd(scheduler);
  const PollPolicy& policy = scheduler.policy;
  const ThreadImp* best = scheduler.ready.best();
  // An overdue tick comes after fewer turns than were planned.
  scheduler.adaptive_interval =
      std::max(scheduler.adaptive_interval - scheduler.after_time_check, 1);
  const bool defers = may_batch(scheduler) && defers_events(scheduler);
  int32_t interval = policy.interval;
  if (interval == PollPolicy::kAdaptive) interval = adapt_interval(scheduler);
  if (interval == PollPolicy::kNever) interval = kLongestTick;
  set_next_tick(scheduler, interval - 1);

  if (defers) {
    collect_timers(scheduler);
  } else if ((scheduler.poll_times.gap_began != 0 || scheduler.embedded) && best != nullptr &&
             (policy.interval != PollPolicy::kNever ||
              priority_of(best->level) < policy.idle_priority)) {
    // With no thread ready, a poll follows anyway.
    poll_until(scheduler, kAtOnce, Extent::kOneBatch);
  }
  wake_due(scheduler);
  wake_undertaker(scheduler);
  if (scheduler.master->state == State::kStep) {
    scheduler.master->level = kUrgentLevel;
    wake(scheduler.master, 0);
  }
}

void handle_deadlock(Scheduler& scheduler) {
  ThreadImp* master = scheduler.master;
  const bool can_be_interrupted =
      is_waiting(master) && !has(master, kUninterruptible) && master->state != State::kSuspend;
  if (can_be_interrupted || master->state == State::kRun) return wake(master, EDEADLK);
  // What follows may need more stack than a static thread has.
  sched::call_on_master_stack(
      [](void* /*unused*/) -> intptr_t {
        const Scheduler& own = *this_scheduler;
        if (own.policy.on_deadlock != nullptr) {
          own.policy.on_deadlock();
          return 0;
        }
        if (own.counts.living() == 0 && has_ended(own.master)) std::exit(0);
        own.observer->deadlocked();
        fault("the scheduler", "deadlock: the master and %zu other threads can never wake",
              own.counts.living());
      },
      nullptr);
}

// One attempt to find a thread when none is ready.
void idle(Scheduler& scheduler) {
  scheduler.turns_owed = 0;
  if (scheduler.undertaker.has_work()) return wake_undertaker(scheduler);
  if (!scheduler.due.empty()) return wake_due(scheduler);
  ThreadImp* master = scheduler.master;
  if (master->state == State::kDispatch) {
    poll_until(scheduler, kAtOnce);
    if (!scheduler.ready.empty()) return;
  }
  // What runs next may be another kind of work, and must show anew that its turns are quick.
  scheduler.adaptive_interval =
      has_pollable_waits(scheduler) ? std::min(scheduler.adaptive_interval, kQuickTick / 2) : 1;
  scheduler.timers.trim();  // First, since the Undertaker passes what it frees on to the system.
  scheduler.undertaker.trim(&master->cb, scheduler.counts.living(),
                            scheduler.counts.living_swapped());
  const Deadline next_trim = scheduler.lanes.trim(scheduler.current);
  if (master->state == State::kDispatch || master->state == State::kStep ||
      (master->state == State::kRun && scheduler.counts.living() == 0)) {
    return wake(master, 0);
  }
  if (!has_pollable_waits(scheduler) && !scheduler.notifiers.expects_any()) {
    if (scheduler.notifiers.has_pending()) return run_notifiers(scheduler);
    return handle_deadlock(scheduler);
  }
  const Deadline next_timer =
      is_observed(scheduler) ? scheduler.observer->before_blocking() : scheduler.timers.earliest();
  poll_until(scheduler, std::min(next_timer, next_trim), Extent::kOneBatch);
  if (scheduler.policy.interval == PollPolicy::kAdaptive) {
    // That was as good as a tick, and the time spent blocked says nothing about the threads.
    set_next_tick(scheduler, scheduler.adaptive_interval);
    scheduler.last_tick = sched::now();
  }
}

}  // namespace

void begin_step(Scheduler& scheduler) { set_next_tick(scheduler, kLongestTick); }

[[gnu::noinline]] ThreadImp* choose_next(Scheduler& scheduler) {
  const int saved_errno = errno;
  ++scheduler.poll_times.choices;
  if (is_observed(scheduler)) scheduler.observer->before_choice();
  run_notifiers(scheduler);
  if ((scheduler.slow_reasons & kEagerTimers) != 0) {
    sched::poll_timers();
    if (scheduler.timers.empty()) scheduler.slow_reasons &= ~kEagerTimers;
  }
  if (scheduler.until_tick < 0) tick(scheduler);
  while (scheduler.ready.empty()) idle(scheduler);
  if (is_observed(scheduler)) scheduler.observer->after_choice();
  errno = saved_errno;
  return scheduler.ready.best();
}

}  // namespace threadimp::internal

namespace threadimp::sched {

void set_poll_policy(const PollPolicy& policy) {
  internal::Scheduler& scheduler = internal::scheduler(__func__);
  scheduler.policy = policy;
  scheduler.tick_after_exactly((policy.interval > 0 ? policy.interval : internal::kLongestTick) -
                               1);
  scheduler.slow_reasons &= ~internal::kEagerTimers;
  if (policy.eager_timers) scheduler.slow_reasons |= internal::kEagerTimers;
}

void poll_timers() {
  internal::Scheduler& scheduler = internal::scheduler(__func__);
  internal::collect_timers(scheduler);
  internal::wake_due(scheduler);
}

void poll() {
  const int saved_errno = errno;
  internal::poll_until(internal::scheduler(__func__), kAtOnce);
  errno = saved_errno;
}

}  // namespace threadimp::sched

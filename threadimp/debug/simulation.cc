#include "threadimp/debug/simulation.h"

#include <threadimp.h>

#include <algorithm>
#include <cerrno>
#include <new>
#include <optional>
#include <random>
#include <utility>

#include "threadimp/debug/locals.h"
#include "threadimp/scheduler/clock.h"
#include "threadimp/scheduler/options.h"

namespace threadimp::debug {
namespace {

using internal::kAtOnce;
using internal::kForever;
using internal::Scheduler;
using sched::add_microseconds;
using sched::Deadline;

constexpr int kTurnsPerStep = 100'000;
constexpr size_t kMostCandidates = 64;

// In microseconds.
constexpr int64_t kFirstStep = 1'000;
constexpr int64_t kLongestStep = 3'600'000'000;
constexpr int64_t kPatienceWithKernelThreads = 2'000'000;

struct Simulation {
  Deadline now;
  Deadline limit;
  int64_t descriptor_grace;
  bool is_virtual;
  bool shuffles;
  std::mt19937_64 random;

  int turns_since_move = 0;
  int64_t step = kFirstStep;
  std::optional<Deadline> held_since{};  // The real time since which it has waited for the outside.
  bool blocked_for_outside = false;
};

constinit thread_local Simulation* simulation = nullptr;

// The real time until which the clock should stand still, having first been asked at `held_since`.
Deadline hold_for(int64_t patience) {
  if (patience == 0) return kAtOnce;
  const Deadline real_now = sched::monotonic_now();
  if (!simulation->held_since) simulation->held_since = real_now;
  const Deadline end = add_microseconds(*simulation->held_since, patience);
  return real_now < end ? end : kAtOnce;
}

int64_t patience_with_kernel_threads(const Scheduler& scheduler) {
  return scheduler.notifiers.expects_any() ? kPatienceWithKernelThreads : 0;
}

void move_clock(Scheduler& scheduler, Deadline time) {
  simulation->now = std::max(simulation->now, std::min({time, simulation->limit, kForever - 1}));
  simulation->turns_since_move = 0;
  simulation->blocked_for_outside = false;
  sched::poll_timers();
  if (simulation->now < simulation->limit) return;
  simulation->limit = kForever;
  ThreadImp* master = scheduler.master;
  if (master->state == internal::State::kRun ||
      (internal::is_waiting(master) && !has(master, internal::kUninterruptible))) {
    sched::wake(master, ETIMEDOUT);
  }
}

}  // namespace

bool is_simulating() {
  return simulation != nullptr && (simulation->is_virtual || simulation->shuffles);
}

void count_turn(Scheduler& scheduler) {
  if (simulation == nullptr || !simulation->is_virtual) return;
  // The clock waits anew once another kernel thread has answered, but only once for a stuck call.
  if (std::exchange(simulation->blocked_for_outside, false) || !scheduler.notifiers.expects_any()) {
    simulation->held_since.reset();
  }
  // When the Undertaker runs depends on earlier tests, and a replay must not.
  if (scheduler.current == scheduler.undertaker_thread) return;
  if (++simulation->turns_since_move < kTurnsPerStep) return;
  simulation->turns_since_move = 0;
  if (hold_for(patience_with_kernel_threads(scheduler)) != kAtOnce) return;
  const Deadline stepped = add_microseconds(simulation->now, simulation->step);
  const Deadline due = scheduler.timers.earliest();
  if (stepped <= due) simulation->step = std::min(2 * simulation->step, kLongestStep);
  move_clock(scheduler, std::min(stepped, due));
}

Deadline pass_virtual_time(Scheduler& scheduler) {
  if (simulation == nullptr || !simulation->is_virtual) return scheduler.timers.earliest();
  simulation->blocked_for_outside = true;
  if (scheduler.timers.empty()) return kForever;
  sched::poll();
  if (!scheduler.ready.empty() || scheduler.timers.empty()) return kAtOnce;
  const int64_t grace = scheduler.external_waits > 0 ? simulation->descriptor_grace : 0;
  const Deadline held_until = hold_for(std::max(grace, patience_with_kernel_threads(scheduler)));
  if (held_until != kAtOnce) return held_until;
  simulation->step = kFirstStep;
  move_clock(scheduler, scheduler.timers.earliest());
  return kAtOnce;
}

void draw_next(Scheduler& scheduler) {
  if (simulation == nullptr || !simulation->shuffles) return;
  ThreadImp* first = scheduler.ready.best();
  size_t candidates = 1;
  for (const ThreadImp* at = internal::next_in_ring(first);
       at != first && candidates < kMostCandidates; at = internal::next_in_ring(at)) {
    ++candidates;
  }
  if (candidates == 1 || first->level == internal::kUrgentLevel) return;
  ThreadImp* drawn = first;
  // The standard fixes the engine's output, but not that of its distributions.
  for (size_t skip = simulation->random() % candidates; skip > 0; --skip) {
    drawn = internal::next_in_ring(drawn);
  }
  scheduler.ready.remove(drawn);
  scheduler.ready.push_front(drawn);
}

void end_simulation() {
  sched::replace_clock(nullptr);
  delete std::exchange(simulation, nullptr);
}

}  // namespace threadimp::debug

namespace debug = threadimp::debug;
namespace internal = threadimp::internal;
namespace sched = threadimp::sched;

int Thread_Simulate(const Thread_Simulation_Options* options) {
  internal::Scheduler& scheduler = internal::scheduler(__func__);
  const std::optional known = internal::read_options(options);
  if (!known || (known->flags & ~uint64_t{THREAD_VIRTUAL_CLOCK | THREAD_CHECK_LOCALS}) != 0 ||
      known->descriptor_grace < 0 || known->time_limit < 0) {
    return EINVAL;
  }
  if (options == nullptr) {
    debug::end_simulation();
    debug::want_checks(scheduler, false);
    return 0;
  }
  // A whole microsecond, so that the times that a client works out are exact.
  const sched::Deadline now = sched::add_microseconds(0, Thread_Now());
  auto* simulation = new (std::nothrow) debug::Simulation{
      .now = now,
      .limit =
          known->time_limit > 0 ? sched::add_microseconds(now, known->time_limit) : sched::kForever,
      .descriptor_grace = known->descriptor_grace,
      .is_virtual = (known->flags & THREAD_VIRTUAL_CLOCK) != 0,
      .shuffles = known->shuffle_seed != 0,
      .random = std::mt19937_64(known->shuffle_seed)};
  if (simulation == nullptr) return ENOMEM;
  debug::end_simulation();
  debug::want_checks(scheduler, (known->flags & THREAD_CHECK_LOCALS) != 0);
  debug::simulation = simulation;
  if (simulation->is_virtual) sched::replace_clock(&simulation->now, known->descriptor_grace);
  scheduler.slow_reasons |= internal::kObserved;
  // A test runner sets up SIGSEGV anew for each case, and a test need not call Thread_Run.
  scheduler.slow_reasons |= internal::kNewRun;
  // Polls must fall on the same turns in a replay, whatever ran before.
  scheduler.tick_after_exactly(0);
  scheduler.adaptive_interval = 1;
  scheduler.last_tick = now;
  return 0;
}

void Thread_Kill_All() {
  const internal::Scheduler& scheduler = internal::scheduler(__func__);
  if (scheduler.current != scheduler.master) {
    internal::fault(__func__, "called from inside a thread; only the master may");
  }
  // Nothing switches here, so the dead stay in the ring.
  const GThread_CB_Template* main = &scheduler.master->cb;
  for (GThread_CB cb = main->ThreadNext; cb != main; cb = cb->ThreadNext) {
    ThreadImp* thread = internal::thread_of(cb);
    if (!internal::has_ended(thread) && !has(thread, internal::kBackground)) {
      sched::kill(thread);
    }
  }
}

// The Amiga personality's switch and fork.
//
// Switching: a ring of LWPs that call SwitchLWP in a loop, against as many static threads that call
// Thread_Yield. Each side runs in a fresh process, so that the threads do not pay for the hook that
// LWPs install. The figure is the time for one switch.
//
// Forking: a function with a few locals forks, and the child adds to a counter and ends. The peer
// creates a Boost fiber that does the same, on a stack from a pool. One row runs each child
// before the next is made; in the other they are made a hundred at a time.

#include <lwp.h>
#include <threadimp.h>

#include <stdexcept>
#include <string>

#include "tests/bench/harness.h"
#include "tests/bench/workloads/fibers.h"

namespace {

constexpr long kSwitches = 8'000'000;
constexpr long kForks = 100'000;
constexpr size_t kStackBytes = 64 << 10;

long finished = 0;

// Also makes sure that `count` threads did run to their ends.
double time_in_child(long operations, long count, const auto& prepare, const auto& work) {
  return bench::in_child([&] {
    prepare();
    const double time = bench::nanoseconds_per(operations, work);
    if (finished != count) throw std::logic_error("some threads did not finish");
    return time;
  });
}

void switch_often(long turns) {
  for (long turn = 0; turn < turns; ++turn) SwitchLWP();
  ++finished;
}

void yield_often(intptr_t turns, intptr_t /*p2*/, intptr_t /*p3*/) {
  for (long turn = 0; turn < turns; ++turn) Thread_Yield();
  ++finished;
}

void fork_switcher(long turns) {
  if (ForkLWP(0L, 4L) == nullptr) switch_often(turns);
}

double time_lwp_switch(long count) {
  const auto prepare = [&] {
    for (long made = 0; made < count; ++made) fork_switcher(kSwitches / count);
  };
  return time_in_child(kSwitches, count, prepare, RunLWP);
}

double time_thread_yield(long count) {
  const auto prepare = [&] {
    Thread_Module_Init(nullptr);
    for (long made = 0; made < count; ++made) {
      Thread_Create_Static(kStackBytes, yield_often, kSwitches / count, 0, 0);
    }
  };
  return time_in_child(kSwitches, count, prepare, Thread_Dispatch);
}

void fork_worker(long step) {
  long locals[8] = {step};
  bench::do_not_optimize(locals);
  if (ForkLWP(2048L, 4L) == nullptr) finished += locals[0];
}

void fiber_worker(long step) {
  long locals[8] = {step};
  bench::do_not_optimize(locals);
  finished += locals[0];
}

double time_lwp_fork(long batch) {
  return time_in_child(kForks, kForks, RunLWP, [&] {
    for (long round = 0; round < kForks / batch; ++round) {
      for (long made = 0; made < batch; ++made) fork_worker(1);
      RunLWP();
    }
  });
}

double time_fiber_create(long batch) {
  const auto prepare = [] { bench::run_fibers(1, [] {}); };
  return time_in_child(kForks, kForks, prepare, [&] {
    for (long round = 0; round < kForks / batch; ++round) {
      bench::run_fibers(batch, [] { fiber_worker(1); });
    }
  });
}

}  // namespace

int main(int argc, char** argv) {
  const bench::Suite suite("Amiga LWP", argc, argv);
  for (const long count : {2, 100}) {
    suite.compare(
        "SwitchLWP, " + std::to_string(count) + " LWPs", "ns",
        [=] { return time_lwp_switch(count); },
        {{"Thread_Yield", [=] { return time_thread_yield(count); }, bench::at_most(1.5)}});
  }
  for (const long batch : {1, 100}) {
    suite.compare(
        "ForkLWP and exit, " + std::to_string(batch) + " at a time", "ns",
        [=] { return time_lwp_fork(batch); },
        {{"Boost.Fiber", [=] { return time_fiber_create(batch); }, bench::at_most(1.0)}}, 5);
  }
}

// Threads that take turns, on this library and on each peer.
//
// Every side runs the same procedure: it fills `live_bytes` of locals, and then at each turn
// changes one of them and yields. The first rounds, which touch memory for the first time, are not
// timed.

#ifndef TESTS_BENCH_WORKLOADS_TURNS_H_
#define TESTS_BENCH_WORKLOADS_TURNS_H_

#include <cstddef>

namespace bench {

struct Turns {
  size_t threads;
  size_t live_bytes;  // Up to 16 KiB for static threads and Boost.Fiber, and else 64 KiB.
  size_t timed_turns = 2'000'000;
  bool shuffled = false;   // The order of the turns is not the order of the threads in memory.
  bool weighed = false;    // Measure memory instead of time.
  bool own_float = false;  // Our threads keep their floating-point control, as Boost's always do.
  size_t lanes = 1;
};

// Each returns nanoseconds per turn, or resident bytes per thread.

double swapped_turns(const Turns& turns);
double static_turns(const Turns& turns);
double boost_fiber_turns(const Turns& turns);
double state_threads_turns(const Turns& turns);

// The plain way to build swapped threads, with no queue at all: for each turn a master loop copies
// the frames in with memcpy, enters by jump_fcontext, is jumped back to, and copies them out.
double copy_baseline_turns(const Turns& turns);

}  // namespace bench

#endif  // TESTS_BENCH_WORKLOADS_TURNS_H_

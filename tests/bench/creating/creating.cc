// A thread's whole life: a batch of 100 is created, each runs a procedure that only counts, and all
// are reaped before the next batch. Every side reuses its stacks.

#include <st.h>
#include <threadimp.h>

#include <cstdlib>

#include "tests/bench/harness.h"
#include "tests/bench/workloads/fibers.h"

namespace {

constexpr size_t kBatch = 100;
constexpr size_t kBatches = 3000;
constexpr size_t kStackBytes = 64 << 10;

size_t ran = 0;

double time_batches(auto run_batch) {
  ran = 0;
  const double cost = bench::nanoseconds_per(kBatch * kBatches, [&] {
    for (size_t batch = 0; batch < kBatches; ++batch) run_batch();
  });
  if (ran != kBatch * kBatches) std::abort();
  return cost;
}

void count(intptr_t /*p1*/, intptr_t /*p2*/, intptr_t /*p3*/) { ++ran; }

double swapped_lives() {
  return time_batches([] {
    for (size_t index = 0; index < kBatch; ++index) Thread_Create(count, 0, 0, 0);
    Thread_Dispatch();
  });
}

double static_lives() {
  return time_batches([] {
    for (size_t index = 0; index < kBatch; ++index)
      Thread_Create_Static(kStackBytes, count, 0, 0, 0);
    Thread_Dispatch();
  });
}

// Only the last of a batch is joined, which is the cheapest way to let them all run.
double state_threads_lives() {
  return time_batches([] {
    const auto body = [](void* /*unused*/) -> void* {
      ++ran;
      return nullptr;
    };
    for (size_t index = 1; index < kBatch; ++index) st_thread_create(body, nullptr, 0, kStackBytes);
    st_thread_join(st_thread_create(body, nullptr, 1, kStackBytes), nullptr);
  });
}

double boost_fiber_lives() {
  return time_batches([] { bench::run_fibers(kBatch, [] { ++ran; }); });
}

}  // namespace

int main(int argc, char** argv) {
  const bench::Suite suite("Creating", argc, argv);
  if (Thread_Module_Init(nullptr) != 0 || st_init() != 0) return 1;
  st_randomize_stacks(1);  // It spares the cache.
  suite.compare("create, run and reap, swapped", "ns", swapped_lives,
                {{"State Threads", state_threads_lives, bench::at_most(0.4)},
                 {"Boost.Fiber", boost_fiber_lives}});
  suite.compare("create, run and reap, static", "ns", static_lives,
                {{"State Threads", state_threads_lives}, {"Boost.Fiber", boost_fiber_lives}});
}

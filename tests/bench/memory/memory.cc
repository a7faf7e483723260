// What parked swapped threads hold, as the growth of the resident set of a fresh process. Each
// thread fills some locals and waits on one semaphore. Its live stack is as Thread_Get_Info gives
// it. The rows with peers weigh the whole of each of 10,000 threads of workloads/turns.h.

#include <alloca.h>
#include <threadimp.h>

#include <cstring>
#include <random>
#include <stdexcept>
#include <string>

#include "tests/bench/harness.h"
#include "tests/bench/workloads/turns.h"

namespace {

Thread_Semaphore* gate = nullptr;

void wait_at_gate(intptr_t local_bytes, intptr_t /*p2*/, intptr_t /*p3*/) {
  auto* locals = static_cast<char*>(alloca(local_bytes));
  std::memset(locals, 1, local_bytes);
  Thread_Semaphore_Wait(gate, -1);
  bench::do_not_optimize(*locals);
}

// Each thread's locals take `local_bytes`, and a random part of `spread` more.
void park(size_t threads, size_t local_bytes, size_t spread = 0) {
  std::minstd_rand random(1);
  for (size_t index = 0; index < threads; ++index) {
    const size_t bytes = local_bytes + (spread == 0 ? 0 : random() % spread);
    if (Thread_Create(wait_at_gate, static_cast<intptr_t>(bytes), 0, 0) == nullptr) {
      throw std::runtime_error("cannot create a thread");
    }
  }
  Thread_Dispatch();
}

void release(size_t threads) {
  for (size_t index = 0; index < threads; ++index) Thread_Semaphore_Post(gate);
  Thread_Dispatch();
}

double resident() { return static_cast<double>(bench::resident_bytes()); }

bench::Measurement in_fresh_process(const bench::Measurement& measure) {
  return [=] {
    return bench::in_child([&] {
      Thread_Module_Init(nullptr);
      gate = Thread_Semaphore_New(0);
      // The child has yet to map the code that all this takes.
      park(1, 16);
      release(1);
      resident();
      return measure();
    });
  };
}

double overhead(size_t threads, size_t local_bytes, size_t spread = 0) {
  const double before = resident();
  park(threads, local_bytes, spread);
  double bytes = resident() - before;
  for (ThreadImp* thread = Thread_Next(nullptr); thread != nullptr; thread = Thread_Next(thread)) {
    Thread_Info info;
    Thread_Get_Info(thread, &info, sizeof info);
    bytes -= static_cast<double>(info.live_bytes);
  }
  return bytes / static_cast<double>(threads);
}

void compare_whole_threads(const bench::Suite& suite, size_t live_bytes) {
  const auto weigh = [=](double (*side)(const bench::Turns&)) {
    const bench::Turns turns{.threads = 10'000, .live_bytes = live_bytes, .weighed = true};
    return [=] { return bench::in_child([&] { return side(turns); }); };
  };
  suite.compare("whole thread, " + std::to_string(live_bytes) + " B live", "B",
                weigh(bench::swapped_turns),
                {{"State Threads", weigh(bench::state_threads_turns)},
                 {"Boost.Fiber", weigh(bench::boost_fiber_turns)}},
                1);
}

double percent_returned(size_t threads) {
  const double before = resident();
  park(threads, 64);
  const double peak = resident();
  release(threads);
  return 100 * (peak - resident()) / (peak - before);
}

double life_among(size_t threads) {
  return bench::nanoseconds_per(threads, [&] {
    park(threads, 64);
    release(threads);
  });
}

}  // namespace

int main(int argc, char** argv) {
  const bench::Suite suite("Memory", argc, argv);
  for (const size_t live_bytes : {64, 4096, 16384}) compare_whole_threads(suite, live_bytes);
  for (const size_t local_bytes : {64, 1024, 4096}) {
    suite.figure("parked thread, beyond " + std::to_string(local_bytes) + " B live", "B",
                 in_fresh_process([=] { return overhead(100'000, local_bytes); }),
                 bench::at_most(192));
  }
  suite.figure("parked thread, beyond 64 to 8192 B at random", "B",
               in_fresh_process([] { return overhead(100'000, 64, 8192 - 64); }),
               bench::at_most(192));
  suite.figure("10,000,000 parked threads, 64 B live", "GiB", in_fresh_process([] {
                 park(10'000'000, 64);
                 return resident() / (1 << 30);
               }),
               bench::at_most(4));
  suite.compare("create, park, wake, reap: 10,000,000", "ns",
                in_fresh_process([] { return life_among(10'000'000); }),
                {{"100,000 threads", in_fresh_process([] { return life_among(100'000); })}}, 1);
  for (const size_t threads : {10'000, 1'000'000}) {
    suite.figure("returned after a burst of " + std::to_string(threads), "%",
                 in_fresh_process([=] { return percent_returned(threads); }), bench::at_least(90));
  }
}

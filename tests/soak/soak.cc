// usage: bazel run -c opt //tests/soak -- [SWITCHES [SEED]]
//
// 200 threads of both kinds make every kind of wait, and cancel and interrupt each other, while a
// timer signal scribbles on the stack and one allocation in eight fails. Each checks its frames and
// errno after every operation. The memory in use must be level from one tenth of the run to the
// next.

#include <malloc.h>
#include <sys/time.h>
#include <threadimp.h>

#include <cerrno>
#include <cinttypes>
#include <csignal>
#include <cstdio>
#include <string>

#include "tests/bench/harness.h"
#include "tests/soak/failing_allocations.h"
#include "tests/soak/operations.h"

namespace soak {
namespace {

// What the pools may keep: 2 MiB of blocks, and the touched part of 128 stacks.
constexpr size_t kResidentTolerance = 6 << 20;
constexpr size_t kHeapTolerance = 64 << 10;

volatile sig_atomic_t signals_handled = 0;

void scribble(int /*signal*/) {
  std::array<char, 4096> junk;
  junk.fill('!');
  bench::do_not_optimize(junk);
  signals_handled = signals_handled + 1;
}

[[gnu::noinline]] void under_checked_frame(void (*operation)()) {
  const size_t count = 1 + below(below(64) == 0 ? 2000 : 32);
  auto* words = static_cast<uint64_t*>(__builtin_alloca(count * sizeof(uint64_t)));
  const uint64_t seed = random_source();
  const auto check = [&] {
    bench::do_not_optimize(*words);
    for (size_t index = 0; index < count; ++index) require(words[index] == seed + index);
  };
  for (size_t index = 0; index < count; ++index) words[index] = seed + index;
  bench::do_not_optimize(*words);
  operation();
  check();
  for (uint64_t turns = below(16); turns > 0; --turns) {
    errno = static_cast<int>(seed);
    Thread_Yield();
    require(errno == static_cast<int>(seed));
    check();
  }
}

void work(intptr_t place, intptr_t /*p2*/, intptr_t /*p3*/) {
  // A cancelled thread goes on for a while, so that its waits are refused too.
  while (below(Thread_Cancelled() != 0 ? 4 : 2000) != 0) under_checked_frame(do_random_operation);
  crew[place] = nullptr;
}

void pass_through(intptr_t /*p1*/, intptr_t /*p2*/, intptr_t /*p3*/) {
  under_checked_frame(Thread_Yield);
}

// A swap area that cannot grow stops the program by design, so mmap fails only here.
ThreadImp* create(Thread_Proc* proc, intptr_t argument) {
  const Thread_Options options{sizeof options, below(2) == 0 ? "soaking" : nullptr,
                               below(6) == 0 ? size_t{64 << 10} : 0, THREAD_PRIORITY_DEFAULT,
                               below(16) == 0 ? unsigned{THREAD_OWN_FLOAT} : 0};
  mmap_may_fail = true;
  ThreadImp* thread = Thread_Create_With(&options, proc, argument, 0, 0);
  mmap_may_fail = false;
  require(thread != nullptr || errno == ENOMEM);
  return thread;
}

Thread_Counters counters() {
  Thread_Counters result;
  Thread_Get_Counters(&result, sizeof result);
  return result;
}

void run_until(uint64_t switches) {
  malloc_may_fail = true;
  while (counters().switches < switches) {
    for (size_t place = 0; place < crew.size(); ++place) {
      if (crew[place] == nullptr) crew[place] = create(work, static_cast<intptr_t>(place));
    }
    if (ThreadImp* lucky = crew[below(crew.size())]) Thread_Ready(lucky);
    for (int burst = below(2000) == 0 ? 2000 : 0; burst > 0; --burst) create(pass_through, 0);
    Thread_Sleep(100);
  }
  while (counters().threads > 0) {
    for (ThreadImp* thread : crew) {
      if (thread != nullptr) Thread_Cancel(thread);
    }
    Thread_Dispatch();
  }
  malloc_may_fail = false;
}

}  // namespace
}  // namespace soak

int main(int argc, char** argv) {
  using soak::require;
  const uint64_t switches = argc > 1 ? std::stoull(argv[1]) : 1'000'000'000;
  soak::random_source.seed(argc > 2 ? std::stoull(argv[2]) : 1);
  require(Thread_Module_Init(nullptr) == 0);
  soak::open_objects();
  std::signal(SIGALRM, soak::scribble);
  const itimerval often{{0, 500}, {0, 500}};
  setitimer(ITIMER_REAL, &often, nullptr);

  const uint64_t held = soak::counters().bytes_held;
  size_t first_resident = 0;
  size_t first_heap = 0;
  for (uint64_t tenth = 1; tenth <= 10; ++tenth) {
    soak::run_until(switches / 10 * tenth);
    const Thread_Counters now = soak::counters();
    const size_t resident = bench::resident_bytes();
    const size_t heap = mallinfo2().uordblks;
    std::printf("%" PRIu64 " switches, %" PRIu64 " threads: %zu KiB resident, %zu KiB of heap\n",
                now.switches, now.created, resident >> 10, heap >> 10);
    std::fflush(stdout);
    if (tenth == 1) first_resident = resident, first_heap = heap;
    require(now.bytes_held == held && now.reaped == now.created);
    require(resident <= first_resident + soak::kResidentTolerance);
    require(heap <= first_heap + soak::kHeapTolerance);
  }
  soak::close_objects();
  require(soak::signals_handled > 0 && soak::failed_allocations > 0);
  std::printf("%d timer signals, %" PRIu64 " failed allocations; every check held\n",
              static_cast<int>(soak::signals_handled), soak::failed_allocations);
}

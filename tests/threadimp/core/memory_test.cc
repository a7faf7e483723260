// Guards, running out of memory, and giving it back. Each case runs in a child with a new package.

#include <sys/resource.h>
#include <threadimp.h>
#include <unistd.h>

#include <boost/test/unit_test.hpp>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <fstream>
#include <iterator>
#include <sstream>
#include <string>
#include <thread>

#include "tests/support/child.h"
#include "tests/threadimp/core/threads.h"

namespace core_test {
namespace {

// A figure in kB from a file in /proc/self.
size_t bytes_of(const char* file, const std::string& field) {
  std::ifstream lines(std::string("/proc/self/") + file);
  std::string word;
  while (lines >> word && word != field) {
  }
  size_t kilobytes = 0;
  lines >> kilobytes;
  return kilobytes << 10;
}

size_t resident() { return bytes_of("smaps_rollup", "Anonymous:"); }
size_t mapped() { return bytes_of("status", "VmSize:"); }

void allow_only(size_t more_bytes) {
  const rlimit limit{mapped() + more_bytes, RLIM_INFINITY};
  setrlimit(RLIMIT_AS, &limit);
}

// The numbers that the child prints.
std::vector<size_t> figures_from(const std::function<void()>& body) {
  const support::Outcome outcome = support::run_in_child([&] {
    Thread_Module_Init(nullptr);
    body();
  });
  BOOST_TEST_REQUIRE(outcome.status == 0, outcome.err);
  std::istringstream text(outcome.out);
  return {std::istream_iterator<size_t>(text), {}};
}

size_t finished = 0;

void fill_and_yield(intptr_t bytes, intptr_t /*p2*/, intptr_t /*p3*/) {
  void* locals = __builtin_alloca(bytes);
  std::memset(locals, 1, bytes);
  Thread_Yield();
  touch(locals);
  ++finished;
}

size_t create_until_refused(size_t kind, size_t most, intptr_t bytes) {
  const Thread_Options options{sizeof options, nullptr, kind, 0, 0};
  size_t created = 0;
  while (created < most && Thread_Create_With(&options, fill_and_yield, bytes, 0, 0)) ++created;
  return created;
}

[[gnu::noinline]] size_t recurse(size_t frame_bytes, size_t left) {
  auto* frame = static_cast<volatile char*>(__builtin_alloca(frame_bytes));
  frame[0] = 1;
  return left == 0 ? 0 : recurse(frame_bytes, left - 1) + frame[0];
}

}  // namespace

BOOST_AUTO_TEST_CASE(overflowing_any_stack_hits_a_guard) {
  for (const size_t kind : kKinds) {
    for (const size_t frame_bytes : {64, 20'000}) {
      const support::Outcome outcome = support::run_in_child([=] {
        Thread_Module_Init(nullptr);
        // With no guard, a static thread would only run into its neighbours, and then return.
        const size_t bytes = kind == kStatic ? kStatic + (48 << 10) : size_t{1} << 30;
        start(kind, [=] { recurse(frame_bytes, bytes / frame_bytes); });
        for (int neighbour = 0; neighbour < 4; ++neighbour) start(kStatic, [] {});
        Thread_Dispatch();
      });
      BOOST_TEST(outcome.signal == SIGSEGV);
    }
  }
}

BOOST_AUTO_TEST_CASE(forty_thousand_static_threads_run_or_are_refused_cleanly) {
  const std::vector figures = figures_from([] {
    const size_t created = create_until_refused(4096, 40'000, 64);
    const bool clean = created == 40'000 || errno == ENOMEM;
    Thread_Dispatch();
    std::printf("%zu %zu %d", created, finished, clean);
  });
  BOOST_TEST((figures[0] > 10'000 && figures[1] == figures[0] && figures[2] == 1));
}

BOOST_AUTO_TEST_CASE(out_of_memory_creating_fails_and_the_other_threads_go_on) {
  for (const size_t kind : kKinds) {
    const std::vector figures = figures_from([kind] {
      std::printf(" ");  // Allocates the stream's buffer while it still can.
      allow_only(12 << 20);
      const size_t created = create_until_refused(kind, SIZE_MAX, 16);
      const int error = errno;
      Thread_Dispatch();
      const size_t first_finished = finished;
      std::printf("%zu %zu %d %zu", created, first_finished, error,
                  create_until_refused(kind, 1, 16));
    });
    BOOST_TEST((figures[0] > 0 && figures[1] == figures[0]));
    BOOST_TEST(figures[2] == size_t{ENOMEM});
    BOOST_TEST(figures[3] == 1U);
  }
}

BOOST_AUTO_TEST_CASE(a_swap_area_that_cannot_grow_stops_the_program) {
  support::check_fault({"out of memory", "swap area"}, [] {
    Thread_Module_Init(nullptr);
    create_until_refused(kSwapped, 100, 1 << 20);
    allow_only(4 << 20);
    Thread_Dispatch();
  });
}

BOOST_AUTO_TEST_CASE(a_burst_gives_nine_tenths_of_its_memory_back) {
  struct Burst {
    size_t kind, threads;
    intptr_t bytes;
  };
  for (const Burst burst : {Burst{kSwapped, 100'000, 64}, Burst{kSwapped, 1000, 64 << 10},
                            Burst{kStatic, 100, 64 << 10}, Burst{kStatic, 2000, 64 << 10}}) {
    const std::vector figures = figures_from([burst] {
      const size_t before = resident();
      size_t peak = 0;
      create_until_refused(burst.kind, burst.threads, burst.bytes);
      start(kSwapped, [&] { peak = resident(); });
      Thread_Dispatch();
      std::printf("%zu %zu", peak - before, resident() - before);
    });
    BOOST_TEST(figures[0] >= burst.threads * burst.bytes);
    BOOST_TEST(figures[1] <= figures[0] / 10);
    BOOST_TEST(figures[1] <= size_t{512 << 10});
  }
}

BOOST_AUTO_TEST_CASE(steady_work_reuses_its_storage) {
  for (const size_t kind : kKinds) {
    const std::vector figures = figures_from([kind] {
      const auto page_faults_in = [kind](int batches) {
        rusage before{};
        rusage after{};
        getrusage(RUSAGE_SELF, &before);
        for (int batch = 0; batch < batches; ++batch) {
          create_until_refused(kind, 100, 2000);
          Thread_Dispatch();
        }
        getrusage(RUSAGE_SELF, &after);
        return after.ru_minflt - before.ru_minflt;
      };
      page_faults_in(3);
      const long faults = page_faults_in(100);
      std::printf("%ld %zu", faults, finished);
    });
    // A tick goes deeper than a plain yield, so each stack may yet touch one more page, once.
    // Without reuse there would be 5,000 faults or more.
    BOOST_TEST(figures.at(0) <= 100U);
    BOOST_TEST(figures.at(1) == 103U * 100);
  }
}

BOOST_AUTO_TEST_CASE(a_scheduler_goes_with_its_kernel_thread) {
  const std::vector figures = figures_from([] {
    const auto live_and_end = [] {
      std::thread([] {
        Thread_Module_Init(nullptr);
        for (const size_t kind : kKinds)
          start(kind, [] { Thread_Wait_Fd(Thread_Loop_Fd(), POLLIN, 1); });
        Thread_Run();
      }).join();
    };
    live_and_end();
    const size_t before = mapped();
    const int next_fd = dup(0);
    for (int round = 0; round < 20; ++round) live_and_end();
    std::printf("%zu %d", mapped() - before, dup(0) - next_fd);
  });
  BOOST_TEST((figures[0] == 0 && figures[1] == 1));
}

BOOST_AUTO_TEST_CASE(storage_can_be_kept_below_two_gigabytes) {
  std::thread([] {
    const Thread_Module_Options options{sizeof options, 0,
                                        THREAD_MODULE_LOW_ADDRESSES | THREAD_MODULE_LANES(1)};
    BOOST_TEST(Thread_Module_Init(&options) == 0);
    for (const size_t kind : kKinds) {
      ThreadImp* thread = start(kind, Thread_Suspend);
      Thread_Dispatch();
      void* area = GTH_ALLOCATED_BASE_(reinterpret_cast<GThread_CB>(thread));
      BOOST_TEST(reinterpret_cast<uintptr_t>(thread) < uintptr_t{INT32_MAX});
      BOOST_TEST(area != nullptr);
      BOOST_TEST(reinterpret_cast<uintptr_t>(area) < uintptr_t{INT32_MAX});
      Thread_Ready(thread);
    }
    Thread_Dispatch();
  }).join();
}

}  // namespace core_test

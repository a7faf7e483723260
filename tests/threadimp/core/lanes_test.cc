// Lanes. Each case has a process of its own, since a scheduler gets its lanes when it starts.

#include <sys/mman.h>
#include <threadimp.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <boost/test/unit_test.hpp>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <map>
#include <random>
#include <set>
#include <span>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "tests/support/child.h"
#include "tests/threadimp/core/threads.h"

namespace core_test {
namespace {

int initialise(size_t lanes, uint64_t flags = 0) {
  const Thread_Module_Options options{sizeof options, 0, THREAD_MODULE_LANES(lanes) | flags};
  return Thread_Module_Init(&options);
}

// What `body` returns in a child.
std::string result_of(const std::function<int64_t()>& body) {
  const support::Outcome outcome =
      support::run_in_child([&] { dprintf(STDOUT_FILENO, "%s", std::to_string(body()).c_str()); });
  return outcome.status == 0 ? outcome.out : "failed: " + outcome.err;
}

[[gnu::noinline]] char* frame() { return static_cast<char*>(__builtin_frame_address(0)); }

// Where each of so many threads, all alive at once, has its frames.
std::vector<char*> places_of(size_t threads) {
  std::vector<char*> places;
  for (size_t index = 0; index < threads; ++index) {
    start(kSwapped, [&] {
      places.push_back(frame());
      Thread_Yield();
    });
  }
  Thread_Run();
  return places;
}

int64_t lanes_in_use() {
  const std::vector places = places_of(200);
  return std::ssize(std::set(places.begin(), places.end()));
}

// Stops the process unless `bytes` of locals keep their values over each wait.
[[gnu::noinline]] void keep_locals(size_t bytes, char value, const std::function<bool()>& wait) {
  const std::span locals(static_cast<char*>(__builtin_alloca(bytes)), bytes);
  for (bool again = true; again; ++value) {
    std::memset(locals.data(), value, bytes);
    touch(locals.data());
    again = wait();
    if (std::ranges::count(locals, value) != std::ssize(locals)) std::abort();
  }
}

size_t resident_below(char* top, size_t bytes) {
  const auto page = static_cast<size_t>(getpagesize());
  top -= reinterpret_cast<uintptr_t>(top) % page;
  std::vector<unsigned char> pages(bytes / page);
  if (mincore(top - bytes, bytes, pages.data()) != 0) std::abort();
  return page * std::ranges::count_if(pages, [](unsigned char flags) { return (flags & 1) != 0; });
}

void* caller_of_suspension = nullptr;

[[gnu::noinline]] void note_caller_and_suspend() {
  caller_of_suspension = __builtin_return_address(0);
  Thread_Suspend();
  touch(caller_of_suspension);
}

volatile bool forever = true;

[[gnu::noinline]] int recurse() {
  auto* locals = static_cast<volatile char*>(__builtin_alloca(512));
  locals[0] = 1;
  return forever ? recurse() + locals[0] : 0;
}

}  // namespace

BOOST_AUTO_TEST_SUITE(lanes)

BOOST_AUTO_TEST_CASE(the_option_gives_their_number_and_else_the_environment) {
  const auto count = [](size_t option, const char* variable) {
    return result_of([=] {
      setenv("GTHREAD_LANES", variable, 1);
      const int error = initialise(option);
      return error != 0 ? -error : lanes_in_use();
    });
  };
  BOOST_TEST(count(0, "") == "1");
  BOOST_TEST(count(0, "1") == "1");
  BOOST_TEST(count(0, "7") == "7");
  BOOST_TEST(count(1, "7") == "1");
  BOOST_TEST(count(64, "7") == "64");
  BOOST_TEST(count(THREAD_LANES_MAX + 1, "") == std::to_string(-EINVAL));
  for (const char* bad : {"0", "-1", "4097", "many", "8x", "99999999999999999999999"}) {
    support::check_fault({"GTHREAD_LANES", bad, "1 to 4096"}, [=] {
      setenv("GTHREAD_LANES", bad, 1);
      Thread_Module_Init(nullptr);
    });
  }
}

BOOST_AUTO_TEST_CASE(threads_that_have_a_lane_each_are_never_copied) {
  BOOST_TEST("0" == result_of([] {
               initialise(16);
               for (int batch = 0; batch < 3; ++batch) {
                 for (char index = 0; index < 16; ++index) {
                   start(kSwapped, [=] {
                     keep_locals(64 << 10, index, [left = index]() mutable {
                       Thread_Sleep(0);
                       return left-- > 0;
                     });
                   });
                 }
                 while (counters().threads > 0) Thread_Dispatch();
               }
               return counters().bytes_copied;
             }));
}

BOOST_AUTO_TEST_CASE(threads_of_both_kinds_keep_their_locals_while_they_share_and_are_signalled) {
  BOOST_TEST("1" == result_of([] {
               initialise(3);
               std::signal(SIGUSR1, [](int) { keep_locals(2000, 0, [] { return false; }); });
               std::mt19937 random(3);
               int unborn = 300;
               std::function<void()> live = [&] {
                 keep_locals(1 + (random() % 9000), static_cast<char>(unborn), [&] {
                   if (random() % 8 == 0) raise(SIGUSR1);
                   random() % 4 == 0 ? void(Thread_Sleep(0)) : Thread_Yield();
                   return random() % 16 != 0;
                 });
                 if (--unborn > 0) start(kKinds[random() % 4 / 3], live);
               };
               for (int index = 0; index < 10; ++index) start(kSwapped, live);
               while (counters().threads > 0) Thread_Dispatch();
               return counters().bytes_copied > 0;
             }));
}

BOOST_AUTO_TEST_CASE(busy_threads_get_lanes_of_their_own_among_idle_and_brief_ones) {
  BOOST_TEST("8" == result_of([] {
               initialise(16);
               for (int index = 0; index < 100; ++index) start(kSwapped, Thread_Suspend);
               std::set<char*> places;
               start(kStatic, [&] {
                 for (int busy = 0; busy < 8; ++busy) {
                   start(kSwapped, [&] {
                     places.insert(frame());
                     while (Thread_Cancelled() == 0) Thread_Yield();
                   });
                   for (int other = 0; other < 15; ++other) {
                     start(kSwapped, other % 3 == 0 ? Thread_Suspend : Thread_Yield);
                     Thread_Yield();
                   }
                 }
                 for (ThreadImp* at = nullptr; (at = Thread_Next(at)) != nullptr;) {
                   Thread_Cancel(at);
                 }
               });
               Thread_Run();
               return std::ssize(places);
             }));
}

BOOST_AUTO_TEST_CASE(lasting_threads_are_spread_evenly_though_brief_ones_come_between) {
  BOOST_TEST("10" == result_of([] {
               initialise(8);
               std::map<char*, int> counts;
               for (int lasting = 0; lasting < 80; ++lasting) {
                 start(kSwapped, [&] {
                   ++counts[frame()];
                   Thread_Suspend();
                 });
                 for (int brief = 0; brief < 7; ++brief) start(kSwapped, [] {});
               }
               Thread_Dispatch();
               int most = 0;
               for (const auto& [place, count] : counts) most = std::max(most, count);
               return most;
             }));
}

BOOST_AUTO_TEST_CASE(pages_go_back_after_a_deep_moment_but_not_those_of_live_frames) {
  constexpr size_t kDeep = 1 << 20;
  const auto program = [] {
    initialise(4);
    std::array<int, 2> ends{};
    if (pipe(ends.data()) != 0) std::abort();
    start(kSwapped,
          [&] { keep_locals(kDeep, 0, [&] { return Thread_Wait_Fd(ends[0], POLLIN, -1) != 0; }); });
    bool went_back = false;
    std::thread watcher;
    start(kSwapped, [&] {
      keep_locals(kDeep, 0, [] { return false; });
      Thread_Sleep(2000);
      // Too soon after the first for another trim at once, and then the scheduler blocks.
      keep_locals(kDeep, 0, [] { return false; });
      watcher = std::thread([&, top = frame()] {
        for (int tries = 0; tries < 2000 && !went_back; ++tries) {
          usleep(10'000);
          went_back = resident_below(top, kDeep) < kDeep / 4;
        }
        close(ends[1]);
      });
      Thread_Wait_Fd(ends[0], POLLIN, -1);
    });
    Thread_Run();
    watcher.join();
    return went_back;
  };
  BOOST_TEST(result_of(program) == "1");
}

BOOST_AUTO_TEST_CASE(they_lie_low_if_asked) {
  BOOST_TEST("1" == result_of([] {
               initialise(64, THREAD_MODULE_LOW_ADDRESSES);
               const std::vector places = places_of(64);
               return reinterpret_cast<uintptr_t>(std::ranges::max(places)) <= INT32_MAX;
             }));
}

BOOST_AUTO_TEST_CASE(they_go_with_their_kernel_thread) {
  BOOST_TEST(std::to_string(ENOMEM) == result_of([] {
               char* place = nullptr;
               std::thread([&] {
                 initialise(4);
                 place = places_of(1).front();
               }).join();
               place -= reinterpret_cast<uintptr_t>(place) % getpagesize();
               return msync(place, 1, MS_ASYNC) == 0 ? 0 : errno;
             }));
}

BOOST_AUTO_TEST_CASE(a_backtrace_follows_frames_in_a_lane_and_copied_out_of_it) {
  const auto program = [] {
    initialise(2);
    std::vector<ThreadImp*> threads(3);
    for (ThreadImp*& thread : threads) thread = start(kSwapped, note_caller_and_suspend);
    Thread_Dispatch();
    return std::ranges::count_if(threads, [](const ThreadImp* thread) {
      std::array<void*, 32> trace{};
      Thread_Backtrace(thread, trace.data(), trace.size());
      return std::ranges::count(trace, caller_of_suspension) == 1;
    });
  };
  BOOST_TEST(result_of(program) == "3");
}

BOOST_AUTO_TEST_CASE(an_overflow_names_the_thread_that_was_in_the_lane) {
  const support::Outcome outcome = support::run_in_child([] {
    initialise(2);
    for (int index = 0; index < 4; ++index) start(kSwapped, Thread_Suspend);
    Thread_Set_Name(start(kSwapped, recurse), "glutton");
    Thread_Run();
  });
  BOOST_TEST(outcome.signal == SIGSEGV);
  BOOST_TEST(outcome.err.find("\"glutton\" has used up its lane") != std::string::npos,
             outcome.err.substr(0, 1000));
}

BOOST_AUTO_TEST_CASE(the_check_of_locals_still_finds_a_stray_pointer) {
  const support::Outcome outcome = support::run_in_child([] {
    setenv("GTHREAD_CHECK", "locals", 1);
    initialise(8);
    char* lent = nullptr;
    start(kSwapped, [&] {
      touch(lent = static_cast<char*>(__builtin_alloca(64)));
      Thread_Suspend();
    });
    start(kSwapped, [&] { *lent = 1; });
    Thread_Run();
  });
  BOOST_TEST(outcome.err.find("a local of a swapped thread") != std::string::npos, outcome.err);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace core_test

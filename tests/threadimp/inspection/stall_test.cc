// The stall report. A thread that stalls here goes on until it has been reported, so that the tests
// wait for events and not for times.

#include <fcntl.h>
#include <poll.h>
#include <sys/wait.h>
#include <threadimp.h>
#include <unistd.h>

#include <array>
#include <boost/test/unit_test.hpp>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <string>
#include <thread>
#include <utility>

#include "tests/support/child.h"
#include "tests/threadimp/inspection/threads.h"

namespace {

using namespace std::chrono_literals;
using inspection_test::check_in_order;

constexpr int64_t kShort = 20'000;
// For tests that expect silence: a busy machine may keep any thread waiting for a shorter time.
constexpr int64_t kLong = 400'000;
constexpr std::array<size_t, 2> kStacks{0, 64 << 10};

std::array<int, 2> reports;

void require(bool holds) {
  if (!holds) std::abort();
}

// Runs `body` in a child whose stalls are reported, and returns the reports.
std::string reports_of(int64_t limit, const std::function<void()>& body) {
  const support::Outcome outcome = support::run_in_child([&] {
    require(pipe2(reports.data(), O_NONBLOCK) == 0 && Thread_Module_Init(nullptr) == 0);
    require(Thread_Report_Stalls(limit, reports[1]) == 0);
    body();
    std::array<char, 1 << 15> text{};
    if (read(reports[0], text.data(), text.size() - 1) > 0) std::fputs(text.data(), stdout);
  });
  BOOST_TEST(outcome.status == 0, outcome.err);
  return outcome.out;
}

void run(size_t stack_bytes, void (*body)(), const char* name = "culprit") {
  inspection_test::start(name, stack_bytes, body);
  require(Thread_Run() == 0);
}

size_t count_reports(const std::string& text) {
  size_t count = 0;
  for (size_t at = 0; (at = text.find(": stall: ", at)) != text.npos; ++at) ++count;
  return count;
}

// What a signal would interrupt, whatever its flags.
[[gnu::noinline]] void block_until_reported() {
  std::array<char, 3000> unused;  // It holds what earlier calls have left.
  pollfd request{reports[0], POLLIN, 0};
  require(poll(&request, 1, 60'000) == 1);
  asm volatile("" : : "r"(&unused) : "memory");
}

[[gnu::noinline]] void outer_blocker() {
  std::fflush(stdout);
  require(!std::to_string(1.5).empty());
  block_until_reported();
  asm volatile("");
}

[[gnu::noinline]] void compute_until_reported() {
  for (pollfd request{reports[0], POLLIN, 0}; request.revents == 0;) {
    for (int step = 0; step < 1'000'000; ++step) asm volatile("");
    require(poll(&request, 1, 0) >= 0);
  }
}

void compute_for(std::chrono::microseconds time) {
  for (const auto end = std::chrono::steady_clock::now() + time;
       std::chrono::steady_clock::now() < end;) {
  }
}

}  // namespace

BOOST_AUTO_TEST_SUITE(stalls)

BOOST_AUTO_TEST_CASE(a_blocked_thread_is_reported_once_and_not_disturbed) {
  for (const size_t stack : kStacks) {
    const std::string text = reports_of(kShort, [=] {
      run(stack, [] {
        outer_blocker();
        require(poll(nullptr, 0, 5 * kShort / 1000) == 0);
      });
    });
    BOOST_TEST(count_reports(text) == 1U, text);
    check_in_order(
        text, {"stall: thread 1 \"culprit\" has held kernel thread", "for 20 ms, and is blocked",
               "poll", "block_until_reported", "outer_blocker", "gthread_start"});
  }
}

BOOST_AUTO_TEST_CASE(a_computing_thread_is_reported_once) {
  for (const size_t stack : kStacks) {
    const std::string text = reports_of(kShort, [=] {
      run(stack, [] {
        compute_until_reported();
        compute_for(100ms);
      });
    });
    BOOST_TEST(count_reports(text) == 1U, text);
    check_in_order(text, {"culprit", "is running", "compute_until_reported", "gthread_start"});
  }
}

BOOST_AUTO_TEST_CASE(no_call_is_interrupted_in_a_thread_that_blocks_and_computes_by_turns) {
  const std::string text = reports_of(1000, [] {
    run(0, [] {
      std::array<char, 4096> report{};
      for (int stalls = 0; stalls < 50; ++stalls, Thread_Yield()) {
        while (read(reports[0], report.data(), report.size()) <= 0) {
          compute_for(60us);
          require(usleep(10) == 0);
        }
      }
      block_until_reported();
    });
  });
  BOOST_TEST(!text.empty());
}

BOOST_AUTO_TEST_CASE(a_name_stays_on_its_line) {
  const std::string text = reports_of(kShort, [] { run(0, block_until_reported, "a\nb\x1b"); });
  BOOST_TEST(text.find(R"("a\u000ab\u001b")") != text.npos, text);
}

BOOST_AUTO_TEST_CASE(a_master_is_reported_while_a_thread_needs_the_processor) {
  const std::string text = reports_of(kShort, [] {
    Thread_Create([](intptr_t, intptr_t, intptr_t) { Thread_Sleep(1000); }, 0, 0, 0);
    Thread_Dispatch();
    Thread_Create([](intptr_t, intptr_t, intptr_t) {}, 0, 0, 0);
    outer_blocker();
  });
  check_in_order(text, {"stall: the master has held", "outer_blocker"});
}

BOOST_AUTO_TEST_CASE(an_idle_scheduler_is_never_reported) {
  const auto pause = [] { usleep(kLong * 3 / 2); };
  BOOST_TEST(reports_of(kLong, [] { run(0, [] { Thread_Sleep(kLong * 3 / 2); }); }) == "");
  BOOST_TEST(reports_of(kLong, [=] {
               Thread_Create([](intptr_t, intptr_t, intptr_t) { Thread_Suspend(); }, 0, 0, 0);
               Thread_Dispatch();
               pause();
             }) == "");
  BOOST_TEST(reports_of(kLong, [=] {
               Thread_Create([](intptr_t, intptr_t, intptr_t) { Thread_Sleep(kLong * 9); }, 0, 0,
                             0);
               require(Thread_Loop_Fd() >= 0);
               Thread_Step();
               pause();
             }) == "");
}

BOOST_AUTO_TEST_CASE(a_thread_that_yields_to_itself_has_not_stalled) {
  BOOST_TEST(reports_of(kLong, [] {
               run(0, [] {
                 for (int turn = 0; turn < 60; ++turn, Thread_Yield()) usleep(kLong / 40);
               });
             }) == "");
}

BOOST_AUTO_TEST_CASE(a_limit_of_zero_ends_the_reports) {
  BOOST_TEST(
      reports_of(kShort, [] {
        require(Thread_Report_Stalls(999, 2) == EINVAL && Thread_Report_Stalls(-1, 2) == EINVAL);
        require(Thread_Report_Stalls(kShort, -1) == EBADF && Thread_Report_Stalls(0, -1) == 0);
        run(0, [] { usleep(5 * kShort); });
      }) == "");
}

BOOST_AUTO_TEST_CASE(later_schedulers_are_watched_even_with_all_signals_blocked) {
  const std::string text = reports_of(kShort, [] {
    std::jthread([] {
      sigset_t all;
      sigfillset(&all);
      pthread_sigmask(SIG_BLOCK, &all, nullptr);
      require(Thread_Module_Init(nullptr) == 0);
      run(0, compute_until_reported);
    }).join();
  });
  check_in_order(text, {"compute_until_reported"});
}

BOOST_AUTO_TEST_CASE(the_child_of_a_fork_is_watched) {
  const std::string text = reports_of(kShort, [] {
    if (fork() == 0) {
      run(0, compute_until_reported);
      _exit(0);
    }
    int status = -1;
    require(wait(&status) > 0 && status == 0);
  });
  check_in_order(text, {"compute_until_reported"});
}

BOOST_AUTO_TEST_CASE(the_environment_asks_for_reports_on_stderr) {
  const support::Outcome outcome = support::run_in_child([] {
    setenv("GTHREAD_STALL_MS", "30", 1);
    require(pipe(reports.data()) == 0 && dup2(reports[1], STDERR_FILENO) >= 0);
    require(Thread_Module_Init(nullptr) == 0);
    run(0, block_until_reported);
    std::array<char, 200> text{};
    if (read(reports[0], text.data(), text.size() - 1) > 0) std::fputs(text.data(), stdout);
  });
  check_in_order(outcome.out, {"culprit", "for 30 ms"});
  for (const char* value : {"soon", "-5", "10ms", "1.5", "99999999999"}) {
    support::check_fault({"GTHREAD_STALL_MS", value, "milliseconds"}, [=] {
      setenv("GTHREAD_STALL_MS", value, 1);
      Thread_Module_Init(nullptr);
    });
  }
}

BOOST_AUTO_TEST_CASE(the_counters_have_the_time_between_polls_and_not_the_time_asleep) {
  const support::Outcome outcome = support::run_in_child([] {
    require(Thread_Module_Init(nullptr) == 0);
    Thread_Create([](intptr_t, intptr_t, intptr_t) { Thread_Sleep(kLong); }, 0, 0, 0);
    const int64_t start = Thread_Now();
    run(0, [] { compute_for(30ms); });
    Thread_Counters counters;
    Thread_Get_Counters(&counters, sizeof counters);
    require(counters.polls > 0 && counters.longest_between_polls >= 30'000);
    require(counters.time_between_polls >= counters.longest_between_polls);
    require(std::cmp_less(counters.time_between_polls, Thread_Now() - start - 10'000));
  });
  BOOST_TEST(outcome.status == 0);
}

BOOST_AUTO_TEST_SUITE_END()

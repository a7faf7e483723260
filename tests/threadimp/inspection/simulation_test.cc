// The virtual clock, the shuffled schedule, and the fixture that is built on them.

#include <fcntl.h>
#include <poll.h>
#include <threadimp.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <boost/test/unit_test.hpp>
#include <chrono>
#include <iostream>
#include <set>
#include <stdexcept>
#include <string>
#include <thread>
#include <threadimp/testing.hpp>

#include "tests/support/child.h"
#include "tests/threadimp/inspection/threads.h"

namespace inspection_test {
namespace {

using threadimp::testing::Fixture;

void simulate(uint64_t seed) {
  const Thread_Simulation_Options options{sizeof options, THREAD_VIRTUAL_CLOCK, seed, 0, 0};
  BOOST_REQUIRE(Thread_Simulate(&options) == 0);
}

struct Pipe {
  Pipe() { BOOST_REQUIRE(pipe2(ends.data(), O_NONBLOCK) == 0); }
  ~Pipe() { Thread_Close(ends[0]), Thread_Close(ends[1]); }

  [[nodiscard]] int await(int64_t timeout) const {
    return Thread_Wait_Fd(ends[0], POLLIN, timeout);
  }

  void put() const {
    if (write(ends[1], "x", 1) != 1) std::abort();
  }

  std::array<int, 2> ends{};
};

// The order of the turns of threads that yield, sleep and end.
std::string order_of_turns(uint64_t seed) {
  simulate(seed);
  std::string order;
  for (const char name : {'a', 'b', 'c'}) {
    start(nullptr, name == 'b' ? kStatic : kSwapped, [&order, name] {
      for (int turn = 0; turn < 6; ++turn) {
        order += name;
        turn % 3 == 2 ? static_cast<void>(Thread_Sleep(turn / 3)) : Thread_Yield();
      }
    });
  }
  BOOST_TEST(Thread_Run() == 0);
  return order;
}

// What Boost.Test logs for a test that uses the fixture so, and then for a sound one.
std::string log_of(const std::function<void(Fixture&)>& test) {
  const support::Outcome outcome = support::run_in_child([&] {
    {
      Fixture fixture;
      test(fixture);
    }
    std::cout << "\nthe next test:";
    Fixture().run([] {});
    std::cout << " clean" << std::endl;
  });
  BOOST_TEST(outcome.status == 0, outcome.err);
  check_in_order(outcome.out, {"the next test: clean"});
  return outcome.out;
}

[[gnu::noinline]] void wait_for_ever() {
  Thread_Suspend();
  asm volatile("");
}

}  // namespace

BOOST_AUTO_TEST_CASE(the_fixture_catches_a_pointer_to_a_swapped_local_unless_told_not_to) {
  const auto report = [](const char* variable, bool check_locals) {
    return support::run_in_child([=] {
             setenv("GTHREAD_CHECK", variable, 1);
             // The variable is read with each new scheduler.
             std::thread([=] {
               static int* volatile lent = nullptr;
               Fixture fixture;
               fixture.check_locals = check_locals;
               fixture.run([] {
                 Thread_Create(
                     [](intptr_t, intptr_t, intptr_t) {
                       int local = 0;
                       lent = &local;
                       Thread_Sleep(2);
                       lent = nullptr;
                     },
                     0, 0, 0);
                 Thread_Sleep(1);
                 std::cerr << "read " << *lent << std::flush;
                 Thread_Sleep(2);
               });
             }).join();
           })
        .err;
  };
  check_in_order(report("", true), {"touched", "a local of a swapped thread"});
  BOOST_TEST(report("", false) == "read 0");
  BOOST_TEST(report("off", true) == "read 0");
}

BOOST_FIXTURE_TEST_SUITE(virtual_clock, Fixture)

BOOST_AUTO_TEST_CASE(sleepers_wake_in_order_and_exactly_on_time) {
  const int64_t began = Thread_Now();
  std::string order;
  for (const int hours : {3, 1, 9, 2}) {
    start(nullptr, kSwapped, [&, hours] {
      BOOST_TEST(Thread_Sleep(hours * kHour) == 0);
      BOOST_TEST(Thread_Now() - began == hours * kHour);
      order += std::to_string(hours);
    });
  }
  BOOST_TEST(Thread_Run() == 0);
  BOOST_TEST(order == "1239");
  BOOST_TEST(Thread_Simulate(nullptr) == 0);
  BOOST_TEST(Thread_Now() - began < kHour);
}

BOOST_AUTO_TEST_CASE(it_stands_still_while_threads_work) {
  run([] {
    const int64_t began = Thread_Now();
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
    for (int turn = 0; turn < 50'000; ++turn) Thread_Yield();
    BOOST_TEST(Thread_Now() == began);
  });
}

BOOST_AUTO_TEST_CASE(a_thread_that_only_yields_sees_a_sleeper_wake_and_time_pass) {
  run([] {
    const int64_t began = Thread_Now();
    int64_t woke = 0;
    start(nullptr, kSwapped, [&] { Thread_Sleep(10'000), woke = Thread_Now(); });
    while (woke == 0) Thread_Yield();
    BOOST_TEST(woke - began == 10'000);
    while (Thread_Now() < began + 20'000) Thread_Yield();
  });
}

BOOST_AUTO_TEST_CASE(a_ready_descriptor_beats_a_timeout_and_a_silent_one_times_out) {
  run([] {
    const Pipe pipe;
    const int64_t began = Thread_Now();
    BOOST_TEST(pipe.await(kHour) == ETIMEDOUT);
    start(nullptr, kSwapped, [&] { Thread_Sleep(kHour), pipe.put(); });
    BOOST_TEST(pipe.await(kHour + 1) == 0);
    BOOST_TEST(Thread_Now() - began == 2 * kHour);
  });
}

BOOST_AUTO_TEST_CASE(a_peer_outside_is_awaited_with_no_timeout_or_with_grace) {
  for (const int64_t timeout : {int64_t{-1}, int64_t{1}}) {
    descriptor_grace = timeout < 0 ? 0 : kHour;
    run([=] {
      const Pipe pipe;
      const int64_t began = Thread_Now();
      const std::jthread peer([&] { usleep(5000), pipe.put(); });
      BOOST_TEST(pipe.await(timeout) == 0);
      BOOST_TEST(Thread_Now() == began);
    });
  }
}

BOOST_AUTO_TEST_CASE(a_blocking_call_takes_no_time) {
  run([] {
    const int64_t began = Thread_Now();
    const auto slow = [](const void* /*input*/, void* /*output*/) { usleep(5000); };
    BOOST_TEST(Thread_Call_Blocking(slow, nullptr, nullptr, 0, nullptr, 0, 1) == 0);
    BOOST_TEST(Thread_Now() == began);
  });
}

BOOST_AUTO_TEST_CASE(a_blocking_call_that_needs_a_sleeper_does_not_stop_the_clock_for_ever) {
  run([] {
    const Pipe pipe;
    start(nullptr, kSwapped, [&] {
      for (int nap = 0; nap < 1000; ++nap) Thread_Sleep(1000);
      pipe.put();
    });
    const auto await = [](const void* fd, void* /*output*/) {
      pollfd request{*static_cast<const int*>(fd), POLLIN, 0};
      poll(&request, 1, -1);
    };
    BOOST_TEST(Thread_Call_Blocking(await, nullptr, &pipe.ends[0], sizeof(int), nullptr, 0, -1) ==
               0);
  });
}

BOOST_AUTO_TEST_CASE(many_long_runs_do_not_use_it_up) {
  constexpr int64_t kCentury = kHour * 24 * 365 * 100;
  time_limit = 0;
  explore(7, [&] {
    const int64_t began = Thread_Now();
    Thread_Sleep(kCentury);
    BOOST_TEST(Thread_Now() - began == kCentury);
  });
}

BOOST_AUTO_TEST_CASE(bad_options_are_refused_and_change_nothing) {
  constexpr size_t kSize = sizeof(Thread_Simulation_Options);
  for (const Thread_Simulation_Options options : {Thread_Simulation_Options{0, 0, 0, 0, 0},
                                                  {kSize, 2, 0, 0, 0},
                                                  {kSize, 0, 0, -1, 0},
                                                  {kSize, 0, 0, 0, -1}}) {
    BOOST_TEST(Thread_Simulate(&options) == EINVAL);
  }
  BOOST_TEST(Thread_Sleep(kHour) == 0);
  support::check_fault({"Thread_Kill_All", "only the master"}, [&] { run(Thread_Kill_All); });
}

BOOST_AUTO_TEST_SUITE_END()

BOOST_FIXTURE_TEST_SUITE(shuffle, Fixture)

BOOST_AUTO_TEST_CASE(a_seed_replays_its_schedule_whatever_ran_before) {
  BOOST_TEST(order_of_turns(0).starts_with("abcabcabc"));
  std::set<std::string> orders;
  for (uint64_t seed = 1; seed <= 30; ++seed) {
    const std::string order = order_of_turns(seed);
    for (uint64_t count = 0; count < seed * 11; ++count) start(nullptr, kSwapped, Thread_Yield);
    Thread_Run();
    BOOST_TEST(order_of_turns(seed) == order);
    orders.insert(order);
  }
  BOOST_TEST(orders.size() > 25);
}

BOOST_AUTO_TEST_CASE(every_order_of_equals_comes_up_and_priorities_hold) {
  std::set<std::string> orders;
  for (uint64_t seed = 1; seed <= 60; ++seed) {
    simulate(seed);
    std::string order;
    start(nullptr, kSwapped, [&] { order += '-'; }, -1);
    for (const char name : {'a', 'b', 'c'}) start(nullptr, kSwapped, [&, name] { order += name; });
    start(nullptr, kSwapped, [&] { order += '+'; }, 1);
    Thread_Run();
    orders.insert(order);
  }
  BOOST_TEST(
      (orders == std::set<std::string>{"+abc-", "+acb-", "+bac-", "+bca-", "+cab-", "+cba-"}));
}

BOOST_AUTO_TEST_SUITE_END()

BOOST_AUTO_TEST_SUITE(fixture)

BOOST_AUTO_TEST_CASE(a_deadlock_fails_the_test_with_the_dump) {
  const std::string log = log_of([](Fixture& fixture) {
    fixture.run([] { Thread_Join(start("stuck", kSwapped, wait_for_ever), -1); });
  });
  check_in_order(log, {"error", "deadlock", "waiting for thread #", "\"test\"",
                       "waiting for Thread_Ready", "\"stuck\"", "wait_for_ever()"});
}

BOOST_AUTO_TEST_CASE(a_leaked_thread_fails_the_test_with_the_dump) {
  const auto leak = [] { start("forgotten", kSwapped, wait_for_ever); };
  for (const std::string& log : {log_of([&](Fixture& fixture) { fixture.run(leak); }),
                                 log_of([&](Fixture& /*fixture*/) { leak(); })}) {
    check_in_order(log, {"error", "leaked", "\"forgotten\"", "wait_for_ever()"});
  }
  const std::string log = log_of([](Fixture& /*fixture*/) {
    start("restless", kSwapped, [] {
      while (true) Thread_Yield();
    });
  });
  check_in_order(log, {"error", "leaked", "1 thread ready", "\"restless\""});
}

BOOST_AUTO_TEST_CASE(a_deadlock_beside_a_ticker_fails_at_the_time_limit) {
  const std::string log = log_of([](Fixture& fixture) {
    fixture.run([] {
      start("ticker", kSwapped, [] {
        while (true) Thread_Sleep(kHour);
      });
      wait_for_ever();
    });
  });
  check_in_order(log, {"error", "time limit", "\"test\"", "wait_for_ever()", "\"ticker\""});
}

BOOST_FIXTURE_TEST_CASE(killing_skips_the_destructors_of_locals, Fixture) {
  static int living = 0;
  struct Counted {
    Counted() { ++living; }
    ~Counted() { --living; }
  };
  for (const size_t kind : {kSwapped, kStatic}) {
    start("holder", kind, [] {
      const Counted counted;
      wait_for_ever();
    });
  }
  Thread_Dispatch();
  Thread_Kill_All();
  BOOST_TEST(Thread_Run() == 0);
  BOOST_TEST(living == 2);
}

BOOST_AUTO_TEST_CASE(an_exception_reaches_the_test_with_its_seed) {
  const std::string log = log_of([](Fixture& fixture) {
    int runs = 0;
    try {
      fixture.explore(5, [&] {
        if (++runs == 3) throw std::runtime_error("thrown in the third");
      });
    } catch (const std::runtime_error& error) {
      std::cout << error.what();
    }
  });
  check_in_order(log, {"error", "GTHREAD_SHUFFLE=3", "thrown in the third"});
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace inspection_test

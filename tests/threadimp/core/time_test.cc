// Sleeping, timeouts and cancelling, with the semaphore as the wait.

#include <sys/syscall.h>
#include <threadimp.h>
#include <unistd.h>

#include <algorithm>
#include <boost/test/unit_test.hpp>
#include <cerrno>
#include <climits>
#include <ctime>
#include <optional>
#include <random>
#include <string>
#include <vector>

#include "tests/threadimp/core/threads.h"

namespace {
time_t wall_clock_step = 0;
size_t clock_readings = 0;
std::optional<timespec> stopped_at;
}  // namespace

// Stands in for the C library's, so that a test can set or stop a clock for this program alone.
extern "C" int clock_gettime(clockid_t clock, timespec* time) noexcept {
  const int result = static_cast<int>(syscall(SYS_clock_gettime, clock, time));
  ++clock_readings;
  if (clock == CLOCK_MONOTONIC && stopped_at) *time = *stopped_at;
  if (clock == CLOCK_REALTIME) time->tv_sec += wall_clock_step;
  return result;
}

namespace core_test {
namespace {

struct WithSemaphore : Package {
  ~WithSemaphore() { Thread_Semaphore_Free(semaphore); }
  Thread_Semaphore* semaphore = Thread_Semaphore_New(0);
};

void spin_until(int64_t time) {
  while (Thread_Now() <= time) {
  }
}

}  // namespace

BOOST_FIXTURE_TEST_SUITE(timing, WithSemaphore)

BOOST_AUTO_TEST_CASE(a_sleep_lasts_at_least_its_time) {
  for (const int64_t duration : {0, 25, 3000}) {
    const int64_t before = Thread_Now();
    BOOST_TEST(Thread_Sleep(duration) == 0);
    BOOST_TEST(Thread_Now() - before >= duration);
  }
  BOOST_TEST(Thread_Sleep(-1) == EINVAL);
  BOOST_TEST(Thread_Sleep_Until(0) == 0);
}

BOOST_AUTO_TEST_CASE(the_longest_times_do_not_wrap_round) {
  std::vector<int> results;
  ThreadImp* sleeper = start(kSwapped, [&] { results.push_back(Thread_Sleep(INT64_MAX)); });
  start(kSwapped, [&] { results.push_back(Thread_Semaphore_Wait(semaphore, INT64_MAX)); });
  Thread_Sleep(1000);
  BOOST_TEST(results.empty());
  Thread_Ready(sleeper);
  Thread_Semaphore_Post(semaphore);
  Thread_Dispatch();
  BOOST_TEST((results == std::vector{EINTR, 0}));
}

BOOST_AUTO_TEST_CASE(setting_the_wall_clock_back_holds_up_no_sleeper) {
  const int64_t before = Thread_Now();
  start(kSwapped, [] { Thread_Sleep(50'000); });
  start(kSwapped, [] { wall_clock_step = -3600; });
  BOOST_TEST(Thread_Run() == 0);
  wall_clock_step = 0;
  const int64_t slept = Thread_Now() - before;
  BOOST_TEST((slept >= 50'000 && slept < kHour / 60));
}

BOOST_AUTO_TEST_CASE(timers_that_fall_due_together_wake_by_deadline_then_by_call) {
  std::mt19937 random(7);
  std::vector<int64_t> deadlines(300);
  std::vector<ThreadImp*> threads;
  std::vector<size_t> woken;
  std::vector<size_t> expected;
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC, &now);
  stopped_at = now;
  const int64_t base = Thread_Now() + 1;
  for (size_t index = 0; index < deadlines.size(); ++index) {
    // A third of them are cancelled, from all over the heap.
    deadlines[index] = base + static_cast<int64_t>(random() % 20);
    threads.push_back(start(kSwapped, [&, index] {
      if (Thread_Sleep_Until(deadlines[index]) == 0) woken.push_back(index);
    }));
    if (index % 3 != 0) expected.push_back(index);
  }
  std::ranges::sort(expected, {}, [&](size_t index) { return std::pair(deadlines[index], index); });
  start(kStatic, [&] {
    for (size_t index = 0; index < threads.size(); index += 3) Thread_Cancel(threads[index]);
    stopped_at.reset();
    spin_until(base + 20);
  });
  BOOST_TEST(Thread_Run() == 0);
  BOOST_TEST(woken == expected);
}

BOOST_AUTO_TEST_CASE(sleepers_keep_their_order_however_often_they_are_woken_and_sleep_again) {
  std::mt19937 random(11);
  std::vector<std::pair<int64_t, size_t>> calls(400);
  std::vector<std::pair<int64_t, size_t>> woken;
  std::vector<ThreadImp*> threads;
  size_t call_count = 0;
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC, &now);
  stopped_at = now;
  const int64_t base = Thread_Now() + 1;
  for (auto& call : calls) {
    threads.push_back(start(kSwapped, [&] {
      do {
        call = {base + static_cast<int64_t>(random() % 50), call_count++};
      } while (Thread_Sleep_Until(call.first) == EINTR);
      woken.push_back(call);
    }));
  }
  start(kStatic, [&] {
    for (int round = 0; round < 300; ++round) {
      const size_t most = round % 10 == 0 ? 300 : 8;
      for (size_t left = random() % most; left > 0; --left) {
        Thread_Ready(threads[random() % threads.size()]);
      }
      Thread_Yield();
    }
    stopped_at.reset();
  });
  BOOST_TEST(Thread_Run() == 0);
  std::ranges::sort(calls);
  BOOST_TEST((woken == calls));
}

BOOST_AUTO_TEST_CASE(a_timeout_never_ends_early_whatever_runs_before_or_beside_it) {
  std::mt19937 random(5);
  int waiting = 20;
  int64_t least_excess = INT64_MAX;
  for (int index = 0; index < waiting; ++index) {
    start(kKinds[index % 2], [&] {
      for (int round = 0; round < 10; ++round) {
        spin_until(Thread_Now() + static_cast<int64_t>(random() % 300));
        const auto timeout = 1 + static_cast<int64_t>(random() % 2000);
        const int64_t before = Thread_Now();
        if (Thread_Semaphore_Wait(semaphore, timeout) != ETIMEDOUT) std::abort();
        least_excess = std::min(least_excess, Thread_Now() - before - timeout);
      }
      --waiting;
    });
  }
  start(kSwapped, [&] {
    while (waiting > 10) Thread_Yield();
  });
  BOOST_TEST(Thread_Run() == 0);
  BOOST_TEST(least_excess >= 0);
}

BOOST_AUTO_TEST_CASE(a_wait_that_is_served_before_the_next_poll_reads_no_clock) {
  constexpr size_t kWaits = 10'000;
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC, &now);
  stopped_at = now;
  int64_t shown = 0;
  ThreadImp* waiter = start(kSwapped, [&] {
    for (size_t wait = 0; wait < kWaits; ++wait) Thread_Semaphore_Wait(semaphore, kHour);
  });
  start(kSwapped, [&] {
    shown = info_of(waiter).timeout;
    for (size_t wait = 0; wait < kWaits; ++wait) {
      Thread_Semaphore_Post(semaphore);
      Thread_Yield();
    }
  });
  clock_readings = 0;
  Thread_Run();
  stopped_at.reset();
  BOOST_TEST(clock_readings < kWaits / 2);
  BOOST_TEST(shown == kHour);
}

BOOST_AUTO_TEST_CASE(after_a_burst_of_quick_turns_a_timeout_counts_from_its_call_again) {
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC, &now);
  stopped_at = now;
  ThreadImp* sleeper = start(kSwapped, [] { Thread_Sleep(kHour); });
  start(kSwapped, [] {
    for (int turn = 0; turn < 5000; ++turn) Thread_Yield();
  });
  Thread_Dispatch();
  ThreadImp* waiter = start(kSwapped, [&] { Thread_Semaphore_Wait(semaphore, kHour); });
  start(kSwapped, [] { ++stopped_at->tv_sec; });
  Thread_Dispatch();
  BOOST_TEST(info_of(waiter).timeout == kHour - 1'000'000);
  stopped_at.reset();
  Thread_Cancel(sleeper);
  Thread_Cancel(waiter);
  Thread_Dispatch();
}

BOOST_AUTO_TEST_CASE(dispatch_runs_sleepers_that_are_due_and_waits_for_none) {
  bool woke = false;
  start(kSwapped, [&] { woke = Thread_Sleep(1000) == 0; });
  ThreadImp* patient = start(kSwapped, [] { Thread_Sleep(kHour); });
  Thread_Dispatch();
  BOOST_TEST(info_of(patient).timeout > kHour / 2);
  spin_until(Thread_Now() + 1000);
  Thread_Dispatch();
  BOOST_TEST(woke);
  Thread_Cancel(patient);
  Thread_Dispatch();
}

BOOST_AUTO_TEST_CASE(threads_that_only_hand_off_do_not_starve_a_sleeper) {
  bool woke = false;
  start(kSwapped, [&] { woke = Thread_Sleep(1000) == 0; });
  Thread_Semaphore_Post(semaphore);
  for (const size_t kind : kKinds) {
    start(kind, [&] {
      while (!woke) {
        Thread_Semaphore_Wait(semaphore, -1);
        Thread_Yield();
        Thread_Semaphore_Post(semaphore);
      }
    });
  }
  BOOST_TEST(Thread_Run() == 0);
  BOOST_TEST(woke);
}

BOOST_AUTO_TEST_CASE(a_semaphore_serves_its_waiters_in_order_and_nobody_barges_in) {
  std::string order;
  for (const char name : {'a', 'b', 'c'}) {
    start(name == 'b' ? kStatic : kSwapped, [&, name] {
      order += Thread_Semaphore_Wait(semaphore, name == 'a' ? kHour : -1) == 0 ? name : '!';
    });
  }
  Thread_Dispatch();
  Thread_Semaphore_Post(semaphore);
  BOOST_TEST(Thread_Semaphore_Wait(semaphore, 0) == ETIMEDOUT);
  for (int unit = 0; unit < 3; ++unit) Thread_Semaphore_Post(semaphore);
  BOOST_TEST(Thread_Run() == 0);
  BOOST_TEST(order == "abc");
  BOOST_TEST(Thread_Semaphore_Wait(semaphore, 0) == 0);
  BOOST_TEST(Thread_Semaphore_Wait(semaphore, 100) == ETIMEDOUT);
  BOOST_TEST(Thread_Semaphore_Wait(semaphore, -1) == EDEADLK);
  BOOST_TEST((Thread_Semaphore_New(-1) == nullptr && errno == EINVAL));
}

BOOST_AUTO_TEST_CASE(a_post_that_meets_a_timeout_is_either_taken_or_kept) {
  for (const bool poll_first : {false, true}) {
    std::vector<int> results;
    ThreadImp* waiter = start(kSwapped, [&] {
      results.push_back(Thread_Semaphore_Wait(semaphore, 500));
      results.push_back(Thread_Sleep(kHour));
    });
    start(kStatic, [&] {
      spin_until(Thread_Now() + 500);
      if (poll_first) Thread_Sleep(0);
      Thread_Semaphore_Post(semaphore);
      Thread_Sleep(2000);
      Thread_Cancel(waiter);
    });
    BOOST_TEST(Thread_Run() == 0);
    const bool kept = Thread_Semaphore_Wait(semaphore, 0) == 0;
    BOOST_TEST((results == std::vector{kept ? ETIMEDOUT : 0, ECANCELED}));
    BOOST_TEST((kept || !poll_first));
  }
}

BOOST_AUTO_TEST_CASE(cancelling_ends_every_wait_but_those_behind_the_shield) {
  for (const size_t kind : kKinds) {
    std::vector<int> results;
    ThreadImp* other = start(kind, Thread_Suspend);
    ThreadImp* thread = start(kind, [&] {
      results.push_back(Thread_Cancelled());
      results.push_back(Thread_Semaphore_Wait(semaphore, -1));
      results.push_back(Thread_Sleep(kHour));
      results.push_back(Thread_Join(other, -1));
      results.push_back(Thread_Wait_Fd(STDERR_FILENO, POLLPRI, -1));
      results.push_back(Thread_Cancel_Shield(1));
      results.push_back(Thread_Cancelled());
      results.push_back(Thread_Semaphore_Wait(semaphore, -1));
      results.push_back(Thread_Cancel_Shield(0));
      results.push_back(Thread_Cancelled());
    });
    Thread_Dispatch();
    Thread_Cancel(thread);
    Thread_Dispatch();
    Thread_Cancel(thread);
    Thread_Cancel(other);
    Thread_Semaphore_Post(semaphore);
    BOOST_TEST(Thread_Run() == 0);
    BOOST_TEST(results ==
               (std::vector{0, ECANCELED, ECANCELED, ECANCELED, ECANCELED, 0, 0, 0, 1, 1}));
  }
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace core_test

// What reaches a scheduler from outside its kernel thread: signals, and the results of helpers.

#include <sys/wait.h>

#include <atomic>
#include <csignal>
#include <cstring>
#include <latch>
#include <thread>
#include <vector>

#include "tests/support/child.h"
#include "tests/threadimp/io/fixture.h"
#include "threadimp/scheduler/interface.h"
#include "threadimp/signals/catcher.h"

namespace {

namespace sched = threadimp::sched;

using Signals = std::unique_ptr<Thread_Signals, decltype(&Thread_Signals_Free)>;

Signals catch_signals(const std::vector<int>& numbers) {
  return {Thread_Signals_New(numbers.data(), numbers.size()), Thread_Signals_Free};
}

// The signal, or minus the error.
int next_of(const Signals& signals, int64_t timeout = kAmple) {
  int number = 0;
  const int error = Thread_Signals_Wait(signals.get(), &number, timeout);
  return error == 0 ? number : -error;
}

struct sigaction action_of(int signal) {
  struct sigaction action = {};
  sigaction(signal, nullptr, &action);
  return action;
}

int call(Thread_Blocking_Proc* proc, int64_t timeout = kAmple) {
  return Thread_Call_Blocking(proc, nullptr, nullptr, 0, nullptr, 0, timeout);
}

// Calls that stay in their helpers until the test opens the gate.
struct Gate : Package {
  Gate() { open = entered = discarded = discarded_unrun = 0; }
  ~Gate() { Thread_Set_Helper_Limit(16); }

  static int pass(int64_t timeout = kAmple) {
    const auto wait_then_allocate = [](const void*, void* output) {
      ++entered;
      while (open == 0) usleep(500);
      *static_cast<int**>(output) = new int(7);
    };
    const auto discard = [](const void*, void* output) {
      int* result = *static_cast<int**>(output);
      delete result;
      ++(result == nullptr ? discarded_unrun : discarded);
    };
    int* result = nullptr;
    const int error = Thread_Call_Blocking(wait_then_allocate, discard, nullptr, 0,
                                           static_cast<void*>(&result), sizeof result, timeout);
    if (error == 0) delete result;
    return error;
  }

  static void await(const std::atomic<int>& counter, int value) {
    while (counter < value) Thread_Sleep(500);
  }

  static inline std::atomic<int> open, entered, discarded, discarded_unrun;
};

// Needs no heap closure, which a kill would leak.
void pass_gate(intptr_t result, intptr_t /*p2*/, intptr_t /*p3*/) {
  *reinterpret_cast<int*>(result) = Gate::pass();
}

}  // namespace

BOOST_FIXTURE_TEST_SUITE(signals, Package)

BOOST_AUTO_TEST_CASE(signals_are_kept_merged_and_take_turns) {
  const Signals signals = catch_signals({SIGUSR1, SIGUSR2, SIGRTMAX - 1});
  BOOST_CHECK_EQUAL(next_of(signals, 0), -ETIMEDOUT);
  for (const int number : {SIGRTMAX - 1, SIGUSR2, SIGUSR1, SIGUSR2}) std::raise(number);
  BOOST_CHECK_EQUAL(next_of(signals), SIGUSR1);
  std::raise(SIGUSR1);
  BOOST_CHECK_EQUAL(next_of(signals), SIGUSR2);
  BOOST_CHECK_EQUAL(next_of(signals), SIGRTMAX - 1);
  BOOST_CHECK_EQUAL(next_of(signals), SIGUSR1);
  BOOST_CHECK_EQUAL(next_of(signals, kBrief), -ETIMEDOUT);
}

BOOST_AUTO_TEST_CASE(waiters_are_served_in_order_and_are_no_deadlock) {
  const Signals signals = catch_signals({SIGUSR1, SIGUSR2});
  std::array<int, 3> seen{};
  start([&] { seen[0] = next_of(signals, -1); });
  ThreadImp* cancelled = start([&] { seen[1] = next_of(signals, -1); });
  start([&] { seen[2] = next_of(signals, -1); });
  Thread_Dispatch();
  Thread_Cancel(cancelled);
  std::thread sender([] {
    usleep(5000);
    std::raise(SIGUSR1);
    std::raise(SIGUSR2);
  });
  run_all();
  sender.join();
  BOOST_CHECK(seen == (std::array{SIGUSR1, -ECANCELED, SIGUSR2}));

  ThreadImp* stuck = start(Thread_Suspend);
  BOOST_CHECK_EQUAL(Thread_Run(), EDEADLK);
  Thread_Ready(stuck);
  run_all();
}

BOOST_AUTO_TEST_CASE(every_scheduler_that_holds_a_signal_gets_it) {
  std::latch catching(3);
  std::atomic<int> seen = 0;
  std::vector<std::jthread> workers;
  for (int count = 0; count < 3; ++count) {
    workers.emplace_back([&] {
      const Package package;
      const Signals signals = catch_signals({SIGUSR1});
      catching.count_down();
      seen += next_of(signals) == SIGUSR1 ? 1 : 0;
    });
  }
  catching.wait();
  std::raise(SIGUSR1);
  workers.clear();
  BOOST_CHECK_EQUAL(seen, 3);
}

BOOST_AUTO_TEST_CASE(sets_come_and_go_while_signals_rain) {
  const Signals steady = catch_signals({SIGUSR1});
  const std::jthread rain([](const std::stop_token& stop) {
    while (!stop.stop_requested()) std::raise(SIGUSR1);
  });
  for (int round = 0; round < 30; ++round) {
    BOOST_REQUIRE_EQUAL(next_of(catch_signals({SIGUSR1})), SIGUSR1);
  }
}

BOOST_AUTO_TEST_CASE(the_last_holder_restores_the_action_and_any_may_refuse_restarts) {
  std::signal(SIGUSR1, SIG_IGN);
  {
    const Signals signals = catch_signals({SIGUSR1});
    sched::SignalCatcher interrupting;
    interrupting.add(SIGUSR1, sched::Restart::kNo);
    BOOST_CHECK_EQUAL(action_of(SIGUSR1).sa_flags & SA_RESTART, 0);
    interrupting.remove(SIGUSR1);
    BOOST_CHECK_EQUAL(action_of(SIGUSR1).sa_flags & SA_RESTART, SA_RESTART);
    sigset_t mask;
    pthread_sigmask(SIG_BLOCK, nullptr, &mask);
    BOOST_CHECK_EQUAL(sigismember(&mask, SIGUSR1), 0);
  }
  BOOST_CHECK(std::signal(SIGUSR1, SIG_DFL) == SIG_IGN);
}

BOOST_AUTO_TEST_CASE(a_callback_gets_each_signal_at_the_next_poll) {
  std::vector<int> seen;
  sched::SignalCatcher catcher(
      [](void* list, int signal) { static_cast<std::vector<int>*>(list)->push_back(signal); },
      &seen);
  for (const int number : {SIGUSR2, SIGUSR1}) {
    catcher.add(number);
    std::raise(number);
  }
  BOOST_CHECK(seen.empty());
  Thread_Dispatch();
  BOOST_CHECK(seen == (std::vector{SIGUSR1, SIGUSR2}));
}

BOOST_AUTO_TEST_CASE(a_forked_child_keeps_catching_but_starts_with_none_kept) {
  const Signals signals = catch_signals({SIGUSR1, SIGUSR2});
  std::raise(SIGUSR1);
  const pid_t child = fork();
  if (child == 0) _exit(next_of(signals));
  kill(child, SIGUSR2);
  int status = -1;
  waitpid(child, &status, 0);
  BOOST_CHECK_EQUAL(WEXITSTATUS(status), SIGUSR2);
  BOOST_CHECK_EQUAL(next_of(signals), SIGUSR1);
}

BOOST_AUTO_TEST_CASE(bad_signals_and_misuse_are_refused) {
  for (const int number : {0, -1, NSIG, SIGKILL, SIGSTOP, SIGSEGV}) {
    BOOST_CHECK(catch_signals({SIGUSR1, number}) == nullptr && errno == EINVAL);
  }
  BOOST_CHECK(action_of(SIGUSR1).sa_handler == SIG_DFL);
  support::check_fault({"signals", "waiters"}, [] {
    const Signals signals = catch_signals({SIGUSR1});
    start([&] { next_of(signals); });
    Thread_Dispatch();
  });
  const Signals signals = catch_signals({SIGUSR1});
  std::thread([&] {
    support::check_fault({"signal", "another kernel thread"}, [&] { next_of(signals); });
  }).join();
}

BOOST_AUTO_TEST_SUITE_END()
BOOST_FIXTURE_TEST_SUITE(blocking_calls, Gate)

BOOST_AUTO_TEST_CASE(swapped_callers_on_several_schedulers_get_their_own_results) {
  std::atomic<int> right = 0;
  const auto serve = [&] {
    const Package package;
    for (int value = 0; value < 50; ++value) {
      start([&, value] {
        const auto square = [](const void* input, void* output) {
          const int root = *static_cast<const int*>(input);
          static_cast<std::array<int, 64>*>(output)->fill(root * root);
        };
        const int local = value;
        std::array<int, 64> result{};
        Thread_Call_Blocking(square, nullptr, &local, sizeof local, &result, sizeof result, -1);
        right += result.back() == value * value ? 1 : 0;
      });
    }
    Thread_Run();
  };
  std::thread other(serve);
  serve();
  other.join();
  BOOST_CHECK_EQUAL(right, 100);
}

BOOST_AUTO_TEST_CASE(no_more_helpers_work_than_the_limit) {
  BOOST_CHECK_EQUAL(Thread_Set_Helper_Limit(0), EINVAL);
  Thread_Set_Helper_Limit(2);
  for (int count = 0; count < 5; ++count) start([] { BOOST_CHECK_EQUAL(pass(), 0); });
  await(entered, 2);
  Thread_Sleep(10'000);
  BOOST_CHECK_EQUAL(entered, 2);
  Thread_Set_Helper_Limit(5);
  await(entered, 5);
  open = 1;
  run_all();
  BOOST_CHECK_EQUAL(discarded + discarded_unrun, 0);
}

BOOST_AUTO_TEST_CASE(a_caller_leaves_at_once_and_the_result_is_discarded) {
  Thread_Set_Helper_Limit(2);
  int cancelled_result = 0;
  int unused = 0;
  ThreadImp* cancelled =
      Thread_Create(pass_gate, reinterpret_cast<intptr_t>(&cancelled_result), 0, 0);
  ThreadImp* killed = Thread_Create(pass_gate, reinterpret_cast<intptr_t>(&unused), 0, 0);
  await(entered, 2);
  BOOST_CHECK_EQUAL(pass(kBrief), ETIMEDOUT);
  BOOST_CHECK_EQUAL(pass(0), ETIMEDOUT);
  BOOST_CHECK_EQUAL(discarded_unrun, 2);
  Thread_Cancel(cancelled);
  sched::kill(killed);
  run_all();
  BOOST_CHECK_EQUAL(cancelled_result, ECANCELED);
  BOOST_CHECK_EQUAL(discarded, 0);
  open = 1;
  await(discarded, 2);
  BOOST_CHECK_EQUAL(entered, 2);
}

BOOST_AUTO_TEST_CASE(a_call_may_outlive_its_scheduler) {
  std::thread([] {
    const Package package;
    ThreadImp* caller = start([] { pass(); });
    await(entered, 1);
    Thread_Cancel(caller);
    Thread_Run();
  }).join();
  open = 1;
  await(discarded, 1);
  BOOST_CHECK_EQUAL(discarded_unrun, 0);
}

BOOST_AUTO_TEST_CASE(when_a_timeout_races_the_helper_each_result_has_one_owner) {
  open = 1;
  int failed = 0;
  for (int timeout = 1; timeout <= 200; ++timeout) failed += pass(timeout) == 0 ? 0 : 1;
  while (discarded + discarded_unrun < failed) Thread_Sleep(500);
  BOOST_CHECK_EQUAL(discarded + discarded_unrun, failed);
  BOOST_CHECK_EQUAL(entered, 200 - discarded_unrun);
}

BOOST_AUTO_TEST_CASE(a_pointer_to_the_callers_frames_is_refused) {
  for (const size_t stack_bytes : {0, 256 << 10}) {
    start(
        [] {
          const std::array<const void*, 2> input{nullptr, __builtin_frame_address(0)};
          BOOST_CHECK_EQUAL(Thread_Call_Blocking([](const void*, void*) {}, nullptr, &input,
                                                 sizeof input, nullptr, 0, kAmple),
                            EFAULT);
        },
        stack_bytes);
  }
  run_all();
  BOOST_CHECK_EQUAL(call(nullptr), EINVAL);
}

// ThreadSanitizer lets no kernel thread start in the child of a process that has several.
#ifndef __SANITIZE_THREAD__
BOOST_AUTO_TEST_CASE(idle_helpers_take_no_signals) {
  const support::Outcome child = support::run_in_child([] {
    if (call([](const void*, void*) {}) != 0) _exit(1);
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, SIGTERM);
    pthread_sigmask(SIG_BLOCK, &only, nullptr);
    kill(getpid(), SIGTERM);
    _exit(sigwaitinfo(&only, nullptr));
  });
  BOOST_CHECK_EQUAL(child.status, SIGTERM);
}

BOOST_AUTO_TEST_CASE(a_forked_child_fails_the_calls_under_way_and_makes_new_ones) {
  Thread_Set_Helper_Limit(1);
  std::array<int, 2> results{};
  for (int& result : results) start([&] { result = pass(); });
  await(entered, 1);
  const support::Outcome child = support::run_in_child([&] {
    open = 1;
    _exit(Thread_Run() == 0 && results == std::array{ECHILD, ECHILD} && pass() == 0 ? 0 : 1);
  });
  BOOST_CHECK_EQUAL(child.status, 0);
  open = 1;
  run_all();
  BOOST_CHECK(results == (std::array{0, 0}));
}
#endif

BOOST_AUTO_TEST_SUITE_END()

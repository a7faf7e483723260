// The order in which Empire threads run: scenarios seen on the original, and random programs.

#include <lwp.h>
#include <unistd.h>

#include <boost/test/unit_test.hpp>
#include <cerrno>
#include <csignal>
#include <vector>

#include "tests/threadimp/personality/common/model.h"
#include "tests/threadimp/personality/empire/program.h"

namespace empire_test {
namespace {

void yield_once(void* /*ud*/) { say(own_name() + "1"), lwpYield(), say(own_name() + "2"); }

BOOST_AUTO_TEST_CASE(creating_runs_equal_and_higher_priorities) {
  expect("H m1 E m2 m3 m4 L m5", [] {
    create("H", announce, 3), say("m1");
    create("E", announce), say("m2");
    create("L", announce, 1), say("m3");
    lwpYield(), say("m4");
    lwpSleepFd(channel->out, LWP_FD_WRITE, nullptr), say("m5");
  });
}

BOOST_AUTO_TEST_CASE(equals_take_turns) {
  expect("A1 m1 A2 B1 m2 B2 m3", [] {
    create("A", yield_once), say("m1");
    create("B", yield_once), say("m2");
    lwpYield(), say("m3");
  });
}

BOOST_AUTO_TEST_CASE(a_wakeup_never_switches) {
  expect("m1 A=-1 m2", [] {
    lwpWakeup(create("A", sleep_long, 3)), say("m1");
    lwpYield(), say("m2");
  });
}

BOOST_AUTO_TEST_CASE(a_descriptor_has_one_sleeper_and_is_polled_only_when_idle) {
  expect("B=-1 ebadf=1 m1 A=1 m2", [] {
    create("A", sleep_on_pipe);
    create("B", [](void* ud) { sleep_on_pipe(ud), say("ebadf", errno == EBADF); });
    channel->put();
    for (int turn = 0; turn < 1000; ++turn) lwpYield();
    say("m1");
    rest(), say("m2");
  });
}

BOOST_AUTO_TEST_CASE(a_wakeup_ends_a_descriptor_sleep_and_frees_the_descriptor) {
  expect("A=0 B=0", [] {
    lwpWakeup(create("A", sleep_on_pipe, 2));
    lwpWakeup(create("B", [](void* /*ud*/) {
      timeval timeout{100, 0};
      say("B", lwpSleepFd(channel->in, LWP_FD_READ, &timeout));
    }));
    lwpYield();
  });
  expect("A=0 B=0", [] {
    lwpWakeup(create("A", sleep_on_pipe, 2));
    lwpWakeup(create("B", sleep_on_pipe, 3));
    lwpYield();
  });
}

BOOST_AUTO_TEST_CASE(a_zero_timeout_does_not_poll) {
  expect("m=0 m=0 m=1 kept=5", [] {
    channel->put();
    timeval timeout{};
    for (const time_t seconds : {0, -1, 5}) {
      timeout.tv_sec = seconds;
      say("m", lwpSleepFd(channel->in, LWP_FD_READ, &timeout));
    }
    say("kept", timeout.tv_sec);
  });
}

BOOST_AUTO_TEST_CASE(descriptors_wake_in_ascending_order_and_then_timed_ones_by_age) {
  expect("P=1 Q=1 S=1 R=1", [] {
    static const std::array<Pipe, 4> pipes;
    const auto sleeper = [](void* /*ud*/) {
      const int index = std::string_view("RSPQ").find(own_name());
      timeval timeout{50 + index, 0};
      say(own_name(), lwpSleepFd(pipes[index].in, LWP_FD_READ, index < 2 ? &timeout : nullptr));
    };
    for (const char* name : {"S", "Q", "R", "P"}) create(name, sleeper);
    for (const int index : {0, 3, 1, 2}) pipes[index].put();
    rest();
  });
}

BOOST_AUTO_TEST_CASE(sleepers_wake_behind_the_yielder_in_the_order_they_slept) {
  expect("m1 A=0 B=0 m2", [] {
    static time_t until;
    static std::vector<std::string> log;
    // Tried again if the second ends before both are asleep.
    for (bool in_time = false; !in_time;) {
      log.clear();
      until = time(nullptr) + 1;
      for (const char* name : {"A", "B"}) {
        create(name, [](void* /*ud*/) {
          const int result = lwpSleepUntil(until);
          log.push_back(own_name() + "=" + std::to_string(result));
        });
      }
      in_time = log.empty() && time(nullptr) < until;
      while (time(nullptr) < until) usleep(200);
      lwpYield(), log.emplace_back("m1");
      lwpYield(), log.emplace_back("m2");
    }
    for (const std::string& word : log) say(word);
  });
}

BOOST_AUTO_TEST_CASE(a_lock_prefers_writers) {
  expect("m1 W1+ W1- W2+ W2- R1+ R2+ R1- R2-", [] {
    lwp_rwlock_wrlock(lock);
    create("R1", reader), create("W1", writer), create("R2", reader), create("W2", writer);
    lwp_rwlock_unlock(lock), say("m1");
    rest();
  });
}

BOOST_AUTO_TEST_CASE(unlock_yields_to_a_higher_priority) {
  expect("R1+ R1- m1 W+ W- m2 R2+ R2-", [] {
    lwp_rwlock_rdlock(lock);
    create("R1", reader), create("W", writer, 3), create("R2", reader), say("m1");
    lwp_rwlock_unlock(lock), say("m2");
    rest();
  });
}

BOOST_AUTO_TEST_CASE(unlock_hands_the_lock_over) {
  expect("W+ W- m+ m-", [] {
    lwp_rwlock_wrlock(lock);
    create("W", writer);
    lwp_rwlock_unlock(lock);
    lwp_rwlock_wrlock(lock), say("m+");
    lwpYield();
    say("m-"), lwp_rwlock_unlock(lock);
  });
}

BOOST_AUTO_TEST_CASE(signals_are_kept_and_merged_for_one_waiter) {
  expect("A=2 B=-1 m1 A=15 m2", [] {
    raise(SIGINT), raise(SIGINT);
    for (const char* name : {"A", "B"}) {
      create(name, [](void* /*ud*/) {
        for (int signal = 0; signal >= 0;) signal = lwpSigWait(), say(own_name(), signal);
      });
    }
    raise(SIGTERM);
    lwpYield(), say("m1");
    lwpYield(), say("m2");
  });
}

BOOST_AUTO_TEST_CASE(terminating_a_sleeper_frees_its_descriptor) {
  expect("Main=1", [] {
    lwpTerminate(create("B", sleep_on_pipe));
    channel->put();
    sleep_on_pipe(nullptr), rest();
  });
}

std::vector<lwpProc*> handles;
std::vector<lwpSem*> semaphores;

void act(void* ud) {
  using common::Call;
  const auto id = static_cast<int>(reinterpret_cast<intptr_t>(ud));
  handles[id] = LwpCurrent;
  while (true) {
    const auto [thread, call, argument] = common::next_step(id);
    if (LwpCurrent != handles[id] || context != ud) say("the context is wrong");
    if (call == Call::kCreate) {
      const size_t child = handles.size();
      handles.emplace_back();
      lwpProc* handle = lwpCreate(argument, act, 0, child % 8 == 0 ? LWP_STACKCHECK : 0,
                                  text("actor"), 0, nullptr, reinterpret_cast<void*>(child));
      handles[child] = handle;
    }
    if (call == Call::kYield) lwpYield();
    if (call == Call::kSetPriority) lwpSetPriority(argument);
    if (call == Call::kExit) lwpExit();
    if (call == Call::kDestroy) lwpTerminate(handles[argument]);
    if (call == Call::kWait) lwpWait(semaphores[argument]);
    if (call == Call::kSignal) lwpSignal(semaphores[argument]);
    if (call == Call::kSleep && lwpSleepUntil(time(nullptr) + 1000) != -1) say("not woken");
    if (call == Call::kSleepPast && lwpSleepUntil(id % 2) != 0) say("not in time");
    if (call == Call::kWakeup) lwpWakeup(handles[argument]);
    if (call == Call::kReadLock) lwp_rwlock_rdlock(lock);
    if (call == Call::kWriteLock) lwp_rwlock_wrlock(lock);
    if (call == Call::kUnlock) lwp_rwlock_unlock(lock);
  }
}

BOOST_AUTO_TEST_CASE(random_programs_follow_the_model) {
  using enum common::Call;
  for (unsigned seed = 1; seed <= 40; ++seed) {
    // A thread that ends with the lock keeps it for good, so half the programs have few ends.
    std::vector calls{kCreate,    kCreate, kYield,  kSetPriority, kWait,      kSignal, kSleep,
                      kSleepPast, kWakeup, kWakeup, kReadLock,    kWriteLock, kDestroy};
    calls.insert(calls.end(), seed % 2 == 0 ? 12 : 3, kUnlock);
    if (seed % 2 != 0) calls.push_back(kExit);
    const auto program = common::random_program(seed, calls);
    BOOST_TEST_CONTEXT("seed " << seed) {
      common::expect("done", [&] {
        common::load(program);
        handles = {lwpInitSystem(common::kMainPriority, &context, 0, nullptr)};
        semaphores = {lwpCreateSem(text("a"), 0), lwpCreateSem(text("b"), 0)};
        lock = lwp_rwlock_create(text("lock"));
        act(nullptr);
      });
    }
  }
}

}  // namespace
}  // namespace empire_test

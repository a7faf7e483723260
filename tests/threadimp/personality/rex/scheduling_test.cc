// The order in which Rex threads run: scenarios seen on the original, and random programs.

#include <lwp.h>
#include <threadimp.h>

#include <boost/test/unit_test.hpp>
#include <csignal>
#include <cstdlib>
#include <utility>
#include <vector>

#include "tests/threadimp/personality/common/model.h"
#include "tests/threadimp/personality/rex/program.h"

namespace rex_test {
namespace {

BOOST_AUTO_TEST_CASE(creating_runs_equal_and_higher_priorities) {
  expect("H m1 E m2 m3 m4 L m5", [] {
    create(announce, 3, "H"), say("m1");
    create(announce, 2, "E"), say("m2");
    create(announce, 1, "L"), say("m3");
    yieldp(), say("m4");
    delayp(1000), say("m5");
  });
}

BOOST_AUTO_TEST_CASE(equals_take_turns) {
  expect("A1 m1 A2 B1 m2 B2 m3", [] {
    create(around<yieldp>, 2, "A"), say("m1");
    create(around<yieldp>, 2, "B"), say("m2");
    yieldp(), say("m3");
  });
}

BOOST_AUTO_TEST_CASE(signals_readies_the_oldest_and_yields_to_a_higher_priority) {
  expect("A1 B1 count=-2 m1 B2 A2 m2 m3", [] {
    create(around<wait_on_s>, 2, "A");
    create(around<wait_on_s>, 3, "B");
    say("count", s->count);
    signals(s), say("m1");
    signals(s), say("m2");
    yieldp(), say("m3");
  });
}

BOOST_AUTO_TEST_CASE(readyp_never_switches) {
  expect("A1 m1 m2 A2 m3", [] {
    pcb* a = create(around<reschedp>, 3, "A");
    say("m1");
    readyp(a), say("m2");
    yieldp(), say("m3");
  });
}

BOOST_AUTO_TEST_CASE(a_destroyed_ready_thread_never_runs) {
  expect("A1 m1 m2", [] {
    destroyp(create(around<yieldp>, 2, "A")), say("m1");
    yieldp(), say("m2");
  });
}

BOOST_AUTO_TEST_CASE(a_thread_that_destroys_itself_runs_until_it_reschedules) {
  expect("A1 m1 m2", [] {
    create([] { destroyp(currp), say("A1"), yieldp(), say("A2"); }), say("m1");
    yieldp(), say("m2");
  });
  expect("A1 m1", [] {
    create([] { destroyp(currp), say("A1"), Thread_Sleep(1), say("A2"); });
    delayp(2000), say("m1");
  });
}

BOOST_AUTO_TEST_CASE(a_destroyed_waiter_swallows_one_signal) {
  expect("A1 B1 m1 B2 m2", [] {
    pcb* a = create(around<wait_on_s>, 2, "A");
    create(around<wait_on_s>, 2, "B");
    destroyp(a);
    signals(s), yieldp(), say("m1");
    signals(s), yieldp(), say("m2");
  });
}

BOOST_AUTO_TEST_CASE(a_unit_belongs_to_its_waiter_and_deadlock_is_reported) {
  const auto program = [] {
    create(around<wait_on_s>, 2, "A");
    create(around<wait_on_s>, 2, "B");
    signals(s), say("m1");
    waits(s), say("m2");
  };
  common::run_both_ways(in_main(program), [](const support::Outcome& outcome) {
    BOOST_TEST(outcome.out == "A1 B1 m1 A2 ");
    BOOST_TEST(outcome.err.find("deadlock") != std::string::npos);
    BOOST_TEST(outcome.signal == SIGILL);
  });
}

BOOST_AUTO_TEST_CASE(prisetp_yields_only_on_the_way_down) {
  expect("p=2 L p=5 p=1 p=7", [] {
    create(announce, 1, "L");
    for (const int priority : {5, 1, 99, 2}) say("p", prisetp(priority));
  });
}

// In the original, the first overslept by the 10 ms between the next two.
BOOST_AUTO_TEST_CASE(sleepers_wake_in_deadline_order) {
  expect("10=1 20=1 30=1 35=1", [] {
    static std::vector<std::pair<int, bool>> woken;
    const auto sleeper = [](int milliseconds) {
      const int64_t deadline = Thread_Now() + (milliseconds * 1000L);
      delayp(milliseconds * 1000L);
      woken.emplace_back(milliseconds, Thread_Now() >= deadline);
      signals(s);
    };
    // Tried again if the process was held up while they went to sleep.
    for (bool together = false; !together;) {
      woken.clear();
      const int64_t start = Thread_Now();
      for (const int delay : {30, 10, 20, 35}) creatp(3, +sleeper, 4096, delay, nullptr, nullptr);
      together = Thread_Now() - start < 4000;
      for (int count = 0; count < 4; ++count) waits(s);
    }
    for (const auto& [delay, long_enough] : woken) say(std::to_string(delay), long_enough);
  });
}

void spin(int64_t duration) {
  for (const int64_t end = Thread_Now() + duration; Thread_Now() < end;) yieldp();
}

BOOST_AUTO_TEST_CASE(busy_threads_hold_sleepers_up) {
  expect("m1 A m2", [] {
    create([] { delayp(1000), say("A"); }, 3);
    spin(5000), say("m1");
    delayp(1), say("m2");
  });
}

BOOST_AUTO_TEST_CASE(lcount_lets_sleepers_in_at_every_nth_reschedule) {
  for (const int lcount : {1, 5, 1000}) {
    common::expect("late=0 gap=" + std::to_string(lcount), [=] {
      setenv("GTHREAD_REX_LCOUNT", std::to_string(lcount).c_str(), 1);
      initlp(2);
      static int wakes = 0;
      create(
          [] {
            while (true) delayp(1), ++wakes;
          },
          3);
      const auto reschedules_until_wake = [] {
        int count = 0;
        for (const int before = wakes; wakes == before; ++count) {
          for (const int64_t due = Thread_Now() + 3; Thread_Now() < due;) continue;
          yieldp();
        }
        return count;
      };
      say("late", reschedules_until_wake() > lcount);
      // The sleeper's own delayp is a reschedule too.
      say("gap", reschedules_until_wake() + (lcount > 1 ? 1 : 0));
    });
  }
}

BOOST_AUTO_TEST_CASE(priority_0_neither_starves_nor_holds_sleepers_up) {
  common::expect("A m", [] {
    initlp(0);
    static bool woke = false;
    create([] { delayp(500), say("A"), woke = true; }, -4);
    while (!woke) yieldp();
    say("m");
  });
}

BOOST_AUTO_TEST_CASE(a_handler_runs_whole_when_idle) {
  expect("m1 h1 h2 m2", [] {
    static const common::Pipe pipe;
    sigioset(pipe.in, +[] { say("h1"), pipe.take(), signals(s), say("h2"); }, nullptr);
    pipe.put();
    yieldp(), say("m1");
    waits(s), say("m2");
  });
}

BOOST_AUTO_TEST_CASE(priorities_are_clamped_to_7) {
  common::expect("A1 m1 m2 A2 m3", [] {
    initlp(8);
    s = creats(0);
    create(around<wait_on_s>, 7, "A"), say("m1");
    signals(s), say("m2");
    delayp(1000), say("m3");
  });
}

BOOST_AUTO_TEST_CASE(a_semaphore_may_be_freed_before_its_waiter_runs) {
  expect("A1 m1", [] {
    pcb* a = create(around<wait_on_s>, 2, "A");
    signals(s), std::free(s), destroyp(a);
    yieldp(), say("m1");
  });
}

std::vector<pcb*> handles;
std::vector<sem*> semaphores;

void act(int id) {
  using common::Call;
  handles[id] = currp;
  while (true) {
    const auto [thread, call, argument] = common::next_step(id);
    if (currp != handles[id]) say("currp is wrong");
    if (call == Call::kCreate) {
      const int child = static_cast<int>(handles.size());
      handles.emplace_back();
      pcb* handle = creatp(argument, act, 0, child, nullptr, nullptr);
      handles[child] = handle;
    }
    if (call == Call::kYield) id % 2 == 0 ? yieldp() : delayp(0);
    if (call == Call::kSetPriority) prisetp(argument);
    if (call == Call::kExit) id % 2 == 0 ? suicidep() : Thread_Terminate();
    if (call == Call::kDestroy) destroyp(handles[argument]);
    if (call == Call::kWait) waits(semaphores[argument]);
    if (call == Call::kSignal) signals(semaphores[argument]);
    if (call == Call::kSuspend) reschedp();
    if (call == Call::kReady) readyp(handles[argument]);
  }
}

BOOST_AUTO_TEST_CASE(random_programs_follow_the_model) {
  using enum common::Call;
  for (unsigned seed = 1; seed <= 40; ++seed) {
    const auto program = common::random_program(
        seed, {kCreate, kCreate, kCreate, kYield, kYield, kSetPriority, kExit, kDestroy, kWait,
               kWait, kSignal, kSignal, kSuspend, kSuspend, kReady, kReady, kReady});
    BOOST_TEST_CONTEXT("seed " << seed) {
      common::expect("done", [&] {
        common::load(program);
        handles = {initlp(common::kMainPriority)};
        semaphores = {creats(0), creats(0)};
        act(0);
      });
    }
  }
}

}  // namespace
}  // namespace rex_test

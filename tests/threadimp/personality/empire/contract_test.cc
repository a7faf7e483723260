// What the Empire server relies on besides the order of threads, and what bad input gets.

#include <fcntl.h>
#include <lwp.h>
#include <sys/resource.h>
#include <sys/select.h>
#include <threadimp.h>
#include <unistd.h>

#include <boost/test/unit_test.hpp>
#include <cerrno>
#include <climits>
#include <csignal>
#include <cstdio>
#include <limits>

#include "tests/threadimp/personality/empire/program.h"

namespace empire_test {
namespace {

BOOST_AUTO_TEST_CASE(main_is_a_thread_like_any_other) {
  const auto program = [] {
    say("before", LwpCurrent == nullptr);
    static lwpProc* const main = lwpInitSystem(0, &context, LWP_STACKCHECK, nullptr);
    say(lwpName(main), lwpSetPriority(2));
    lwpSetName(main, lwpName(main) + 1), lwpWakeup(main);
    create("W", [](void* /*ud*/) { lwpWakeup(main), lwpYield(), announce(nullptr); }, 1);
    sleep_long(nullptr);
    say("zero", lwpSleepUntil(0));
    lwpExit();
  };
  common::expect("before=1 Main=1 ain=-1 zero=0 W", program, "the last thread has ended");
}

BOOST_AUTO_TEST_CASE(the_context_variable_is_stored_only_by_a_switch) {
  common::expect("mine mine mine A null=1 new mine new", [] {
    const auto show = [] { say(static_cast<char*>(context)); };
    context = text("mine");
    lwpInitSystem(2, &context, 0, nullptr), show();
    lwpYield(), show();
    lwpTerminate(create("L", announce, 1));
    for (int turn = 0; turn < 1000; ++turn) lwpYield();
    show();
    create("A", [](void* /*ud*/) { say(static_cast<char*>(context)); });
    say("null", context == nullptr && lwpGetUD(nullptr) == nullptr);
    lwpSetUD(nullptr, text("new"));
    say(static_cast<char*>(lwpGetUD(LwpCurrent)));
    context = text("mine");
    lwpSleepUntil(1), show();
    rest(), show();
  });
}

BOOST_AUTO_TEST_CASE(names_are_copied_whatever_their_length) {
  expect("length=1000 first short", [] {
    std::string name(1000, 'n');
    lwpProc* proc = create(name.c_str(), announce, 1);
    say("length", std::string_view(lwpName(proc)).size());
    name = "first";
    lwpSetName(proc, name.data());
    name = "short";
    rest();
    lwpSetName(proc, name.data()), lwpWakeup(proc), lwpTerminate(proc);
    say(lwpName(proc));
  });
}

BOOST_AUTO_TEST_CASE(a_sleep_ends_when_time_agrees) {
  const support::Outcome outcome = support::run_in_child(in_main([] {
    create("never",
           [](void* /*ud*/) { say("never", lwpSleepUntil(std::numeric_limits<time_t>::max())); });
    const time_t until = time(nullptr) + 1;
    const int result = lwpSleepUntil(until);
    say("come", result == 0 && time(nullptr) >= until);
  }));
  BOOST_TEST(outcome.out == "come=1 ");
}

BOOST_AUTO_TEST_CASE(each_sleep_passes_its_whole_length_on_the_virtual_clock) {
  expect("past=0 A=0 hour=0 minutes=60 hour=0 minutes=60", [] {
    Thread_Simulation_Options options = THREAD_SIMULATION_OPTIONS_INIT;
    options.flags = THREAD_VIRTUAL_CLOCK;
    Thread_Simulate(&options);
    create("A", sleep_long);
    say("past", lwpSleepUntil(1));
    for (int round = 0; round < 2; ++round) {
      const int64_t began = Thread_Now();
      say("hour", lwpSleepUntil(time(nullptr) + 3600));
      // Rounded up, since a real second may end during the call.
      say("minutes", (Thread_Now() - began + 59'999'999) / 60'000'000);
    }
  });
}

void time_out(void* /*ud*/) {
  timeval timeout{0, 2000};
  say(own_name(), lwpSleepFd(channel->in, LWP_FD_READ, &timeout));
  lwpSetUD(nullptr, nullptr);
}

BOOST_AUTO_TEST_CASE(busy_threads_do_not_starve_timeouts) {
  expect("A=0", [] {
    for (lwpProc* a = create("A", time_out); lwpGetUD(a) != nullptr;) lwpYield();
  });
}

BOOST_AUTO_TEST_CASE(a_wakeup_also_readies_the_sleepers_that_are_due) {
  expect("A=0 B=-1 m", [] {
    create("A", time_out);
    lwpProc* b = create("B", sleep_long);
    usleep(3000);
    lwpWakeup(b), lwpYield(), say("m");
  });
}

BOOST_AUTO_TEST_CASE(any_open_descriptor_may_be_slept_on) {
  expect("L file=1 high=1 eof=1 closed=-1 wild=-1", [] {
    create("L", announce, 1);
    say("file", lwpSleepFd(open("/dev/null", O_RDONLY), LWP_FD_READ, nullptr));
    rlimit limit{};
    getrlimit(RLIMIT_NOFILE, &limit);
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
    const int high = fcntl(channel->out, F_DUPFD, FD_SETSIZE + 100);
    say("high", lwpSleepFd(high, LWP_FD_READ | LWP_FD_WRITE, nullptr));
    close(high), close(channel->out);
    say("eof", lwpSleepFd(channel->in, LWP_FD_READ, nullptr));
    say("closed", lwpSleepFd(high, LWP_FD_READ, nullptr));
    say("wild", lwpSleepFd(INT_MAX, LWP_FD_READ, nullptr));
  });
  expect("A=-1", [] { create("A", sleep_on_pipe), Thread_Close(channel->in), lwpYield(); });
}

BOOST_AUTO_TEST_CASE(every_pending_signal_is_returned_in_turn) {
  expect("s=15 s=2 s=1 restarts=0", [] {
    raise(SIGINT), raise(SIGTERM), raise(SIGHUP);
    for (int count = 0; count < 3; ++count) say("s", lwpSigWait());
    struct sigaction action = {};
    sigaction(SIGINT, nullptr, &action);
    say("restarts", action.sa_flags & SA_RESTART);
  });
}

BOOST_AUTO_TEST_CASE(an_idle_process_waits_for_its_signal) {
  common::expect("s=14", [] {
    std::array signals{SIGALRM, 0};
    lwpInitSystem(1, &context, 0, signals.data());
    ualarm(5000, 0);
    say("s", lwpSigWait());
  });
}

BOOST_AUTO_TEST_CASE(a_signal_outlives_its_terminated_waiter) {
  expect("s=2", [] {
    lwpProc* waiter = create("A", [](void* /*ud*/) { say("A", lwpSigWait()); });
    raise(SIGINT), lwpYield(), lwpTerminate(waiter);
    say("s", lwpSigWait());
  });
}

BOOST_AUTO_TEST_CASE(a_terminated_thread_strands_nobody_on_a_lock) {
  expect("R+ R- m", [] {
    lwp_rwlock_rdlock(lock);
    lwpProc* queued = create("W", writer);
    lwpWakeup(create("R", reader));
    lwpTerminate(queued), rest(), say("m");
  });
  expect("W2+ W2- m", [] {
    lwp_rwlock_wrlock(lock);
    lwpProc* granted = create("W1", writer);
    create("W2", writer);
    lwp_rwlock_unlock(lock), lwpTerminate(granted), rest(), say("m");
    lwp_rwlock_destroy(lock);
  });
}

BOOST_AUTO_TEST_CASE(killing_threads_leaves_nothing_behind) {
  expect("C=1 D=1 leaked=0", [] {
    const size_t before = common::bytes_held();
    const auto body = [](void* name) {
      common::wait_with_pattern(static_cast<char*>(name), [] { lwpSleepUntil(INT_MAX * 2L); });
    };
    lwpProc* copied_out = create("A", body);
    lwpProc* survivor = create("C", body);
    lwpProc* last_to_run = create("B", body);
    lwpTerminate(last_to_run), lwpTerminate(copied_out);
    lwpProc* newcomer = create("D", body);
    lwpWakeup(survivor), lwpWakeup(newcomer), lwpYield();
    say("leaked", static_cast<long>(common::bytes_held() - before));
  });
}

BOOST_AUTO_TEST_CASE(a_thread_may_use_the_packages_io) {
  expect("A=1 m", [] {
    lwpWakeup(create("A", [](void* /*ud*/) {
      char byte = 0;
      const ssize_t count = Thread_Read(channel->in, &byte, 1, -1);
      say(Thread_Name(nullptr), count);
    }));
    Thread_Sleep(100), channel->put(), rest(), say("m");
  });
}

BOOST_AUTO_TEST_CASE(the_trace_follows_the_threads_that_ask_for_it) {
  common::run_both_ways(in_main([] {
                          lwpWakeup(create("T", sleep_long, 3, LWP_PRINT));
                          create("quiet", [](void* /*ud*/) {});
                        }),
                        [](const support::Outcome& outcome) {
                          BOOST_TEST(outcome.out ==
                                     "lwp: T (priority 3) is created\n"
                                     "lwp: T (priority 3) runs\n"
                                     "lwp: T (priority 3) waits\n"
                                     "lwp: T (priority 3) runs\n"
                                     "T=-1 lwp: T (priority 3) ends\n");
                        });
}

[[gnu::noinline, gnu::no_sanitize_address]] void recurse(int depth) {
  std::array<volatile char, 200> frame;
  for (volatile char& byte : frame) byte = 0;
  lwpYield();
  if (depth > 0) recurse(depth - 1);
  frame[0] = 1;
}

// The requested 8 KiB and the reserve.
[[gnu::noinline, gnu::no_sanitize_address]] void fill_too_much() {
  std::array<volatile char, (8 + 128) << 10> frame;
  for (volatile char& byte : frame) byte = 0;
}

// Finds the band above this frame, as a runaway index would.
[[gnu::noinline, gnu::no_sanitize_address]] void scribble_upwards() {
  auto* byte = static_cast<volatile char*>(__builtin_frame_address(0));
  for (int run = 0; run < 64; ++byte) run = *byte == '\xA5' ? run + 1 : 0;
  *byte = 0;
}

void expect_abort(std::string_view complaint, void (*body)()) {
  common::run_both_ways(in_main(body), [&](const support::Outcome& outcome) {
    BOOST_TEST(outcome.signal == SIGABRT);
    BOOST_TEST(outcome.err.find(complaint) != std::string::npos);
  });
}

BOOST_AUTO_TEST_CASE(stack_checking_reports_damage_at_either_end) {
  expect("fine",
         [] { create("A", [](void* /*ud*/) { recurse(30), say("fine"); }, 3, LWP_STACKCHECK); });
  expect_abort("stack overflow in thread deep",
               [] { create("deep", [](void* /*ud*/) { recurse(100'000); }, 3, LWP_STACKCHECK); });
  const support::Outcome came_back = support::run_in_child([] {
    common::use_stacks("static");
    lwpInitSystem(2, &context, 0, nullptr);
    create("back", [](void* /*ud*/) { fill_too_much(), lwpYield(); }, 3, LWP_STACKCHECK);
  });
  BOOST_TEST(came_back.signal == SIGABRT);
  BOOST_TEST(came_back.err.find("stack overflow in thread back") != std::string::npos);
  expect_abort("stack underflow in thread ending", [] {
    create("ending", [](void* /*ud*/) { scribble_upwards(); }, 3, LWP_STACKCHECK);
  });
  expect_abort("stack underflow in thread waiting", [] {
    create("waiting", [](void* /*ud*/) { scribble_upwards(), lwpSigWait(); }, 3, LWP_STACKCHECK);
  });
}

BOOST_AUTO_TEST_CASE(an_oops_is_reported_and_survived) {
  expect(
      "m", [] { lwp_rwlock_unlock(lock), lwp_rwlock_wrlock(lock), say("m"); },
      "lwp_rwlock_unlock: oops: the lock update is not held");
  expect(
      "m",
      [] { lwp_rwlock_rdlock(lock), lwp_rwlock_destroy(lock), lwp_rwlock_unlock(lock), say("m"); },
      "lwp_rwlock_destroy: oops: the lock update is held");
  expect(
      "ebadf=1", [] { say("ebadf", lwpSleepFd(-1, 1, nullptr) == -1 && errno == EBADF); },
      "lwpSleepFd: oops");
}

BOOST_AUTO_TEST_CASE(deadlock_is_reported) {
  const auto program = [] {
    lwp_rwlock_wrlock(lock), create("W", writer), lwp_rwlock_rdlock(lock);
  };
  common::run_both_ways(in_main(program), [](const support::Outcome& outcome) {
    for (const char* words : {"deadlock", "2 in all", "The master", "\"W\"", "read-write lock"}) {
      BOOST_TEST(outcome.err.find(words) != std::string::npos, words << " in " << outcome.err);
    }
    BOOST_TEST(outcome.signal == SIGILL);
  });
  const support::Outcome alone =
      support::run_in_child([] { lwpInitSystem(1, &context, 0, nullptr), lwpSigWait(); });
  BOOST_TEST(alone.err.find("deadlock") != std::string::npos);
  BOOST_TEST(alone.signal == SIGILL);
}

struct Misuse {
  const char* call;
  void (*make)();
};

BOOST_AUTO_TEST_CASE(calls_before_initialisation_fault) {
  for (const auto& [call, make] : std::initializer_list<Misuse>{
           {"lwpYield", lwpYield},
           {"lwpExit", lwpExit},
           {"lwpCreate", [] { create("A", announce); }},
           {"lwpSetPriority", [] { lwpSetPriority(1); }},
           {"lwpSleepFd", [] { lwpSleepFd(0, LWP_FD_READ, nullptr); }},
           {"lwpSleepUntil", [] { lwpSleepUntil(0); }},
           {"lwpSigWait", [] { lwpSigWait(); }},
           {"lwpGetUD", [] { lwpGetUD(nullptr); }},
           {"lwpWait", [] { lwpWait(lwpCreateSem(text("s"), 0)); }},
           {"lwp_rwlock_rdlock", [] { lwp_rwlock_rdlock(lwp_rwlock_create(text("l"))); }}}) {
    support::check_fault({call, "before lwpInitSystem"}, make);
  }
}

BOOST_AUTO_TEST_CASE(bad_arguments_fault) {
  for (const auto& [call, make] : std::initializer_list<Misuse>{
           {"lwpInitSystem: called a second time", [] { lwpInitSystem(1, &context, 0, nullptr); }},
           {"lwpCreate: the entry function is null", [] { create("A", nullptr); }},
           {"lwpCreate: the name is null", [] { create(nullptr, announce); }},
           {"lwpCreate: the stack size is negative",
            [] { lwpCreate(1, announce, -1, 0, text("A"), 0, nullptr, nullptr); }},
           {"lwpTerminate: the thread is null", [] { lwpTerminate(nullptr); }},
           {"lwpWakeup: the thread is null", [] { lwpWakeup(nullptr); }},
           {"lwpName: the thread is null", [] { lwpName(nullptr); }},
           {"lwpSetName: the thread is null", [] { lwpSetName(nullptr, text("A")); }},
           {"lwp_rwlock_unlock: the lock is null", [] { lwp_rwlock_unlock(nullptr); }},
           {"lwpSignal: the semaphore is null", [] { lwpSignal(nullptr); }}}) {
    support::check_fault({call}, in_main(make));
  }
  support::check_fault({"lwpInitSystem", "ctxp"}, [] { lwpInitSystem(1, nullptr, 0, nullptr); });
  support::check_fault({"lwpInitSystem", "signal 9"},
                       [] { lwpInitSystem(1, &context, 0, std::array{SIGKILL, 0}.data()); });
}

}  // namespace
}  // namespace empire_test

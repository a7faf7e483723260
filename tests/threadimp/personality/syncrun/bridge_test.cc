// Stackless threads among the package's. Each case has a process of its own, and prints what
// happens.

#include <fcntl.h>
#include <syncrun_bridge.h>
#include <unistd.h>

#include <array>
#include <boost/test/unit_test.hpp>
#include <cstdio>
#include <cstring>

#include "tests/support/child.h"
#include "tests/threadimp/personality/syncrun/allocations.h"

namespace {

constexpr int64_t kHour = 3'600'000'000;

syncrun_t srun = syncrun_FREE;
syncevent_t event = syncevent_FREE;

void say(const char* word) { std::printf("%s ", word); }
void say_result(int result) { say(result == 0 ? "0" : strerrorname_np(result)); }

void check_output(const char* expected, void (*program)()) {
  const support::Outcome outcome = support::run_in_child(program);
  BOOST_CHECK_EQUAL(outcome.status, 0);
  BOOST_CHECK_EQUAL(outcome.out + outcome.err, expected);
}

ThreadImp* create(void (*body)(), size_t stack_bytes = 0) {
  Thread_Options options = THREAD_OPTIONS_INIT;
  options.stack_bytes = stack_bytes;
  const auto call = [](intptr_t function, intptr_t, intptr_t) {
    reinterpret_cast<void (*)()>(function)();
  };
  return Thread_Create_With(&options, call, reinterpret_cast<intptr_t>(body), 0, 0);
}

struct Sleep {
  int64_t duration;
  const char* name;
  int64_t began = 0;
};

int sleeper(syncthread_t* self, uint32_t signal) {
  auto* sleep = static_cast<Sleep*>(state_syncthread(self));
  int result = 0;
  handlesignal_syncthread(signal, continuelabel_syncrun(&srun), start, start, aborted);
start:
  sleep->began = Thread_Now();
  result = sleep_syncrun(&srun, sleep->duration);
  if (result != 0) say_result(result);
  if (result == 0) say(Thread_Now() - sleep->began >= sleep->duration ? sleep->name : "early");
  exitthread_syncrun(&srun, 0);
aborted:
  say("aborted");
  return 0;
}

struct DescriptorWait {
  int fd;
  short events;
  int64_t timeout;
};

int descriptor_waiter(syncthread_t* self, uint32_t signal) {
  auto* wait = static_cast<DescriptorWait*>(state_syncthread(self));
  handlesignal_syncthread(signal, continuelabel_syncrun(&srun), start, start, aborted);
start:
  say_result(waitforfd_syncrun(&srun, wait->fd, wait->events, wait->timeout));
  exitthread_syncrun(&srun, 0);
aborted:
  say("aborted");
  return 0;
}

int event_waiter(syncthread_t* /*self*/, uint32_t signal) {
  handlesignal_syncthread(signal, continuelabel_syncrun(&srun), start, start, aborted);
start:
  waitforevent_syncrun(&srun, &event);
  say("woken");
  exitthread_syncrun(&srun, 0);
aborted:
  say("aborted");
  return 0;
}

BOOST_AUTO_TEST_SUITE(bridge)

BOOST_AUTO_TEST_CASE(stackless_threads_sleep) {
  check_output("EINVAL none short long 0 free ", [] {
    std::array<Sleep, 4> sleeps = {{{0, "none"}, {1'000, "short"}, {5'000, "long"}, {-1, ""}}};
    for (Sleep& sleep : sleeps) startthread_syncrun(&srun, sleeper, &sleep);
    say_result(serve_syncrun(&srun));
    say(isfree_syncrun(&srun) ? "free" : "busy");
  });
}

BOOST_AUTO_TEST_CASE(a_program_may_run_the_passes_itself) {
  check_output("slept ", [] {
    Sleep sleep = {100, "slept"};
    startthread_syncrun(&srun, sleeper, &sleep);
    while (runall_syncrun(&srun) == 0 && !isfree_syncrun(&srun)) Thread_Sleep(200);
  });
}

BOOST_AUTO_TEST_CASE(descriptor_waits_end_as_the_packages_do) {
  check_output("ETIMEDOUT ETIMEDOUT 0 EBADF 0 ETIMEDOUT writing 0 0 ", [] {
    static std::array<int, 2> ends;
    if (pipe(ends.data()) != 0) return;
    const int file = open("/proc/self/exe", O_RDONLY);
    const auto wait_for = [](DescriptorWait wait) {
      startthread_syncrun(&srun, descriptor_waiter, &wait);
      serve_syncrun(&srun);
    };
    wait_for({ends[0], POLLIN, 0});
    wait_for({ends[0], POLLIN, 500});
    wait_for({ends[1], POLLOUT, 0});
    wait_for({-1, POLLIN, -1});
    wait_for({file, POLLIN, -1});
    wait_for({file, POLLPRI, 100});
    create([] {
      Thread_Sleep(1'000);
      say(write(ends[1], "x", 1) == 1 ? "writing" : "failed");
    });
    wait_for({ends[0], POLLIN, kHour});
    wait_for({ends[0], POLLIN, -1});
  });
}

constexpr int kRounds = 3;
Thread_Semaphore* ball;

int stackless_player(syncthread_t* /*self*/, uint32_t signal) {
  static int round = 0;
  handlesignal_syncthread(signal, continuelabel_syncrun(&srun), start, start, start);
start:
  for (round = 0; round < kRounds; ++round) {
    say("ping");
    Thread_Semaphore_Post(ball);
    waitforevent_syncrun(&srun, &event);
  }
  exitthread_syncrun(&srun, 0);
}

void stackful_player() {
  for (int round = 0; round < kRounds; ++round) {
    Thread_Semaphore_Wait(ball, -1);
    say("pong");
    signalevent_syncrun(&srun, &event);
  }
}

BOOST_AUTO_TEST_CASE(the_kinds_wake_each_other) {
  static size_t server_stack = 0;
  static size_t player_stack = 0;
  for (const unsigned kinds : {0, 1, 2, 3}) {
    server_stack = (kinds & 1) * 65536;
    player_stack = (kinds >> 1) * 65536;
    check_output("ping pong ping pong ping pong 0 ", [] {
      ball = Thread_Semaphore_New(0);
      startthread_syncrun(&srun, stackless_player, nullptr);
      Thread_Options options = THREAD_OPTIONS_INIT;
      options.stack_bytes = server_stack;
      spawn_syncrun(&srun, &options);
      create(stackful_player, player_stack);
      say_result(Thread_Run());
    });
  }
}

BOOST_AUTO_TEST_CASE(an_idle_server_parks_until_there_is_work) {
  check_output("EDEADLK EDEADLK started EDEADLK woken 0 ", [] {
    startthread_syncrun(&srun, event_waiter, nullptr);
    ThreadImp* server = spawn_syncrun(&srun, nullptr);
    say_result(Thread_Run());
    Thread_Ready(server);
    say_result(Thread_Run());
    Sleep sleep = {0, "started"};
    startthread_syncrun(&srun, sleeper, &sleep);
    say_result(Thread_Run());
    signalevent_syncrun(&srun, &event);
    say_result(Thread_Run());
  });
}

BOOST_AUTO_TEST_CASE(a_busy_instance_starves_nobody_and_can_be_cancelled) {
  check_output("slept aborted 0 ", [] {
    static ThreadImp* server;
    static Sleep sleep = {500, "slept"};
    const syncrun_f spin = [](syncthread_t*, uint32_t signal) {
      if (signal == syncthread_signal_ABORT) say("aborted");
      return 0;
    };
    startthread_syncrun(&srun, spin, nullptr);
    startthread_syncrun(&srun, sleeper, &sleep);
    server = spawn_syncrun(&srun, nullptr);
    create([] {
      while (lenwaitqueue_syncrun(&srun) > 0) Thread_Sleep(500);
      Thread_Cancel(server);
    });
    say_result(Thread_Run());
  });
}

BOOST_AUTO_TEST_CASE(abortall_and_free_end_the_waits_and_the_server) {
  check_output("aborted 0 0 ", [] {
    Sleep sleep = {kHour, "slept"};
    for (auto* end : {abortall_syncrun, free_syncrun}) {
      startthread_syncrun(&srun, sleeper, &sleep);
      spawn_syncrun(&srun, nullptr);
      Thread_Dispatch();
      end(&srun);
      if (end == free_syncrun) std::memset(&srun, 0xFF, sizeof(srun));
      say_result(Thread_Run());
    }
  });
}

BOOST_AUTO_TEST_CASE(misuse_is_refused) {
  check_output("EDEADLK EINVAL EINPROGRESS EINPROGRESS EFAULT EFAULT woken 0 ", [] {
    startthread_syncrun(&srun, event_waiter, nullptr);
    say_result(serve_syncrun(&srun));
    Thread_Options bad = THREAD_OPTIONS_INIT;
    bad.priority = THREAD_PRIORITY_MAX + 1;
    say_result(spawn_syncrun(&srun, &bad) ? 0 : errno);
    spawn_syncrun(&srun, nullptr);
    say_result(spawn_syncrun(&srun, nullptr) ? 0 : errno);
    say_result(serve_syncrun(&srun));
    create([] {
      // Unlike a local's address, this is on the real stack under a sanitizer too.
      auto* local = static_cast<syncrun_t*>(__builtin_alloca(sizeof(syncrun_t)));
      init_syncrun(local);
      say_result(serve_syncrun(local));
      say_result(startthread_syncrun(&srun, sleeper, local));
      signalevent_syncrun(&srun, &event);
    });
    say_result(Thread_Run());
  });
  support::check_fault({"SyncRun wait", "no thread"}, [] {
    DescriptorWait wait = {0, POLLIN, 0};
    syncthread_t outsider = syncthread_INIT(descriptor_waiter, &wait);
    callinit_syncthread(&outsider);
  });
}

BOOST_AUTO_TEST_CASE(each_allocation_of_a_wait_may_fail) {
  // The bridge, the wait, the page of waiters and its index; a timer left behind would hang this.
  check_output("slept ENOMEM ENOMEM aborted aborted whole EDEADLK ", [] {
    Sleep sleep = {1, "slept"};
    startthread_syncrun(&srun, sleeper, &sleep);
    serve_syncrun(&srun);
    sleep.duration = kHour;
    const auto blocks = allocations::live();
    for (size_t granted = 0; granted < 4; ++granted) {
      startthread_syncrun(&srun, sleeper, &sleep);
      const allocations::Shortage shortage(granted, 1);
      runall_syncrun(&srun);
    }
    say(isfree_syncrun(&srun) && allocations::live() == blocks ? "whole" : "leaked");
    say_result(Thread_Semaphore_Wait(Thread_Semaphore_New(0), -1));
  });
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace

// What Rex clients rely on besides the order of threads, and what bad input gets.

#include <fcntl.h>
#include <lwp.h>
#include <malloc.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <threadimp.h>
#include <unistd.h>

#include <array>
#include <boost/test/unit_test.hpp>
#include <cerrno>
#include <climits>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <thread>

#include "tests/threadimp/personality/rex/program.h"

namespace rex_test {
namespace {

using common::expect_fault;
using common::Pipe;

BOOST_AUTO_TEST_CASE(a_k_and_r_client_runs) {
  common::expect("none one=5 3:text:env:1:0.5 main=1", [] {
    execl("tests/threadimp/personality/rex/old_client", "old_client", nullptr);
  });
}

struct Actor {
  static void run(int argc, char** argv, Actor* self) {
    say(reinterpret_cast<char*>(argv), argc + self->value);
  }
  int value = 40;
};

BOOST_AUTO_TEST_CASE(an_entry_may_take_a_class_pointer_to_a_local_of_main) {
  expect("text=42", [] {
    Actor actor;
    creatp(2, Actor::run, 2048, 2, reinterpret_cast<char**>(const_cast<char*>("text")), &actor);
  });
}

BOOST_AUTO_TEST_CASE(a_pcb_describes_its_thread) {
  expect("main=1 pri=1 new inside=1 dead=1 env=1", [] {
    say("main", getenvp(nullptr) == nullptr && currp->context == Thread_Current());
    const auto body = [] {
      announce();
      const char* frame = static_cast<char*>(__builtin_frame_address(0));
      const char* bottom = static_cast<char*>(currp->sbtm);
      say("inside", bottom < frame && frame < bottom + sizecurrp() && sizecurrp() > 4096 &&
                        btmcurrp() == static_cast<int>(reinterpret_cast<intptr_t>(bottom)));
    };
    pcb* child = create(body, 1, "old");
    setenvp(child, const_cast<char*>("new"));
    say("pri", child->pri);
    prisetp(0);
    destroyp(child), readyp(child);
    say("dead", child->dead);
    say("env", getenvp(child) != nullptr);
  });
}

BOOST_AUTO_TEST_CASE(clients_can_queue_threads_themselves) {
  expect("A1 B1 A2 B2 empty=1", [] {
    static lpq queue;
    static constexpr auto wait = +[] { toq(&queue, currp), reschedp(); };
    for (const char* name : {"A", "B"}) {
      create([] { say(own_name() + "1"), wait(), say(own_name() + "2"); }, 2, name);
    }
    while (pcb* next = hoq(&queue)) readyp(next);
    yieldp();
    say("empty", queue.head == nullptr && queue.tail == nullptr);
  });
}

BOOST_AUTO_TEST_CASE(the_count_is_independent_of_the_waiters) {
  expect("count=0 A1 count=6 queued=1 A2 queued=0", [] {
    s->count = -1;
    signals(s), say("count", s->count);
    pcb* a = create(around<wait_on_s>, 3, "A");
    s->count = 5;
    signals(s), say("count", s->count);
    say("queued", s->q.head == a && s->q.tail == a);
    s->count = -1;
    signals(s), say("queued", s->q.head != nullptr);
  });
}

BOOST_AUTO_TEST_CASE(a_semaphore_may_be_set_up_by_hand) {
  expect("A1 A2", [] {
    std::memset(s, 0x5A, sizeof *s);
    s->count = 0;
    s->q.head = s->q.tail = nullptr;
    create(around<wait_on_s>, 3, "A");
    signals(s);
  });
}

BOOST_AUTO_TEST_CASE(a_dying_waiter_does_not_touch_its_semaphore) {
  expect("A1 B1 m", [] {
    s = static_cast<sem*>(
        mmap(nullptr, sizeof *s, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    pcb* a = create(around<wait_on_s>, 2, "A");
    pcb* b = create(around<wait_on_s>, 2, "B");
    mprotect(s, sizeof *s, PROT_NONE);
    destroyp(a), destroyp(b);
    yieldp(), say("m");
  });
}

BOOST_AUTO_TEST_CASE(readyp_leaves_other_waits_alone) {
  expect("A1 m", [] {
    readyp(create(around<wait_on_s>, 3, "A"));
    readyp(create([] { delayp(LONG_MAX), say("B"); }, 3));
    readyp(nullptr), readyp(nullptr), yieldp();
    create([] { readyp(nullptr), readyp(nullptr), reschedp(), reschedp(), say("C"); }, 3);
    delayp(100), say("m");
  });
}

BOOST_AUTO_TEST_CASE(a_second_initlp_forgets_the_ready_threads) {
  expect("B1 A1 pri=4 B2 h", [] {
    create(around<wait_on_s>, 2, "B");
    create(announce, 1, "L");
    create(around<yieldp>, 2, "A");
    const Pipe pipe;
    sigioset(pipe.in, +[] { say("h"), signals(s); }, nullptr);
    say("pri", initlp(4)->pri);
    signals(s), pipe.put(), waits(s);
  });
}

BOOST_AUTO_TEST_CASE(threads_outlive_main) {
  const auto program = [] { create(announce, 1, "L"), suicidep(), say("m"); };
  common::expect("L", in_main(program), "the last thread has ended");
}

BOOST_AUTO_TEST_CASE(killing_threads_leaves_nothing_behind) {
  expect("C=1 D=1 leaked=0", [] {
    const size_t before = common::bytes_held();
    const auto body = [] {
      common::wait_with_pattern(static_cast<char*>(getenvp(nullptr)), reschedp);
    };
    pcb* copied_out = create(body, 2, "A");
    pcb* survivor = create(body, 2, "C");
    pcb* last_to_run = create(body, 2, "B");
    destroyp(last_to_run), destroyp(copied_out);
    pcb* newcomer = create(body, 2, "D");
    readyp(survivor), readyp(newcomer), yieldp();
    say("leaked", static_cast<long>(common::bytes_held() - before));
  });
}

BOOST_AUTO_TEST_CASE(threads_destroyed_while_blocked_are_reclaimed) {
  expect("stacks=0 heap=0", [] {
    const auto churn = [] {
      for (int count = 0; count < 5000; ++count) {
        destroyp(create(wait_on_s));
        std::free(s);
        s = creats(0);
      }
    };
    churn();
    const size_t held = common::bytes_held();
    const size_t heap = mallinfo2().uordblks;
    churn();
    say("stacks", common::bytes_held() > held);
    say("heap", mallinfo2().uordblks > heap + 16384);
  });
}

BOOST_AUTO_TEST_CASE(a_hundred_thousand_swapped_threads_share_a_semaphore) {
  const support::Outcome outcome = support::run_in_child([] {
    common::use_stacks("swapped");
    initlp(2);
    s = creats(0);
    static int finished = 0;
    for (int count = 0; count < 100'000; ++count) create([] { waits(s), ++finished; });
    say("count", s->count);
    while (s->count < 0) signals(s);
    yieldp(), say("finished", finished);
  });
  BOOST_TEST(outcome.out == "count=-100000 finished=100000 ");
}

BOOST_AUTO_TEST_CASE(rex_and_package_threads_mix) {
  expect("read=1 native=1 m", [] {
    static const Pipe pipe;
    create([] {
      char byte = 0;
      say("read", Thread_Read(pipe.in, &byte, 1, -1));
      signals(s);
    });
    const auto native = [](intptr_t, intptr_t, intptr_t) {
      pipe.put(), waits(s);
      say("native", currp->context == Thread_Current());
    };
    Thread_Join(Thread_Create(native, 0, 0, 0), -1);
    say("m");
  });
}

void report_input(const char* name, int fd) {
  char byte = 0;
  say(name, read(fd, &byte, 1));
  signals(s);
}

BOOST_AUTO_TEST_CASE(every_ready_descriptor_is_served_newest_first_and_sigio_does_not_kill) {
  expect("new=1 old=1 clr=0 clr=0 clr=-1 alive", [] {
    const std::array<Pipe, 2> pipes;
    for (const Pipe& pipe : pipes) {
      fcntl(pipe.in, F_SETOWN, getpid());
      fcntl(pipe.in, F_SETFL, O_ASYNC);
      pipe.put(), pipe.take();
    }
    sigioset(pipes[1].in, report_input, const_cast<char*>("old"));
    sigioset(pipes[0].in, report_input, const_cast<char*>("new"));
    pipes[1].put(), pipes[0].put();
    waits(s), waits(s);
    for (const int fd : {pipes[0].in, pipes[1].in, pipes[1].in}) say("clr", sigioclr(fd));
    pipes[0].put(), say("alive");
  });
}

BOOST_AUTO_TEST_CASE(a_handler_is_called_once_for_each_arrival) {
  expect("count=1 count=2", [] {
    const Pipe pipe;
    sigioset(pipe.in, +[] { signals(s); }, nullptr);
    for (int round = 0; round < 2; ++round) {
      pipe.put(), delayp(1000), delayp(1000), say("count", s->count);
    }
  });
}

BOOST_AUTO_TEST_CASE(a_handler_may_create_threads_and_remove_itself) {
  expect("pri=7 A older=1", [] {
    const Pipe pipe;
    sigioset(pipe.in, report_input, const_cast<char*>("older"));
    const auto handler = [](void* /*context*/, int fd) {
      create(announce, 7, "A"), yieldp(), sigioclr(fd);
      say("pri", prisetp(1));
      signals(s);
    };
    sigioset(pipe.in, +handler, nullptr);
    pipe.put(), waits(s);
    pipe.put(), waits(s);
  });
}

BOOST_AUTO_TEST_CASE(signals_and_timers_are_left_to_the_client) {
  common::expect("bad=-1 restored=1 mask=1 alarm=1", [] {
    constexpr auto own = +[](int /*signal*/) {};
    std::signal(SIGIO, own);
    sigset_t mask;
    sigemptyset(&mask), sigaddset(&mask, SIGUSR1), sigprocmask(SIG_SETMASK, &mask, nullptr);
    initlp(2);
    const Pipe pipe;
    say("bad", sigioset(INT_MAX, report_input, nullptr));
    sigioset(pipe.in, report_input, nullptr), delayp(10), sigioclr(pipe.in);
    say("restored", std::signal(SIGIO, SIG_DFL) == own);
    sigprocmask(SIG_SETMASK, nullptr, &mask);
    say("mask", sigismember(&mask, SIGUSR1) == 1 && sigismember(&mask, SIGALRM) == 0);
    say("alarm", alarm(0) > 0);
  });
}

BOOST_AUTO_TEST_CASE(there_are_at_most_as_many_handlers_as_descriptor_slots) {
  expect("handlers=64", [] {
    const Pipe pipe;
    const rlimit limit{64, 64};
    setrlimit(RLIMIT_NOFILE, &limit);
    int handlers = 0;
    while (sigioset(pipe.in, report_input, nullptr) == 0) ++handlers;
    say("handlers", handlers);
  });
}

BOOST_AUTO_TEST_CASE(a_stack_that_cannot_be_had_is_null) {
  common::expect("null=1", [] {
    common::use_stacks("static");
    initlp(2);
    say("null", creatp(2, announce, INT_MAX, 0, nullptr, nullptr) == nullptr && errno == ENOMEM);
  });
}

struct Misuse {
  const char* call;
  void (*make)();
};

BOOST_AUTO_TEST_CASE(calls_before_initlp_fault) {
  for (const auto& [call, make] :
       std::initializer_list<Misuse>{{"yieldp", yieldp},
                                     {"reschedp", reschedp},
                                     {"suicidep", suicidep},
                                     {"creatp", [] { create(announce); }},
                                     {"readyp", [] { readyp(nullptr); }},
                                     {"prisetp", [] { prisetp(1); }},
                                     {"destroyp", [] { destroyp(nullptr); }},
                                     {"getenvp", [] { getenvp(nullptr); }},
                                     {"waits", [] { waits(creats(1)); }},
                                     {"signals", [] { signals(creats(1)); }},
                                     {"delayp", [] { delayp(0); }},
                                     {"sigioset", [] { sigioset(0, report_input, nullptr); }},
                                     {"sigioclr", [] { sigioclr(0); }}}) {
    support::check_fault({call, "before initlp"}, make);
  }
}

BOOST_AUTO_TEST_CASE(blocking_in_a_handler_faults) {
  for (const auto& [call, make] :
       std::initializer_list<Misuse>{{"waits", wait_on_s},
                                     {"reschedp", reschedp},
                                     {"suicidep", suicidep},
                                     {"delayp", [] { delayp(1); }},
                                     {"destroyp", [] { destroyp(currp); }},
                                     {"must not switch", [] { Thread_Sleep(1); }}}) {
    static void (*handler)();
    handler = make;
    expect_fault({call}, in_main([] {
                   const Pipe pipe;
                   sigioset(pipe.in, handler, nullptr), pipe.put(), reschedp();
                 }));
  }
}

BOOST_AUTO_TEST_CASE(bad_arguments_fault) {
  for (const auto& [call, make] : std::initializer_list<Misuse>{
           {"destroyp: the thread is null", [] { destroyp(nullptr); }},
           {"waits: the semaphore is null", [] { waits(nullptr); }},
           {"signals: the semaphore is null", [] { signals(nullptr); }},
           {"signals: the semaphore's count overflows", [] { signals(creats(INT_MAX)); }},
           {"creatp: the entry function is null", [] { create(nullptr); }},
           {"creatp: the stack size", [] { creatp(1, announce, -1, 0, nullptr, nullptr); }},
           {"delayp: the delay is negative", [] { delayp(-1); }},
           {"sigioset: the handler is null", [] { sigioset(0, nullptr, nullptr); }},
           {"toq", [] { toq(nullptr, currp); }},
           {"hoq", [] { hoq(nullptr); }},
           {"wrapp", wrapp},
           {"yieldp: called on another kernel thread", [] { std::thread(yieldp).join(); }}}) {
    support::check_fault({call}, in_main(make));
  }
}

BOOST_AUTO_TEST_CASE(a_swapped_thread_cannot_share_its_locals) {
  for (const auto& [call, make] : std::initializer_list<Misuse>{
           {"creatp", [] { create(announce, 2, static_cast<char*>(__builtin_frame_address(0))); }},
           {"sigioset", [] { sigioset(0, report_input, __builtin_frame_address(0)); }},
           {"waits", [] { waits(new (alloca(sizeof(sem))) sem{}); }}}) {
    support::check_fault({call, "swapped thread"}, [make = make] {
      common::use_stacks("swapped");
      initlp(2);
      static void (*misuse)();
      misuse = make;
      create([] { misuse(), say("survived"); });
    });
  }
}

BOOST_AUTO_TEST_CASE(an_unknown_setting_lists_the_valid_ones) {
  support::check_fault({"initlp", "GTHREAD_STACKS", "'copied'", "static and swapped"},
                       [] { common::use_stacks("copied"), initlp(2); });
  for (const char* value : {"0", "-2", "5x", "99999999999"}) {
    support::check_fault({"initlp", "GTHREAD_REX_LCOUNT", "-1 (never) and 1 to"},
                         [=] { setenv("GTHREAD_REX_LCOUNT", value, 1), initlp(2); });
  }
}

}  // namespace
}  // namespace rex_test

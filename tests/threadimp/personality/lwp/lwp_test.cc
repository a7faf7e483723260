#include <dlfcn.h>
#include <dos/dos.h>
#include <execinfo.h>
#include <lwp.h>
#include <proto/exec.h>
#include <sys/resource.h>
#include <threadimp.h>
#include <unistd.h>

#include <algorithm>
#include <boost/test/unit_test.hpp>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <fstream>
#include <list>
#include <random>
#include <stdexcept>
#include <string>
#include <thread>

#include "tests/support/child.h"

namespace {

using support::check_fault;

std::string trace;

void note(const std::string& step) { trace += step + ' '; }
std::string steps() { return std::exchange(trace, {}); }

// A child gets a copy of the pointer alone, so `body` must outlive it.
APTR start(void (*body)(char), char name = 0) {
  if (APTR child = ForkLWP(0L, 8L)) return child;
  body(name);
  return nullptr;
}

void note(char name, int step) { note(name + std::to_string(step)); }

void two_turns(char name) {
  note(name, 1);
  SwitchLWP();
  note(name, 2);
}

void wait_once(char name) {
  note(name, 1);
  WaitLWP();
  note(name, 2);
}

APTR first;
MsgPort* port;
Message message;

ULONG port_mask() { return 1U << port->mp_SigBit; }
bool take_port_signal() { return (SetSignal(0, port_mask()) & port_mask()) != 0; }

struct WithPort {
  WithPort() { port = CreateMsgPort(); }
  ~WithPort() { DeleteMsgPort(port); }
};

void serve_one(char name) {
  AutoAlertLWP(port, ThisLWP);
  wait_once(name);
  BOOST_TEST(GetMsg(port) == &message);
}

template <typename Function>
long (*untyped(Function* function))() {
  return reinterpret_cast<long (*)()>(reinterpret_cast<void*>(function));
}

void in_lwp(void (*body)(char)) {
  start(body);
  RunLWP();
}

}  // namespace

BOOST_AUTO_TEST_SUITE(order)

BOOST_AUTO_TEST_CASE(the_newest_of_mains_children_runs_first) {
  for (const char name : {'A', 'B', 'C'}) start(two_turns, name);
  BOOST_TEST(steps() == "");
  BOOST_TEST(RunLWP() == 1);
  BOOST_TEST(steps() == "C1 B1 A1 C2 B2 A2 ");
  BOOST_TEST(RunLWP() == 0);
}

BOOST_AUTO_TEST_CASE(an_lwps_child_runs_directly_after_it) {
  start([](char) { note("Q"); });
  start([](char) {
    start([](char) { note("K"); });
    note("P");
    SwitchLWP();
  });
  RunLWP();
  BOOST_TEST(steps() == "P K Q ");
}

BOOST_AUTO_TEST_CASE(an_alerted_lwp_goes_to_the_head) {
  start(two_turns, 'C');
  start([](char) {
    AlertLWP(first);
    two_turns('B');
  });
  first = start(wait_once, 'A');
  RunLWP();
  BOOST_TEST(steps() == "A1 B1 C1 A2 B2 C2 ");
}

BOOST_AUTO_TEST_CASE(alerts_do_not_count_and_a_lone_waiter_resumes_where_it_waited) {
  first = start([](char) {
    AlertLWP(ThisLWP);
    AlertLWP(ThisLWP);
    wait_once('A');
    wait_once('B');
  });
  BOOST_TEST(RunLWP() == 1);
  BOOST_TEST(steps() == "A1 A2 B1 ");
  BOOST_TEST(RunLWP() == 0);
  AlertLWP(nullptr);
  AlertLWP(first);
  BOOST_TEST(RunLWP() == 1);
  BOOST_TEST(steps() == "B2 ");
}

BOOST_AUTO_TEST_CASE(results_and_the_running_descriptor) {
  start([](char) { BOOST_TEST(ThisLWP != first); });
  first = start([](char) {
    BOOST_TEST(RunLWP() == 0);
    BOOST_TEST(SwitchLWP() == 0);
    BOOST_TEST(SwitchLWP() == 1);
    BOOST_TEST(ThisLWP == first);
  });
  BOOST_TEST(ThisLWP == nullptr);
  RunLWP();
  BOOST_TEST(ThisLWP == nullptr);
}

// LWPs act at random, while a plain list predicts which of them runs next.
namespace model {

struct Entry {
  APTR lwp;
  bool alerted = false;
};

std::mt19937 random(1988);
std::list<Entry> ready, waiting;
std::list<Entry>::iterator running;
int actions_left;
int surprises;

void actor(char);

void advance() {
  if (++running == ready.end()) running = ready.begin();
}

void leave(std::list<Entry>& destination) {
  const auto self = running;
  advance();
  destination.splice(destination.end(), ready, self);
}

void alert_any() {
  const size_t index = random() % (ready.size() + waiting.size());
  const bool wakes = index >= ready.size();
  const auto entry = wakes ? std::next(waiting.begin(), static_cast<long>(index - ready.size()))
                           : std::next(ready.begin(), static_cast<long>(index));
  entry->alerted = true;
  if (wakes) ready.splice(ready.begin(), waiting, entry);
  AlertLWP(entry->lwp);
}

void wait() {
  Entry& self = *running;
  const bool was_alerted = std::exchange(self.alerted, false);
  was_alerted ? advance() : leave(waiting);
  WaitLWP();
  if (!was_alerted) self.alerted = false;
}

void actor(char) {
  while (true) {
    surprises += running->lwp != ThisLWP;
    const unsigned action = --actions_left < 0 ? 0 : random() % 10;
    if (action == 0) break;
    if (action == 1) {
      ready.insert(std::next(running), {start(actor)});
    } else if (action < 5) {
      alert_any();
    } else if (action < 8) {
      wait();
    } else {
      advance();
      SwitchLWP();
    }
  }
  std::list<Entry> ended;
  leave(ended);
}

}  // namespace model

BOOST_AUTO_TEST_CASE(random_programs_follow_the_amigas_list) {
  using namespace model;
  actions_left = 20000;
  while (actions_left > 0 || !waiting.empty()) {
    for (int count = 0; count < 3; ++count) {
      ready.push_front({start(actor)});
      alert_any();
    }
    running = ready.begin();
    RunLWP();
    BOOST_TEST_REQUIRE(ready.empty());
  }
  BOOST_TEST(surprises == 0);
}

BOOST_AUTO_TEST_CASE(lwps_mix_with_the_packages_threads_and_waits) {
  first = start([](char) {
    Thread_Sleep(1000);
    BOOST_TEST(ThisLWP == first);
    wait_once('A');
  });
  Thread_Create(
      [](intptr_t, intptr_t, intptr_t) {
        BOOST_TEST(ThisLWP == nullptr);
        while (trace.empty()) Thread_Yield();
        AlertLWP(first);
      },
      0, 0, 0);
  BOOST_TEST(Thread_Run() == 0);
  BOOST_TEST(steps() == "A1 A2 ");
}

BOOST_AUTO_TEST_CASE(an_urgent_thread_that_cuts_in_is_no_lwp) {
  start(two_turns, 'B');
  first = start([](char) {
    const auto urgent = [](intptr_t, intptr_t, intptr_t) { note(ThisLWP == nullptr ? "U" : "?"); };
    Thread_Set_Priority(Thread_Create(urgent, 0, 0, 0), THREAD_PRIORITY_MAX);
    two_turns('A');
    BOOST_TEST(ThisLWP == first);
  });
  RunLWP();
  BOOST_TEST(steps() == "A1 U B1 A2 B2 ");
}

BOOST_AUTO_TEST_SUITE_END()

BOOST_FIXTURE_TEST_SUITE(auto_alerts, WithPort)

BOOST_AUTO_TEST_CASE(mains_message_alerts_and_signals) {
  start(serve_one, 'A');
  RunLWP();
  BOOST_TEST(port->mp_Flags == 3);
  PutMsg(port, &message);
  BOOST_TEST(take_port_signal());
  BOOST_TEST(steps() == "A1 ");
  RunLWP();
  BOOST_TEST(steps() == "A2 ");
}

BOOST_AUTO_TEST_CASE(an_lwps_message_only_alerts) {
  start([](char) { PutMsg(port, &message); });
  start(serve_one, 'A');
  RunLWP();
  BOOST_TEST(steps() == "A1 A2 ");
  BOOST_TEST(!take_port_signal());
}

BOOST_AUTO_TEST_CASE(a_message_already_there_counts_either_way) {
  first = start(wait_once, 'A');
  RunLWP();
  PutMsg(port, &message);
  take_port_signal();
  AutoAlertLWP(port, first);
  BOOST_TEST(take_port_signal());
  RunLWP();
  BOOST_TEST(steps() == "A1 A2 ");
  AutoAlertLWP(port, nullptr);
  BOOST_TEST(take_port_signal());
  BOOST_TEST(port->mp_Flags == PA_SIGNAL);
  BOOST_TEST(port->mp_SigTask == FindTask(nullptr));
}

BOOST_AUTO_TEST_CASE(a_port_whose_lwp_has_ended_signals_and_alerts_no_other) {
  in_lwp([](char) { AutoAlertLWP(port, ThisLWP); });
  first = start(wait_once, 'A');
  in_lwp([](char) { PutMsg(port, &message); });
  BOOST_TEST(take_port_signal());
  BOOST_TEST(RunLWP() == 0);
  BOOST_TEST(steps() == "A1 ");
  AlertLWP(first);
  RunLWP();
  BOOST_TEST(steps() == "A2 ");
}

BOOST_AUTO_TEST_CASE(no_message_from_another_kernel_thread_is_missed) {
  static constexpr int kRequests = 2000;
  static int served = 0;
  start([](char) {
    AutoAlertLWP(port, ThisLWP);
    while (served < kRequests) {
      WaitLWP();
      for (; Message* request = GetMsg(port); ++served) ReplyMsg(request);
    }
  });
  RunLWP();
  std::thread client([] {
    Message request{};
    request.mn_ReplyPort = CreateMsgPort();
    for (int count = 0; count < kRequests; ++count) {
      PutMsg(port, &request);
      WaitPort(request.mn_ReplyPort);
      GetMsg(request.mn_ReplyPort);
    }
    DeleteMsgPort(request.mn_ReplyPort);
  });
  for (; served < kRequests; RunLWP()) Wait(port_mask());
  client.join();
  BOOST_TEST(served == kRequests);
}

BOOST_AUTO_TEST_CASE(another_kernel_thread_alerts_between_runs_and_during_one) {
  first = start([](char) {
    wait_once('A');
    wait_once('B');
  });
  RunLWP();
  std::thread(AlertLWP, first).join();
  BOOST_TEST(RunLWP() == 1);
  BOOST_TEST(steps() == "A1 A2 B1 ");
  in_lwp([](char) {
    std::thread(AlertLWP, first).join();
    while (trace.empty()) SwitchLWP();
  });
  BOOST_TEST(steps() == "B2 ");
  std::thread(AlertLWP, first).join();
  BOOST_TEST(RunLWP() == 0);
}

BOOST_AUTO_TEST_CASE(a_wait_stops_every_lwp) {
  start([](char) { note("other"); });
  in_lwp([](char) {
    std::thread sender([task = FindTask(nullptr)] {
      std::this_thread::sleep_for(std::chrono::milliseconds(5));
      Signal(task, SIGBREAKF_CTRL_D);
    });
    Wait(SIGBREAKF_CTRL_D);
    note("woken");
    sender.join();
  });
  BOOST_TEST(steps() == "woken other ");
}

BOOST_AUTO_TEST_SUITE_END()

BOOST_AUTO_TEST_SUITE(stacks)

namespace {

const char* use_a_megabyte(const char* text) {
  volatile char buffer[1 << 20];
  for (size_t index = 0; index < sizeof buffer; index += 512) buffer[index] = 1;
  return text + buffer[0];
}

long weigh(int a, long b, double c, long d, long e, long f, long g, long h, long i, double j) {
  return a + (2 * b) + (3 * d) + (4 * e) + (5 * f) + (6 * g) + (7 * h) + (8 * i) +
         static_cast<long>(c * j);
}

void fork_with_room(long bytes) {
  if (ForkLWP(bytes, 0L) != nullptr) return;
  note(use_a_megabyte("-deep"));
}

void fork_with_destructor() {
  struct Noted {
    ~Noted() { note(ThisLWP == nullptr ? "parent" : "child"); }
  } const noted;
  ForkLWP(0L, 0L);
}

}  // namespace

BOOST_AUTO_TEST_CASE(the_big_stack_takes_arguments_and_returns_a_pointer) {
  in_lwp([](char) {
    const char* text = "text";
    BOOST_TEST(CallBigStack(untyped(use_a_megabyte), 4, text) == reinterpret_cast<long>(text + 1));
    BOOST_TEST(CallBigStack(untyped(weigh), 48, -1, 2L, 2.5, 3L, 4L, 5L, 6L, 7L, 8L, 4.0) == 212);
    BOOST_TEST(SwitchLWP() == 1);
  });
}

BOOST_AUTO_TEST_CASE(both_sizes_add_to_the_stack) {
  BOOST_TEST(CoreLWPStack == 103);
  fork_with_room(1L << 20);
  const long taken = LastLWPMem;
  BOOST_TEST(taken > (1L << 20) + LWP_STACK_RESERVE);
  CoreLWPStack += 1L << 20;
  fork_with_room(8);
  CoreLWPStack = 103;
  BOOST_TEST(LastLWPMem == taken + 8);
  RunLWP();
  BOOST_TEST(steps() == "deep deep ");
}

BOOST_AUTO_TEST_CASE(destructors_run_on_both_copies) {
  fork_with_destructor();
  RunLWP();
  BOOST_TEST(steps() == "parent child ");
}

BOOST_AUTO_TEST_CASE(libgcc_unwinds_exceptions_and_stops_at_the_forked_function) {
  Dl_info unwinder{};
  BOOST_TEST_REQUIRE(dladdr(dlsym(RTLD_NEXT, "_Unwind_Resume"), &unwinder) != 0);
  BOOST_TEST(std::strstr(unwinder.dli_fname, "libgcc_s") != nullptr, unwinder.dli_fname);
  in_lwp([](char) {
    BOOST_CHECK_THROW(CallBigStack([]() -> long { throw std::range_error("thrown"); }, 0),
                      std::range_error);
    SwitchLWP();
    void* frames[16];
    const int depth = backtrace(frames, 16);
    BOOST_TEST((depth >= 2 && depth <= 6), depth << " frames");
  });
  const support::Outcome outcome = support::run_in_child([] {
    std::signal(SIGABRT, SIG_DFL);
    in_lwp([](char) { throw std::range_error("escaped"); });
  });
  BOOST_TEST(outcome.signal == SIGABRT);
}

BOOST_AUTO_TEST_SUITE_END()

BOOST_AUTO_TEST_SUITE(bad_input)

BOOST_AUTO_TEST_CASE(calls_from_main) {
  check_fault({"SwitchLWP", "outside an LWP"}, [] { SwitchLWP(); });
  check_fault({"WaitLWP", "outside an LWP"}, [] { WaitLWP(); });
  check_fault({"CallBigStack", "outside an LWP"}, [] { CallBigStack(RunLWP, 0); });
}

BOOST_AUTO_TEST_CASE(calls_inside_the_big_stack) {
  static long (*inner)();
  const std::pair<const char*, long (*)()> calls[] = {
      {"SwitchLWP", SwitchLWP},
      {"WaitLWP", untyped(WaitLWP)},
      {"RunLWP", RunLWP},
      {"ForkLWP", [] { return reinterpret_cast<long>(start(wait_once)); }},
      {"CallBigStack:", [] { return CallBigStack(RunLWP, 0); }}};
  for (const auto& [name, call] : calls) {
    inner = call;
    check_fault({name, "inside CallBigStack"},
                [] { in_lwp([](char) { CallBigStack(inner, 0); }); });
  }
  check_fault({"bytesofargs is 258"}, [] { in_lwp([](char) { CallBigStack(RunLWP, 258); }); });
  check_fault({"bytesofargs is 3"}, [] { in_lwp([](char) { CallBigStack(RunLWP, 3); }); });
  check_fault({"null"}, [] { in_lwp([](char) { CallBigStack(nullptr, 0); }); });
}

BOOST_AUTO_TEST_CASE(an_alert_to_an_ended_lwp_even_if_its_record_is_in_use_again) {
  first = start([](char) {});
  RunLWP();
  check_fault({"AlertLWP", "has ended"}, [] { AlertLWP(first); });
  check_fault({"AlertLWP", "has ended"}, [] { in_lwp([](char) { AlertLWP(first); }); });
  check_fault({"AutoAlertLWP", "has ended"}, [] { AutoAlertLWP(CreateMsgPort(), first); });
  check_fault({"AlertLWP", "never was"}, [] { AlertLWP(&first); });
}

BOOST_AUTO_TEST_CASE(a_fork_through_a_pointer_or_on_another_kernel_thread) {
  check_fault({"ForkLWP", "through a pointer"}, [] { (&ForkLWP)(0, 0); });
  RunLWP();
  check_fault({"ForkLWP", "another kernel thread"},
              [] { std::thread(start, wait_once, 'A').join(); });
}

BOOST_AUTO_TEST_CASE(a_parent_without_a_child_is_still_the_parent) {
  const support::Outcome outcome = support::run_in_child([] {
    const auto report = [](long bytes) {
      LastLWPMem = 1;
      APTR child = ForkLWP(bytes, 0L);
      std::printf("%d %ld %s\n", child == LWP_FAILED, LastLWPMem, strerrorname_np(errno));
      AlertLWP(child);
    };
    report(-1);
    report(LONG_MAX);
    rlimit limit{};
    getrlimit(RLIMIT_AS, &limit);
    rlim_t pages = 0;
    std::ifstream("/proc/self/statm") >> pages;
    // A sanitizer's allocator dies with no room at all.
    const rlimit little{(pages * getpagesize()) + (4 << 20), limit.rlim_max};
    setrlimit(RLIMIT_AS, &little);
    report(20L << 20);
    setrlimit(RLIMIT_AS, &limit);
    std::printf("%ld", RunLWP());
    in_lwp([](char) { std::puts(" and on"); });
  });
  BOOST_TEST(outcome.out == "1 0 EINVAL\n1 0 ENOMEM\n1 0 ENOMEM\n0 and on\n");
  BOOST_TEST(std::ranges::count(outcome.err, '\n') == 3);
  BOOST_TEST(outcome.err.find("ForkLWP: out of memory") != std::string::npos);
}

BOOST_AUTO_TEST_SUITE_END()

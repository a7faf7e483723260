// Whole arrangements of threads, undisturbed and under signals, and what an unwinder sees of them.

#include <dlfcn.h>
#include <gthread.h>
#include <ucontext.h>

#include <algorithm>
#include <array>
#include <boost/test/unit_test.hpp>
#include <csignal>
#include <cstdio>
#include <ctime>
#include <string>
#include <thread>
#include <vector>

#include "tests/gthread/arrangement.h"
#include "tests/gthread/rig.h"
#include "tests/gthread/stepping.h"
#include "tests/support/child.h"

// Where GTHREAD_SWITCH_ goes on.
extern "C" void gthread_switch();

namespace {

constexpr int kStatic = GTS_STATIC;
constexpr int kSwapped = GTS_SWAPPED;
constexpr int kInPieces = GTS_SWAPPED | GTS_DISCONTIGUOUS;

constexpr Arrangement all(Protocol protocol, int kind, Calls calls = kDocumented,
                          Copier copier = kLibraryCopies) {
  return {protocol, {kind, kind, kind, kind}, calls, copier};
}

constexpr Arrangement mixed(Protocol protocol, Calls calls) {
  return {protocol, {kSwapped, kSwapped, kStatic, kSwapped}, calls, kLibraryCopies};
}

constexpr std::array kArrangements = {
    all(kPeer, kStatic),
    all(kMaster, kStatic),
    all(kPeer, GTS_PROTECTED),
    all(kMaster, kSwapped),
    all(kPeer, kSwapped),
    all(kMaster, kSwapped, kDocumented, kClientCopies),
    all(kPeer, kSwapped, kDocumented, kClientCopies),
    all(kMaster, kInPieces),
    mixed(kMaster, kDocumented),
    all(kPeer, kStatic, kFused),
    all(kMaster, kSwapped, kFused),
    all(kPeer, kSwapped, kFused),
    mixed(kMaster, kFused),
    mixed(kPeer, kFused),
    all(kPeer, kSwapped, kBothByTurns),
    mixed(kMaster, kBothByTurns),
    mixed(kPeer, kBothByTurns),
};

// A line for each arrangement that went wrong.
std::string run_all(int rounds) {
  std::string trouble;
  for (const Arrangement& plan : kArrangements) {
    const Tally tally = run_arrangement(plan, rounds);
    const auto swapped = std::ranges::count_if(plan.swaptions, [](int o) { return o & kSwapped; });
    if (tally.errors != 0 || tally.turns != rounds * kThreads || tally.ended != kThreads ||
        tally.on_main_stack != swapped || tally.stacks != kThreads - std::max(swapped - 1, 0L)) {
      trouble += "arrangement " + std::to_string(&plan - kArrangements.data()) + " failed\n";
    }
  }
  return trouble;
}

void check_silent(const std::function<void()>& body) {
  const support::Outcome outcome = support::run_in_child(body);
  BOOST_CHECK_EQUAL(outcome.status, 0);
  BOOST_CHECK_EQUAL(outcome.out + outcome.err, "");
}

void* initial_caller = nullptr;

void note_caller() { initial_caller = __builtin_return_address(0); }

// The library's procedure that calls every InitialProc.
Procedure thread_entry(Rig& rig) {
  rig.initiate(rig.area.data(), Rig::kAreaBytes, kStatic, nullptr, 0, note_caller);
  rig.resume();
  GTHREAD_TERMINATE_(&rig.cb);
  return Procedure(initial_caller);
}

// Judges each instruction of the switches. From there an unwinder may see nothing, a new thread's
// entry, or exactly what it saw on the way into a switch, in this thread or the one being resumed.
struct Stepper {
  void judge(ucontext_t* context) {
    const auto address = address_in(*context);
    const auto found = std::ranges::find_if(watched, [&](auto& p) { return p.holds(address); });
    if (found == watched.end()) return;
    ++steps[found - watched.begin()];
    const Trace trace(context);
    const Procedure& entry = watched.back();
    if (address == found->start) known.push_back(trace.digest);
    const bool is_right = trace.frames == 0 ||
                          (trace.frames == 1 && entry.holds(trace.last_address)) ||
                          std::find(known.rbegin(), known.rend(), trace.digest) != known.rend();
    if (!is_right || trace.last_step != 0) {
      std::fprintf(stderr, "wrong frames in procedure %td at +%lu\n", found - watched.begin(),
                   address - found->start);
    }
  }

  std::array<Procedure, 6> watched;
  std::array<int, 6> steps{};
  std::vector<uint64_t> known{};
};

}  // namespace

BOOST_AUTO_TEST_CASE(every_arrangement_keeps_its_frames_and_its_order) {
  BOOST_CHECK_EQUAL(run_all(50), "");
}

BOOST_AUTO_TEST_CASE(each_kernel_thread_has_a_master_of_its_own) {
  std::array<std::string, 4> trouble;
  std::vector<std::thread> threads;
  for (std::string& result : trouble) threads.emplace_back([&result] { result = run_all(500); });
  for (std::thread& thread : threads) thread.join();
  for (const std::string& result : trouble) BOOST_CHECK_EQUAL(result, "");
}

BOOST_AUTO_TEST_CASE(every_length_is_copied_exactly_by_every_loop) {
  const auto run_with = [](const std::string& loop) {
    return support::run_program({"env", "GTHREAD_COPY=" + loop, "tests/gthread/copy_lengths"});
  };
  // Out and in, at 16 alignments, for each of 16, 32, ... 4352 bytes.
  const int fused_bytes = 2 * 16 * (16 * 272 * 273 / 2);
  for (const char* loop : kCopyLoops) {
    const support::Outcome outcome = run_with(loop);
    BOOST_CHECK_EQUAL(outcome.err, "");
    BOOST_CHECK_EQUAL(outcome.out,
                      "272 lengths, " + std::to_string(fused_bytes) + " bytes fused\n");
  }
  const support::Outcome refused = run_with("mmx");
  BOOST_CHECK_EQUAL(refused.signal, SIGILL);
  BOOST_CHECK(refused.err.find("GTHREAD_COPY: unknown value \"mmx\"") != std::string::npos);
}

BOOST_AUTO_TEST_CASE(a_storm_of_signals_damages_no_frame) {
  check_silent([] {
    static volatile sig_atomic_t signals;
    handle(SIGUSR1,
           [](int, siginfo_t*, void*) { below_frame_of<4096>([] { signals = signals + 1; }); });
    sigevent event{};
    event.sigev_notify = SIGEV_SIGNAL;
    event.sigev_signo = SIGUSR1;
    timer_t timer{};
    const itimerspec ten_kilohertz{{0, 100'000}, {0, 100'000}};
    timer_create(CLOCK_MONOTONIC, &event, &timer);
    timer_settime(timer, 0, &ten_kilohertz, nullptr);
    // Ten passes make over a million switches.
    for (int pass = 0; pass < 10 || signals < 500; ++pass) std::printf("%s", run_all(1000).c_str());
  });
}

BOOST_FIXTURE_TEST_CASE(a_trace_from_a_dirty_stack_ends_at_the_entry, Rig) {
  const Procedure entry = thread_entry(*this);
  for (const int kind : {kStatic, kSwapped}) {
    below_frame_of<80 << 10>([] {});
    int traces = 0;
    create(kind, [&] {
      suspend();
      const Trace trace;
      BOOST_CHECK(trace.last_step == 0 && entry.holds(trace.last_address));
      ++traces;
    });
    resume();
    resume();
    BOOST_CHECK_EQUAL(traces, 1);
    GTHREAD_TERMINATE_(&cb);
  }
}

BOOST_FIXTURE_TEST_CASE(an_uncaught_exception_stops_at_the_entry_and_terminates, Rig) {
  Dl_info unwinder{};
  BOOST_REQUIRE(dladdr(dlsym(RTLD_DEFAULT, "_Unwind_RaiseException"), &unwinder) != 0);
  BOOST_CHECK(std::string(unwinder.dli_fname).find("libgcc_s") != std::string::npos);
  for (const int kind : {kStatic, kSwapped}) {
    create(kind, [] { throw 1; });
    const support::Outcome outcome = support::run_in_child([this] {
      try {
        resume();
      } catch (int) {
        std::puts("reached the master");
      }
    });
    BOOST_CHECK_EQUAL(outcome.signal, SIGABRT);
    GTHREAD_TERMINATE_(&cb);
  }
}

// The handler runs on the interrupted stack, so this is also a signal at every instruction.
BOOST_FIXTURE_TEST_CASE(unwinding_is_right_at_every_instruction_of_every_switch, Rig) {
  const auto procedure = [](auto* function) {
    return Procedure(reinterpret_cast<void*>(function));
  };
  static Stepper stepper{{procedure(GTHREAD_SETJMP_), procedure(GTHREAD_LONGJMP_),
                          procedure(GTHREAD_SWAPIN_SETUP_), procedure(GTHREAD_SWITCH_),
                          procedure(gthread_switch), thread_entry(*this)}};
  check_silent([] {
    stepper.known.reserve(1000);  // The handler may interrupt malloc.
    for (const Arrangement& plan : {mixed(kPeer, kBothByTurns), mixed(kMaster, kFused)}) {
      Tally tally{};
      step_through(
          stepper.watched, [](ucontext_t* at) { stepper.judge(at); },
          [&] { tally = run_arrangement(plan, 2); });
      if (tally.errors != 0 || tally.ended != kThreads) std::puts("frames were damaged");
    }
    if (std::ranges::min(stepper.steps) < 20) std::puts("a switch was not stepped through");
  });
}

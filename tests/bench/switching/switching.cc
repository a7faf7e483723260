// The cost of one switch. A ping-pong counts as two. The yields are those of workloads/turns.h.
//
// jump_fcontext saves and restores the floating-point control words, and so do Boost.Fiber and the
// copy baseline, which use it. State Threads does not. Ours does in the rows marked "float": by
// THREAD_OWN_FLOAT, or around SETJMP_, where that is the client's job.

#include <fpu_control.h>
#include <gthread.h>
#include <st.h>
#include <threadimp.h>
#ifdef __x86_64__
#include <xmmintrin.h>
#endif

#include <array>
#include <boost/context/detail/fcontext.hpp>
#include <string>
#include <vector>

#include "tests/bench/harness.h"
#include "tests/bench/workloads/turns.h"

namespace {

namespace fcontext = boost::context::detail;

constexpr size_t kPingPongs = 1'000'000;
constexpr size_t kStackBytes = 64 << 10;

alignas(64) std::array<char, kStackBytes> partner_stack;
GThread_CB_Template main_cb;
GThread_CB_Template partner_cb;

// The partner never ends: it is left waiting for one more turn.
template <GThread_CB_Template* kOwn, GThread_CB_Template* kOther, bool kOwnFloat>
void primitive_ping_pongs() {
  static size_t left;
  [[maybe_unused]] static unsigned sse;
  static fpu_control_t control;
  for (left = kPingPongs; left > 0; --left) {
    if constexpr (kOwnFloat) {
#ifdef __x86_64__
      sse = _mm_getcsr();
#endif
      _FPU_GETCW(control);
    }
    if (GTHREAD_SETJMP_(kOwn, GTH_NULL_PROCADDR) == 0) {
      GTHREAD_LONGJMP_(kOther, 1, GTH_NULL_PROCADDR);
    }
    if constexpr (kOwnFloat) {
#ifdef __x86_64__
      _mm_setcsr(sse);
#endif
      _FPU_SETCW(control);
    }
  }
}

template <bool kOwnFloat>
double primitive_switch() {
  GTHREAD_INITIALIZE_(GTHREAD_VERSION, &main_cb);
  GTHREAD_SETJMP_(&main_cb, GTH_NULL_PROCADDR);
  GTHREAD_ORIGIN_SET_(&main_cb);
  GTHREAD_INITIATE_(&partner_cb, &main_cb, partner_stack.data(), kStackBytes, GTS_STATIC,
                    primitive_ping_pongs<&partner_cb, &main_cb, kOwnFloat>, nullptr, 0,
                    GTH_NULL_PROCADDR);
  return bench::nanoseconds_per(2 * kPingPongs,
                                primitive_ping_pongs<&main_cb, &partner_cb, kOwnFloat>);
}

double fcontext_switch() {
  fcontext::fcontext_t partner =
      fcontext::make_fcontext(partner_stack.end(), kStackBytes, [](fcontext::transfer_t from) {
        while (true) from = fcontext::jump_fcontext(from.fctx, nullptr);
      });
  return bench::nanoseconds_per(2 * kPingPongs, [&] {
    for (size_t left = kPingPongs; left > 0; --left) {
      partner = fcontext::jump_fcontext(partner, nullptr).fctx;
    }
  });
}

// The two sides of a hand-off are different procedures, as they would be in a program.

Thread_Semaphore* ping = nullptr;
Thread_Semaphore* pong = nullptr;

double semaphore_hand_off() {
  Thread_Module_Init(nullptr);
  ping = Thread_Semaphore_New(0);
  pong = Thread_Semaphore_New(0);
  Thread_Create_Static(
      kStackBytes,
      [](intptr_t, intptr_t, intptr_t) {
        for (size_t left = kPingPongs; left > 0; --left) {
          Thread_Semaphore_Wait(ping, -1);
          Thread_Semaphore_Post(pong);
        }
      },
      0, 0, 0);
  Thread_Create_Static(
      kStackBytes,
      [](intptr_t, intptr_t, intptr_t) {
        for (size_t left = kPingPongs; left > 0; --left) {
          Thread_Semaphore_Post(ping);
          Thread_Semaphore_Wait(pong, -1);
        }
      },
      0, 0, 0);
  return bench::nanoseconds_per(2 * kPingPongs, Thread_Dispatch);
}

st_cond_t st_ping = nullptr;
st_cond_t st_pong = nullptr;

double state_threads_hand_off() {
  st_init();
  st_randomize_stacks(1);
  st_ping = st_cond_new();
  st_pong = st_cond_new();
  st_thread_t first = st_thread_create(
      [](void*) -> void* {
        for (size_t left = kPingPongs; left > 0; --left) {
          st_cond_wait(st_ping);
          st_cond_signal(st_pong);
        }
        return nullptr;
      },
      nullptr, 1, kStackBytes);
  st_thread_t second = st_thread_create(
      [](void*) -> void* {
        for (size_t left = kPingPongs; left > 0; --left) {
          st_cond_signal(st_ping);
          st_cond_wait(st_pong);
        }
        return nullptr;
      },
      nullptr, 1, kStackBytes);
  return bench::nanoseconds_per(2 * kPingPongs, [&] {
    st_thread_join(first, nullptr);
    st_thread_join(second, nullptr);
  });
}

// Each side has a fresh process, so that none inherits another's stacks or settings.
bench::Measurement apart(double (*side)(const bench::Turns&), const bench::Turns& turns) {
  return [=] { return bench::in_child([&] { return side(turns); }); };
}

std::string describe(const bench::Turns& turns, const std::string& detail = "") {
  return std::to_string(turns.threads) + (turns.shuffled ? " shuffled" : " threads") + detail +
         (turns.own_float ? ", float" : "");
}

void compare_static(const bench::Suite& suite, const bench::Turns& turns) {
  std::vector<bench::Peer> peers{{"Boost.Fiber", apart(bench::boost_fiber_turns, turns)}};
  if (!turns.own_float) {
    peers[0].target = bench::at_most(0.15);
    peers.push_back({"State Threads", apart(bench::state_threads_turns, turns)});
  }
  suite.compare("static yield, " + describe(turns), "ns", apart(bench::static_turns, turns), peers);
}

void compare_swapped(const bench::Suite& suite, const bench::Turns& turns,
                     std::optional<bench::Target> target) {
  std::vector<bench::Peer> peers{
      {"copy baseline", apart(bench::copy_baseline_turns, turns), target}};
  if (turns.threads <= 10'000) {
    peers.push_back({"Boost.Fiber", apart(bench::boost_fiber_turns, turns)});
    if (!turns.own_float) {
      peers.push_back({"State Threads", apart(bench::state_threads_turns, turns)});
    }
  }
  suite.compare("swapped yield, " + describe(turns, ", " + std::to_string(turns.live_bytes) + " B"),
                "ns", apart(bench::swapped_turns, turns), peers);
}

void compare_on_lanes(const bench::Suite& suite, bench::Turns turns, double target) {
  turns.lanes = 64;
  std::vector<bench::Peer> peers{
      {"copy baseline", apart(bench::copy_baseline_turns, turns), bench::at_most(target)}};
  if (turns.threads <= 10'000) {
    peers.push_back({"State Threads", apart(bench::state_threads_turns, turns)});
  }
  suite.compare(
      "yield on 64 lanes, " + describe(turns, ", " + std::to_string(turns.live_bytes) + " B"), "ns",
      apart(bench::swapped_turns, turns), peers);
}

}  // namespace

int main(int argc, char** argv) {
  const bench::Suite suite("Switching", argc, argv);
  suite.compare("SETJMP_ and LONGJMP_", "ns", primitive_switch<false>,
                {{"jump_fcontext", fcontext_switch, bench::at_most(1.0)}});
  suite.compare("SETJMP_ and LONGJMP_, float", "ns", primitive_switch<true>,
                {{"jump_fcontext", fcontext_switch}});
  for (const bool own_float : {false, true}) {
    for (const size_t threads : {2, 100}) {
      compare_static(suite, {.threads = threads, .live_bytes = 16, .own_float = own_float});
    }
  }
  suite.compare("semaphore hand-off", "ns", [] { return bench::in_child(semaphore_hand_off); },
                {{"State Threads", [] { return bench::in_child(state_threads_hand_off); },
                  bench::at_most(0.4)}});

  compare_swapped(suite, {.threads = 100, .live_bytes = 64, .own_float = true}, {});
  for (const size_t live_bytes : {64, 1024, 4096}) {
    compare_swapped(suite, {100, live_bytes, 500'000}, bench::at_most(0.8));
  }
  compare_swapped(suite, {10'000, 4096, 200'000}, {});
  compare_swapped(suite, {100'000, 64, 1'000'000}, bench::at_most(0.9));
  compare_swapped(suite, {100'000, 1024, 500'000}, bench::at_most(1.0));
  compare_swapped(suite, {100'000, 64, 500'000, true}, bench::at_most(0.9));
  compare_swapped(suite, {100'000, 1024, 300'000, true}, {});

  compare_on_lanes(suite, {16, 4096, 500'000}, 0.15);
  compare_on_lanes(suite, {16, 65536, 50'000}, 0.02);
  compare_on_lanes(suite, {100'000, 1024, 500'000}, 1.1);
}

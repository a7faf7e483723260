// The cost of one switch. A ping-pong counts as two. The yields are those of workloads/turns.h.

#include <gthread.h>
#include <st.h>
#include <threadimp.h>

#include <array>
#include <boost/context/detail/fcontext.hpp>
#include <string>

#include "tests/bench/harness.h"
#include "tests/bench/workloads/turns.h"

namespace {

namespace fcontext = boost::context::detail;

constexpr size_t kPingPongs = 1'000'000;
constexpr size_t kStackBytes = 64 << 10;

alignas(64) std::array<char, kStackBytes> partner_stack;
GThread_CB_Template main_cb;
GThread_CB_Template partner_cb;

void primitive_partner() {
  while (true) {
    if (GTHREAD_SETJMP_(&partner_cb, GTH_NULL_PROCADDR) == 0) {
      GTHREAD_LONGJMP_(&main_cb, 1, GTH_NULL_PROCADDR);
    }
  }
}

void primitive_ping_pongs() {
  static size_t left;
  for (left = kPingPongs; left > 0; --left) {
    if (GTHREAD_SETJMP_(&main_cb, GTH_NULL_PROCADDR) == 0) {
      GTHREAD_LONGJMP_(&partner_cb, 1, GTH_NULL_PROCADDR);
    }
  }
}

double primitive_switch() {
  GTHREAD_INITIALIZE_(GTHREAD_VERSION, &main_cb);
  GTHREAD_SETJMP_(&main_cb, GTH_NULL_PROCADDR);
  GTHREAD_ORIGIN_SET_(&main_cb);
  GTHREAD_INITIATE_(&partner_cb, &main_cb, partner_stack.data(), kStackBytes, GTS_STATIC,
                    primitive_partner, nullptr, 0, GTH_NULL_PROCADDR);
  return bench::nanoseconds_per(2 * kPingPongs, primitive_ping_pongs);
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
  const double cost = bench::nanoseconds_per(2 * kPingPongs, Thread_Dispatch);
  Thread_Semaphore_Free(ping);
  Thread_Semaphore_Free(pong);
  return cost;
}

st_cond_t st_ping = nullptr;
st_cond_t st_pong = nullptr;

double state_threads_hand_off() {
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
  const double cost = bench::nanoseconds_per(2 * kPingPongs, [&] {
    st_thread_join(first, nullptr);
    st_thread_join(second, nullptr);
  });
  st_cond_destroy(st_ping);
  st_cond_destroy(st_pong);
  return cost;
}

void compare_swapped(const bench::Suite& suite, const bench::Turns& turns,
                     std::optional<bench::Target> target) {
  suite.compare("swapped yield, " + std::to_string(turns.threads) +
                    (turns.shuffled ? " shuffled, " : " threads, ") +
                    std::to_string(turns.live_bytes) + " B",
                "ns", [&] { return bench::swapped_turns(turns); },
                {{"copy baseline", [&] { return bench::copy_baseline_turns(turns); }, target}});
}

}  // namespace

int main(int argc, char** argv) {
  const bench::Suite suite("Switching", argc, argv);
  if (Thread_Module_Init(nullptr) != 0 || st_init() != 0) return 1;

  suite.compare("static switch, SETJMP_ and LONGJMP_", "ns", primitive_switch,
                {{"jump_fcontext", fcontext_switch, bench::at_most(1.0)}});
  const bench::Turns pair{.threads = 2, .live_bytes = 16};
  suite.compare(
      "static yield", "ns", [&] { return bench::static_turns(pair); },
      {{"Boost.Fiber", [&] { return bench::boost_fiber_turns(pair); }, bench::at_most(0.15)}});
  suite.compare("semaphore hand-off", "ns", semaphore_hand_off,
                {{"State Threads", state_threads_hand_off, bench::at_most(0.4)}});

  for (const size_t live_bytes : {64, 1024, 4096}) {
    compare_swapped(suite, {100, live_bytes, 500'000}, bench::at_most(0.8));
  }
  for (const size_t live_bytes : {64, 1024}) {
    compare_swapped(suite, {100'000, live_bytes, 500'000}, bench::at_most(1.0));
  }
  for (const size_t live_bytes : {64, 1024}) {
    compare_swapped(suite, {100'000, live_bytes, 300'000, true}, {});
  }
}

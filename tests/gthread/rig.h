// A master and one thread, for tests of single calls.

#ifndef TESTS_GTHREAD_RIG_H_
#define TESTS_GTHREAD_RIG_H_

#include <gthread.h>

#include <boost/test/unit_test.hpp>
#include <functional>
#include <utility>
#include <vector>

template <typename Function>
GTH_FUNC proc(Function* function) {
  return reinterpret_cast<GTH_FUNC>(function);
}

struct Rig {
  static constexpr int32 kAreaBytes = 64 << 10;
  static inline Rig* current = nullptr;

  // Boost makes a fixture a little above the test's own frame, so the cushion is generous.
  Rig() {
    current = this;
    GTHREAD_INITIALIZE_(GTHREAD_VERSION, &master);
    GTHREAD_SETJMP_(&master, GTH_NULL_PROCADDR);
    GTHREAD_ORIGIN_SET_MOD_(&master, 64 << 10, 0);
  }

  static void leave() { GTHREAD_LONGJMP_(&current->master, 1, GTH_NULL_PROCADDR); }

  static void run_body() { current->body(); }

  int16 initiate(void* start, int32 length, int swaptions, void* arguments = nullptr,
                 int32 argument_bytes = 0, GTH_FUNC initial = run_body, GTH_FUNC final = leave) {
    return GTHREAD_INITIATE_(&cb, &master, start, length, static_cast<int16>(swaptions), initial,
                             arguments, argument_bytes, final);
  }

  void create(int swaptions, std::function<void()> work = [] {}) {
    body = std::move(work);
    BOOST_REQUIRE(initiate(area.data(), kAreaBytes, swaptions) == GT_OK);
  }

  // Runs the thread until it suspends or ends.
  void resume(int32 val = 1, GTH_FUNC callee = GTH_NULL_PROCADDR) {
    next_val = val;
    next_callee = callee;
    if (GTHREAD_SETJMP_(&master, GTH_NULL_PROCADDR) != 0) return;
    if (GTHREAD_STATIC(&cb)) enter(&cb);
    GTHREAD_SWAPIN_SETUP_(&cb, proc(enter));
  }

  static void enter(GThread_CB thread) {
    GTH_STACK_RESTORE_(thread);
    GTHREAD_LONGJMP_(thread, current->next_val, current->next_callee);
  }

  static void swap_out(GThread_CB thread) {
    GTH_STACK_SAVE_(thread);
    leave();
  }

  int32 suspend() { return GTHREAD_SETJMP_(&cb, proc(swap_out)); }

  GThread_CB_Template master{};
  GThread_CB_Template cb{};
  GThread_Swapper swapper{};
  std::vector<char> area = std::vector<char>(kAreaBytes, '\x5c');
  std::function<void()> body;
  int32 next_val = 1;
  GTH_FUNC next_callee = GTH_NULL_PROCADDR;
};

// Calls `function` below a frame that has `bytes` written.
template <int bytes>
[[gnu::noinline]] void below_frame_of(const std::function<void()>& function) {
  volatile char frame[bytes];
  for (volatile char& byte : frame) byte = 1;
  function();
  frame[0] = frame[1];
}

#endif  // TESTS_GTHREAD_RIG_H_

// Bad input and misuse. The parent never starts the package, so each child begins afresh.

#include <threadimp.h>

#include <boost/test/unit_test.hpp>
#include <cerrno>
#include <climits>
#include <csignal>
#include <cstdio>
#include <string>
#include <thread>

#include "tests/support/child.h"
#include "tests/threadimp/core/threads.h"

namespace core_test {
namespace {

void nothing(intptr_t /*p1*/, intptr_t /*p2*/, intptr_t /*p3*/) {}

void faults(const std::vector<std::string_view>& words, const std::function<void()>& body) {
  support::check_fault(words, [&] {
    Thread_Module_Init(nullptr);
    body();
  });
}

void faults_in_thread(const std::vector<std::string_view>& words,
                      const std::function<void()>& body) {
  for (const size_t kind : kKinds) {
    faults(words, [&] {
      start(kind, body);
      Thread_Dispatch();
    });
  }
}

support::Outcome dispatch_from_depth(size_t cushion, size_t depth, size_t kind) {
  return support::run_in_child([=] {
    const Thread_Module_Options options{sizeof options, cushion, 0};
    Thread_Module_Init(&options);
    start(kind, Thread_Yield);
    deeper_by(depth, Thread_Dispatch);
  });
}

// Runs on a kernel thread of its own, whose scheduler goes with it.
void on_new_kernel_thread(const std::function<void()>& body) { std::thread(body).join(); }

int creation_error(const Thread_Options& options, Thread_Proc* proc = nothing) {
  return Thread_Create_With(&options, proc, 0, 0, 0) == nullptr ? errno : 0;
}

}  // namespace

BOOST_AUTO_TEST_CASE(the_package_needs_its_init) {
  const auto check = [](const char* call, const std::function<void()>& body) {
    support::check_fault({call, "Thread_Module_Init"}, body);
  };
  check("Thread_Create", [] { Thread_Create(nothing, 0, 0, 0); });
  check("Thread_Create_Static", [] { Thread_Create_Static(1, nothing, 0, 0, 0); });
  check("Thread_Dispatch", Thread_Dispatch);
  check("Thread_Run", Thread_Run);
  check("Thread_Yield", Thread_Yield);
  check("Thread_Suspend", Thread_Suspend);
  check("Thread_Current", Thread_Current);
  check("Thread_Sleep", [] { Thread_Sleep(1); });
  check("Thread_Semaphore_Wait", [] { Thread_Semaphore_Wait(Thread_Semaphore_New(1), -1); });
}

BOOST_AUTO_TEST_CASE(some_calls_are_for_threads_and_some_for_the_master) {
  faults({"Thread_Suspend", "outside a thread"}, Thread_Suspend);
  faults({"Thread_Yield", "outside a thread"}, Thread_Yield);
  faults({"Thread_Terminate", "outside a thread"}, [] { Thread_Terminate(); });
  faults_in_thread({"Thread_Dispatch", "inside a thread"}, Thread_Dispatch);
  faults_in_thread({"Thread_Run", "inside a thread"}, Thread_Run);
  faults_in_thread({"Thread_Step", "inside a thread"}, Thread_Step);
}

BOOST_AUTO_TEST_CASE(dispatching_from_too_deep_says_how_to_mend_it) {
  constexpr size_t kDepth = 100'000;
  const support::Outcome outcome = dispatch_from_depth(0, kDepth, kSwapped);
  BOOST_TEST(outcome.signal == SIGILL);
  BOOST_TEST(outcome.err.find("cushion_bytes") != std::string::npos);
  size_t overrun = 0;
  BOOST_REQUIRE(std::sscanf(outcome.err.c_str(),
                            "nonstop-gthread: Thread_Dispatch: the master is %zu", &overrun) == 1);
  BOOST_TEST(dispatch_from_depth((64 << 10) + overrun, kDepth, kSwapped).status == 0);
  BOOST_TEST(dispatch_from_depth((64 << 10) + overrun - 256, kDepth, kSwapped).signal == SIGILL);
}

BOOST_AUTO_TEST_CASE(the_depth_rule_binds_only_while_a_swapped_thread_exists) {
  BOOST_TEST(dispatch_from_depth(0, 100'000, kStatic).status == 0);
  BOOST_TEST(dispatch_from_depth(0, 60'000, kSwapped).status == 0);
  faults({"Thread_Create", "too deep"}, [] {
    start(kStatic, [] { Thread_Create(nothing, 0, 0, 0); });
    deeper_by(100'000, Thread_Dispatch);
  });
  faults({"wait", "too deep"}, [] {
    start(kSwapped, [] {});
    deeper_by(100'000, [] { Thread_Sleep(1); });
  });
}

BOOST_AUTO_TEST_CASE(a_bad_handle_is_caught) {
  faults({"Thread_Ready", "null"}, [] { Thread_Ready(nullptr); });
  faults({"Thread_Ready", "ended"}, [] {
    ThreadImp* thread = Thread_Create(nothing, 0, 0, 0);
    Thread_Dispatch();
    Thread_Ready(thread);
  });
  faults({"Thread_Join", "ended"}, [] {
    ThreadImp* thread = start(kSwapped, [] {}, THREAD_JOINABLE);
    Thread_Dispatch();
    Thread_Join(thread, -1);
    Thread_Join(thread, -1);
  });
  faults({"Thread_Ready", "has ended"}, [] {
    // The memory of this one's record has gone back to the system.
    for (int before = 0; before < 1000; ++before) Thread_Create(nothing, 0, 0, 0);
    ThreadImp* thread = Thread_Create(nothing, 0, 0, 0);
    for (int after = 0; after < 1000; ++after) Thread_Create(nothing, 0, 0, 0);
    Thread_Dispatch();
    Thread_Ready(thread);
  });
  faults({"Thread_Cancel", "has ended"}, [] {
    static ThreadImp* thread;
    on_new_kernel_thread([] {
      Thread_Module_Init(nullptr);
      thread = Thread_Create(nothing, 0, 0, 0);
      Thread_Dispatch();
    });
    Thread_Cancel(thread);
  });
  faults({"Thread_Cancel", "another kernel thread"}, [] {
    ThreadImp* thread = Thread_Create(nothing, 0, 0, 0);
    on_new_kernel_thread([&] {
      Thread_Module_Init(nullptr);
      Thread_Cancel(thread);
    });
  });
}

BOOST_AUTO_TEST_CASE(a_corrupt_control_block_is_never_resumed) {
  for (const size_t kind : kKinds) {
    faults({"corrupt"}, [kind] {
      reinterpret_cast<GThread_CB>(start(kind, [] {}))->GTh_Marker = 0;
      Thread_Dispatch();
    });
  }
  faults_in_thread({"corrupt"},
                   [] { reinterpret_cast<GThread_CB>(Thread_Current())->GTh_Marker = 0; });
}

BOOST_AUTO_TEST_CASE(a_semaphore_refuses_misuse) {
  faults({"Thread_Semaphore_Free", "waiters"}, [] {
    Thread_Semaphore* semaphore = Thread_Semaphore_New(0);
    start(kSwapped, [=] { Thread_Semaphore_Wait(semaphore, -1); });
    Thread_Dispatch();
    Thread_Semaphore_Free(semaphore);
  });
  faults({"Thread_Semaphore_Post", "another kernel thread"}, [] {
    Thread_Semaphore* semaphore = Thread_Semaphore_New(0);
    Thread_Semaphore_Post(semaphore);
    on_new_kernel_thread([=] {
      Thread_Module_Init(nullptr);
      Thread_Semaphore_Post(semaphore);
    });
  });
  faults({"overflow"}, [] { Thread_Semaphore_Post(Thread_Semaphore_New(LONG_MAX)); });
  faults({"Thread_Semaphore_Wait", "null"}, [] { Thread_Semaphore_Wait(nullptr, 0); });
}

BOOST_AUTO_TEST_CASE(bad_options_are_refused_and_change_nothing) {
  on_new_kernel_thread([] {
    for (const Thread_Module_Options& options :
         {Thread_Module_Options{0, 0, 0},
          Thread_Module_Options{sizeof(Thread_Module_Options), 0, 0x100},
          Thread_Module_Options{sizeof(Thread_Module_Options), 1 << 30, 0},
          Thread_Module_Options{sizeof(Thread_Module_Options), SIZE_MAX, 0}}) {
      BOOST_TEST(Thread_Module_Init(&options) == EINVAL);
    }
    BOOST_TEST(Thread_Module_Init(nullptr) == 0);

    constexpr size_t kSize = sizeof(Thread_Options);
    const uint64_t held = counters().bytes_held;
    const std::string long_name(THREAD_NAME_MAX + 1, 'x');
    BOOST_TEST(creation_error({kSize, nullptr, 0, 0, 0}, nullptr) == EINVAL);
    BOOST_TEST(creation_error({0, nullptr, 0, 0, 0}) == EINVAL);
    BOOST_TEST(creation_error({kSize, nullptr, 31 << 20, 0, 0}) == EINVAL);
    BOOST_TEST(creation_error({kSize, nullptr, SIZE_MAX, 0, 0}) == EINVAL);
    BOOST_TEST(creation_error({kSize, nullptr, 0, THREAD_PRIORITY_MIN - 1, 0}) == EINVAL);
    BOOST_TEST(creation_error({kSize, nullptr, 0, 0, 0x100}) == EINVAL);
    BOOST_TEST(creation_error({kSize, long_name.c_str(), 0, 0, 0}) == ENAMETOOLONG);
    BOOST_TEST((counters().created == 0 && counters().bytes_held == held));
  });
}

BOOST_AUTO_TEST_CASE(the_options_of_older_and_newer_clients_are_understood) {
  on_new_kernel_thread([] {
    Thread_Module_Init(nullptr);
    BOOST_TEST(creation_error({offsetof(Thread_Options, priority), nullptr, 0, 99, 0x100}) == 0);
    struct {
      Thread_Options known;
      uint64_t added;
    } newer{{sizeof newer, nullptr, 0, 0, 0}, 0};
    BOOST_TEST(creation_error(newer.known) == 0);
    newer.added = 1;
    BOOST_TEST(creation_error(newer.known) == EINVAL);
    Thread_Dispatch();
  });
}

BOOST_AUTO_TEST_CASE(an_argument_in_a_swapped_creators_frames_is_refused) {
  on_new_kernel_thread([] {
    Thread_Module_Init(nullptr);
    int in_root = 0;
    for (const size_t kind : kKinds) {
      start(kind, [&, kind] {
        const auto local = reinterpret_cast<intptr_t>(__builtin_frame_address(0));
        const auto error = [](ThreadImp* thread) { return thread == nullptr ? errno : 0; };
        const int expected = kind == kSwapped ? EFAULT : 0;
        BOOST_TEST(error(Thread_Create(nothing, local, 0, 0)) == expected);
        BOOST_TEST(error(Thread_Create_Static(1, nothing, 0, local, 0)) == expected);
        BOOST_TEST(error(Thread_Create_With(nullptr, nothing, 0, 0, local)) == expected);
        BOOST_TEST(error(Thread_Create(nothing, reinterpret_cast<intptr_t>(&in_root), -1, 0)) == 0);
      });
    }
    Thread_Dispatch();
  });
}

}  // namespace core_test

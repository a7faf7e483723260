// The order that threads run in, and their lives from creation to the Undertaker.

#include <threadimp.h>

#include <boost/test/unit_test.hpp>
#include <cerrno>
#include <cstdio>
#include <string>
#include <thread>
#include <vector>

#include "tests/support/child.h"
#include "tests/threadimp/core/threads.h"

extern "C" intptr_t c_client_total();

namespace core_test {

BOOST_FIXTURE_TEST_SUITE(scheduling, Package)

BOOST_AUTO_TEST_CASE(a_c_client_passes_three_arguments) {
  BOOST_TEST(c_client_total() == 123456789);
}

BOOST_AUTO_TEST_CASE(a_second_init_changes_nothing) {
  bool ran = false;
  start(kSwapped, [&] { ran = true; });
  BOOST_TEST(Thread_Module_Init(nullptr) == EALREADY);
  BOOST_TEST(!ran);
  Thread_Dispatch();
  BOOST_TEST(ran);
}

BOOST_AUTO_TEST_CASE(a_thread_knows_itself_and_is_a_control_block) {
  for (const size_t kind : kKinds) {
    ThreadImp* seen = nullptr;
    ThreadImp* thread = start(kind, [&] { seen = Thread_Current(); });
    auto* cb = reinterpret_cast<GThread_CB>(thread);
    BOOST_TEST(cb->GTh_Marker == GTHREAD_VERSION);
    BOOST_TEST(GTHREAD_STATIC(cb) == (kind == kStatic));
    Thread_Dispatch();
    BOOST_TEST(seen == thread);
    BOOST_TEST(Thread_Current() == nullptr);
  }
}

BOOST_AUTO_TEST_CASE(ready_is_neither_counted_nor_remembered) {
  int wakes = 0;
  ThreadImp* thread = start(kSwapped, [&] {
    Thread_Ready(Thread_Current());
    for (; wakes < 2; ++wakes) Thread_Suspend();
  });
  Thread_Ready(thread);
  Thread_Dispatch();
  BOOST_TEST(wakes == 0);
  Thread_Ready(thread);
  Thread_Ready(thread);
  Thread_Dispatch();
  BOOST_TEST(wakes == 1);
  Thread_Ready(thread);
  Thread_Dispatch();
}

BOOST_AUTO_TEST_CASE(priorities_rule_at_the_next_switch) {
  std::string order;
  ThreadImp* low = start(kSwapped, [&] { order += 'l'; }, 0, THREAD_PRIORITY_MIN);
  start(kStatic, [&] {
    start(kSwapped, [&] { order += 'h'; }, 0, THREAD_PRIORITY_MAX);
    order += '1';
    Thread_Yield();
    BOOST_TEST(Thread_Set_Priority(low, 1) == 0);
    BOOST_TEST(Thread_Set_Priority(low, THREAD_PRIORITY_MAX + 1) == EINVAL);
    BOOST_TEST(Thread_Priority(low) == 1);
    order += '2';
    Thread_Yield();
    order += '3';
  });
  Thread_Dispatch();
  BOOST_TEST(order == "1h2l3");
}

BOOST_AUTO_TEST_CASE(a_thread_can_start_suspended) {
  bool ran = false;
  ThreadImp* thread = start(kSwapped, [&] { ran = true; }, THREAD_SUSPENDED);
  BOOST_TEST(Thread_Run() == EDEADLK);
  BOOST_TEST(!ran);
  Thread_Ready(thread);
  BOOST_TEST(Thread_Run() == 0);
  BOOST_TEST(ran);
}

BOOST_AUTO_TEST_CASE(terminate_ends_a_thread_at_any_depth_even_in_a_handler) {
  for (const size_t kind : kKinds) {
    static int steps;
    steps = 0;
    const Thread_Options options{sizeof options, nullptr, kind, 0, 0};
    const auto body = [](intptr_t, intptr_t, intptr_t) {
      try {
        throw 1;
      } catch (int) {
        ++steps;
        deeper_by(5000, [] { Thread_Terminate(); });
      }
      ++steps;
    };
    Thread_Create_With(&options, body, 0, 0, 0);
    Thread_Dispatch();
    BOOST_TEST(steps == 1);
    BOOST_TEST(!std::current_exception());
  }
}

BOOST_AUTO_TEST_CASE(all_joiners_of_a_living_thread_wake_in_order) {
  std::string order;
  ThreadImp* worker = start(kSwapped, [&] {
    BOOST_TEST(Thread_Join(Thread_Current(), -1) == EDEADLK);
    Thread_Yield();
    order += 'w';
  });
  for (const char name : {'a', 'b', 'c'}) {
    start(name == 'b' ? kStatic : kSwapped,
          [&, name] { order += Thread_Join(worker, -1) == 0 ? name : '!'; });
  }
  Thread_Dispatch();
  BOOST_TEST(order == "wabc");
}

BOOST_AUTO_TEST_CASE(a_joinable_handle_lasts_until_joined_or_detached) {
  const uint64_t held = counters().bytes_held;
  for (const size_t kind : kKinds) {
    ThreadImp* joined_late = start(kind, [] { Thread_Set_Name(nullptr, "late"); }, THREAD_JOINABLE);
    ThreadImp* detached_late = start(kind, [] {}, THREAD_JOINABLE);
    Thread_Detach(start(kind, [] {}, THREAD_JOINABLE));
    ThreadImp* slow = start(kind, Thread_Suspend, THREAD_JOINABLE);
    BOOST_TEST(Thread_Join(slow, 0) == ETIMEDOUT);
    BOOST_TEST(Thread_Join(slow, 1000) == ETIMEDOUT);
    BOOST_TEST(Thread_Join(slow, -1) == EDEADLK);

    BOOST_TEST(info_of(joined_late).state == "ended");
    BOOST_TEST(Thread_Name(joined_late) == "late");
    Thread_Ready(joined_late);
    BOOST_TEST(Thread_Join(joined_late, 0) == 0);
    Thread_Detach(detached_late);
    Thread_Ready(slow);
    BOOST_TEST(Thread_Join(slow, -1) == 0);
    Thread_Dispatch();
    BOOST_TEST(counters().bytes_held == held);
  }
}

BOOST_AUTO_TEST_CASE(names_are_copied_and_bounded) {
  std::string name = "first";
  const Thread_Options options{sizeof options, name.c_str(), 0, 0, 0};
  ThreadImp* thread = Thread_Create_With(&options, [](intptr_t, intptr_t, intptr_t) {}, 0, 0, 0);
  name[0] = '?';
  BOOST_TEST(Thread_Name(thread) == "first");
  BOOST_TEST(Thread_Set_Name(thread, Thread_Name(thread) + 1) == 0);
  BOOST_TEST(Thread_Set_Name(thread, std::string(THREAD_NAME_MAX + 1, 'x').c_str()) ==
             ENAMETOOLONG);
  BOOST_TEST(Thread_Name(thread) == "irst");
  BOOST_TEST(Thread_Set_Name(thread, std::string(THREAD_NAME_MAX, 'x').c_str()) == 0);
  BOOST_TEST(Thread_Set_Name(thread, nullptr) == 0);
  BOOST_TEST(Thread_Name(thread) == "");
  Thread_Dispatch();
}

BOOST_AUTO_TEST_CASE(per_thread_data_is_separate_and_destroyed_before_joiners_wake) {
  static std::string destroyed;
  static std::array<Thread_Key, 12> keys;
  for (Thread_Key& key : keys) {
    BOOST_REQUIRE(Thread_Key_Create(&key, [](void* value) {
                    Thread_Yield();
                    destroyed += *static_cast<char*>(value);
                  }) == 0);
  }
  static std::string letters = "ab";
  ThreadImp* last = nullptr;
  for (char& letter : letters) {
    last = start(kSwapped, [&letter] {
      BOOST_TEST(Thread_Data_Get(keys.back()) == nullptr);
      for (const Thread_Key key : {keys[0], keys[5], keys[11]}) Thread_Data_Set(key, &letter);
      Thread_Yield();
      for (const Thread_Key key : {keys[0], keys[5], keys[11]}) {
        BOOST_TEST(Thread_Data_Get(key) == static_cast<void*>(&letter));
      }
    });
  }
  BOOST_TEST(Thread_Join(last, -1) == 0);
  BOOST_TEST(destroyed == "ababab");
  BOOST_TEST(Thread_Data_Get(keys[0]) == nullptr);
  BOOST_TEST(Thread_Data_Set(THREAD_KEYS_MAX, &letters) == EINVAL);
}

BOOST_AUTO_TEST_CASE(a_destructor_that_keeps_setting_its_value_gets_four_rounds) {
  static Thread_Key key;
  int rounds = 0;
  Thread_Key_Create(&key, [](void* value) {
    ++*static_cast<int*>(value);
    Thread_Data_Set(key, value);
  });
  start(kSwapped, [&] { Thread_Data_Set(key, &rounds); });
  Thread_Dispatch();
  BOOST_TEST(rounds == 4);
}

BOOST_AUTO_TEST_CASE(the_counters_add_up_and_copying_is_lazy, *on_one_lane()) {
  const Thread_Counters before = counters();
  const auto ten_turns = [] {
    for (int turn = 0; turn < 10; ++turn) Thread_Yield();
  };
  start(kSwapped, ten_turns);
  start(kStatic, ten_turns);
  BOOST_TEST(counters().threads == 2U);
  BOOST_TEST(counters().bytes_held > before.bytes_held + kStatic);
  Thread_Dispatch();
  const Thread_Counters after = counters();
  BOOST_TEST(after.created - before.created == 2U);
  BOOST_TEST(after.reaped - before.reaped == 2U);
  // Eleven turns each, the Undertaker's, and the master's.
  BOOST_TEST(after.switches - before.switches == 24U);
  BOOST_TEST(after.bytes_copied == before.bytes_copied);
  BOOST_TEST(after.bytes_held == before.bytes_held);

  ThreadImp* thread = start(kSwapped, Thread_Suspend);
  Thread_Dispatch();
  const size_t live = info_of(thread).live_bytes;
  Thread_Ready(thread);
  Thread_Dispatch();
  BOOST_TEST(counters().bytes_copied - after.bytes_copied == 2 * live);
}

BOOST_AUTO_TEST_CASE(a_report_fills_only_the_size_that_the_client_knows) {
  std::array<uint64_t, 12> words;
  words.fill(7);
  Thread_Get_Counters(reinterpret_cast<Thread_Counters*>(words.data()), sizeof words[0]);
  BOOST_TEST((words[0] == 0 && words[1] == 7));
  Thread_Get_Counters(reinterpret_cast<Thread_Counters*>(words.data()), sizeof words);
  BOOST_TEST(words.back() == 0U);
}

BOOST_AUTO_TEST_CASE(busy_threads_cannot_starve_the_undertaker) {
  const uint64_t reaped = counters().reaped;
  int turns = 0;
  start(kStatic, [] {}, 0, THREAD_PRIORITY_MAX);
  const auto spin = [&] {
    for (; counters().reaped == reaped && turns < 1000; ++turns) Thread_Yield();
  };
  start(kSwapped, spin, 0, THREAD_PRIORITY_MAX);
  Thread_Dispatch();
  BOOST_TEST(turns < 1000);
}

BOOST_AUTO_TEST_CASE(a_deadlock_can_be_listed_and_then_mended) {
  Thread_Semaphore* semaphore = Thread_Semaphore_New(0);
  ThreadImp* first = start(kSwapped, [&] { Thread_Semaphore_Wait(semaphore, -1); });
  ThreadImp* second = start(kStatic, [&] { Thread_Join(first, -1); });
  BOOST_TEST(Thread_Run() == EDEADLK);

  BOOST_TEST(Thread_Next(nullptr) == first);
  BOOST_TEST(Thread_Next(first) == second);
  BOOST_TEST(Thread_Next(second) == nullptr);
  BOOST_TEST(info_of(first).waits_for == "semaphore");
  BOOST_TEST(info_of(first).object == semaphore);
  BOOST_TEST(info_of(first).timeout == -1);
  BOOST_TEST(info_of(second).waits_for == "thread");
  BOOST_TEST(info_of(second).object == first);
  BOOST_TEST(info_of(second).stack_bytes >= kStatic);
  BOOST_TEST(info_of(second).id == info_of(first).id + 1);

  Thread_Semaphore_Post(semaphore);
  BOOST_TEST(Thread_Run() == 0);
  Thread_Semaphore_Free(semaphore);
}

BOOST_AUTO_TEST_CASE(each_kernel_thread_has_a_scheduler_of_its_own) {
  std::array<uint64_t, 2> reaped{};
  const auto work = [](uint64_t* result) {
    const Thread_Module_Options options = THREAD_MODULE_OPTIONS_INIT;
    if (Thread_Module_Init(&options) != 0) return;
    for (int index = 0; index < 500; ++index) start(kKinds[index % 2], Thread_Yield);
    Thread_Run();
    *result = counters().reaped;
  };
  std::thread first(work, &reaped.front());
  std::thread second(work, &reaped.back());
  first.join();
  second.join();
  BOOST_TEST((reaped[0] == 500 && reaped[1] == 500));
}

struct UsesThePackageAtExit {
  ~UsesThePackageAtExit() {
    ThreadImp* thread =
        Thread_Create([](intptr_t, intptr_t, intptr_t) { std::printf(" last"); }, 0, 0, 0);
    Thread_Join(thread, -1);
  }
};

BOOST_AUTO_TEST_CASE(exit_in_a_thread_leaves_the_package_usable_by_static_destructors) {
  for (const size_t kind : kKinds) {
    const support::Outcome outcome = support::run_in_child([kind] {
      // Registered first, so it runs last, and keeps the test runner's own destructors out of it.
      on_exit([](int status, void*) { _exit(std::fflush(nullptr) == 0 ? status : 1); }, nullptr);
      static const UsesThePackageAtExit global;
      start(kSwapped, Thread_Suspend);
      start(kind, [] {
        std::printf("unflushed");
        std::exit(3);
      });
      Thread_Dispatch();
    });
    BOOST_TEST(outcome.status == 3);
    BOOST_TEST(outcome.out == "unflushed last");
  }
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace core_test

// Mutexes, conditions, read-write locks, events and channels, through the C API. The master's
// locals never move, so the threads here may refer to them.

#include <threadimp.h>

#include <algorithm>
#include <array>
#include <boost/test/unit_test.hpp>
#include <cerrno>
#include <functional>
#include <random>
#include <string>
#include <thread>
#include <vector>

#include "tests/support/child.h"
#include "tests/threadimp/core/threads.h"
#include "threadimp/scheduler/interface.h"

namespace {

using core_test::info_of;
using core_test::kHour;
using core_test::kKinds;
using core_test::kStatic;
using core_test::kSwapped;
using core_test::start;
using support::check_fault;
using threadimp::sched::kill;

struct Objects : core_test::Package {
  Objects() = default;
  Objects(const Objects&) = delete;
  Objects& operator=(const Objects&) = delete;
  ~Objects() {
    Thread_Mutex_Free(mutex);
    Thread_Condition_Free(condition);
    Thread_RwLock_Free(rwlock);
    Thread_Event_Free(event);
    for (Thread_Channel* each : channels) Thread_Channel_Free(each);
  }

  Thread_Channel* channel(size_t capacity, size_t item_size = sizeof(int)) {
    return channels.emplace_back(Thread_Channel_New(capacity, item_size));
  }

  Thread_Mutex* mutex = Thread_Mutex_New();
  Thread_Condition* condition = Thread_Condition_New();
  Thread_RwLock* rwlock = Thread_RwLock_New();
  Thread_Event* event = Thread_Event_New();
  std::vector<Thread_Channel*> channels;
  std::string log;
};

using Wait = std::function<int(int64_t timeout)>;

// It owns nothing, so killing it leaks nothing.
ThreadImp* start_killable(size_t stack_bytes, const Wait& wait, int64_t timeout) {
  const Thread_Options options{sizeof options, nullptr, stack_bytes, 0, 0};
  const auto run = [](intptr_t function, intptr_t time, intptr_t /*p3*/) {
    (*reinterpret_cast<const Wait*>(function))(time);
  };
  return Thread_Create_With(&options, run, reinterpret_cast<intptr_t>(&wait), timeout, 0);
}

int send(Thread_Channel* channel, int value, int64_t timeout = -1) {
  return Thread_Channel_Send(channel, &value, timeout);
}

// The value, or the error negated.
int receive(Thread_Channel* channel, int64_t timeout = -1) {
  int value = 0;
  const int error = Thread_Channel_Receive(channel, &value, timeout);
  return error == 0 ? value : -error;
}

int receive_from_either(Thread_Channel* first, Thread_Channel* second, int64_t timeout = -1) {
  int value = 0;
  size_t chosen = 0;
  const std::array<Thread_Channel_Case, 2> cases{
      {{first, THREAD_CHANNEL_RECEIVE, &value}, {second, THREAD_CHANNEL_RECEIVE, &value}}};
  const int error = Thread_Channel_Select(cases.data(), cases.size(), &chosen, timeout);
  return error == 0 ? value : -error;
}

// Runs before every other constructor of the program, the library's included.
struct Early {
  Early() {
    Thread_Module_Init(nullptr);
    start(kSwapped, [this] { result = Thread_Mutex_Lock(mutex, -1) + Thread_Mutex_Unlock(mutex); });
    Thread_Run();
    Thread_Mutex_Free(mutex);
  }

  Thread_Mutex* mutex = Thread_Mutex_New();
  int result = -1;
};
[[gnu::init_priority(101)]] const Early early;

BOOST_FIXTURE_TEST_SUITE(waiting, Objects)

BOOST_AUTO_TEST_CASE(a_global_constructor_may_use_a_mutex_and_a_thread) {
  BOOST_TEST(early.result == 0);
}

BOOST_AUTO_TEST_CASE(every_wait_times_out_is_cancelled_and_is_listed) {
  Thread_Channel* small = channel(0);
  Thread_Channel* large = channel(0, 64);
  std::array<char, 64> bytes{};
  struct Case {
    std::string name;
    const void* object;
    Wait wait;
  };
  const std::vector<Case> cases{
      {"mutex", mutex, [&](int64_t time) { return Thread_Mutex_Lock(mutex, time); }},
      {"condition", condition,
       [&](int64_t time) { return Thread_Condition_Wait(condition, nullptr, time); }},
      {"read-write lock", rwlock, [&](int64_t time) { return Thread_RwLock_Read(rwlock, time); }},
      {"read-write lock", rwlock, [&](int64_t time) { return Thread_RwLock_Write(rwlock, time); }},
      {"event", event, [&](int64_t time) { return Thread_Event_Wait(event, time); }},
      {"channel", small, [&](int64_t time) { return send(small, 1, time); }},
      {"channel", small, [&](int64_t time) { return -receive(small, time); }},
      {"channel", large, [&](int64_t time) { return Thread_Channel_Send(large, &bytes, time); }},
      {"channel", large, [&](int64_t time) { return Thread_Channel_Receive(large, &bytes, time); }},
      {"channel", nullptr, [&](int64_t time) { return -receive_from_either(small, small, time); }}};
  Thread_Mutex_Lock(mutex, -1);
  Thread_RwLock_Write(rwlock, -1);
  for (const size_t kind : kKinds) {
    for (const Case& each : cases) {
      std::vector<int> results;
      ThreadImp* thread = start(kind, [&] {
        for (const int64_t time : {0L, 100L, -1L, kHour, -1L}) results.push_back(each.wait(time));
      });
      while (results.size() < 2) Thread_Sleep(100);
      BOOST_TEST(Thread_Run() == EDEADLK);
      BOOST_TEST(info_of(thread).waits_for == each.name);
      BOOST_TEST(info_of(thread).object == each.object);
      Thread_Ready(thread);
      Thread_Dispatch();
      Thread_Cancel(thread);
      BOOST_TEST(Thread_Run() == 0);
      BOOST_TEST((results == std::vector{ETIMEDOUT, ETIMEDOUT, EINTR, ECANCELED, ECANCELED}));

      thread = start_killable(kind, each.wait, kHour);
      Thread_Dispatch();
      kill(thread);
    }
  }
  BOOST_TEST(Thread_Mutex_Unlock(mutex) == 0);
  BOOST_TEST(Thread_RwLock_Unlock_Write(rwlock) == 0);
  BOOST_TEST(send(small, 1, 0) == ETIMEDOUT);
}

BOOST_AUTO_TEST_CASE(a_swapped_thread_may_be_killed_wherever_its_frames_are) {
  const Wait wait = [&](int64_t time) {
    std::array<char, 512> frame{};
    const int result = Thread_Event_Wait(event, time);
    core_test::touch(&frame);
    return result;
  };
  Thread_Dispatch();  // Buries what earlier cases have killed.
  const auto held_before = core_test::counters().bytes_held;
  ThreadImp* copied_out = start_killable(kSwapped, wait, -1);
  ThreadImp* in_place = start_killable(kSwapped, wait, -1);
  uint64_t copied_since = 1;
  start(kStatic, [&] {
    const uint64_t copied = core_test::counters().bytes_copied;
    kill(in_place);
    kill(copied_out);
    start(kSwapped, [&, copied] { copied_since = core_test::counters().bytes_copied - copied; });
  });
  BOOST_TEST(Thread_Run() == 0);
  BOOST_TEST(copied_since == 0U);
  BOOST_TEST(core_test::counters().bytes_held == held_before);
}

BOOST_AUTO_TEST_CASE(a_mutex_held_across_a_yield_goes_round_in_order) {
  for (const char name : {'a', 'b', 'c'}) {
    start(name == 'b' ? kStatic : kSwapped, [&, name] {
      for (int round = 0; round < 2; ++round) {
        Thread_Mutex_Lock(mutex, -1);
        log += name;
        Thread_Yield();
        log += name;
        Thread_Mutex_Unlock(mutex);
      }
    });
  }
  BOOST_TEST(Thread_Run() == 0);
  BOOST_TEST(log == "aabbccaabbcc");
}

BOOST_AUTO_TEST_CASE(only_its_owner_unlocks_a_lock) {
  BOOST_TEST(Thread_Mutex_Unlock(mutex) == EPERM);
  BOOST_TEST(Thread_RwLock_Unlock_Read(rwlock) == EPERM);
  Thread_Mutex_Lock(mutex, -1);
  Thread_RwLock_Write(rwlock, -1);
  BOOST_TEST(Thread_Mutex_Lock(mutex, -1) == EDEADLK);
  BOOST_TEST(Thread_RwLock_Read(rwlock, -1) == EDEADLK);
  BOOST_TEST(Thread_RwLock_Write(rwlock, -1) == EDEADLK);
  std::vector<int> results;
  start(kSwapped, [&] {
    results = {Thread_Mutex_Unlock(mutex), Thread_Condition_Wait(condition, mutex, -1),
               Thread_RwLock_Unlock_Write(rwlock), Thread_RwLock_Unlock_Read(rwlock)};
  });
  Thread_Run();
  BOOST_TEST((results == std::vector<int>(4, EPERM)));
  BOOST_TEST(Thread_Mutex_Unlock(mutex) == 0);
  BOOST_TEST(Thread_RwLock_Unlock_Write(rwlock) == 0);
}

BOOST_AUTO_TEST_CASE(a_lock_whose_owner_has_ended_says_so) {
  Thread_Mutex* released = Thread_Mutex_New();
  ThreadImp* owner = start(kSwapped, [&] {
    Thread_Mutex_Lock(mutex, -1);
    Thread_Mutex_Lock(released, -1);
    Thread_RwLock_Write(rwlock, -1);
    Thread_Mutex_Unlock(released);
    Thread_Suspend();
  });
  std::vector<int> results;
  start(kSwapped, [&] { results.push_back(Thread_Mutex_Lock(mutex, -1)); });
  start(kSwapped, [&] { results.push_back(Thread_RwLock_Read(rwlock, -1)); });
  Thread_Dispatch();
  Thread_Ready(owner);
  BOOST_TEST(Thread_Run() == 0);
  BOOST_TEST((results == std::vector{EOWNERDEAD, EOWNERDEAD}));
  BOOST_TEST(Thread_Mutex_Lock(mutex, -1) == EOWNERDEAD);
  BOOST_TEST(Thread_Mutex_Lock(released, 0) == 0);
  Thread_Mutex_Unlock(released);
  Thread_Mutex_Free(released);
}

BOOST_AUTO_TEST_CASE(a_destructor_of_per_thread_data_may_still_unlock) {
  Thread_Key key = 0;
  Thread_Key_Create(&key,
                    [](void* held) { Thread_Mutex_Unlock(static_cast<Thread_Mutex*>(held)); });
  start(kSwapped, [&] {
    Thread_Mutex_Lock(mutex, -1);
    Thread_Data_Set(key, mutex);
  });
  Thread_Run();
  BOOST_TEST(Thread_Mutex_Lock(mutex, 0) == 0);
  Thread_Mutex_Unlock(mutex);
}

BOOST_AUTO_TEST_CASE(a_condition_wakes_in_order_and_always_relocks) {
  std::vector<ThreadImp*> threads;
  for (const char name : {'a', 'b', 'c', 'd'}) {
    threads.push_back(start(kSwapped, [&, name] {
      Thread_Mutex_Lock(mutex, -1);
      log += Thread_Condition_Wait(condition, mutex, -1) == ECANCELED ? '!' : name;
      if (Thread_Mutex_Unlock(mutex) != 0) log += '?';
    }));
  }
  Thread_Condition_Signal(condition);
  Thread_Dispatch();
  Thread_Mutex_Lock(mutex, -1);
  Thread_Cancel(threads[1]);
  Thread_Condition_Signal(condition);
  Thread_Dispatch();
  BOOST_TEST(log == "");
  Thread_Mutex_Unlock(mutex);
  Thread_Dispatch();
  BOOST_TEST(log == "!a");
  Thread_Condition_Broadcast(condition);
  Thread_Run();
  BOOST_TEST(log == "!acd");
}

BOOST_AUTO_TEST_CASE(readers_and_writers_take_turns_in_order_of_arrival) {
  for (const char name : std::string("abWcdXe")) {
    start(kSwapped, [&, name] {
      const bool writes = name < 'a';
      (writes ? Thread_RwLock_Write : Thread_RwLock_Read)(rwlock, -1);
      log += name;
      Thread_Yield();
      log += name;
      (writes ? Thread_RwLock_Unlock_Write : Thread_RwLock_Unlock_Read)(rwlock);
    });
  }
  Thread_Run();
  BOOST_TEST(log == "ababWWcdcdXXee");
}

BOOST_AUTO_TEST_CASE(a_writer_that_leaves_the_queue_lets_the_readers_behind_it_in) {
  const Wait write = [&](int64_t timeout) { return Thread_RwLock_Write(rwlock, timeout); };
  const auto time_out = [](ThreadImp* /*writer*/) {};
  Thread_RwLock_Read(rwlock, -1);
  for (void (*leave)(ThreadImp*) : {+time_out, &Thread_Cancel, &kill}) {
    ThreadImp* writer = start_killable(kSwapped, write, leave == +time_out ? 1000 : -1);
    start(kSwapped, [&] { leave(writer); }, 0, THREAD_PRIORITY_MIN);
    start(kSwapped, [&] {
      if (Thread_RwLock_Read(rwlock, -1) == 0) log += 'r';
      Thread_RwLock_Unlock_Read(rwlock);
    });
    BOOST_TEST(Thread_Run() == 0);
  }
  BOOST_TEST(log == "rrr");
  Thread_RwLock_Unlock_Read(rwlock);
}

BOOST_AUTO_TEST_CASE(an_event_wakes_all_even_if_it_is_reset_at_once) {
  for (const char name : {'a', 'b'}) {
    start(kSwapped, [&, name] { log += Thread_Event_Wait(event, -1) == 0 ? name : '?'; });
  }
  Thread_Dispatch();
  Thread_Event_Set(event);
  BOOST_TEST(Thread_Event_Wait(event, 0) == 0);
  Thread_Event_Reset(event);
  BOOST_TEST(Thread_Event_Is_Set(event) == 0);
  Thread_Run();
  BOOST_TEST(log == "ab");
}

BOOST_AUTO_TEST_CASE(items_pass_between_the_locals_of_swapped_threads) {
  using Frame = std::array<unsigned char, 512>;
  const auto frame_of = [](size_t size, int item, int rest) {
    Frame frame;
    frame.fill(rest);
    std::fill_n(frame.begin(), size, item);
    return frame;
  };
  for (const size_t size : {1, 4, 8, 9, 300}) {
    for (const size_t capacity : {0, 2}) {
      Thread_Channel* pipe = channel(capacity, size);
      int intact = 0;
      start(kSwapped, [&] {
        for (int item = 1; item <= 9; ++item) {
          Frame frame = frame_of(0, 0, 0xAA);
          Thread_Channel_Receive(pipe, &frame, -1);
          intact += frame == frame_of(size, item, 0xAA) ? 1 : 0;
        }
      });
      start(kSwapped, [&] {
        for (int item = 1; item <= 9; ++item) {
          const Frame frame = frame_of(size, item, 0x55);
          Thread_Channel_Send(pipe, &frame, -1);
          intact += frame == frame_of(size, item, 0x55) ? 1 : 0;
        }
      });
      Thread_Run();
      BOOST_TEST(intact == 18);
    }
  }
}

BOOST_AUTO_TEST_CASE(a_closed_channel_drains_and_refuses_its_senders) {
  Thread_Channel* pipe = channel(1);
  Thread_Channel* idle = channel(1);
  std::vector<int> results;
  for (const int value : {1, 2, 3}) {
    start(kSwapped, [&, value] { results.push_back(send(pipe, value)); });
  }
  start(kSwapped, [&] { results.push_back(-receive(idle)); });
  Thread_Dispatch();
  BOOST_TEST(receive(pipe) == 1);
  Thread_Channel_Close(pipe);
  Thread_Channel_Close(idle);
  Thread_Channel_Close(idle);
  Thread_Run();
  BOOST_TEST((results == std::vector{0, 0, EPIPE, EPIPE}));
  BOOST_TEST(send(pipe, 4) == EPIPE);
  BOOST_TEST(Thread_Channel_Count(pipe) == 1U);
  BOOST_TEST(receive(pipe) == 2);
  BOOST_TEST(receive(pipe) == -EPIPE);
}

BOOST_AUTO_TEST_CASE(an_object_may_be_freed_before_the_threads_that_it_woke_have_run) {
  Thread_Channel* pipe = Thread_Channel_New(0, sizeof(int));
  std::vector<int> results;
  start(kSwapped, [&] { results.push_back(receive(pipe)); });
  start(kSwapped, [&] { results.push_back(receive_from_either(nullptr, pipe)); });
  ThreadImp* last = start(kSwapped, [&] { results.push_back(receive_from_either(pipe, pipe)); });
  Thread_Dispatch();
  send(pipe, 1);
  send(pipe, 2);
  Thread_Cancel(last);
  Thread_Channel_Free(pipe);
  Thread_Run();
  BOOST_TEST((results == std::vector{1, 2, -ECANCELED}));
}

BOOST_AUTO_TEST_CASE(a_wait_on_several_carries_out_exactly_one_case) {
  using Large = std::array<long, 4>;
  Thread_Channel* in = channel(0, sizeof(Large));
  Thread_Channel* out = channel(0);
  start(kSwapped, [&] {
    for (int result = 0; result == 0;) {
      Large large{};
      int seven = 7;
      size_t chosen = 0;
      const std::array<Thread_Channel_Case, 2> cases{
          {{in, THREAD_CHANNEL_RECEIVE, &large}, {out, THREAD_CHANNEL_SEND, &seven}}};
      result = Thread_Channel_Select(cases.data(), cases.size(), &chosen, -1);
      log += std::to_string(chosen) + ":" + std::to_string(large[3]) + " ";
    }
  });
  Thread_Dispatch();
  const Large large{1, 2, 3, 4};
  BOOST_TEST(Thread_Channel_Send(in, &large, 0) == 0);
  BOOST_TEST(receive(out, 0) == -ETIMEDOUT);
  Thread_Dispatch();
  BOOST_TEST(receive(out, 0) == 7);
  Thread_Dispatch();
  Thread_Channel_Close(out);
  Thread_Run();
  BOOST_TEST(log == "0:4 1:0 1:0 ");

  Thread_Channel* first = channel(1);
  Thread_Channel* second = channel(1);
  send(second, 2);
  send(first, 1);
  BOOST_TEST(receive_from_either(first, second) == 1);
  BOOST_TEST(receive_from_either(first, second) == 2);
}

BOOST_AUTO_TEST_CASE(a_wake_up_that_meets_a_timeout_is_consumed_or_kept) {
  for (const bool selects : {false, true}) {
    for (const bool timer_first : {false, true}) {
      Thread_Channel* pipe = channel(1);
      std::vector<int> results;
      start(kSwapped, [&] {
        results.push_back(selects ? receive_from_either(pipe, nullptr, 500) : receive(pipe, 500));
        results.push_back(Thread_Event_Wait(event, -1));
      });
      start(kSwapped, [&] {
        std::this_thread::sleep_for(std::chrono::milliseconds(1));
        if (timer_first) threadimp::sched::poll_timers();
        send(pipe, 5);
      });
      BOOST_TEST(Thread_Run() == EDEADLK);
      BOOST_TEST_REQUIRE(results.size() == 1U);
      BOOST_TEST(Thread_Channel_Count(pipe) == (results[0] == 5 ? 0U : 1U));
      if (timer_first) BOOST_TEST(results[0] == -ETIMEDOUT);
      Thread_Event_Set(event);
      Thread_Event_Reset(event);
      Thread_Run();
      BOOST_TEST(results.at(1) == 0);
    }
  }
}

BOOST_AUTO_TEST_CASE(no_item_is_lost_or_doubled_amid_timeouts_and_interruptions) {
  std::mt19937 random(3);
  const std::array pipes{channel(0), channel(2)};
  std::vector<int> sent;
  std::vector<int> received;
  std::vector<ThreadImp*> threads;
  int next = 0;
  for (int index = 0; index < 8; ++index) {
    const auto body = [&, sends = index % 2 == 0] {
      while (Thread_Cancelled() == 0) {
        int value = ++next;
        size_t chosen = 0;
        const int operation = sends ? THREAD_CHANNEL_SEND : THREAD_CHANNEL_RECEIVE;
        const std::array<Thread_Channel_Case, 2> cases{
            {{pipes[0], operation, &value}, {pipes[1], operation, &value}}};
        Thread_Channel* pipe = pipes[random() % 2];
        const int64_t timeout = static_cast<int64_t>(random() % 4) - 1;
        const int result = random() % 2 == 0
                               ? Thread_Channel_Select(cases.data(), 2, &chosen, timeout)
                           : sends ? Thread_Channel_Send(pipe, &value, timeout)
                                   : Thread_Channel_Receive(pipe, &value, timeout);
        if (result == 0) (sends ? sent : received).push_back(value);
        Thread_Ready(threads[random() % threads.size()]);
        if (next > 10'000) std::ranges::for_each(threads, Thread_Cancel);
        if (random() % 3 == 0) Thread_Yield();
      }
    };
    threads.push_back(start(kKinds[index / 4], body, THREAD_JOINABLE));
  }
  BOOST_TEST(Thread_Run() == 0);
  std::ranges::for_each(threads, Thread_Detach);
  while (Thread_Channel_Count(pipes[1]) > 0) received.push_back(receive(pipes[1]));
  std::ranges::sort(sent);
  std::ranges::sort(received);
  BOOST_TEST(sent.size() > 1000U);
  BOOST_TEST((sent == received));
}

BOOST_AUTO_TEST_CASE(bad_channel_requests_are_refused) {
  BOOST_TEST((Thread_Channel_New(SIZE_MAX / 4 + 2, 4) == nullptr && errno == EINVAL));
  BOOST_TEST((Thread_Channel_New(0, SIZE_MAX) == nullptr && errno == EINVAL));

  Thread_Channel* pipe = channel(0);
  int value = 0;
  size_t chosen = 0;
  std::array<Thread_Channel_Case, 2> cases{
      {{pipe, THREAD_CHANNEL_SEND, &value}, {pipe, THREAD_CHANNEL_RECEIVE, &value}}};
  BOOST_TEST(Thread_Channel_Select(cases.data(), 2, &chosen, -1) == EINVAL);
  BOOST_TEST(chosen == 2U);
  BOOST_TEST(Thread_Channel_Select(cases.data(), SIZE_MAX, &chosen, -1) == EINVAL);
  cases[0].operation = 0;
  BOOST_TEST(Thread_Channel_Select(cases.data(), 1, &chosen, -1) == EINVAL);

  Thread_Channel* pointers = channel(4, THREAD_POINTER_ITEMS);
  std::vector<int> results;
  for (const size_t kind : kKinds) {
    start(kind, [&] {
      const void* local = __builtin_frame_address(0);
      results.push_back(Thread_Channel_Send(pointers, static_cast<const void*>(&local), 0));
    });
  }
  Thread_Run();
  BOOST_TEST((results == std::vector{EFAULT, 0}));
}

BOOST_AUTO_TEST_CASE(freeing_what_is_in_use_faults) {
  const auto check = [](const char* call, const std::function<void()>& wait,
                        const std::function<void()>& free) {
    check_fault({call, "waiters"}, [&] {
      start(kSwapped, wait);
      Thread_Dispatch();
      free();
    });
  };
  Thread_Channel* pipe = channel(0);
  Thread_Mutex_Lock(mutex, -1);
  Thread_RwLock_Read(rwlock, -1);
  const auto free_mutex = [&] { Thread_Mutex_Free(mutex); };
  const auto free_rwlock = [&] { Thread_RwLock_Free(rwlock); };
  const auto free_pipe = [&] { Thread_Channel_Free(pipe); };
  check("Thread_Mutex_Free", [&] { Thread_Mutex_Lock(mutex, -1); }, free_mutex);
  check("Thread_RwLock_Free", [&] { Thread_RwLock_Write(rwlock, -1); }, free_rwlock);
  check("Thread_Channel_Free", [&] { send(pipe, 1); }, free_pipe);
  check("Thread_Channel_Free", [&] { receive_from_either(pipe, nullptr); }, free_pipe);
  check(
      "Thread_Event_Free", [&] { Thread_Event_Wait(event, -1); },
      [&] { Thread_Event_Free(event); });
  check(
      "Thread_Condition_Free", [&] { Thread_Condition_Wait(condition, nullptr, -1); },
      [&] { Thread_Condition_Free(condition); });
  check_fault({"Thread_Mutex_Free", "held"}, free_mutex);
  check_fault({"Thread_RwLock_Free", "held"}, free_rwlock);
  Thread_Mutex_Unlock(mutex);
  Thread_RwLock_Unlock_Read(rwlock);
}

BOOST_AUTO_TEST_CASE(a_conditions_waiter_still_needs_its_mutex) {
  const Wait wait = [&](int64_t timeout) {
    Thread_Mutex_Lock(mutex, -1);
    return Thread_Condition_Wait(condition, mutex, timeout);
  };
  const auto free_mutex = [&] { Thread_Mutex_Free(mutex); };
  check_fault({"Thread_Mutex_Free", "condition"}, [&] {
    start(kSwapped, free_mutex);
    wait(kHour);
  });
  ThreadImp* waiter = start_killable(kSwapped, wait, -1);
  Thread_Dispatch();
  check_fault({"Thread_Mutex_Free", "condition"}, free_mutex);
  Thread_Condition_Signal(condition);
  check_fault({"Thread_Mutex_Free", "condition"}, free_mutex);
  kill(waiter);
  Thread_Dispatch();
  const ThreadImp* successor = start(kSwapped, free_mutex);
  BOOST_TEST(successor == waiter);  // The same record, which must not pass for a waiter still.
  Thread_Dispatch();
  mutex = nullptr;
}

BOOST_AUTO_TEST_CASE(another_kernel_thread_or_a_null_object_faults) {
  Thread_Channel* pipe = channel(0);
  const std::vector<std::pair<const char*, std::function<void()>>> uses{
      {"Thread_Mutex_Unlock", [&] { Thread_Mutex_Unlock(mutex); }},
      {"Thread_Condition_Signal", [&] { Thread_Condition_Signal(condition); }},
      {"Thread_RwLock_Unlock_Read", [&] { Thread_RwLock_Unlock_Read(rwlock); }},
      {"Thread_Event_Set", [&] { Thread_Event_Set(event); }},
      {"Thread_Channel_Send", [&] { send(pipe, 1, 0); }},
      {"Thread_Channel_Select", [&] { receive_from_either(pipe, pipe, 0); }}};
  for (const auto& use : uses) {
    check_fault({use.first, "another kernel thread"}, [&] {
      use.second();
      std::thread([&] {
        Thread_Module_Init(nullptr);
        use.second();
      }).join();
    });
  }
  check_fault({"Thread_Event_Set", "Thread_Module_Init"},
              [&] { std::thread(Thread_Event_Set, event).join(); });
  check_fault({"Thread_Mutex_Lock", "null"}, [] { Thread_Mutex_Lock(nullptr, 0); });
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace

// The Guardian calls among the package's threads, in both ways of waiting.

#include <pthread.h>
#include <threadimp.h>
#include <unistd.h>

#include <boost/test/unit_test.hpp>
#include <cstring>

#include "tests/porting/guardian/scenario.h"
#include "tests/support/child.h"

namespace {

using namespace scenario;
using scenario::open;

// Closures live on the heap, since a swapped thread may create another.
ThreadImp* start(std::function<void()> body, size_t stack_bytes = 0) {
  const auto run = [](intptr_t closure, intptr_t, intptr_t) {
    const std::unique_ptr<std::function<void()>> owned(
        reinterpret_cast<std::function<void()>*>(closure));
    (*owned)();
  };
  const auto closure = reinterpret_cast<intptr_t>(new std::function<void()>(std::move(body)));
  return stack_bytes == 0 ? Thread_Create(run, closure, 0, 0)
                          : Thread_Create_Static(stack_bytes, run, closure, 0, 0);
}

// Answers only once it holds `count` requests, in reverse, so its requesters must overlap.
void echo_in_batches(int count) {
  for (;;) {
    std::vector<Received> held;
    held.reserve(count);
    for (int i = 0; i < count; ++i) held.push_back(receive());
    for (; !held.empty(); held.pop_back()) {
      REPLYX(held.back().text.data(), held.back().text.size(), , held.back().tag());
    }
  }
}

BOOST_AUTO_TEST_SUITE(threads)

SCENARIO(the_classic_loop) {
  constexpr int kThreads = 10;
  spawn_server("$BACK", kThreads, kQuiet, [] { echo_in_batches(kThreads); });
  const short back = open("$BACK", kThreads);
  // A plain call has not started the package.
  EXPECT_EQ(Thread_Module_Init(nullptr), 0);
  SETMODE(back, 30, 1);
  static int buffers[kThreads];
  static int finished = 0;
  for (int i = 0; i < kThreads; ++i) {
    start([=] {
      for (int round = 0; round < 3; ++round) {
        buffers[i] = i + round;
        EXPECT_EQ(WRITEREADX(back, &buffers[i], 4, 4, , Thread_Current()), CCE);
        Thread_Suspend();
        EXPECT_EQ(buffers[i], i + round);
      }
      ++finished;
    });
  }
  for (Thread_Dispatch(); finished < kThreads; Thread_Dispatch()) {
    short file = -1;
    ThreadImp* thread = nullptr;
    EXPECT_EQ(AWAITIOX(&file, , , &thread), CCE);
    Thread_Ready(thread);
  }
}

SCENARIO(by_default_a_wait_stops_every_thread) {
  spawn_server("$ECHO", 1, 0, echo);
  Thread_Module_Init(nullptr);
  std::string order;
  start([&] {
    char local[] = "local";
    const short file = open("$ECHO");
    EXPECT(WRITEREADX(file, local, 5, 5) == CCE && std::strcmp(local, "local") == 0);
    DELAY(1);
    DELAY(0);
    const short nowait = open("$ECHO", 1);
    EXPECT(WRITEX(nowait, "", 0) == CCE && await().error == 0);
    order += 'a';
  });
  start([&] { order += 'b'; });
  EXPECT(Thread_Run() == 0 && order == "ab");
}

SCENARIO(a_nowait_buffer_cannot_be_in_swapped_frames) {
  open_self(1, 1);
  const short file = open("$SELF", 2);
  Thread_Module_Init(nullptr);
  char in_the_root[4] = {};
  start([&] {
    char local[4] = {};
    EXPECT_STATUS(WRITEREADX(file, local, 4, 4), CCL, file, 22);
    EXPECT_STATUS(WRITEX(file, local, 4), CCL, file, 22);
    EXPECT_STATUS(READUPDATEX(0, local, 4), CCL, 0, 22);
    EXPECT_EQ(await().error, 26);
    EXPECT_EQ(WRITEREADX(file, in_the_root, 4, 4), CCE);
  });
  start(
      [&] {
        char local[4] = {};
        EXPECT(READUPDATEX(0, local, 4) == CCE && await(0).count == 4);
      },
      65536);
  EXPECT_EQ(Thread_Run(), 0);
}

SCENARIO(parked_threads_share_a_waited_file_and_use_their_locals) {
  constexpr int kThreads = 40;
  spawn_server("$BACK", kThreads, kQuiet, [] { echo_in_batches(kThreads); });
  EXPECT_EQ(Guardian_Park_Threads(), 0);
  const short back = open("$BACK");
  for (int i = 0; i < kThreads; ++i) {
    start(
        [=] {
          for (int round = 0; round < 3; ++round) {
            int local[2] = {i * round, -1};
            short count = 0;
            EXPECT_EQ(WRITEREADX(back, local, 4, 8, &count), CCE);
            EXPECT(count == 4 && local[0] == i * round && local[1] == -1);
          }
        },
        i % 4 == 0 ? 65536 : 0);
  }
  EXPECT_EQ(Thread_Run(), 0);
}

SCENARIO(parked_threads_read_receive) {
  Guardian_Park_Threads();
  open_self(0, 2, 0);
  constexpr int kRequesters = 6;
  int messages = 0;
  // More readers than tags: the others wait for a reply to free one.
  for (int i = 0; i < 4; ++i) {
    start([&] {
      for (;;) {
        int local = 0;
        zsys_ddl_receiveinformation_def info;
        const _cc_status code = READUPDATEX(0, &local, sizeof(local));
        if (code == CCL) return EXPECT_EQ(last_error(-1), 16);
        FILE_GETRECEIVEINFO_(&info);
        DELAY(code == CCE ? 1 : 0);
        ++local;
        EXPECT_EQ(REPLYX(&local, code == CCE ? sizeof(local) : 0, , info.z_messagetag), CCE);
        if (++messages == (3 * kRequesters) + 1) return EXPECT_EQ(FILE_CLOSE_(0), 0);
      }
    });
  }
  for (int i = 0; i < kRequesters; ++i) {
    start([=] {
      const short file = open("$SELF");
      int local = i;
      EXPECT(WRITEREADX(file, &local, 4, 4) == CCE && local == i + 1 && FILE_CLOSE_(file) == 0);
    });
  }
  SIGNALTIMEOUT(8);
  EXPECT_EQ(Thread_Run(), 0);
}

SCENARIO(a_parked_readx_passes_readers_that_wait_for_a_tag) {
  Guardian_Park_Threads();
  open_self(0, 1);
  const short file = open("$SELF", 2);
  static char text[8];
  for (int i = 0; i < 2; ++i) start([] { READUPDATEX(0, text, 0); });
  start([] { EXPECT_EQ(READX(0, text, 6), CCE); });
  Thread_Dispatch();
  EXPECT_EQ(WRITEX(file, "held", 4, , 1), CCE);
  DELAY(2);
  EXPECT_EQ(WRITEX(file, "second", 6, , 2), CCE);
  for (int tries = 0; tries < 500 && text[0] == 0; ++tries) DELAY(1);
  EXPECT(std::string(text) == "second");
  EXPECT(FILE_CLOSE_(0) == 0 && Thread_Run() == 0);
}

SCENARIO(a_parked_delay_lets_others_run) {
  Guardian_Park_Threads();
  std::string order;
  start([&] {
    const int64_t begun = Thread_Now();
    DELAY(2);
    EXPECT(Thread_Now() - begun >= 20'000);
    order += 'a';
  });
  start([&] {
    DELAY(0);
    order += 'b';
  });
  start([&] { order += 'c'; });
  EXPECT(Thread_Run() == 0 && order.front() == 'c' && order.size() == 3);
}

SCENARIO(the_masters_awaitiox_runs_threads) {
  Guardian_Park_Threads();
  open_self(1, 1);
  static char request[4];
  bool answered = false;
  start([&] {
    Thread_Sleep(1000);
    answered = WRITEX(open("$SELF"), "late", 4) == CCE;
  });
  // Nothing is outstanding until this thread has run.
  start([] { READUPDATEX(0, request, 4); });
  EXPECT(await().count == 4 && REPLYX() == CCE);
  EXPECT(Thread_Run() == 0 && answered);
}

SCENARIO(a_parked_thread_can_time_out_be_cancelled_or_lose_its_file) {
  Guardian_Park_Threads();
  open_self(1, 4);
  const short waited = open("$SELF");
  const short nowait = open("$SELF", 1);
  ThreadImp* cancelled = start([&] {
    EXPECT_STATUS(WRITEX(waited, "", 0), CCL, waited, 593);
    DELAY(100'000);
  });
  ThreadImp* bereft = start([&] { EXPECT_STATUS(WRITEX(waited, "", 0), CCL, -1, 16); });
  const Received first = receive();
  receive();
  Thread_Ready(bereft);
  Thread_Cancel(cancelled);
  Thread_Dispatch();
  EXPECT(MESSAGESTATUS(first.tag()) == 1 && MESSAGESTATUS() == 0 && FILE_CLOSE_(waited) == 0);
  Thread_Dispatch();
  start([&] { EXPECT(WRITEX(nowait, "", 0, , 5) == CCE && await(nowait, 1).tag == 5); });
  EXPECT_EQ(Thread_Run(), 0);
}

SCENARIO(a_parked_setmode_has_its_nowait_file_to_itself) {
  Guardian_Park_Threads();
  open_self(1, 2, 0);
  const short file = open("$SELF", 1, kNowaitOpen);
  receive();
  EXPECT(REPLYX() == CCE && await(file).error == 0);
  start([=] { EXPECT_EQ(SETMODE(file, 99), CCE); });
  EXPECT_EQ(receive().word(0), -33);
  EXPECT_STATUS(WRITEX(file, "", 0), CCL, file, 27);
  EXPECT_STATUS(SETMODE(file, 99), CCL, file, 27);
  EXPECT(REPLYX() == CCE && Thread_Run() == 0);
  EXPECT(WRITEX(file, "next", 4) == CCE && receive().text == "next");
}

SCENARIO(a_child_of_a_parking_process_starts_afresh) {
  Guardian_Park_Threads();
  open_self(0, 1);
  SIGNALTIMEOUT(100'000);
  const pid_t child = spawn(nullptr, [] {
    EXPECT_EQ(FILE_CLOSE_(0), 16);
    start([] { EXPECT_EQ(WRITEX(open("$SELF"), "child", 5), CCE); });
    EXPECT_EQ(Thread_Run(), 0);
  });
  EXPECT(receive().text == "child" && REPLYX() == CCE && exit_status(child) == 0);
}

BOOST_AUTO_TEST_CASE(a_second_kernel_thread_is_refused) {
  support::check_fault({"FILE_CLOSE_", "another kernel thread"}, [] {
    FILE_CLOSE_(1);
    pthread_t other{};
    const auto body = [](void*) -> void* {
      DELAY(1);
      FILE_CLOSE_(1);
      return nullptr;
    };
    pthread_create(&other, nullptr, body, nullptr);
    pthread_join(other, nullptr);
  });
}

SCENARIO(parked_threads_keep_their_own_errors_and_receive_info) {
  open_self(0, 2);
  const short file = open("$SELF");
  EXPECT_EQ(Guardian_Park_Threads(), 0);
  static int turns = 0;
  const auto meet = [](int all) {
    for (++turns; turns < all;) Thread_Yield();
  };
  for (const int size : {1, 2}) {
    start([=] {
      char text[2] = {};
      EXPECT(open(size == 1 ? "$NOONE" : "$") < 0 && WRITEREADX(file, text, size, size) == CCL);
      meet(4);
      EXPECT(last_error(file) == 300 + size && last_error(-1) == (size == 1 ? 14 : 13));
    });
    start([=] {
      const short tag = receive().tag();
      meet(2);
      zsys_ddl_receiveinformation_def info;
      EXPECT(FILE_GETRECEIVEINFO_(&info) == 0 && info.z_messagetag == tag);
      REPLYX(, , , tag, 300 + info.z_maxreplycount);
    });
  }
  EXPECT(Thread_Run() == 0 && turns == 4);
}

void pass_virtual_days() {
  constexpr int kDay = 8'640'000;
  Thread_Simulation_Options options = THREAD_SIMULATION_OPTIONS_INIT;
  options.flags = THREAD_VIRTUAL_CLOCK;
  EXPECT_EQ(Thread_Simulate(&options), 0);
  const long long before = JULIANTIMESTAMP();
  const auto days = [&] {
    return static_cast<double>(JULIANTIMESTAMP() - before) / (kDay * 10'000.);
  };
  DELAY(kDay);
  EXPECT(days() == 1);
  open_self(1, 1);
  static char message[8];
  EXPECT(SIGNALTIMEOUT(3 * kDay) == CCE && READX(0, message, 8) == CCE);
  EXPECT(await(-1, kDay).error == 40 && days() == 2 && await().error == 6 && days() == 4);
}

SCENARIO(timers_follow_the_virtual_clock) {
  EXPECT_EQ(Thread_Module_Init(nullptr), 0);
  pass_virtual_days();
}

SCENARIO(parked_timers_follow_the_virtual_clock) {
  EXPECT_EQ(Guardian_Park_Threads(), 0);
  pass_virtual_days();
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace

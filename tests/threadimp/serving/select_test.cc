// A select over things of every kind.

#include <array>
#include <atomic>
#include <csignal>
#include <string>
#include <thread>
#include <vector>

#include "tests/threadimp/serving/fixture.h"

namespace {

struct Everything : Connected {
  // Runs in a swapped thread, and says which handler was called.
  std::string choose(Deadline deadline) const {
    std::string what = "nothing";
    select_for(deadline, on_receive(local, [&](auto text) { what = text.value_or("closed"); }),
               on_receive(across, [&](auto text) { what = text.value_or("core closed"); }),
               on_send(outward, 7, [&](bool /*sent*/) { what = "sent"; }),
               on_ready(near, POLLIN, [&] { what = "readable"; }),
               on_set(event, [&] { what = "set"; }),
               on_signal(signals, [&](int number) { what = std::to_string(number); }),
               on_end(worker, [&] { what = "ended"; }));
    return what;
  }

  // The choice of a thread that is waiting when `cause` is called.
  std::string choice_after(const std::function<void()>& cause) const {
    const auto chooser = spawn([this] { return choose(kAmple); });
    Thread_Dispatch();
    cause();
    return chooser.join();
  }

  ~Everything() {
    finish.set();
    worker.join();
  }

  Channel<std::string> local;
  CoreChannel<std::string> across;
  CoreChannel<int> outward;
  Event event;
  Event finish;
  Signals signals{SIGUSR1};
  Thread<> worker = spawn([finish = finish] { finish.wait(); });
};

int select_in_c(std::vector<Thread_Case> cases, size_t expected, int64_t timeout = -1) {
  size_t chosen = 99;
  const int result = Thread_Select(cases.data(), cases.size(), &chosen, timeout);
  return chosen == expected ? result : -1;
}

Thread_Case case_of(int kind, void* object, void* item = nullptr) {
  return {kind, object, item, -1, 0};
}

Thread_Case input_on(int fd) { return {THREAD_CASE_DESCRIPTOR, nullptr, nullptr, fd, POLLIN}; }

}  // namespace

BOOST_FIXTURE_TEST_SUITE(select_over_everything, Everything)

BOOST_AUTO_TEST_CASE(each_kind_ends_the_wait) {
  BOOST_TEST(choose(1ms) == "nothing");
  BOOST_TEST(choice_after([&] { local.send("local"); }) == "local");
  BOOST_TEST(choice_after([&] { std::thread([&] { across.send("across"); }).join(); }) == "across");
  BOOST_TEST(choice_after([&] { BOOST_TEST(*outward.receive() == 7); }) == "sent");
  BOOST_TEST(choice_after([] { std::raise(SIGUSR1); }) == std::to_string(SIGUSR1));
  BOOST_TEST(choice_after([&] { finish.set(); }) == "ended");
  // From here on each stays ready, and an earlier case wins.
  BOOST_TEST(choose(0s) == "ended");
  std::raise(SIGUSR1);
  BOOST_TEST(choose(0s) == std::to_string(SIGUSR1));
  event.set();
  BOOST_TEST(choose(0s) == "set");
  far.write_all("x");
  near.wait_readable();
  BOOST_TEST(choose(0s) == "readable");
  across.close();
  BOOST_TEST(choose(0s) == "core closed");
}

BOOST_AUTO_TEST_CASE(so_do_a_brief_event_input_and_a_close) {
  BOOST_TEST(choice_after([&] { event.set(), event.reset(); }) == "set");
  BOOST_TEST(choice_after([&] { far.write_all("x"); }) == "readable");
  std::array<char, 8> byte{};
  BOOST_TEST(near.read(byte) == 1);
  BOOST_TEST(choice_after([&] { across.close(); }) == "core closed");
  across = CoreChannel<std::string>();
  BOOST_TEST(error_from([&] { choice_after([&] { near.close(); }); }) == EBADF);
  BOOST_TEST(error_from([&] { choose(0s); }) == EBADF);
}

BOOST_AUTO_TEST_CASE(the_cases_that_lose_take_nothing) {
  const auto offer_the_rest = [&] {
    BOOST_TEST((local.try_send("late") == ChannelStatus::timeout));
    BOOST_TEST((across.try_send("late") == ChannelStatus::timeout));
    BOOST_TEST(!outward.try_receive().has_value());
    std::raise(SIGUSR1);
  };
  BOOST_TEST(choice_after([&] { event.set(), event.reset(), offer_the_rest(); }) == "set");
  BOOST_TEST(signals.wait_for(0s).has_value());
  BOOST_TEST(choice_after([&] { across.send("first"), offer_the_rest(); }) == "first");
  BOOST_TEST(signals.wait_for(0s).has_value());
}

BOOST_AUTO_TEST_CASE(cancelling_ends_it_and_thread_ready_does_not) {
  BOOST_TEST(is_cancellable([&] { choose({}); }));
  const auto chooser = spawn([this] { return choose({}); });
  Thread_Dispatch();
  finish.set();
  Thread_Ready(chooser.native_handle());
  BOOST_TEST(chooser.join() == "ended");
}

BOOST_AUTO_TEST_CASE(a_stream_is_ready_with_buffered_input_and_flushes_before_waiting) {
  Stream stream(near);
  stream.queue("hello");
  BOOST_TEST(!select_for(1ms, on_input(stream, [] {})).has_value());
  BOOST_TEST(*Stream(far).read_exactly(5) == "hello");
  far.write_all("one\ntwo\n");
  BOOST_TEST(*stream.read_line(9) == "one");
  BOOST_TEST(select_for(0s, on_input(stream, [] {})).has_value());
}

BOOST_AUTO_TEST_CASE(a_stream_that_cannot_flush_holds_up_no_other_case) {
  Stream stream(near);
  stream.queue(std::string(16 << 20, 'x'));
  BOOST_TEST(!select_for(2ms, on_input(stream, [] {})).has_value());
  event.set();
  BOOST_TEST(select(on_input(stream, [] {}), on_set(event, [] {})) == 1);
  BOOST_TEST(stream.queued() > 0);
  const auto peer = spawn([this] {
    Stream(far).read_exactly(16 << 20);
    far.write_all("done\n");
  });
  select(on_input(stream, [&] { BOOST_TEST(stream.queued() == 0); }));
  BOOST_TEST(*stream.read_line(9) == "done");
  peer.join();
}

BOOST_AUTO_TEST_CASE(a_descriptor_that_is_always_ready_starves_no_one) {
  BOOST_TEST(is_cancellable([this] {
    for (const Deadline end = kAmple; end.timeout() > 0;) select(on_ready(near, POLLOUT, [] {}));
  }));
}

// Selects on both sides, with deadlines that keep running out, race for each item.
BOOST_AUTO_TEST_CASE(every_item_crosses_between_cores_exactly_once) {
  constexpr long kEach = 1500;
  const std::array<CoreChannel<long>, 2> lanes{CoreChannel<long>(0), CoreChannel<long>(1)};
  std::atomic<long> sum = 0;
  std::atomic<long> count = 0;
  Workers({.count = 4}, [&](size_t index) {
    for (long next = 1; index < 2 && next <= kEach;) {
      select_for(20us, on_send(lanes[index], next, [&](bool) { ++next; }),
                 on_send(lanes[1 - index], next, [&](bool) { ++next; }));
    }
    const auto add = [&](std::optional<long> item) { sum += *item, ++count; };
    while (index >= 2 && count < 2 * kEach) {
      select_for(20us, on_receive(lanes[index - 2], add), on_receive(lanes[3 - index], add));
    }
  }).join();
  BOOST_TEST(count == 2 * kEach);
  BOOST_TEST(sum == kEach * (kEach + 1));
}

BOOST_AUTO_TEST_CASE(in_c_bad_cases_are_refused_and_empty_ones_passed_over) {
  int item = 0;
  BOOST_TEST(select_in_c({case_of(0, &item)}, 1) == EINVAL);
  BOOST_TEST(select_in_c({case_of(THREAD_CASE_DEFAULT + 1, &item)}, 1) == EINVAL);
  BOOST_TEST(select_in_c({case_of(THREAD_CASE_CORE_SEND, outward.native_handle(), &item),
                          case_of(THREAD_CASE_CORE_RECEIVE, outward.native_handle(), &item)},
                         2) == EINVAL);
  BOOST_TEST(select_in_c({input_on(-1), input_on(1 << 20)}, 1) == EBADF);
  BOOST_TEST(select_in_c({case_of(THREAD_CASE_EVENT, nullptr), input_on(near.native_handle()),
                          case_of(THREAD_CASE_DEFAULT, nullptr)},
                         2) == 0);
  BOOST_TEST(select_in_c({input_on(near.native_handle())}, 1, 1000) == ETIMEDOUT);
  BOOST_TEST(select_in_c({case_of(THREAD_CASE_EVENT, event.native_handle())}, 1) == EDEADLK);
}

BOOST_AUTO_TEST_CASE(in_c_a_threads_end_leaves_it_to_be_joined) {
  ThreadImp* thread = core_test::start(core_test::kSwapped, [] {}, THREAD_JOINABLE);
  BOOST_TEST(select_in_c({case_of(THREAD_CASE_END, thread)}, 0) == 0);
  Thread_Sleep(1000);
  BOOST_TEST(select_in_c({case_of(THREAD_CASE_END, thread)}, 0, 0) == 0);
  BOOST_TEST(Thread_Join(thread, 0) == 0);
}

BOOST_AUTO_TEST_CASE(in_c_objects_may_be_freed_once_the_wait_has_ended) {
  const int number = SIGUSR2;
  Thread_Event* flag = Thread_Event_New();
  Thread_Signals* caught = Thread_Signals_New(&number, 1);
  int result = 0;
  ThreadImp* thread = core_test::start(core_test::kSwapped, [&] {
    result =
        select_in_c({case_of(THREAD_CASE_EVENT, flag), case_of(THREAD_CASE_SIGNAL, caught)}, 2);
  });
  Thread_Dispatch();
  Thread_Cancel(thread);
  Thread_Event_Free(flag);
  Thread_Signals_Free(caught);
  Thread_Dispatch();
  BOOST_TEST(result == ECANCELED);
}

BOOST_AUTO_TEST_SUITE_END()

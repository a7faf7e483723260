// Worker groups and channels between kernel threads. Boost.Test's checks are made on the first
// kernel thread alone.

#include <sched.h>
#include <sys/resource.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <boost/test/unit_test.hpp>
#include <memory>
#include <numeric>
#include <optional>
#include <stdexcept>
#include <system_error>
#include <thread>
#include <threadimp/threadimp.hpp>
#include <utility>
#include <vector>

#include "tests/support/child.h"
#include "tests/threadimp/core/threads.h"
#include "threadimp/scheduler/interface.h"

namespace {

using namespace std::chrono_literals;
using core_test::kSwapped;
using core_test::start;
using threadimp::ChannelStatus;
using threadimp::CoreChannel;
using threadimp::Workers;

size_t processors() {
  cpu_set_t allowed;
  sched_getaffinity(0, sizeof allowed, &allowed);
  return CPU_COUNT(&allowed);
}

void wait_for_ever(size_t /*index*/, void* /*argument*/) { threadimp::Event().wait(); }

int start_error(const Thread_Workers_Options& options, Thread_Worker_Proc* proc = wait_for_ever) {
  return Thread_Workers_Start(&options, proc, nullptr) == nullptr ? errno : 0;
}

BOOST_FIXTURE_TEST_SUITE(cores, core_test::Package)

BOOST_AUTO_TEST_CASE(there_is_a_worker_for_each_processor) {
  const CoreChannel<std::pair<size_t, int>> reports(processors());
  const Workers workers({.pinned = true}, [reports](size_t index) {
    threadimp::spawn([=] { reports.send({index, processors() == 1 ? sched_getcpu() : -1}); });
  });
  workers.join();
  BOOST_TEST(workers.size() == processors());
  reports.close();
  std::vector<int> where(processors(), -1);
  for (const auto& [index, processor] : reports) where.at(index) = processor;
  std::ranges::sort(where);
  BOOST_TEST(where.front() >= 0);
  BOOST_TEST((std::ranges::adjacent_find(where) == where.end()));
}

BOOST_AUTO_TEST_CASE(a_group_is_joined_by_a_thread_while_others_run) {
  const Thread_Workers_Options options{sizeof options, 3, 0, nullptr, 0};
  std::atomic<int> cancelled = 0;
  Thread_Workers* workers = Thread_Workers_Start(
      &options,
      [](size_t /*index*/, void* count) {
        Thread_Suspend();
        *static_cast<std::atomic<int>*>(count) += Thread_Cancelled();
      },
      &cancelled);
  int result = -1;
  start(kSwapped, [&] { result = Thread_Workers_Join(workers, -1); });
  BOOST_TEST(Thread_Workers_Join(workers, 2000) == ETIMEDOUT);
  // Thread_Suspend misses a cancellation that comes before it.
  do {
    Thread_Workers_Cancel(workers);
  } while (Thread_Workers_Join(workers, 1000) == ETIMEDOUT);
  BOOST_TEST(Thread_Run() == 0);
  BOOST_TEST(result == 0);
  BOOST_TEST(cancelled == 3);
  Thread_Workers_Cancel(workers);
  Thread_Workers_Free(workers);
}

BOOST_AUTO_TEST_CASE(a_workers_exception_cancels_the_others_and_reaches_the_joiner) {
  const auto run = [] {
    const Workers workers({.count = 3}, [](size_t index) {
      threadimp::Scope scope;
      scope.spawn(wait_for_ever, 0, nullptr);
      if (index == 1) throw std::runtime_error("failed");
    });
  };
  BOOST_CHECK_THROW(run(), std::runtime_error);
}

BOOST_AUTO_TEST_CASE(cancelling_the_owner_of_a_group_ends_the_group) {
  const auto owner = threadimp::spawn([] {
    const Workers workers({.count = 2}, [](size_t index) { wait_for_ever(index, nullptr); });
  });
  BOOST_TEST(!owner.wait_for(1ms));
  owner.cancel();
  BOOST_TEST(owner.wait_for(1min));
}

BOOST_AUTO_TEST_CASE(every_item_crosses_once_and_in_its_senders_order) {
  constexpr int kSenders = 7;
  constexpr int kEach = 300;
  using Item = std::unique_ptr<std::pair<int, int>>;
  for (const size_t capacity : {0, 4}) {
    const CoreChannel<Item> items(capacity);
    const auto produce = [items](int sender) {
      for (int serial = 0; serial < kEach; ++serial) {
        Item item = std::make_unique<std::pair<int, int>>(sender, serial);
        const auto offer = [&] { return items.send_for(std::move(item), serial % 3 * 10us); };
        while (offer() != ChannelStatus::success) std::this_thread::yield();
      }
    };
    std::array<std::atomic<int>, kSenders * kEach> arrivals{};
    std::atomic<int> out_of_order = 0;
    const auto consume = [&] {
      std::array<int, kSenders> next{};
      while (true) {
        const threadimp::Received<Item> got = items.receive_for(20us);
        if (got.status == ChannelStatus::closed) return;
        if (!got) continue;
        const auto [sender, serial] = **got;
        ++arrivals.at((sender * kEach) + serial);
        if (serial < std::exchange(next.at(sender), serial + 1)) ++out_of_order;
      }
    };
    std::thread plain_consumer(consume);
    std::thread plain_producer(produce, kSenders - 1);
    threadimp::Scope consumers;
    consumers.spawn(consume);
    consumers.spawn({.stack_bytes = 256 << 10}, consume);
    Workers({.count = 2}, [&](size_t index) {
      for (int each = 0; each < 3; ++each) threadimp::spawn(produce, (index * 3) + each);
    }).join();
    plain_producer.join();
    items.close();
    consumers.join();
    plain_consumer.join();
    BOOST_TEST(std::ranges::all_of(arrivals, [](int count) { return count == 1; }));
    BOOST_TEST(out_of_order == 0);
  }
}

// Several words, so that a slot that is read while it is written shows.
struct Numbered {
  long sender, serial, sum;
};

// Each kernel thread takes turns at every way of sending or receiving, and the channel is closed in
// mid-stream. What was sent must be just what is received.
void stress(size_t capacity, int senders, int receivers) {
  constexpr long kItems = 20'000;
  const CoreChannel<Numbered> channel(capacity);
  std::vector<std::vector<char>> notes(senders, std::vector<char>(kItems));
  std::vector<long> sent(senders);
  std::atomic<long> received = 0;
  std::atomic<int> errors = 0;
  const auto offer = [&](Numbered item) {
    bool is_sent = false;
    switch (item.serial / 100 % 4) {
      case 0:
        return channel.send_for(item, 40us);
      case 1:
        if (const auto status = channel.try_send(item); status != ChannelStatus::timeout)
          return status;
        [[fallthrough]];
      case 2:
        return channel.send_for(item, {});
      default:
        threadimp::select(threadimp::on_send(channel, item, [&](bool done) { is_sent = done; }));
        return is_sent ? ChannelStatus::success : ChannelStatus::closed;
    }
  };
  const auto produce = [&](int sender) {
    for (long& serial = sent[sender]; serial < kItems; ++serial) {
      notes[sender][serial] = 1;
      ChannelStatus status = ChannelStatus::timeout;
      while (status == ChannelStatus::timeout) status = offer({sender, serial, sender + serial});
      if (status == ChannelStatus::closed) return;
    }
    channel.close();
  };
  const auto take = [&](long turn) {
    std::optional<Numbered> item;
    if (turn / 100 % 3 == 0) item = channel.receive_for(turn % 2 * 40us);
    if (turn / 100 % 3 == 1) {
      threadimp::select(
          threadimp::on_receive(channel, [&](std::optional<Numbered> got) { item = got; }));
    }
    return item ? item : channel.receive();
  };
  const auto consume = [&] {
    std::vector<long> next(senders);
    for (long turn = 0; const std::optional<Numbered> item = take(turn); ++turn) {
      const auto [sender, serial, sum] = *item;
      if (sum != sender + serial || serial < std::exchange(next.at(sender), serial + 1) ||
          ++notes.at(sender).at(serial) != 2 || (turn % 64 == 0 && channel.size() > capacity)) {
        ++errors;
      }
      received.fetch_add(1, std::memory_order_relaxed);
    }
  };
  {
    std::vector<std::jthread> threads;
    for (int each = 0; each < senders; ++each) threads.emplace_back(produce, each);
    for (int each = 0; each < receivers; ++each) threads.emplace_back(consume);
  }
  BOOST_TEST(errors == 0);
  BOOST_TEST(received >= kItems);
  BOOST_TEST(received == std::reduce(sent.begin(), sent.end()));
}

BOOST_AUTO_TEST_CASE(a_busy_buffer_loses_repeats_and_reorders_nothing) {
  stress(1000, 1, 1);
  stress(64, 4, 1);
  stress(64, 1, 4);
  stress(3, 3, 3);
}

BOOST_AUTO_TEST_CASE(a_receiver_may_free_the_channel_as_soon_as_it_has_the_last_item) {
  for (int round = 0; round < 200; ++round) {
    Thread_Core_Channel* channel = Thread_Core_Channel_New(2, sizeof(int));
    const std::jthread sender([=] {
      for (const int value : {1, 2, 3}) Thread_Core_Channel_Send(channel, &value, -1);
    });
    int value = 0;
    while (value != 3) BOOST_REQUIRE(Thread_Core_Channel_Receive(channel, &value, -1) == 0);
    Thread_Core_Channel_Free(channel);
  }
}

BOOST_AUTO_TEST_CASE(waiters_are_served_in_order_and_a_late_cancellation_loses_nothing) {
  Thread_Core_Channel* channel = Thread_Core_Channel_New(0, sizeof(int));
  std::vector<int> results(5);
  const auto receive = [](intptr_t from, intptr_t result, intptr_t /*p3*/) {
    int value = 0;
    const int error =
        Thread_Core_Channel_Receive(reinterpret_cast<Thread_Core_Channel*>(from), &value, -1);
    *reinterpret_cast<int*>(result) = error == 0 ? value : -error;
  };
  std::vector<ThreadImp*> threads;
  for (int& result : results) {
    threads.push_back(Thread_Create(receive, reinterpret_cast<intptr_t>(channel),
                                    reinterpret_cast<intptr_t>(&result), 0));
  }
  Thread_Dispatch();
  threadimp::sched::kill(threads[0]);
  Thread_Cancel(threads[1]);
  Thread_Dispatch();
  Thread_Cancel(threads[2]);
  std::thread([&] {
    for (const int value : {1, 2}) Thread_Core_Channel_Send(channel, &value, 0);
    Thread_Core_Channel_Close(channel);
    Thread_Core_Channel_Free(channel);
  }).join();
  BOOST_TEST(Thread_Run() == 0);
  BOOST_TEST((results == std::vector{0, -ECANCELED, 1, 2, -EPIPE}));
}

BOOST_AUTO_TEST_CASE(a_receiver_is_woken_beside_threads_that_never_wait) {
  const CoreChannel<int> channel;
  const auto receiver = threadimp::spawn([channel] { return *channel.receive(); });
  Thread_Dispatch();
  std::thread sender([channel] { channel.send(9); });
  while (!receiver.done()) threadimp::this_thread::yield();
  sender.join();
  BOOST_TEST(receiver.join() == 9);
}

BOOST_AUTO_TEST_CASE(a_bad_start_runs_no_worker) {
  constexpr size_t kSize = sizeof(Thread_Workers_Options);
  const Thread_Module_Options absurd{sizeof absurd, SIZE_MAX, 0};
  BOOST_TEST(start_error({kSize, 2, 0, nullptr, 0}, nullptr) == EINVAL);
  BOOST_TEST(start_error({kSize, THREAD_WORKERS_MAX + 1, 0, nullptr, 0}) == EINVAL);
  BOOST_TEST(start_error({kSize, 2, SIZE_MAX, nullptr, 0}) == EINVAL);
  BOOST_TEST(start_error({kSize, 2, 0, &absurd, 0}) == EINVAL);
  BOOST_TEST(start_error({kSize, 2, 0, nullptr, 2}) == EINVAL);

  // Enough descriptors for some of the workers.
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  const rlimit few{24, limit.rlim_max};
  setrlimit(RLIMIT_NOFILE, &few);
  const int error = start_error({kSize, 24, 0, nullptr, 0});
  setrlimit(RLIMIT_NOFILE, &limit);
  BOOST_TEST(error == EMFILE);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace

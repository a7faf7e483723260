// The C++ API beside Boost.Fiber's, with the same program on both sides. Our threads are swapped,
// and the fibers take their stacks from a pool.
//
//   mutex        one thread locks and unlocks
//   spawn, join  the main thread spawns a thread that does nothing, and joins it
//   channel      one thread sends integers and another sums them; the time is per item
//   cores        the same between two kernel threads, each with its own scheduler
//   memory       the growth of resident memory for each of 100,000 threads that wait for an event

#include <boost/fiber/buffered_channel.hpp>
#include <boost/fiber/mutex.hpp>
#include <boost/fiber/unbuffered_channel.hpp>
#include <mutex>
#include <stdexcept>
#include <thread>
#include <threadimp/threadimp.hpp>

#include "tests/bench/harness.h"
#include "tests/bench/server_process.h"
#include "tests/bench/workloads/fibers.h"

namespace {

namespace fibers = boost::fibers;

constexpr long kItems = 200'000;

// For the quickest work, and where starting a kernel thread must not count.
constexpr long kManyItems = 2'000'000;

// Boost.Fiber's buffer holds one less than its size, which is a power of two.
constexpr size_t kCapacity = 1023;

template <typename Mutex>
double time_mutex() {
  Mutex mutex;
  return bench::nanoseconds_per(kManyItems, [&] {
    for (long round = 0; round < kManyItems; ++round) {
      const std::lock_guard lock(mutex);
      bench::do_not_optimize(mutex);
    }
  });
}

template <typename Spawn>
double time_joins(Spawn spawn) {
  return bench::nanoseconds_per(kItems, [&] {
    for (long round = 0; round < kItems; ++round) spawn([] {}).join();
  });
}

constexpr auto spawn_thread = [](auto body) { return threadimp::spawn(body); };
constexpr auto spawn_fiber = [](auto body) { return bench::pooled_fiber(body); };

// Of a channel's two ends. Left to itself, the kernel may run two kernel threads on one processor.
enum class Placing { kOneScheduler, kAnywhere, kPinned };

template <Placing kPlacing = Placing::kOneScheduler, typename Channel, typename Spawn>
double time_channel(Channel&& channel, Spawn spawn) {
  constexpr long kCount = kPlacing == Placing::kOneScheduler ? kItems : kManyItems;
  long sum = 0;
  const auto produce = [&] {
    for (long item = 0; item < kCount; ++item) {
      if constexpr (requires { channel.send(item); }) {
        channel.send(item);
      } else {
        channel.push(item);
      }
    }
    channel.close();
  };
  const double time = bench::nanoseconds_per(kCount, [&] {
    auto consumer = spawn([&] {
      long own = 0;  // `sum` may share a cache line with what the producer reads.
      for (const long item : channel) own += item;
      sum = own;
    });
    std::jthread other;
    if constexpr (kPlacing != Placing::kOneScheduler) {
      if (kPlacing == Placing::kPinned) bench::pin(true);
      other = std::jthread([&] {
        if (kPlacing == Placing::kPinned) bench::pin(false);
        spawn(produce).join();
      });
    } else {
      spawn(produce).join();
    }
    consumer.join();
  });
  if (sum != kCount * (kCount - 1) / 2) throw std::logic_error("items were lost");
  return time;
}

template <Placing kPlacing>
void compare_across(const bench::Suite& suite, const char* name) {
  const auto ours = [] {
    return time_channel<kPlacing>(threadimp::CoreChannel<long>(kCapacity), spawn_thread);
  };
  const auto theirs = [] {
    return time_channel<kPlacing>(fibers::buffered_channel<long>(kCapacity + 1), spawn_fiber);
  };
  suite.compare(name, "ns", ours, {{"Boost.Fiber", theirs, bench::at_most(0.5)}});
}

double bytes_per_waiting_thread() {
  constexpr size_t kThreads = 100'000;
  const threadimp::Event event;
  threadimp::Scope scope;
  const size_t before = bench::resident_bytes();
  for (size_t count = 0; count < kThreads; ++count) scope.spawn([event] { event.wait(); });
  Thread_Dispatch();
  const size_t after = bench::resident_bytes();
  event.set();
  return static_cast<double>(after - before) / kThreads;
}

}  // namespace

int main(int argc, char** argv) {
  const bench::Suite suite("The C++ API", argc, argv);
  suite.figure(
      "waiting C++ thread", "B", [] { return bench::in_child(bytes_per_waiting_thread); },
      bench::at_most(300));
  suite.compare("mutex lock and unlock", "ns", time_mutex<threadimp::Mutex>,
                {{"Boost.Fiber", time_mutex<fibers::mutex>, bench::at_most(0.3)}});
  suite.compare("spawn and join", "ns", [] { return time_joins(spawn_thread); },
                {{"Boost.Fiber", [] { return time_joins(spawn_fiber); }, bench::at_most(0.3)}});
  suite.compare("unbuffered channel", "ns",
                [] { return time_channel(threadimp::Channel<long>(), spawn_thread); },
                {{"Boost.Fiber",
                  [] { return time_channel(fibers::unbuffered_channel<long>(), spawn_fiber); }}});
  suite.compare("buffered channel", "ns",
                [] { return time_channel(threadimp::Channel<long>(kCapacity), spawn_thread); },
                {{"Boost.Fiber", [] {
                    return time_channel(fibers::buffered_channel<long>(kCapacity + 1), spawn_fiber);
                  }}});
  compare_across<Placing::kAnywhere>(suite, "channel between cores");
  compare_across<Placing::kPinned>(suite, "channel between cores, pinned");
}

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
#include "tests/bench/workloads/fibers.h"

namespace {

namespace fibers = boost::fibers;

constexpr long kItems = 200'000;

// Boost.Fiber's buffer holds one less than its size, which is a power of two.
constexpr size_t kCapacity = 1023;

template <typename Mutex>
double time_mutex() {
  Mutex mutex;
  return bench::nanoseconds_per(kItems, [&] {
    for (long round = 0; round < kItems; ++round) {
      const std::lock_guard lock(mutex);
      bench::do_not_optimize(round);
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

template <typename Channel, typename Spawn>
double time_channel(Channel&& channel, Spawn spawn, bool across_cores = false) {
  long sum = 0;
  const auto produce = [&] {
    for (long item = 0; item < kItems; ++item) {
      if constexpr (requires { channel.send(item); }) {
        channel.send(item);
      } else {
        channel.push(item);
      }
    }
    channel.close();
  };
  const double time = bench::nanoseconds_per(kItems, [&] {
    auto consumer = spawn([&] {
      for (const long item : channel) sum += item;
    });
    const auto run_producer = [&] { spawn(produce).join(); };
    std::jthread other;
    if (across_cores) {
      other = std::jthread(run_producer);
    } else {
      run_producer();
    }
    consumer.join();
  });
  if (sum != kItems * (kItems - 1) / 2) throw std::logic_error("items were lost");
  return time;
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
  suite.figure("waiting C++ thread", "B", [] { return bench::in_child(bytes_per_waiting_thread); });
  suite.compare("mutex lock and unlock", "ns", time_mutex<threadimp::Mutex>,
                {{"Boost.Fiber", time_mutex<fibers::mutex>}});
  suite.compare("spawn and join", "ns", [] { return time_joins(spawn_thread); },
                {{"Boost.Fiber", [] { return time_joins(spawn_fiber); }}});
  suite.compare("unbuffered channel", "ns",
                [] { return time_channel(threadimp::Channel<long>(), spawn_thread); },
                {{"Boost.Fiber",
                  [] { return time_channel(fibers::unbuffered_channel<long>(), spawn_fiber); }}});
  suite.compare("buffered channel", "ns",
                [] { return time_channel(threadimp::Channel<long>(kCapacity), spawn_thread); },
                {{"Boost.Fiber", [] {
                    return time_channel(fibers::buffered_channel<long>(kCapacity + 1), spawn_fiber);
                  }}});
  suite.compare(
      "channel between cores", "ns",
      [] { return time_channel(threadimp::CoreChannel<long>(kCapacity), spawn_thread, true); },
      {{"Boost.Fiber", [] {
          return time_channel(fibers::buffered_channel<long>(kCapacity + 1), spawn_fiber, true);
        }}});
}

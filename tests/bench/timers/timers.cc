// Cancelling a timer and arming another while many are pending. Swapped sleepers with random
// deadlines, all hours away, make the pending ones.
//
// Random: one of the sleepers, chosen at random, is woken and sleeps again. Its record, its frames
// and its timer are all out of the cache if there are many, as a server's would be.
//
// Newest: two threads hand a semaphore back and forth, each wait with a random timeout in the same
// range, which the other's post cancels. This is the best case, since no sleeper is touched.
//
// With no timeout: the same as random, but the sleepers suspend. They still draw their numbers.
//
// Timed hand-off: the same as newest, but every timeout is 10 s. State Threads has no semaphore, so
// it waits for conditions. It counts timeouts from a clock that it reads only when it is idle.

#include <st.h>
#include <threadimp.h>

#include <array>
#include <cstdlib>
#include <random>
#include <vector>

#include "tests/bench/harness.h"

namespace {

constexpr size_t kWaits = 500'000;
constexpr int64_t kHour = 3'600'000'000;

constexpr int64_t kTenSeconds = 10'000'000;
constexpr size_t kSleepersBeside = 10'000;

std::mt19937_64 random_source(1);
std::vector<ThreadImp*> sleepers;
size_t wakes = 0;

int64_t random_timeout() { return kHour + static_cast<int64_t>(random_source() % kHour); }

void sleep_long(intptr_t /*p1*/, intptr_t /*p2*/, intptr_t /*p3*/) {
  for (;; ++wakes) Thread_Sleep(random_timeout());
}

void suspend(intptr_t /*p1*/, intptr_t /*p2*/, intptr_t /*p3*/) {
  for (;; ++wakes) {
    random_timeout();
    Thread_Suspend();
  }
}

void wake_at_random(intptr_t /*p1*/, intptr_t /*p2*/, intptr_t /*p3*/) {
  for (size_t left = kWaits; left > 0; --left) {
    Thread_Ready(sleepers[random_source() % sleepers.size()]);
    Thread_Yield();
  }
  if (wakes != kWaits) std::abort();
}

int64_t ten_seconds() { return kTenSeconds; }

template <auto kTimeout>
void hand_over(intptr_t own, intptr_t other, intptr_t /*p3*/) {
  for (size_t left = kWaits; left > 0; --left) {
    if (Thread_Semaphore_Wait(reinterpret_cast<Thread_Semaphore*>(own), kTimeout()) != 0) {
      std::abort();
    }
    Thread_Semaphore_Post(reinterpret_cast<Thread_Semaphore*>(other));
  }
}

double cancel_random() {
  Thread_Create_Static(0, wake_at_random, 0, 0, 0);
  return bench::nanoseconds_per(kWaits, Thread_Dispatch);
}

template <auto kTimeout>
double cancel_newest() {
  const auto first = reinterpret_cast<intptr_t>(Thread_Semaphore_New(0));
  const auto second = reinterpret_cast<intptr_t>(Thread_Semaphore_New(1));
  Thread_Create_Static(0, hand_over<kTimeout>, first, second, 0);
  Thread_Create_Static(0, hand_over<kTimeout>, second, first, 0);
  return bench::nanoseconds_per(2 * kWaits, Thread_Dispatch);
}

double state_threads_hand_off() {
  static std::array<st_cond_t, 2> turns;
  st_init();
  st_randomize_stacks(1);
  turns = {st_cond_new(), st_cond_new()};
  const auto sleep = [](void* /*unused*/) -> void* {
    st_usleep(random_timeout());
    return nullptr;
  };
  for (size_t left = kSleepersBeside; left > 0; --left) st_thread_create(sleep, nullptr, 0, 0);
  st_usleep(0);
  // The first signal finds no waiter, so the last thread to finish makes up for it.
  const auto take_turns = [](void* side) -> void* {
    const auto own = reinterpret_cast<size_t>(side);
    for (size_t left = kWaits; left > 0; --left) {
      st_cond_signal(turns[1 - own]);
      if (st_cond_timedwait(turns[own], kTenSeconds) != 0) std::abort();
    }
    st_cond_signal(turns[1 - own]);
    return nullptr;
  };
  st_thread_t first = st_thread_create(take_turns, nullptr, 1, 0);
  st_thread_t second = st_thread_create(take_turns, reinterpret_cast<void*>(1), 1, 0);
  return bench::nanoseconds_per(2 * kWaits, [&] {
    st_thread_join(first, nullptr);
    st_thread_join(second, nullptr);
  });
}

bench::Measurement among(size_t pending, double (*measure)(), Thread_Proc* sleep = sleep_long) {
  return [=] {
    return bench::in_child([=] {
      Thread_Module_Init(nullptr);
      sleepers.resize(pending);
      for (ThreadImp*& sleeper : sleepers) sleeper = Thread_Create(sleep, 0, 0, 0);
      Thread_Dispatch();
      return measure();
    });
  };
}

}  // namespace

int main(int argc, char** argv) {
  const bench::Suite suite("Timers", argc, argv);
  suite.compare("timed hand-off beside 10,000 sleepers", "ns",
                among(kSleepersBeside, cancel_newest<ten_seconds>),
                {{"State Threads", [] { return bench::in_child(state_threads_hand_off); },
                  bench::at_most(0.2)}});
  suite.compare("a random timer of 1,000,000 pending", "ns", among(1'000'000, cancel_random),
                {{"with no timeout", among(1'000'000, cancel_random, suspend), bench::at_most(1.4)},
                 {"1,000 pending", among(1000, cancel_random), bench::at_most(4)}},
                5);
  suite.compare("the newest timer of 1,000,000 pending", "ns",
                among(1'000'000, cancel_newest<random_timeout>),
                {{"1,000 pending", among(1000, cancel_newest<random_timeout>), bench::at_most(4)}},
                5);
}

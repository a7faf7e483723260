// Cancelling a timer and arming another while many are pending. Swapped sleepers with random
// deadlines, all hours away, make the pending ones.
//
// Random: one of the sleepers, chosen at random, is woken and sleeps again. Its record, its frames
// and its timer are all out of the cache if there are many, as a server's would be.
//
// Newest: two threads hand a semaphore back and forth, each wait with a random timeout in the same
// range, which the other's post cancels. This is the best case, since no sleeper is touched.

#include <threadimp.h>

#include <cstdlib>
#include <random>
#include <vector>

#include "tests/bench/harness.h"

namespace {

constexpr size_t kWaits = 500'000;
constexpr int64_t kHour = 3'600'000'000;

std::mt19937_64 random_source(1);
std::vector<ThreadImp*> sleepers;
size_t wakes = 0;

int64_t random_timeout() { return kHour + static_cast<int64_t>(random_source() % kHour); }

void sleep_long(intptr_t /*p1*/, intptr_t /*p2*/, intptr_t /*p3*/) {
  for (;; ++wakes) Thread_Sleep(random_timeout());
}

void wake_at_random(intptr_t /*p1*/, intptr_t /*p2*/, intptr_t /*p3*/) {
  for (size_t left = kWaits; left > 0; --left) {
    Thread_Ready(sleepers[random_source() % sleepers.size()]);
    Thread_Yield();
  }
  if (wakes != kWaits) std::abort();
}

void hand_over(intptr_t own, intptr_t other, intptr_t /*p3*/) {
  for (size_t left = kWaits; left > 0; --left) {
    if (Thread_Semaphore_Wait(reinterpret_cast<Thread_Semaphore*>(own), random_timeout()) != 0) {
      std::abort();
    }
    Thread_Semaphore_Post(reinterpret_cast<Thread_Semaphore*>(other));
  }
}

double cancel_random() {
  Thread_Create_Static(0, wake_at_random, 0, 0, 0);
  return bench::nanoseconds_per(kWaits, Thread_Dispatch);
}

double cancel_newest() {
  const auto first = reinterpret_cast<intptr_t>(Thread_Semaphore_New(0));
  const auto second = reinterpret_cast<intptr_t>(Thread_Semaphore_New(1));
  Thread_Create_Static(0, hand_over, first, second, 0);
  Thread_Create_Static(0, hand_over, second, first, 0);
  return bench::nanoseconds_per(2 * kWaits, Thread_Dispatch);
}

bench::Measurement among(size_t pending, double (*measure)()) {
  return [=] {
    return bench::in_child([=] {
      Thread_Module_Init(nullptr);
      sleepers.resize(pending);
      for (ThreadImp*& sleeper : sleepers) sleeper = Thread_Create(sleep_long, 0, 0, 0);
      Thread_Dispatch();
      return measure();
    });
  };
}

}  // namespace

int main(int argc, char** argv) {
  const bench::Suite suite("Timers", argc, argv);
  const auto compare = [&](const char* name, double (*measure)()) {
    suite.compare(name, "ns", among(1'000'000, measure),
                  {{"1,000 pending", among(1000, measure), bench::at_most(4)}}, 5);
  };
  compare("a random timer of 1,000,000 pending", cancel_random);
  compare("the newest timer of 1,000,000 pending", cancel_newest);
}

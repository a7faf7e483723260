// Arming and cancelling a timer while many are pending. Sleepers with random deadlines, all hours
// away, make the pending ones. Two threads then hand a semaphore back and forth, each wait with a
// random timeout in the same range, which the other's post cancels.

#include <threadimp.h>

#include <cstdlib>
#include <random>

#include "tests/bench/harness.h"

namespace {

constexpr size_t kWaits = 500'000;
constexpr int64_t kHour = 3'600'000'000;

int64_t random_timeout() {
  static std::mt19937_64 random(1);
  return kHour + static_cast<int64_t>(random() % kHour);
}

void sleep_long(intptr_t /*p1*/, intptr_t /*p2*/, intptr_t /*p3*/) {
  Thread_Sleep(random_timeout());
}

void hand_over(intptr_t own, intptr_t other, intptr_t /*p3*/) {
  for (size_t left = kWaits; left > 0; --left) {
    if (Thread_Semaphore_Wait(reinterpret_cast<Thread_Semaphore*>(own), random_timeout()) != 0) {
      std::abort();
    }
    Thread_Semaphore_Post(reinterpret_cast<Thread_Semaphore*>(other));
  }
}

double arm_and_cancel(size_t pending) {
  return bench::in_child([=] {
    Thread_Module_Init(nullptr);
    for (size_t index = 0; index < pending; ++index) Thread_Create(sleep_long, 0, 0, 0);
    Thread_Dispatch();
    const auto first = reinterpret_cast<intptr_t>(Thread_Semaphore_New(0));
    const auto second = reinterpret_cast<intptr_t>(Thread_Semaphore_New(1));
    Thread_Create_Static(0, hand_over, first, second, 0);
    Thread_Create_Static(0, hand_over, second, first, 0);
    return bench::nanoseconds_per(2 * kWaits, Thread_Dispatch);
  });
}

}  // namespace

int main(int argc, char** argv) {
  const bench::Suite suite("Timers", argc, argv);
  suite.compare(
      "arm and cancel, 1,000,000 pending", "ns", [] { return arm_and_cancel(1'000'000); },
      {{"1,000 pending", [] { return arm_and_cancel(1000); }, bench::at_most(4)}}, 5);
}

#include "threadimp/personality/empire/wall_clock.h"

#include <algorithm>
#include <cstdint>

#include "threadimp/lineage/polled.h"

namespace threadimp::empire {
namespace {

using personality::Deadline;

constexpr int64_t kSecond = 1'000'000'000;
constexpr int64_t kTolerance = 100'000;  // How far off the offset between the clocks may be.

int64_t wall_now() {
  timespec now{};
  clock_gettime(CLOCK_REALTIME, &now);
  return (now.tv_sec * kSecond) + now.tv_nsec;
}

// The wall clock less the monotonic one. It changes only when the wall clock has been set.
int64_t clock_offset() {
  static int64_t offset = 0;
  const Deadline before = personality::now();
  const int64_t wall = wall_now();
  const Deadline after = personality::now();
  if (offset < wall - after - kTolerance || offset > wall - before + kTolerance) {
    offset = wall - before;  // If in doubt, wake early: that is noticed and put right.
  }
  return offset;
}

}  // namespace

Deadline deadline_for(time_t until) {
  constexpr time_t kLatest = personality::kForever / kSecond * 7 / 8;  // Past the year 2200.
  const int64_t wall = std::clamp<time_t>(until, 0, kLatest) * kSecond;
  return std::max(wall - clock_offset() - kTolerance, personality::kLongAgo);
}

// The whole process naps, since a wait would let later sleepers overtake this one.
bool await_second(time_t until) {
  constexpr timespec kNap{0, kTolerance};
  while (std::time(nullptr) < until) {
    if ((wall_now() + (10 * kTolerance)) / kSecond != until) return false;
    nanosleep(&kNap, nullptr);
  }
  return true;
}

}  // namespace threadimp::empire

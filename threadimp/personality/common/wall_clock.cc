#include "threadimp/personality/common/wall_clock.h"

#include <algorithm>
#include <cstdint>

#include "threadimp/personality/common/polled.h"
#include "threadimp/poller/sys.h"

namespace threadimp::personality {
namespace {

constexpr int64_t kSecond = 1'000'000'000;
constexpr int64_t kTolerance = 100'000;  // How far off the offset between the clocks may be.

int64_t wall_now() {
  timespec wall{};
  clock_gettime(CLOCK_REALTIME, &wall);
  return (wall.tv_sec * kSecond) + wall.tv_nsec;
}

// The wall clock less the monotonic one. It changes only when the wall clock has been set.
int64_t clock_offset() {
  static int64_t offset = 0;
  const Deadline before = now();
  const int64_t wall = wall_now();
  const Deadline after = now();
  if (offset < wall - after - kTolerance || offset > wall - before + kTolerance) {
    offset = wall - before;  // If in doubt, wake early: that is noticed and put right.
  }
  return offset;
}

}  // namespace

Deadline deadline_for(time_t until) {
  constexpr time_t kLatest = kForever / kSecond * 7 / 8;  // Past the year 2200.
  until = std::clamp<time_t>(until, 0, kLatest);
  if (clock_is_replaced()) {
    const time_t left = std::max<time_t>(until - std::time(nullptr), 0);
    return std::min(add_microseconds(now(), left * 1'000'000), kForever - 1);
  }
  return std::max((until * kSecond) - clock_offset() - kTolerance, kLongAgo);
}

// The whole process naps, since a wait would let later sleepers overtake this one.
bool await_second(time_t until) {
  if (clock_is_replaced()) return true;
  constexpr timespec kNap{0, kTolerance};
  while (std::time(nullptr) < until) {
    if ((wall_now() + (10 * kTolerance)) / kSecond != until) return false;
    sys::clock_nanosleep(CLOCK_MONOTONIC, 0, &kNap, nullptr);
  }
  return true;
}

}  // namespace threadimp::personality

// Time points of the standard clocks, which go on in real time under the virtual clock.
//
// A program gets a time point by adding to a reading of its clock, and means "so long after that
// reading". When it took the reading is not known, so a point is measured from the present. But a
// periodic loop adds to one reading again and again. Its points all end in the same nanoseconds, as
// two readings hardly ever do, and so can be measured from the virtual time of the first.

#include <algorithm>
#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <threadimp/wait.hpp>

#include "threadimp/scheduler/interface.h"

namespace threadimp {
namespace {

constexpr int64_t kNanosecondsPerMillisecond = 1'000'000;

// The time points that differ from one another by whole milliseconds.
struct Series {
  int64_t ending = 0;  // Never 0 once it is in use, since rounded readings all end in that.
  long double first_reading = 0;
  sched::Deadline began = 0;
};

// The most recently used come first.
constinit std::array<Series, 64> recent{};
constinit std::mutex recent_mutex;

void warn_of_guess() {
  static constinit std::atomic_flag has_warned;
  if (!sched::replaced_clock_has_moved() || has_warned.test_and_set()) return;
  sched::warn("the virtual clock",
              "a time point of a real clock is measured from now, and not from when that clock was "
              "read; threadimp::SchedulerClock is exact");
}

[[gnu::noinline]] long double virtual_nanoseconds_until(long double time, long double reading) {
  constexpr auto kFarthest = static_cast<long double>(INT64_MAX);
  if (time <= 0 || time >= kFarthest) return time - reading;
  const int64_t ending = static_cast<int64_t>(time) % kNanosecondsPerMillisecond;
  if (ending == 0) {
    warn_of_guess();
    return time - reading;
  }
  const std::lock_guard lock(recent_mutex);
  auto* series = std::ranges::find(recent.begin(), recent.end() - 1, ending, &Series::ending);
  // A coarse clock gives the same reading twice.
  if (series->ending != ending || series->first_reading == reading) {
    warn_of_guess();
    *series = {ending, reading, sched::now()};
  }
  std::rotate(recent.begin(), series, series + 1);
  const Series& found = recent.front();
  return time - found.first_reading - static_cast<long double>(sched::now() - found.began);
}

}  // namespace

double detail::microseconds_until(long double time, long double reading) noexcept {
  const long double nanoseconds =
      sched::clock_is_replaced() ? virtual_nanoseconds_until(time, reading) : time - reading;
  return static_cast<double>(nanoseconds / 1000);
}

}  // namespace threadimp

#ifndef THREADIMP_SCHEDULER_CLOCK_H_
#define THREADIMP_SCHEDULER_CLOCK_H_

#include <cstdint>
#include <ctime>

#include "threadimp/scheduler/interface.h"

namespace threadimp::internal {

using sched::Deadline;
using sched::kAtOnce;
using sched::kForever;

constexpr int64_t kNanosecondsPerSecond = 1'000'000'000;

inline Deadline monotonic_now() {
  timespec time{};
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (time.tv_sec * kNanosecondsPerSecond) + time.tv_nsec;
}

inline timespec to_timespec(Deadline time) {
  return {.tv_sec = time / kNanosecondsPerSecond, .tv_nsec = time % kNanosecondsPerSecond};
}

// As a timeout of the public API. Rounds up, so that waiting for it reaches the deadline.
inline int64_t timeout_until(Deadline deadline) {
  if (deadline == kForever) return -1;
  const int64_t left = deadline - sched::now();
  return left <= 0 ? 0 : ((left - 1) / 1000) + 1;
}

}  // namespace threadimp::internal

#endif  // THREADIMP_SCHEDULER_CLOCK_H_

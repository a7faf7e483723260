// Trying again for a moment before a wait. To sleep and be woken takes longer than another core
// needs to fill or empty a large buffer, so without this the two ends of a stream would take turns.

#ifndef THREADIMP_CORES_SPINNER_H_
#define THREADIMP_CORES_SPINNER_H_

#include <algorithm>
#include <cstdint>

#include "threadimp/cores/shared_ring.h"
#include "threadimp/scheduler/clock.h"
#include "threadimp/scheduler/scheduler.h"

namespace threadimp::internal {

// One for each kernel thread. It is no part of the channel, which may be freed as soon as an
// attempt has succeeded.
class Spinner {
 public:
  // True if `attempt` has succeeded. `timeout` is the call's.
  bool spin(int64_t timeout, auto attempt) {
    if ((timeout >= 0 && timeout <= kLongest / 1000) || has_other_work()) return false;
    if (to_skip_ > 0) {
      --to_skip_;
      return false;
    }
    const Deadline start = sched::monotonic_now();
    if (first_since_wait_ == 0) first_since_wait_ = start;
    if (start - first_since_wait_ > kLongestWithoutWait) return false;
    for (Deadline now = start; now - start < kLongest;) {
      for (const Deadline next = now + kPause; now < next;) now = sched::monotonic_now();
      const SharedRing::Attempt result = attempt();
      if (result == SharedRing::Attempt::kShut) return false;
      if (result == SharedRing::Attempt::kDone) {
        penalty_ = 0;
        return true;
      }
    }
    // The other end is slow, or needs this processor. Each failure in a row doubles the skips.
    to_skip_ = penalty_ = std::min((2 * penalty_) + 1, kMostSkips);
    return false;
  }

  void note_wait() { first_since_wait_ = 0; }

 private:
  // Each look takes a cache line from the other end, so it should find many items.
  static constexpr Deadline kPause = 1000;
  static constexpr Deadline kLongest = 30'000;
  static constexpr uint32_t kMostSkips = 255;

  // Only a real wait lets the scheduler look at its timers and descriptors.
  static constexpr Deadline kLongestWithoutWait = 200'000;

  static bool has_other_work() {
    const Scheduler* scheduler = this_scheduler;
    return scheduler != nullptr &&
           (scheduler->ready.holds_other_than(scheduler->current) ||
            scheduler->notifiers.has_pending() || is_cancelled(scheduler->current));
  }

  Deadline first_since_wait_ = 0;
  uint32_t to_skip_ = 0;
  uint32_t penalty_ = 0;
};

}  // namespace threadimp::internal

#endif  // THREADIMP_CORES_SPINNER_H_

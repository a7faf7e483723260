// The package's clock. It works without a scheduler.

#ifndef THREADIMP_SCHEDULER_CLOCK_H_
#define THREADIMP_SCHEDULER_CLOCK_H_

#include <compare>
#include <cstdint>
#include <ctime>

namespace threadimp::sched {

using Deadline = int64_t;  // Nanoseconds on the package's clock.
constexpr Deadline kForever = INT64_MAX;
constexpr Deadline kAtOnce = 0;  // A wait with this deadline times out without switching.

// The monotonic clock, unless it has been replaced on the calling kernel thread.
Deadline now();

// Makes now() read `*time` on this kernel thread; null brings the monotonic clock back.
void replace_clock(Deadline* time, int64_t descriptor_grace = 0);
bool clock_is_replaced();

// For code that waits while no thread runs. It gives its descriptors the grace, in real
// microseconds, and then moves the replaced clock to its deadline.
int64_t replaced_clock_grace();
void advance_replaced_clock(Deadline time);

// Whether a replaced clock has moved since it was put in place.
bool replaced_clock_has_moved();

// Saturates at kForever.
constexpr Deadline add_microseconds(Deadline time, int64_t microseconds) {
  return microseconds >= (kForever - time) / 1000 ? kForever : time + (microseconds * 1000);
}

// From a timeout of the public API.
inline Deadline deadline_after(int64_t timeout) {
  if (timeout <= 0) return timeout < 0 ? kForever : kAtOnce;
  return add_microseconds(now(), timeout);
}

// When a wait times out: at a deadline, or after a timeout whose start is read from the clock only
// when the scheduler next polls. Most waits end before that, and so never read it.
class Expiry {
 public:
  constexpr Expiry(Deadline deadline) : value_(deadline < kAtOnce ? kAtOnce : deadline) {}

  // From a timeout of the public API. It serves one wait, since each would start it anew.
  static constexpr Expiry after(int64_t timeout) {
    Expiry expiry = kForever;
    if (timeout >= 0 && timeout < kForever / 1000) expiry.value_ = timeout * -1000;
    return expiry;
  }

  [[nodiscard]] constexpr bool is_timeout() const { return value_ < 0; }
  [[nodiscard]] constexpr Deadline deadline_from(Deadline start) const {
    if (!is_timeout()) return value_;
    return -value_ >= kForever - start ? kForever : start - value_;
  }

  constexpr auto operator<=>(const Expiry&) const = default;

 private:
  int64_t value_;  // A timeout is negative.
};

inline bool has_passed(Deadline deadline) { return deadline != kForever && now() >= deadline; }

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
  const int64_t left = deadline - now();
  return left <= 0 ? 0 : ((left - 1) / 1000) + 1;
}

}  // namespace threadimp::sched

#endif  // THREADIMP_SCHEDULER_CLOCK_H_

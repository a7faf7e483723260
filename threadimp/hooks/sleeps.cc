// The sleeps, on the package's clock.

#include "threadimp/hooks/calls.h"
#include "threadimp/hooks/wait.h"

namespace threadimp::hooks {
namespace {

// Even one that is over lets the others run. Returns 0 or an errno value.
int sleep_until(Deadline deadline) {
  const int result = sched::park(nullptr, sched::State::kTime, deadline);
  return result == ENOMEM ? result : settle(result, deadline);
}

int sleep_for(const timespec& time, timespec* left) {
  const Deadline deadline = deadline_after(time);
  const int error = sleep_until(deadline);
  if (error != 0 && left != nullptr) *left = time_until(deadline);
  return error;
}

timespec time_from_now(clockid_t clock, const timespec& time) {
  timespec now{};
  clock_gettime(clock, &now);
  timespec rest{.tv_sec = time.tv_sec - now.tv_sec, .tv_nsec = time.tv_nsec - now.tv_nsec};
  if (rest.tv_nsec < 0) rest = {rest.tv_sec - 1, rest.tv_nsec + sched::kNanosecondsPerSecond};
  return rest.tv_sec < 0 ? timespec{} : rest;
}

int sleep_to(clockid_t clock, const timespec& time) {
  timespec rest = time_from_now(clock, time);
  // Virtual time moves no real clock.
  if (sched::clock_is_replaced()) return sleep_for(rest, nullptr);
  do {
    // The other clocks may be set meanwhile.
    if (clock != CLOCK_MONOTONIC && rest.tv_sec > 0) rest = {.tv_sec = 1, .tv_nsec = 0};
    if (const int error = sleep_for(rest, nullptr)) return error;
    rest = time_from_now(clock, time);
  } while (rest.tv_sec > 0 || rest.tv_nsec > 0);
  return 0;
}

}  // namespace

int nanosleep(const timespec* time, timespec* left) {
  if (time == nullptr || !is_valid(*time)) return sys::nanosleep(time, left);
  const int error = sleep_for(*time, left);
  return error == 0 ? 0 : fail(error);
}

int clock_nanosleep(clockid_t clock, int flags, const timespec* time, timespec* left) {
  const bool passes_by_itself = clock == CLOCK_MONOTONIC || clock == CLOCK_REALTIME ||
                                clock == CLOCK_BOOTTIME || clock == CLOCK_TAI;
  if (!passes_by_itself || time == nullptr || !is_valid(*time)) {
    return sys::clock_nanosleep(clock, flags, time, left);
  }
  return (flags & TIMER_ABSTIME) != 0 ? sleep_to(clock, *time) : sleep_for(*time, left);
}

}  // namespace threadimp::hooks

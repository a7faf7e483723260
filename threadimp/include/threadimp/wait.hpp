// What all waits share: deadlines and cancellation. Part of <threadimp/threadimp.hpp>.

#ifndef THREADIMP_WAIT_HPP_
#define THREADIMP_WAIT_HPP_

#include <threadimp/thread.h>
#include <threadimp/time.h>

#include <cerrno>
#include <chrono>
#include <cstdint>
#include <exception>
#include <type_traits>

namespace threadimp {

// What templates and inline functions need. It is not for clients.
namespace detail {

// Thread_Module_Init, unless it has been done.
void ensure_scheduler();

// How long the package's clock has to run until a time point of another clock, which now reads
// `reading`. Both are in nanoseconds.
double microseconds_until(long double time, long double reading) noexcept;

}  // namespace detail

// Thread_Now as a std::chrono clock. Unlike steady_clock, it follows the virtual clock of a test.
struct SchedulerClock {
  using duration = std::chrono::microseconds;
  using rep = duration::rep;
  using period = duration::period;
  using time_point = std::chrono::time_point<SchedulerClock>;
  static constexpr bool is_steady = true;

  static time_point now() noexcept { return time_point(duration(Thread_Now())); }
};

// Thrown by every wait of a cancelled thread, unless it is shielded or is already unwinding. It
// ends the thread quietly. It is no std::exception, so a handler that logs errors and goes on lets
// it by.
class Cancelled {};

// While one exists, the waits of the thread that made it ignore cancellation.
class CancelShield {
 public:
  CancelShield() {
    detail::ensure_scheduler();
    was_up_ = Thread_Cancel_Shield(1);
  }
  CancelShield(const CancelShield&) = delete;
  CancelShield& operator=(const CancelShield&) = delete;
  ~CancelShield() { Thread_Cancel_Shield(was_up_); }

 private:
  int was_up_;
};

// When a wait gives up. Pass any std::chrono duration or time point where one is wanted.
class Deadline {
 public:
  // Never.
  constexpr Deadline() = default;

  // From now. More than a century is never.
  template <typename Rep, typename Period>
  Deadline(std::chrono::duration<Rep, Period> duration) {
    after(std::chrono::duration<double, std::micro>(duration).count());
  }

  // A later change to the system clock does not move it.
  template <typename Clock, typename Duration>
  Deadline(std::chrono::time_point<Clock, Duration> time) {
    using Wide = std::chrono::duration<long double, std::nano>;
    const long double point = Wide(time.time_since_epoch()).count();
    const long double reading = Wide(Clock::now().time_since_epoch()).count();
    if constexpr (std::is_same_v<Clock, SchedulerClock>) {
      after(static_cast<double>((point - reading) / 1000));
    } else {
      after(detail::microseconds_until(point, reading));
    }
  }

  static Deadline at_once() { return std::chrono::microseconds(0); }

  // What is left, as a timeout of the C API.
  [[nodiscard]] std::int64_t timeout() const {
    if (time_ <= 0) return time_;
    const std::int64_t left = time_ - Thread_Now();
    return left > 0 ? left : 0;
  }

  // As Thread_Now; or 0 for at once, or -1 for never.
  [[nodiscard]] std::int64_t time() const { return time_; }

 private:
  void after(double microseconds) {
    constexpr double kCentury = 3.2e15;
    if (microseconds > kCentury) return;
    // Both the clock and the conversion round down, and a wait must not end early.
    time_ = microseconds > 0 ? Thread_Now() + static_cast<std::int64_t>(microseconds) + 2 : 0;
  }

  std::int64_t time_ = -1;
};

namespace detail {

// Which has compiled the client, for reading its unwind tables. The first release's did not say.
enum class Compiler { kUnknown, kGcc, kClang };
#ifdef __clang__
constexpr Compiler kCompiler = Compiler::kClang;
#else
constexpr Compiler kCompiler = Compiler::kGcc;
#endif

// Cancelled for ECANCELED, and std::system_error for the rest.
[[noreturn]] void throw_error(int error, const char* call);

// Repeats a wait of the C API until it has a result. A destructor that runs because of an exception
// must not throw another, so there the wait is shielded.
template <typename Wait>
[[gnu::always_inline]] inline int persist(Deadline deadline, Wait wait) {
  bool shielded = false;
  int result = 0;
  while (true) {
    result = wait(deadline.timeout());
    if (result == ECANCELED && std::uncaught_exceptions() > 0) {
      shielded = true;
      Thread_Cancel_Shield(1);
    } else if (result != EINTR) {
      break;
    }
  }
  if (shielded) Thread_Cancel_Shield(0);
  return result;
}

// False if the wait timed out.
inline bool succeeded(int result, const char* call) {
  if (result != 0 && result != ETIMEDOUT) throw_error(result, call);
  return result == 0;
}

template <auto Wait, typename Object>
[[gnu::noinline]] bool acquire_after(int result, Object* object, Deadline deadline,
                                     const char* call) {
  if (result == EINTR || (result == ECANCELED && std::uncaught_exceptions() > 0)) {
    result = persist(deadline, [=](std::int64_t timeout) { return Wait(object, timeout); });
  }
  return succeeded(result, call);
}

// Both of those, for a wait on one object. Failures are dealt with out of line, which keeps the
// waiting thread's frame small.
template <auto Wait, typename Object>
bool acquire(Object* object, Deadline deadline, const char* call) {
  const int result = Wait(object, deadline.timeout());
  if (result == 0) [[likely]] {
    return true;
  }
  return acquire_after<Wait>(result, object, deadline, call);
}

// For a call with a timeout of 0. It is no wait, so cancellation does not concern it.
inline int tried(int result) { return result == ECANCELED ? ETIMEDOUT : result; }

}  // namespace detail
}  // namespace threadimp

#endif  // THREADIMP_WAIT_HPP_

// The clock, and the waits of <threadimp/time.h>.

#include <poll.h>
#include <threadimp.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <utility>

#include "threadimp/debug/simulation.h"
#include "threadimp/io/retry.h"
#include "threadimp/scheduler/clock.h"
#include "threadimp/scheduler/interface.h"
#include "threadimp/scheduler/scheduler.h"

namespace internal = threadimp::internal;
namespace sched = threadimp::sched;

namespace {

int sleep_until(sched::Deadline deadline) {
  // It must stay a timer: neither of the two special deadlines is one.
  const int result = sched::park(nullptr, sched::State::kTime,
                                 std::clamp(deadline, sched::kAtOnce + 1, sched::kForever - 1));
  return result == ETIMEDOUT ? 0 : result;
}

[[gnu::noinline]] int look_at_descriptor(int fd, short events) {
  pollfd request{fd, events, 0};
  const int saved_errno = errno;
  const int count = TEMP_FAILURE_RETRY(poll(&request, 1, 0));
  const int error = std::exchange(errno, saved_errno);
  if (count <= 0) return count == 0 ? ETIMEDOUT : error;
  return (request.revents & POLLNVAL) != 0 ? EBADF : 0;
}

}  // namespace

sched::Deadline sched::now() {
  const internal::Scheduler* scheduler = internal::this_scheduler;
  if (scheduler != nullptr && (scheduler->slow_reasons & internal::kVirtualClock) != 0)
      [[unlikely]] {
    return debug::virtual_now();
  }
  return internal::monotonic_now();
}

int64_t Thread_Now() { return sched::now() / 1000; }

int Thread_Sleep(int64_t duration) {
  internal::scheduler(__func__);
  if (duration < 0) return EINVAL;
  return sleep_until(sched::add_microseconds(sched::now(), duration));
}

int Thread_Sleep_Until(int64_t time) {
  internal::scheduler(__func__);
  if (time < 0) return EINVAL;
  return sleep_until(sched::add_microseconds(0, time));
}

int Thread_Wait_Fd(int fd, short poll_events, int64_t timeout) {
  const internal::Scheduler& scheduler = internal::scheduler(__func__);
  if (internal::is_cancelled(scheduler.current)) return ECANCELED;
  if (fd < 0 || scheduler.poller.owns(fd)) return EBADF;
  if (timeout == 0) return look_at_descriptor(fd, poll_events);
  return internal::await_descriptor(fd, poll_events, sched::deadline_after(timeout), false);
}

// The sleeps of <threadimp/time.h>.

#include <threadimp.h>

#include <algorithm>
#include <cerrno>

#include "threadimp/scheduler/clock.h"
#include "threadimp/scheduler/interface.h"
#include "threadimp/scheduler/scheduler.h"

namespace internal = threadimp::internal;
namespace sched = threadimp::sched;

namespace {

int sleep_until(sched::Deadline deadline) {
  // kAtOnce would not switch, and kForever would set no timer and so count as a deadlock.
  const int result = sched::park(nullptr, sched::State::kTime,
                                 std::clamp(deadline, sched::kAtOnce + 1, sched::kForever - 1));
  return result == ETIMEDOUT ? 0 : result;
}

}  // namespace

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

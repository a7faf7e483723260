// Sleeping on a descriptor or until a time, and the order in which sleepers wake.

#include "threadimp/personality/empire/sleeping.h"

#include <fcntl.h>
#include <lwp.h>
#include <poll.h>

#include <algorithm>
#include <cerrno>
#include <cstdint>
#include <new>
#include <utility>
#include <vector>

#include "threadimp/personality/common/polled.h"
#include "threadimp/personality/common/wall_clock.h"
#include "threadimp/personality/empire/checks.h"
#include "threadimp/personality/empire/proc.h"

namespace empire = threadimp::empire;
namespace personality = threadimp::personality;
namespace sched = threadimp::sched;
using sched::Deadline;
using sched::State;

namespace {

uint64_t last_sleep_serial = 0;

// By descriptor, its last sleeper, until that resumes or ends. Never destroyed.
std::vector<lwpProc*>& sleepers() {
  static auto* const table = new std::vector<lwpProc*>;
  return *table;
}

bool is_asleep(const lwpProc& proc) { return proc.sleeps && sched::is_waiting(proc.thread); }

void begin_sleep(lwpProc& proc, bool has_limit) {
  empire::check_stack(proc);
  proc.sleeps = true;
  proc.sleep_serial = has_limit ? ++last_sleep_serial : 0;
}

bool is_closed(int fd) {
  const int saved_errno = errno;
  const bool closed = fcntl(fd, F_GETFD) < 0;
  errno = saved_errno;
  return closed;
}

// Returns 0 or an errno value.
int claim(int fd, lwpProc& proc) {
  try {
    if (static_cast<size_t>(fd) >= sleepers().size()) {
      if (is_closed(fd)) return EBADF;
      sleepers().resize(static_cast<size_t>(fd) + 1);
    }
  } catch (const std::bad_alloc&) {
    return ENOMEM;
  }
  lwpProc*& sleeper = sleepers()[fd];
  if (sleeper != nullptr && is_asleep(*sleeper)) return EBADF;
  sleeper = &proc;
  proc.fd = fd;
  return 0;
}

Deadline deadline_of(const timeval* timeout) {
  if (timeout == nullptr) return sched::kForever;
  constexpr int64_t kLongest = INT64_MAX / 2'000'000;
  const int64_t microseconds =
      (std::clamp<int64_t>(timeout->tv_sec, -kLongest, kLongest) * 1'000'000) +
      std::clamp<int64_t>(timeout->tv_usec, -kLongest, kLongest);
  return microseconds > 0 ? sched::deadline_after(microseconds) : personality::kLongAgo;
}

int wait_for(int fd, int flags, Deadline deadline) {
  const auto events = static_cast<short>(((flags & LWP_FD_READ) != 0 ? POLLIN : 0) |
                                         ((flags & LWP_FD_WRITE) != 0 ? POLLOUT : 0));
  if (events != 0 && deadline != personality::kLongAgo) {
    const int result = personality::park_until_polled(fd, events, deadline);
    // The poller hears nothing of a plain close.
    return result == ETIMEDOUT && is_closed(fd) ? EBADF : result;
  }
  if (is_closed(fd)) return EBADF;
  return sched::park(nullptr, deadline == sched::kForever ? State::kSuspend : State::kTime,
                     deadline);
}

// Sleepers without a limit by descriptor, then the others by age, then the package's own waiters.
std::pair<int, uint64_t> wake_rank(const ThreadImp* thread) {
  const lwpProc* proc = empire::ThreadTable::record_of(thread);
  if (proc == nullptr || !proc->sleeps) return {2, 0};
  if (proc->sleep_serial != 0) return {1, proc->sleep_serial};
  return {0, proc->fd};
}

}  // namespace

bool empire::wakes_before(const ThreadImp* first, const ThreadImp* second) {
  return wake_rank(first) < wake_rank(second);
}

void empire::end_sleep(lwpProc& proc) {
  if (proc.fd >= 0 && sleepers()[proc.fd] == &proc) sleepers()[proc.fd] = nullptr;
  proc.fd = -1;
  proc.sleeps = false;
}

int lwpSleepFd(int fd, int flags, timeval* timeout) {
  lwpProc& proc = empire::caller(__func__);
  if (fd < 0) sched::warn(__func__, "oops: the descriptor is negative (%d)", fd);
  int result = claim(fd, proc);
  if (result == 0) {
    const Deadline deadline = deadline_of(timeout);
    begin_sleep(proc, timeout != nullptr);
    result = wait_for(fd, flags, deadline);
    empire::end_sleep(proc);
    if (result == 0 || (result == ETIMEDOUT && deadline != personality::kLongAgo)) {
      empire::store_context(proc);
    }
  }
  if (result == 0) return 1;
  if (result == ETIMEDOUT || result == EINTR || result == ECANCELED) return 0;
  errno = result;
  return -1;
}

int lwpSleepUntil(time_t until) {
  lwpProc& proc = empire::caller(__func__);
  const bool is_past = until <= time(nullptr);
  begin_sleep(proc, true);
  int result = 0;
  do {
    result = sched::park(nullptr, State::kTime,
                         is_past ? personality::kLongAgo : personality::deadline_for(until));
  } while (result == ETIMEDOUT && !personality::await_second(until));
  empire::end_sleep(proc);
  if (result == ENOMEM) {
    // Callers try again at once, so the others must get their turns.
    sched::poll();
    sched::yield();
    if (until <= time(nullptr)) result = ETIMEDOUT;
    errno = ENOMEM;
  }
  if (!is_past) empire::store_context(proc);
  return result == ETIMEDOUT ? 0 : -1;
}

void lwpWakeup(lwpProc* proc) {
  if (!is_asleep(empire::named(__func__, proc))) return;
  personality::wake_with_timers(proc->thread, proc->fd >= 0 && is_closed(proc->fd) ? EBADF : EINTR);
}

#include "threadimp/io/socket_options.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <threadimp.h>

#include <algorithm>
#include <cerrno>
#include <cstdint>

#include "threadimp/offload/blocking.h"
#include "threadimp/poller/sys.h"
#include "threadimp/scheduler/interface.h"

namespace threadimp::internal {
namespace {

// Zero if `fd` is no socket. Leaves errno alone.
template <typename Value>
Value option_of(int fd, int option) {
  const int saved_errno = errno;
  Value value{};
  socklen_t length = sizeof value;
  getsockopt(fd, SOL_SOCKET, option, &value, &length);
  errno = saved_errno;
  return value;
}

void close_once(const void* fd, void* is_closed) {
  if (*static_cast<bool*>(is_closed)) return;
  sys::close(*static_cast<const int*>(fd));
  *static_cast<bool*>(is_closed) = true;
}

// Only the last close lingers. So a helper closes a duplicate, and the number is free at once.
[[gnu::noinline]] int close_on_helper(int fd) {
  int last = fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  if (last >= 0) {
    sys::close(fd);
  } else {
    last = fd;
  }
  bool is_closed = false;
  const int was_shielded = Thread_Cancel_Shield(1);
  await_blocking({close_once, close_once, &last, sizeof last, &is_closed, sizeof is_closed});
  Thread_Cancel_Shield(was_shielded);
  return 0;
}

}  // namespace

sched::Deadline socket_deadline(int fd, bool for_sending) {
  constexpr int64_t kMicrosecondsPerSecond = 1'000'000;
  const auto time = option_of<timeval>(fd, for_sending ? SO_SNDTIMEO : SO_RCVTIMEO);
  const int64_t timeout =
      (std::min<int64_t>(time.tv_sec, INT32_MAX) * kMicrosecondsPerSecond) + time.tv_usec;
  return timeout == 0 ? sched::kForever : sched::deadline_after(timeout);
}

int close_or_linger(int fd) {
  if (!sched::may_wait()) return sys::close(fd);
  const auto setting = option_of<linger>(fd, SO_LINGER);
  return setting.l_onoff != 0 && setting.l_linger != 0 ? close_on_helper(fd) : sys::close(fd);
}

}  // namespace threadimp::internal

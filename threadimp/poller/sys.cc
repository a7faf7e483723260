#include "threadimp/poller/sys.h"

#include <csignal>
#include <utility>

namespace threadimp::sys {

int move_above_stdio(int fd) {
  if (fd < 0 || fd > STDERR_FILENO) return fd;
  const int moved = fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  close(fd);
  if (moved < 0) errno = EMFILE;  // It is EINVAL if the limit allows no higher number.
  return moved;
}

int poll_now(int fd, short events) {
  pollfd request{fd, events, 0};
  return TEMP_FAILURE_RETRY(poll(&request, 1, 0)) < 0 ? -1 : request.revents;
}

ssize_t write_without_sigpipe(int fd, const void* buffer, size_t size) {
  sigset_t sigpipe;
  sigemptyset(&sigpipe);
  sigaddset(&sigpipe, SIGPIPE);
  sigset_t mask;
  pthread_sigmask(SIG_BLOCK, &sigpipe, &mask);
  const bool was_blocked = sigismember(&mask, SIGPIPE) == 1;
  sigset_t pending;
  const bool was_pending =
      was_blocked && sigpending(&pending) == 0 && sigismember(&pending, SIGPIPE) == 1;

  const ssize_t result = write(fd, buffer, size);
  const int error = errno;
  // A write that the reader cuts short raises it too.
  if (!was_pending && (result < 0 ? error == EPIPE : std::cmp_less(result, size))) {
    const timespec at_once{};
    TEMP_FAILURE_RETRY(sigtimedwait(&sigpipe, nullptr, &at_once));
  }
  if (!was_blocked) pthread_sigmask(SIG_UNBLOCK, &sigpipe, nullptr);
  errno = error;
  return result;
}

}  // namespace threadimp::sys

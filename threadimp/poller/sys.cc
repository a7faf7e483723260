#include "threadimp/poller/sys.h"

#include <csignal>
#include <utility>

namespace threadimp::sys {

constinit decltype(accept4) accept4 = ::accept4;
constinit decltype(clock_nanosleep) clock_nanosleep = ::clock_nanosleep;
constinit decltype(close) close = ::close;
constinit decltype(connect) connect = ::connect;
constinit decltype(epoll_pwait) epoll_pwait = ::epoll_pwait;
constinit decltype(epoll_wait) epoll_wait = ::epoll_wait;
constinit decltype(nanosleep) nanosleep = ::nanosleep;
constinit decltype(poll) poll = ::poll;
constinit decltype(ppoll) ppoll = ::ppoll;
constinit decltype(preadv2) preadv2 = ::preadv2;
constinit decltype(pselect) pselect = ::pselect;
constinit decltype(pwritev2) pwritev2 = ::pwritev2;
constinit decltype(read) read = ::read;
constinit decltype(readv) readv = ::readv;
constinit decltype(recv) recv = ::recv;
constinit decltype(recvfrom) recvfrom = ::recvfrom;
constinit decltype(recvmmsg) recvmmsg = ::recvmmsg;
constinit decltype(recvmsg) recvmsg = ::recvmsg;
constinit decltype(select) select = ::select;
constinit decltype(send) send = ::send;
constinit decltype(sendfile) sendfile = ::sendfile;
constinit decltype(sendmmsg) sendmmsg = ::sendmmsg;
constinit decltype(sendmsg) sendmsg = ::sendmsg;
constinit decltype(sendto) sendto = ::sendto;
constinit decltype(splice) splice = ::splice;
constinit decltype(wait4) wait4 = ::wait4;
constinit decltype(waitid) waitid = ::waitid;
constinit decltype(waitpid) waitpid = ::waitpid;
constinit decltype(write) write = ::write;
constinit decltype(writev) writev = ::writev;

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

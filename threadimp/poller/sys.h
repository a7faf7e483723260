// The library's own system calls, wherever the call is one that could block or that closes.
//
// They go through these pointers, which start as libc's functions. threadimp/hooks/, which replaces
// those functions, points them at the originals before any thread runs, so we never enter it.

#ifndef THREADIMP_POLLER_SYS_H_
#define THREADIMP_POLLER_SYS_H_

#include <fcntl.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <cstddef>
#include <ctime>

namespace threadimp::sys {

// One copy for all modules, so not inline. A new one needs a line in threadimp/hooks/originals.cc.
extern decltype(&::accept4) accept4;
extern decltype(&::clock_nanosleep) clock_nanosleep;
extern decltype(&::close) close;
extern decltype(&::connect) connect;
extern decltype(&::epoll_pwait) epoll_pwait;
extern decltype(&::epoll_wait) epoll_wait;
extern decltype(&::nanosleep) nanosleep;
extern decltype(&::poll) poll;
extern decltype(&::ppoll) ppoll;
extern decltype(&::preadv2) preadv2;
extern decltype(&::pselect) pselect;
extern decltype(&::pwritev2) pwritev2;
extern decltype(&::read) read;
extern decltype(&::readv) readv;
extern decltype(&::recv) recv;
extern decltype(&::recvfrom) recvfrom;
extern decltype(&::recvmmsg) recvmmsg;
extern decltype(&::recvmsg) recvmsg;
extern decltype(&::select) select;
extern decltype(&::send) send;
extern decltype(&::sendfile) sendfile;
extern decltype(&::sendmmsg) sendmmsg;
extern decltype(&::sendmsg) sendmsg;
extern decltype(&::sendto) sendto;
extern decltype(&::splice) splice;
extern decltype(&::wait4) wait4;
extern decltype(&::waitid) waitid;
extern decltype(&::waitpid) waitpid;
extern decltype(&::write) write;
extern decltype(&::writev) writev;

// Takes a new close-on-exec descriptor that the library will keep, or -1, and moves it off 0 to 2.
// A program that has closed those may still write to them, or dup2 over them. On failure it closes
// the descriptor, and returns -1 and errno.
int move_above_stdio(int fd);

// What poll(2) reports of one descriptor at this moment; -1 and errno on failure.
int poll_now(int fd, short events);

// As write(2), which blocks if the descriptor does. Safe in a signal handler.
ssize_t write_without_sigpipe(int fd, const void* buffer, size_t size);

// Makes one system call with O_NONBLOCK set, and then puts back the descriptor's `flags`.
template <typename Call>
auto while_nonblocking(int fd, int flags, Call call) -> decltype(call()) {
  if (fcntl(fd, F_SETFL, flags | O_NONBLOCK) != 0) return -1;
  const auto result = call();
  const int error = errno;
  fcntl(fd, F_SETFL, flags);
  errno = error;
  return result;
}

}  // namespace threadimp::sys

#endif  // THREADIMP_POLLER_SYS_H_

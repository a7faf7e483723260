// The library's own system calls, wherever the call is one that could block or that closes.
//
// They go through these pointers, which start as libc's functions. A library that replaces those
// functions points them at the originals before any thread runs, and the package never enters it.

#ifndef THREADIMP_POLLER_SYS_H_
#define THREADIMP_POLLER_SYS_H_

#include <fcntl.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>
#include <cstddef>
#include <ctime>

namespace threadimp::sys {

inline constinit auto accept4 = &::accept4;
inline constinit auto clock_nanosleep = &::clock_nanosleep;
inline constinit auto close = &::close;
inline constinit auto connect = &::connect;
inline constinit auto epoll_wait = &::epoll_wait;
inline constinit auto poll = &::poll;
inline constinit auto read = &::read;
inline constinit auto recv = &::recv;
inline constinit auto recvfrom = &::recvfrom;
inline constinit auto recvmsg = &::recvmsg;
inline constinit auto send = &::send;
inline constinit auto sendmsg = &::sendmsg;
inline constinit auto sendto = &::sendto;
inline constinit auto write = &::write;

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

// One read or write that neither blocks nor raises SIGPIPE, whatever the descriptor and its mode.

#ifndef THREADIMP_IO_ATTEMPTS_H_
#define THREADIMP_IO_ATTEMPTS_H_

#include <fcntl.h>
#include <sys/types.h>

#include <cerrno>
#include <cstddef>

#include "threadimp/poller/poller.h"

namespace threadimp::internal {

// As read(2) and write(2), with EAGAIN where they would block.
[[gnu::noinline]] ssize_t try_read(int fd, void* buffer, size_t size);
[[gnu::noinline]] ssize_t try_write(int fd, const void* buffer, size_t size);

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

// What lets try_read and try_write take a short cut, while the descriptor is attached.
Poller::Kind classify(int fd);

}  // namespace threadimp::internal

#endif  // THREADIMP_IO_ATTEMPTS_H_

// Pipes, terminals and whatever else is no socket; and the calls that join two descriptors.
//
// These have no MSG_DONTWAIT, and their mode is often shared with other processes. So poll(2) is
// asked first.

#include <sys/ioctl.h>
#include <sys/stat.h>
#include <termios.h>

#include <algorithm>
#include <climits>
#include <optional>

#include "threadimp/hooks/calls.h"
#include "threadimp/hooks/parts.h"
#include "threadimp/hooks/wait.h"

namespace threadimp::hooks {
namespace {

// Not inlined, so that a swapped thread does not keep the structure while it waits.
[[gnu::noinline]] mode_t type_of(int fd) {
  struct stat status = {};
  return fstat(fd, &status) == 0 ? status.st_mode & S_IFMT : 0;
}

// What poll calls not ready may yet not block: the call may be one that fails, or the last page of
// a pipe may have room. Where the kernel supports it, this finds out.
ssize_t probe(decltype(sys::preadv2) transfer, int fd, Parts parts) {
  const ssize_t result = transfer(fd, parts.data(), static_cast<int>(parts.size()), -1, RWF_NOWAIT);
  return result < 0 && errno == EOPNOTSUPP ? fail(EAGAIN) : result;
}

ssize_t try_read(int fd, Parts parts) {
  if (sys::poll_now(fd, POLLIN) > 0)
    return sys::readv(fd, parts.data(), static_cast<int>(parts.size()));
  return probe(sys::preadv2, fd, parts);
}

// In microseconds, if a terminal has been set to return from a read with nothing.
[[gnu::noinline]] std::optional<int64_t> terminal_timeout(int fd) {
  termios modes{};
  unsigned number = 0;
  if (tcgetattr(fd, &modes) != 0 || (modes.c_lflag & ICANON) != 0 || modes.c_cc[VMIN] != 0 ||
      ioctl(fd, TIOCGPTN, &number) == 0) {  // A master shows its slave's modes.
    return std::nullopt;
  }
  return int64_t{modes.c_cc[VTIME]} * 100'000;
}

ssize_t try_write(int fd, Parts parts, bool is_pipe, bool is_terminal) {
  const auto write_all = [&] {
    return sys::writev(fd, parts.data(), static_cast<int>(parts.size()));
  };
  // A writable terminal promises room for one byte, and a pipe for PIPE_BUF.
  if (is_terminal) return without_blocking(fd, write_all);
  if (sys::poll_now(fd, POLLOUT) <= 0) return probe(sys::pwritev2, fd, parts);
  if (!is_pipe || size_of(parts) <= PIPE_BUF) return write_all();
  return sys::write(fd, parts[0].iov_base, std::min<size_t>(parts[0].iov_len, PIPE_BUF));
}

}  // namespace

ssize_t read_file(int fd, const iovec* parts, int count) {
  Wait wait(fd, POLLIN);
  if (sys::poll_now(fd, POLLIN) > 0 || !wait.is_blocking()) {
    return wait.after_input(sys::readv(fd, parts, count));
  }
  // A named pipe that has never had a writer is at its end, though poll does not say so.
  if (type_of(fd) == S_IFIFO && (fcntl(fd, F_GETFL) & O_ACCMODE) == O_RDONLY) {
    if (const ssize_t size = vmsplice(fd, parts, count, SPLICE_F_NONBLOCK); size >= 0) return size;
  }
  const std::optional timeout = terminal_timeout(fd);
  wait.set_deadline(sched::deadline_after(timeout.value_or(-1)));
  const ssize_t result =
      wait.retry([=](int /*at_once*/) { return try_read(fd, {parts, parts + count}); });
  return result < 0 && errno == EAGAIN && timeout ? 0 : result;
}

ssize_t write_file(int fd, const iovec* parts, int count) {
  const mode_t type = type_of(fd);
  Wait wait(fd, POLLOUT);
  if (type == S_IFREG || type == S_IFBLK || !wait.is_blocking())
    return sys::writev(fd, parts, count);
  const bool is_pipe = type == S_IFIFO;
  const bool is_terminal = type == S_IFCHR && isatty(fd) != 0;
  ssize_t done = 0;
  iovec piece{};
  for (Parts step; !(step = step_after({parts, parts + count}, done, piece)).empty();) {
    const ssize_t more =
        wait.retry([&](int /*at_once*/) { return try_write(fd, step, is_pipe, is_terminal); });
    if (more <= 0) return done > 0 ? done : more;
    done += more;
    if (!is_pipe && !is_terminal) break;
  }
  return done;
}

ssize_t sendfile(int to, int from, off_t* offset, size_t size) noexcept {
  const mode_t type = type_of(to);
  Wait wait(to, POLLOUT);
  if ((type != S_IFSOCK && type != S_IFIFO) || !wait.is_blocking()) {
    return sys::sendfile(to, from, offset, size);
  }
  size_t done = 0;
  do {
    const ssize_t more = wait.retry([&](int /*at_once*/) {
      return without_blocking(to, [&] { return sys::sendfile(to, from, offset, size - done); });
    });
    if (more <= 0 && done == 0) return more;
    if (more <= 0) break;
    done += more;
  } while (done < size && type == S_IFSOCK);
  return static_cast<ssize_t>(done);
}

ssize_t splice(int from, off64_t* from_offset, int to, off64_t* to_offset, size_t size,
               unsigned flags) {
  const auto call = [&] { return sys::splice(from, from_offset, to, to_offset, size, flags); };
  Wait input(from, POLLIN);
  Wait output(to, POLLOUT);
  if ((flags & SPLICE_F_NONBLOCK) != 0 || !input.is_blocking() || !output.is_blocking()) {
    return call();
  }
  // That flag covers the ends that are pipes, and at least one is.
  flags |= SPLICE_F_NONBLOCK;
  const int other = type_of(from) == S_IFIFO ? to : from;
  const bool are_pipes = type_of(other) == S_IFIFO;
  while (true) {
    const ssize_t result = are_pipes ? call() : without_blocking(other, call);
    if (result >= 0 || errno != EAGAIN) return result;
    const int error = (sys::poll_now(from, POLLIN) > 0 ? output : input).pause();
    if (error == Wait::kCannotBlock) return 0;
    if (error != 0) return fail(error);
  }
}

}  // namespace threadimp::hooks

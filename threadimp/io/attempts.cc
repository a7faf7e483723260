// O_NONBLOCK is shared with every process that has inherited a descriptor, and would make their
// calls fail. So it is left alone: sockets have MSG_DONTWAIT, and the rest are asked by poll(2).

#include "threadimp/io/attempts.h"

#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <climits>

#include "threadimp/io/own_poller.h"
#include "threadimp/io/retry.h"
#include "threadimp/poller/sys.h"

namespace threadimp::internal {
namespace {

using Kind = io::ReadHint::Kind;

// A descriptor that is not open for `access` fails at once.
bool may_block(int flags, int access) {
  const int mode = flags & O_ACCMODE;
  return flags >= 0 && (flags & O_NONBLOCK) == 0 && (mode == access || mode == O_RDWR);
}

ssize_t write_to_blocking(int fd, const void* buffer, size_t size, int flags) {
  struct stat status = {};
  if (fstat(fd, &status) != 0) return -1;
  if (S_ISREG(status.st_mode) || S_ISBLK(status.st_mode)) return sys::write(fd, buffer, size);
  if (sys::poll_now(fd, POLLOUT) <= 0) return fail(EAGAIN);
  // A writable pipe has room for this much.
  if (S_ISFIFO(status.st_mode)) {
    return sys::write_without_sigpipe(fd, buffer, std::min<size_t>(size, PIPE_BUF));
  }
  // A writable terminal promises one byte, so here the flag has to change, for this call alone.
  return sys::while_nonblocking(fd, flags, [&] { return sys::write(fd, buffer, size); });
}

}  // namespace

ssize_t try_read(int fd, void* buffer, size_t size) {
  io::Poller& poller = io::own_poller();
  const Kind kind = poller.hint_for(fd).kind;
  // Receiving nothing would wait, and would use up a datagram.
  if (kind == Kind::kNonBlockingFile || size == 0) return sys::read(fd, buffer, size);
  const ssize_t result = sys::recv(fd, buffer, size, MSG_DONTWAIT);
  if (kind == Kind::kTcp && result > 0 && static_cast<size_t>(result) < size) {
    poller.note_short_read(fd);
  }
  if (result >= 0 || errno != ENOTSOCK) return result;
  if (may_block(fcntl(fd, F_GETFL), O_RDONLY) && sys::poll_now(fd, POLLIN) <= 0)
    return fail(EAGAIN);
  return sys::read(fd, buffer, size);
}

ssize_t try_write(int fd, const void* buffer, size_t size) {
  if (io::own_poller().hint_for(fd).kind != Kind::kNonBlockingFile) {
    const ssize_t result = sys::send(fd, buffer, size, MSG_DONTWAIT | MSG_NOSIGNAL);
    if (result >= 0 || errno != ENOTSOCK) return result;
    const int flags = fcntl(fd, F_GETFL);
    if (size > 0 && may_block(flags, O_WRONLY)) return write_to_blocking(fd, buffer, size, flags);
  }
  return sys::write_without_sigpipe(fd, buffer, size);
}

ssize_t try_gather(int fd, std::span<iovec> pieces) {
  if (pieces.size() > 1 && io::own_poller().hint_for(fd).kind != Kind::kNonBlockingFile) {
    msghdr message{};
    message.msg_iov = pieces.data();
    message.msg_iovlen = pieces.size();
    const ssize_t result = sys::sendmsg(fd, &message, MSG_DONTWAIT | MSG_NOSIGNAL);
    if (result >= 0 || errno != ENOTSOCK) return result;
  }
  return try_write(fd, pieces.front().iov_base, pieces.front().iov_len);
}

Kind classify(int fd) {
  int value = 0;
  socklen_t length = sizeof value;
  if (getsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &value, &length) == 0) return Kind::kTcp;
  if (errno != ENOTSOCK) return Kind::kAny;
  return (fcntl(fd, F_GETFL) & O_NONBLOCK) != 0 ? Kind::kNonBlockingFile : Kind::kAny;
}

}  // namespace threadimp::internal

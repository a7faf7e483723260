// Reading and writing. Each call is first tried as a socket's, with MSG_DONTWAIT, so a socket's
// mode is never changed, and is asked for only if the call could not finish.

#include <sys/ioctl.h>

#include <algorithm>
#include <climits>
#include <utility>

#include "threadimp/hooks/calls.h"
#include "threadimp/hooks/parts.h"
#include "threadimp/hooks/wait.h"
#include "threadimp/io/own_poller.h"

namespace threadimp::hooks {
namespace {

bool receives_at_once(int flags) { return (flags & (MSG_DONTWAIT | MSG_OOB | MSG_ERRQUEUE)) != 0; }
bool sends_at_once(int flags) { return (flags & (MSG_DONTWAIT | MSG_FASTOPEN)) != 0; }

// Otherwise readv and writev return at once, and not as a socket's calls would.
bool has_bytes(const iovec* parts, int count) {
  return parts != nullptr && count > 0 && count <= IOV_MAX && size_of({parts, parts + count}) > 0;
}

msghdr message_of(Parts parts) {
  msghdr message{};
  message.msg_iov = const_cast<iovec*>(parts.data());
  message.msg_iovlen = parts.size();
  return message;
}

bool has_events(int fd, int events) { return (std::max(sys::poll_now(fd, 0), 0) & events) != 0; }

// A blocking send returns only when it has sent all. An error meanwhile is left for the next call.
[[gnu::noinline]] ssize_t send_rest(Wait& wait, Parts parts, int flags, ssize_t done) {
  iovec piece{};
  for (Parts step; !(step = step_after(parts, done, piece)).empty() && wait.is_blocking();) {
    if (socket_option(wait.fd(), SO_DOMAIN) == AF_UNIX) wait.restart_timeout();
    const msghdr message = message_of(step);
    const ssize_t more = wait.retry([&](int at_once) {
      if (has_events(wait.fd(), POLLHUP)) return ssize_t{0};
      return sys::sendmsg(wait.fd(), &message, flags | at_once | MSG_NOSIGNAL);
    });
    if (more <= 0) break;
    done += more;
  }
  return done;
}

template <typename Attempt>
ssize_t send_buffer(int fd, const void* buffer, size_t size, int flags, Attempt attempt) {
  Wait wait(fd, POLLOUT);
  const ssize_t done = wait.retry(attempt);
  if (done <= 0 || std::cmp_equal(done, size)) return done;
  const iovec whole{const_cast<void*>(buffer), size};
  return send_rest(wait, {&whole, 1}, flags, done);
}

bool passes_descriptors(msghdr& message) {
  for (cmsghdr* item = CMSG_FIRSTHDR(&message); item != nullptr;
       item = CMSG_NXTHDR(&message, item)) {
    if (item->cmsg_level == SOL_SOCKET && item->cmsg_type == SCM_RIGHTS) return true;
  }
  return (message.msg_flags & MSG_CTRUNC) != 0;
}

bool has_only_an_error(int fd) {
  int unread = 0;
  return has_events(fd, POLLERR) && ioctl(fd, FIONREAD, &unread) == 0 && unread == 0;
}

// MSG_WAITALL, once `done` bytes have come.
ssize_t receive_rest(Wait& wait, msghdr& message, size_t control_room, int flags, ssize_t done) {
  const Parts parts(message.msg_iov, message.msg_iovlen);
  iovec piece{};
  for (Parts step; !(step = step_after(parts, done, piece)).empty();) {
    if (passes_descriptors(message)) break;
    msghdr next = message_of(step);
    next.msg_control = message.msg_control;
    next.msg_controllen = control_room;
    const ssize_t more = wait.retry([&](int at_once) {
      return has_only_an_error(wait.fd()) ? 0 : sys::recvmsg(wait.fd(), &next, flags | at_once);
    });
    if (more <= 0) break;
    done += more;
    message.msg_controllen = next.msg_controllen;
    message.msg_flags |= next.msg_flags;
  }
  return done;
}

// MSG_WAITALL with MSG_PEEK, which takes all from the start each time. A local socket ignores it.
ssize_t peek_at_all(Wait& wait, msghdr& message, size_t control_room, int flags, ssize_t done) {
  if (socket_option(wait.fd(), SO_DOMAIN) == AF_UNIX) return done;
  const size_t size = size_of({message.msg_iov, message.msg_iovlen});
  wait.retry([&](int at_once) -> ssize_t {
    message.msg_controllen = control_room;
    const ssize_t seen = sys::recvmsg(wait.fd(), &message, flags | at_once);
    done = std::max(done, seen);
    return seen > 0 && std::cmp_less(seen, size) && at_once != 0 ? fail(EAGAIN) : seen;
  });
  return done;
}

// The poller knows when an attached TCP socket is empty, which saves the call that would say so.
ssize_t receive_plainly(int fd, void* buffer, size_t size) {
  io::Poller& poller = io::own_poller();
  Wait wait(fd, POLLIN);
  if (poller.hint_for(fd).lacks_input && wait.is_blocking()) {
    if (const int error = wait.pause()) return fail(error);
  }
  const ssize_t result =
      wait.retry([=](int at_once) { return sys::recv(fd, buffer, size, at_once); });
  if (poller.hint_for(fd).kind == io::ReadHint::Kind::kTcp && result > 0 &&
      std::cmp_less(result, size)) {
    poller.note_short_read(fd);
  }
  return wait.after_input(result);
}

// A batch on a blocking socket goes a message at a time, each of which may wait.
template <typename Transfer>
int transfer_each(mmsghdr* messages, unsigned count, Transfer transfer) {
  int done = 0;
  for (bool more = true; more && std::cmp_less(done, std::min<unsigned>(count, IOV_MAX)); ++done) {
    const ssize_t size = transfer(messages[done].msg_hdr, more);
    if (size < 0) return done > 0 ? done : -1;
    messages[done].msg_len = size;
  }
  return done;
}

}  // namespace

ssize_t read(int fd, void* buffer, size_t size) {
  if (size == 0) return sys::read(fd, buffer, size);
  const ssize_t result = receive_plainly(fd, buffer, size);
  if (result >= 0 || errno != ENOTSOCK) return result;
  const iovec whole{buffer, size};
  return read_file(fd, &whole, 1);
}

ssize_t readv(int fd, const iovec* parts, int count) {
  if (!has_bytes(parts, count)) return sys::readv(fd, parts, count);
  msghdr message = message_of({parts, parts + count});
  const ssize_t result = hooks::recvmsg(fd, &message, 0);
  return result >= 0 || errno != ENOTSOCK ? result : read_file(fd, parts, count);
}

ssize_t recv(int fd, void* buffer, size_t size, int flags) {
  if (flags == 0 && size > 0) return receive_plainly(fd, buffer, size);
  return recvfrom(fd, buffer, size, flags, nullptr, nullptr);
}

ssize_t recvfrom(int fd, void* buffer, size_t size, int flags, sockaddr* address,
                 socklen_t* length) {
  if (receives_at_once(flags)) return sys::recvfrom(fd, buffer, size, flags, address, length);
  if ((flags & MSG_WAITALL) == 0 || (address != nullptr && length == nullptr)) {
    Wait wait(fd, POLLIN);
    return wait.after_input(wait.retry([=](int at_once) {
      return sys::recvfrom(fd, buffer, size, flags | at_once, address, length);
    }));
  }
  const iovec whole{buffer, size};
  msghdr message = message_of({&whole, 1});
  message.msg_name = address;
  if (address != nullptr) message.msg_namelen = *length;
  const ssize_t result = hooks::recvmsg(fd, &message, flags);
  if (result >= 0 && address != nullptr) *length = message.msg_namelen;
  return result;
}

ssize_t recvmsg(int fd, msghdr* message, int flags) {
  if (receives_at_once(flags) || message == nullptr) return sys::recvmsg(fd, message, flags);
  const size_t control_room = message->msg_controllen;
  Wait wait(fd, POLLIN);
  ssize_t done =
      wait.retry([=](int at_once) { return sys::recvmsg(fd, message, flags | at_once); });
  if ((flags & MSG_WAITALL) != 0 && done > 0 &&
      std::cmp_less(done, size_of({message->msg_iov, message->msg_iovlen})) && wait.is_blocking() &&
      socket_option(fd, SO_TYPE) == SOCK_STREAM) {
    const auto finish = (flags & MSG_PEEK) != 0 ? peek_at_all : receive_rest;
    done = finish(wait, *message, control_room, flags, done);
  }
  return wait.after_input(done);
}

int recvmmsg(int fd, mmsghdr* messages, unsigned count, int flags, timespec* timeout) {
  if (receives_at_once(flags) || messages == nullptr || count == 0 ||
      (timeout != nullptr && !is_valid(*timeout)) || !Wait(fd, POLLIN).is_blocking()) {
    return sys::recvmmsg(fd, messages, count, flags, timeout);
  }
  // As in the kernel, the time is looked at only after each message.
  const Deadline deadline = timeout != nullptr ? deadline_after(*timeout) : sched::kForever;
  return transfer_each(messages, count, [&](msghdr& message, bool& more) {
    const ssize_t size = hooks::recvmsg(fd, &message, flags & ~MSG_WAITFORONE);
    if ((flags & MSG_WAITFORONE) != 0) flags |= MSG_DONTWAIT;
    if (size >= 0 && timeout != nullptr) *timeout = time_until(deadline);
    more = !sched::has_passed(deadline);
    return size;
  });
}

ssize_t write(int fd, const void* buffer, size_t size) {
  const ssize_t result = send(fd, buffer, size, 0);
  if (result >= 0 || errno != ENOTSOCK) return result;
  const iovec whole{const_cast<void*>(buffer), size};
  return size == 0 ? sys::write(fd, buffer, size) : write_file(fd, &whole, 1);
}

ssize_t writev(int fd, const iovec* parts, int count) {
  if (!has_bytes(parts, count)) return sys::writev(fd, parts, count);
  const msghdr message = message_of({parts, parts + count});
  const ssize_t result = hooks::sendmsg(fd, &message, 0);
  return result >= 0 || errno != ENOTSOCK ? result : write_file(fd, parts, count);
}

ssize_t send(int fd, const void* buffer, size_t size, int flags) {
  if (sends_at_once(flags)) return sys::send(fd, buffer, size, flags);
  return send_buffer(fd, buffer, size, flags,
                     [=](int at_once) { return sys::send(fd, buffer, size, flags | at_once); });
}

ssize_t sendto(int fd, const void* buffer, size_t size, int flags, const sockaddr* address,
               socklen_t length) {
  if (sends_at_once(flags)) return sys::sendto(fd, buffer, size, flags, address, length);
  return send_buffer(fd, buffer, size, flags, [=](int at_once) {
    return sys::sendto(fd, buffer, size, flags | at_once, address, length);
  });
}

ssize_t sendmsg(int fd, const msghdr* message, int flags) {
  if (sends_at_once(flags)) return sys::sendmsg(fd, message, flags);
  Wait wait(fd, POLLOUT);
  const ssize_t done =
      wait.retry([=](int at_once) { return sys::sendmsg(fd, message, flags | at_once); });
  return done <= 0 ? done : send_rest(wait, {message->msg_iov, message->msg_iovlen}, flags, done);
}

int sendmmsg(int fd, mmsghdr* messages, unsigned count, int flags) {
  if (sends_at_once(flags) || messages == nullptr || count == 0 ||
      !Wait(fd, POLLOUT).is_blocking()) {
    return sys::sendmmsg(fd, messages, count, flags);
  }
  return transfer_each(messages, count, [=](const msghdr& message, bool& more) {
    const ssize_t size = hooks::sendmsg(fd, &message, flags);
    more = size >= 0 && std::cmp_equal(size, size_of({message.msg_iov, message.msg_iovlen}));
    return size;
  });
}

}  // namespace threadimp::hooks

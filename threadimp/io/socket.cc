// The calls of <threadimp/socket.h> that mirror system calls.

#include <fcntl.h>
#include <poll.h>
#include <threadimp/socket.h>

#include <cerrno>

#include "threadimp/io/retry.h"
#include "threadimp/io/socket_options.h"
#include "threadimp/poller/sys.h"
#include "threadimp/scheduler/interface.h"

namespace internal = threadimp::internal;
namespace sched = threadimp::sched;
namespace sys = threadimp::sys;
using internal::Deadline;
using internal::fail;
using threadimp::sched::deadline_after;

namespace {

// What accept(2) passes on from a connection that failed while it was queued.
bool is_peers_failure(int error) {
  return error == ECONNABORTED || error == EPROTO || error == ENETDOWN || error == ENOPROTOOPT ||
         error == EHOSTDOWN || error == ENONET || error == EHOSTUNREACH || error == ENETUNREACH;
}

// Asking poll(2) first would not do: listeners are shared, and another process may be quicker.
[[gnu::noinline]] int make_listener_nonblocking(int fd) {
  const int flags = fcntl(fd, F_GETFL);
  if (flags < 0) return errno;
  if ((flags & O_NONBLOCK) != 0) return 0;
  int listening = 0;
  socklen_t length = sizeof listening;
  if (getsockopt(fd, SOL_SOCKET, SO_ACCEPTCONN, &listening, &length) != 0) return errno;
  if (listening == 0) return EINVAL;
  return fcntl(fd, F_SETFL, flags | O_NONBLOCK) == 0 ? 0 : errno;
}

[[gnu::noinline]] int try_connect(int fd, const sockaddr* address, socklen_t length) {
  const int flags = fcntl(fd, F_GETFL);
  if (flags < 0 || (flags & O_NONBLOCK) != 0) return sys::connect(fd, address, length);
  return sys::while_nonblocking(fd, flags, [&] { return sys::connect(fd, address, length); });
}

// A local socket hears nothing of room in the queue of a peer that it is not connected to.
short events_for_sending(const void* address, socklen_t length) {
  const bool to_local_name = address != nullptr && length >= sizeof(sa_family_t) &&
                             static_cast<const sockaddr*>(address)->sa_family == AF_UNIX;
  return to_local_name ? internal::kNoEvent : POLLOUT;
}

short events_for_receiving(int flags) { return (flags & MSG_OOB) != 0 ? POLLPRI : POLLIN; }

// `attempt` takes the flags to use.
template <typename Attempt>
[[gnu::always_inline]] inline ssize_t transfer(const char* call, int fd, short events, int flags,
                                               int64_t timeout, Attempt attempt) {
  if ((flags & MSG_WAITALL) != 0) return fail(EINVAL);
  const bool waits = (flags & (MSG_DONTWAIT | MSG_ERRQUEUE)) == 0;
  const Deadline deadline = deadline_after(waits ? timeout : 0);
  if (const int error = internal::begin_io(call, fd, deadline)) return fail(error);
  if (!waits) return attempt(flags | MSG_DONTWAIT);
  return internal::retry(fd, events, deadline, [&] { return attempt(flags | MSG_DONTWAIT); });
}

}  // namespace

int Thread_Accept(int fd, sockaddr* address, socklen_t* length, int64_t timeout) {
  const Deadline deadline = deadline_after(timeout);
  if (const int error = internal::begin_io(__func__, fd, deadline)) return fail(error);
  if (const int error = make_listener_nonblocking(fd)) return fail(error);
  return static_cast<int>(internal::retry(fd, POLLIN, deadline, [=] {
    const int client = sys::accept4(fd, address, length, SOCK_NONBLOCK | SOCK_CLOEXEC);
    return client < 0 && is_peers_failure(errno) ? fail(EINTR) : client;
  }));
}

int Thread_Connect(int fd, const sockaddr* address, socklen_t length, int64_t timeout) {
  const Deadline deadline =
      timeout < 0 ? internal::socket_deadline(fd, /*for_sending=*/true) : deadline_after(timeout);
  if (const int error = internal::begin_io(__func__, fd, deadline)) return fail(error);
  // EAGAIN is a local listener's full queue. Connecting again gives the outcome of an attempt.
  for (bool begun = false;; begun = true) {
    if (internal::retry(fd, internal::kNoEvent, deadline,
                        [=] { return try_connect(fd, address, length); }) == 0 ||
        (begun && errno == EISCONN)) {
      return 0;
    }
    if (errno != EINPROGRESS && errno != EALREADY) return -1;
    if (begun && sched::has_passed(deadline)) return fail(ETIMEDOUT);
    if (const int error = internal::await_descriptor(fd, POLLOUT, deadline, /*drained=*/false)) {
      return fail(error);
    }
  }
}

ssize_t Thread_Send(int fd, const void* buffer, size_t size, int flags, int64_t timeout) {
  return transfer(__func__, fd, POLLOUT, flags | MSG_NOSIGNAL, timeout,
                  [=](int all_flags) { return sys::send(fd, buffer, size, all_flags); });
}

ssize_t Thread_Receive(int fd, void* buffer, size_t size, int flags, int64_t timeout) {
  return transfer(__func__, fd, events_for_receiving(flags), flags, timeout,
                  [=](int all_flags) { return sys::recv(fd, buffer, size, all_flags); });
}

ssize_t Thread_Send_To(int fd, const void* buffer, size_t size, int flags, const sockaddr* address,
                       socklen_t length, int64_t timeout) {
  return transfer(
      __func__, fd, events_for_sending(address, length), flags | MSG_NOSIGNAL, timeout,
      [=](int all_flags) { return sys::sendto(fd, buffer, size, all_flags, address, length); });
}

ssize_t Thread_Receive_From(int fd, void* buffer, size_t size, int flags, sockaddr* address,
                            socklen_t* length, int64_t timeout) {
  return transfer(__func__, fd, events_for_receiving(flags), flags, timeout, [=](int all_flags) {
    return sys::recvfrom(fd, buffer, size, all_flags, address, length);
  });
}

ssize_t Thread_Send_Message(int fd, const msghdr* message, int flags, int64_t timeout) {
  if (message == nullptr) return fail(EFAULT);
  return transfer(__func__, fd, events_for_sending(message->msg_name, message->msg_namelen),
                  flags | MSG_NOSIGNAL, timeout,
                  [=](int all_flags) { return sys::sendmsg(fd, message, all_flags); });
}

ssize_t Thread_Receive_Message(int fd, msghdr* message, int flags, int64_t timeout) {
  return transfer(__func__, fd, events_for_receiving(flags), flags, timeout,
                  [=](int all_flags) { return sys::recvmsg(fd, message, all_flags); });
}

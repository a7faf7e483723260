#include <fcntl.h>
#include <poll.h>
#include <threadimp.h>
#include <unistd.h>

#include <cerrno>
#include <utility>

#include "threadimp/io/attempts.h"
#include "threadimp/io/descriptor_wait.h"
#include "threadimp/io/own_poller.h"
#include "threadimp/io/retry.h"
#include "threadimp/io/socket_options.h"
#include "threadimp/io/streams.h"
#include "threadimp/poller/sys.h"
#include "threadimp/scheduler/interface.h"
#include "threadimp/scheduler/scheduler.h"

namespace internal = threadimp::internal;
namespace io = threadimp::io;
namespace sys = threadimp::sys;
namespace sched = threadimp::sched;
using internal::Deadline;
using internal::fail;
using sched::deadline_after;

namespace {

ssize_t write_some(int fd, const void* buffer, size_t size, Deadline deadline) {
  if (const int error = internal::begin_io("Thread_Write", fd, deadline)) return fail(error);
  return internal::retry(fd, POLLOUT, deadline,
                         [=] { return internal::try_write(fd, buffer, size); });
}

[[gnu::noinline]] int look_at_descriptor(int fd, short events) {
  const int saved_errno = errno;
  const int seen = sys::poll_now(fd, events);
  const int error = std::exchange(errno, saved_errno);
  if (seen <= 0) return seen == 0 ? ETIMEDOUT : error;
  return (seen & POLLNVAL) != 0 ? EBADF : 0;
}

template <auto move_some, typename Byte>
size_t move_all(int fd, Byte* bytes, size_t size, Deadline deadline) {
  size_t done = 0;
  while (done < size) {
    // A peer that keeps up never makes the call wait, where it would notice the time.
    if (done > 0 && deadline != sched::kAtOnce && sched::has_passed(deadline)) {
      errno = ETIMEDOUT;
      break;
    }
    const ssize_t count = move_some(fd, bytes + done, size - done, deadline);
    if (count == 0) errno = 0;
    if (count <= 0) break;
    done += count;
  }
  return done;
}

}  // namespace

ssize_t internal::read_some(int fd, void* buffer, size_t size, Deadline deadline) {
  return read_by(fd, deadline, size > 0, [=] { return try_read(fd, buffer, size); });
}

size_t internal::read_all(int fd, void* buffer, size_t size, Deadline deadline) {
  return move_all<read_some>(fd, static_cast<char*>(buffer), size, deadline);
}

size_t internal::write_all(int fd, const void* buffer, size_t size, Deadline deadline) {
  return move_all<write_some>(fd, static_cast<const char*>(buffer), size, deadline);
}

ssize_t Thread_Read(int fd, void* buffer, size_t size, int64_t timeout) {
  return internal::read_some(fd, buffer, size, deadline_after(timeout));
}

ssize_t Thread_Write(int fd, const void* buffer, size_t size, int64_t timeout) {
  return write_some(fd, buffer, size, deadline_after(timeout));
}

size_t Thread_Read_All(int fd, void* buffer, size_t size, int64_t timeout) {
  return internal::read_all(fd, buffer, size, deadline_after(timeout));
}

size_t Thread_Write_All(int fd, const void* buffer, size_t size, int64_t timeout) {
  return internal::write_all(fd, buffer, size, deadline_after(timeout));
}

int Thread_Wait_Fd(int fd, short poll_events, int64_t timeout) {
  if (internal::is_cancelled(internal::scheduler(__func__).current)) return ECANCELED;
  if (fd < 0 || io::own_poller().owns(fd)) return EBADF;
  if (timeout == 0) return look_at_descriptor(fd, poll_events);
  return internal::await_descriptor(fd, poll_events, deadline_after(timeout), /*drained=*/false);
}

int Thread_Loop_Fd() {
  internal::Scheduler& scheduler = internal::scheduler(__func__);
  if (const int error = scheduler.events->open()) return fail(error);
  scheduler.embedded = true;
  scheduler.notifiers.interrupt_on_notify(scheduler.events);
  return io::own_poller().fd();
}

int Thread_Close(int fd) {
  if (sched::is_initialised()) {
    // The poller may have taken the number of a descriptor that is being closed twice.
    if (io::own_poller().owns(fd)) return fail(EBADF);
    io::forget_descriptor(fd);
  }
  return internal::close_or_linger(fd);
}

int Thread_Attach_Fd(int fd) {
  internal::scheduler(__func__);
  io::Poller& poller = io::own_poller();
  // Opened now, so that a server which later runs out of descriptors can still wait.
  if (const int error = poller.open()) return error;
  if (poller.owns(fd) || fcntl(fd, F_GETFD) < 0) return EBADF;
  return poller.attach(fd, internal::classify(fd));
}

void Thread_Detach_Fd(int fd) {
  internal::scheduler(__func__);
  io::own_poller().unregister(fd);
  io::forget_descriptor(fd);
}

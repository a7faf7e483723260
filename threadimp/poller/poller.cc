#include "threadimp/poller/poller.h"

#include <fcntl.h>
#include <poll.h>

#include <algorithm>
#include <cerrno>
#include <new>
#include <utility>

#include "threadimp/poller/sys.h"

namespace threadimp::io {
namespace {

static_assert(POLLIN == EPOLLIN && POLLPRI == EPOLLPRI && POLLOUT == EPOLLOUT &&
              POLLERR == EPOLLERR && POLLHUP == EPOLLHUP && POLLRDHUP == EPOLLRDHUP);

constexpr uint32_t kAlwaysReported = EPOLLERR | EPOLLHUP;

uint32_t after(uint32_t generation) { return (generation + 1) % Epoll::kOwnTag; }

void fail_all(internal::WaitQueue& waiters, int error, internal::WaitQueue& due) {
  while (!waiters.empty()) make_due(waiters.head, error, due);
}

}  // namespace

constinit const Poller::Descriptor Poller::kUnknown;

int Poller::open() {
  if (fd() >= 0) return 0;
  if (const int error = epoll_.open()) return error;
  for (int fd = 0; Descriptor & descriptor : descriptors_) {
    descriptor.registered = descriptor.trusted = false;
    if (!descriptor.waiters.empty()) {
      const int error =
          owns(fd) ? EBADF
                   : epoll_.control(EPOLL_CTL_ADD, fd, descriptor.events, descriptor.generation);
      descriptor.registered = error == 0;
      if (error != 0) fail_all(descriptor.waiters, error == EPERM ? EBADF : error, stranded_);
    }
    ++fd;
  }
  // An outer event loop has no other reason to step.
  if (!stranded_.empty()) interrupt();
  return 0;
}

int Poller::make_room_for(int fd) {
  if (static_cast<size_t>(fd) < descriptors_.size()) return 0;
  // Asked first, so that a wild number costs nothing.
  if (fcntl(fd, F_GETFD) < 0) return errno;
  try {
    descriptors_.resize(static_cast<size_t>(fd) + 1);
  } catch (const std::bad_alloc&) {
    return ENOMEM;
  }
  return 0;
}

int Poller::prepare(int fd, short events, bool drained, WaitQueue& due) {
  if (const int error = make_room_for(fd)) return error;
  if (const int error = open()) return error;
  // One of our own may have just taken the number of a descriptor that the caller has closed.
  if (owns(fd)) return EBADF;

  Descriptor& descriptor = descriptors_[fd];
  auto wanted = static_cast<uint16_t>(events);
  // epoll reports only changes. An earlier registration serves if the descriptor is not ready now.
  if (descriptor.trusted && (wanted & ~descriptor.events) == 0 &&
      (drained || (descriptor.hint.lacks_input && wanted == EPOLLIN))) {
    return 0;
  }
  if (descriptor.hint.kind == ReadHint::Kind::kTcp) wanted |= ReadHint::kStopsReads;

  int error = ENOENT;
  if (descriptor.registered) {
    const bool shared = descriptor.attached || !descriptor.waiters.empty();
    if (shared) wanted |= descriptor.events;
    error = epoll_.control(EPOLL_CTL_MOD, fd, wanted, descriptor.generation);
    if (error == ENOMEM) return error;
  }
  if (error != 0) {
    // The number is new here, or has been closed or reused since it was registered.
    fail_all(descriptor.waiters, EBADF, due);
    descriptor.generation = after(descriptor.generation);
    error = epoll_.control(EPOLL_CTL_ADD, fd, wanted, descriptor.generation);
    if (error == EEXIST) error = epoll_.control(EPOLL_CTL_MOD, fd, wanted, descriptor.generation);
  }
  descriptor.events = wanted;
  descriptor.registered = error == 0;
  descriptor.trusted = descriptor.registered && descriptor.attached;
  if (error == EBADF || error == EINVAL) epoll_.require_intact();
  if (error != EPERM) return error;
  return (events & (POLLIN | POLLOUT | POLLRDNORM | POLLWRNORM)) != 0 ? kAlwaysReady : kNeverReady;
}

int Poller::attach(int fd, ReadHint::Kind kind) {
  if (const int error = make_room_for(fd)) return error;
  Descriptor& descriptor = descriptors_[fd];
  descriptor.hint = {.kind = kind};
  descriptor.attached = true;
  descriptor.trusted = false;
  return 0;
}

void Poller::forget(int fd, WaitQueue& due) {
  if (make_room_for(fd) != 0) return;
  Descriptor& descriptor = descriptors_[fd];
  fail_all(descriptor.waiters, EBADF, due);
  descriptor = {.waiters = {},
                .generation = after(descriptor.generation),
                .close_count = descriptor.close_count + 1};
}

void Poller::unregister(int fd) const {
  if (epoll_.fd() >= 0 && find(fd).registered) epoll_ctl(epoll_.fd(), EPOLL_CTL_DEL, fd, nullptr);
}

void Poller::sleep_until(sched::Deadline deadline) {
  const timespec time = sched::to_timespec(deadline);
  sys::clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &time, nullptr);
}

Poller::Collected Poller::collect(sched::Deadline deadline, WaitQueue& due, Extent extent) {
  if (!stranded_.empty()) deadline = sched::kAtOnce;
  while (!stranded_.empty()) make_due(stranded_.head, stranded_.head->result, due);

  Collected collected;
  // Bounded, so that a flood of new events cannot keep the threads from running.
  for (size_t taken = 0; taken <= descriptors_.size(); taken += Epoll::kBatch) {
    const auto [events, interrupted] = epoll_.wait(taken == 0 ? deadline : sched::kAtOnce);
    for (const epoll_event& event : events) collected.threads += deliver(event, due);
    // An interruption may have been long: a handler has run, or the process has been stopped.
    collected.may_be_more = events.size() == Epoll::kBatch || interrupted;
    if (events.size() < Epoll::kBatch || extent == Extent::kOneBatch) break;
  }
  return collected;
}

internal::WaitQueue& Poller::queue_for(const ThreadImp* waiter, internal::WaitData data) {
  const internal::WaitData::Descriptor wait = data.descriptor;
  Descriptor& descriptor = descriptors_[wait.fd];
  const ThreadImp* first = descriptor.waiters.head;
  descriptor.uniform =
      wait.exclusive && (first == nullptr || (descriptor.uniform && first->level == waiter->level &&
                                              first->wait_data.descriptor.events == wait.events));
  return descriptor.waiters;
}

// An edge does not come again, so everyone who wants it is woken, with one exception. Of exclusive
// waiters that want the same, the first may well take all that there is. The others stay, and the
// descriptor is registered again, so that the next poll reports it if it is still ready.
//
// Returns how many threads it has made due.
int Poller::deliver(const epoll_event& event, WaitQueue& due) {
  if (Epoll::tag_of(event) == Epoll::kOwnTag) return 0;
  const int fd = Epoll::fd_of(event);
  Descriptor& descriptor = descriptors_[fd];
  if (Epoll::tag_of(event) != descriptor.generation) return 0;
  descriptor.hint.note_events(event.events);
  int threads = 0;
  uint32_t taken = 0;  // By exclusive waiters, the best of which has this level:
  uint8_t taken_level = 0;
  bool may_leave_some = (event.events & kAlwaysReported) == 0;
  bool reports_again = false;
  for (ThreadImp* next = descriptor.waiters.head; next != nullptr;) {
    ThreadImp* waiter = std::exchange(next, descriptor.waiters.after(next));
    internal::WaitData::Descriptor& wait = waiter->wait_data.descriptor;
    const uint32_t seen = event.events & (wait.events | kAlwaysReported);
    bool stays = seen == 0;
    if (!stays && may_leave_some && wait.exclusive && (seen & ~taken) == 0 &&
        waiter->level <= taken_level) {
      stays = may_leave_some = reports_again =
          reports_again ||
          epoll_.control(EPOLL_CTL_MOD, fd, descriptor.events, descriptor.generation) == 0;
    }
    if (stays && descriptor.uniform) break;
    if (stays) continue;
    if (wait.exclusive) {
      taken |= seen;
      taken_level = std::max(taken_level, waiter->level);
    }
    wait.events = seen;
    make_due(waiter, 0, due);
    if (!has(waiter, internal::kWatch)) ++threads;
  }
  return threads;
}

}  // namespace threadimp::io

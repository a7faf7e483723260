#include "threadimp/poller/poller.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <new>

namespace threadimp::internal {
namespace {

static_assert(POLLIN == EPOLLIN && POLLPRI == EPOLLPRI && POLLOUT == EPOLLOUT &&
              POLLERR == EPOLLERR && POLLHUP == EPOLLHUP && POLLRDHUP == EPOLLRDHUP);

constexpr uint32_t kAlwaysReported = EPOLLERR | EPOLLHUP;
constexpr uint16_t kStopsReads = EPOLLRDHUP | EPOLLPRI;

constexpr int64_t kFewTurns = 16;

// Marks the events of the poller's own descriptors. Clients' generations never get this far.
constexpr uint32_t kOwnGeneration = UINT32_MAX;

uint32_t after(uint32_t generation) { return (generation + 1) % kOwnGeneration; }

void fail_all(WaitQueue& waiters, int error, WaitQueue& due) {
  while (!waiters.empty()) make_due(waiters.head, error, due);
}

}  // namespace

constinit const Poller::Descriptor Poller::kUnknown;

int Poller::open() {
  if (is_open()) return 0;
  epoll_fd_ = epoll_create1(EPOLL_CLOEXEC);
  if (epoll_fd_ >= 0) event_fd_ = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
  if (event_fd_ >= 0) timer_fd_ = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK);
  int error = timer_fd_ < 0 ? errno : 0;
  // Each write or expiry is a new edge, so neither of these ever has to be read.
  if (error == 0) error = control(EPOLL_CTL_ADD, event_fd_, EPOLLIN, kOwnGeneration);
  if (error == 0) error = control(EPOLL_CTL_ADD, timer_fd_, EPOLLIN, kOwnGeneration);
  if (error != 0) {
    close();
    return error;
  }
  for (int fd = 0; Descriptor & descriptor : descriptors_) {
    descriptor.registered = descriptor.trusted = false;
    if (!descriptor.waiters.empty()) {
      error =
          owns(fd) ? EBADF : control(EPOLL_CTL_ADD, fd, descriptor.events, descriptor.generation);
      descriptor.registered = error == 0;
      if (error != 0) fail_all(descriptor.waiters, error == EPERM ? EBADF : error, stranded_);
    }
    ++fd;
  }
  // An outer event loop has no other reason to step.
  if (!stranded_.empty()) eventfd_write(event_fd_, 1);
  return 0;
}

void Poller::close() {
  for (int* fd : {&epoll_fd_, &event_fd_, &timer_fd_}) {
    if (*fd >= 0) ::close(*fd);
    *fd = -1;
  }
  timer_set_for_ = kForever;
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

int Poller::control(int operation, int fd, uint32_t events, uint32_t generation) const {
  epoll_event event{.events = events | EPOLLET,
                    .data = {.u64 = (uint64_t{generation} << 32) | static_cast<uint32_t>(fd)}};
  return epoll_ctl(epoll_fd_, operation, fd, &event) == 0 ? 0 : errno;
}

int Poller::prepare(int fd, short events, bool drained, WaitQueue& due) {
  if (const int error = make_room_for(fd)) return error;
  if (const int error = open()) return error;
  // One of these may have just taken the number of a descriptor that the caller has closed.
  if (owns(fd)) return EBADF;

  Descriptor& descriptor = descriptors_[fd];
  auto wanted = static_cast<uint16_t>(events);
  if (descriptor.trusted && (wanted & ~descriptor.events) == 0 &&
      (drained || (descriptor.lacks_input && wanted == EPOLLIN))) {
    return 0;
  }
  if (descriptor.kind == Kind::kTcp) wanted |= kStopsReads;

  int error = ENOENT;
  if (descriptor.registered) {
    const bool shared = descriptor.attached || !descriptor.waiters.empty();
    if (shared) wanted |= descriptor.events;
    error = control(EPOLL_CTL_MOD, fd, wanted, descriptor.generation);
    if (error == ENOMEM) return error;
  }
  if (error != 0) {
    // The number is new here, or has been closed or reused since it was registered.
    fail_all(descriptor.waiters, EBADF, due);
    descriptor.generation = after(descriptor.generation);
    error = control(EPOLL_CTL_ADD, fd, wanted, descriptor.generation);
    if (error == EEXIST) error = control(EPOLL_CTL_MOD, fd, wanted, descriptor.generation);
  }
  descriptor.events = wanted;
  descriptor.registered = error == 0;
  descriptor.trusted = descriptor.registered && descriptor.attached;
  return error;
}

int Poller::attach(int fd, Kind kind) {
  if (const int error = make_room_for(fd)) return error;
  Descriptor& descriptor = descriptors_[fd];
  descriptor.kind = kind;
  descriptor.attached = true;
  descriptor.trusted = descriptor.lacks_input = descriptor.reads_stop_early = false;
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
  if (is_open() && find(fd).registered) epoll_ctl(epoll_fd_, EPOLL_CTL_DEL, fd, nullptr);
}

void Poller::note_short_read(int fd) {
  Descriptor& descriptor = descriptors_[fd];
  descriptor.lacks_input = !descriptor.reads_stop_early;
}

// A server's deadlines mostly move later, so the timer is left alone then and goes off early.
int Poller::timeout_for(Deadline deadline) {
  if (deadline == kAtOnce) return 0;
  if (deadline < timer_set_for_) {
    const itimerspec setting{.it_interval = {}, .it_value = to_timespec(deadline)};
    if (timerfd_settime(timer_fd_, TFD_TIMER_ABSTIME, &setting, nullptr) != 0) {
      sched::fault("the poller", "its timer was closed behind its back: %s", std::strerror(errno));
    }
    timer_set_for_ = deadline;
  }
  return -1;
}

void Poller::collect(Deadline deadline, WaitQueue& due, Extent extent) {
  if (!stranded_.empty()) deadline = kAtOnce;
  while (!stranded_.empty()) make_due(stranded_.head, stranded_.head->result, due);

  const int capacity = static_cast<int>(events_.size());
  int count = capacity;
  // A flood of new events must not keep the threads from running.
  for (size_t taken = 0; count == capacity && taken <= descriptors_.size(); taken += capacity) {
    count = epoll_wait(epoll_fd_, events_.data(), capacity, taken == 0 ? timeout_for(deadline) : 0);
    if (count < 0 && errno != EINTR) {
      sched::fault("the poller", "its epoll descriptor was closed behind its back: %s",
                   std::strerror(errno));
    }
    for (int index = 0; index < count; ++index) deliver(events_[index], due);
    if (extent == Extent::kOneBatch) break;
  }
  // An interruption may have been long: a handler has run, or the process has been stopped.
  has_backlog_ = count == capacity || count < 0;
}

bool Poller::defers_after(int turns) {
  turns_owed_ = std::max<int64_t>(turns_owed_ - turns, 0);
  const bool defers = turns_owed_ > kFewTurns;
  has_backlog_ |= defers;
  return defers;
}

void Poller::deliver(const epoll_event& event, WaitQueue& due) {
  const auto fd = static_cast<int>(event.data.u64);
  const auto generation = static_cast<uint32_t>(event.data.u64 >> 32);
  if (generation == kOwnGeneration) {
    if (fd == timer_fd_) timer_set_for_ = kForever;
    return;
  }
  Descriptor& descriptor = descriptors_[fd];
  if (generation != descriptor.generation) return;
  if (event.events != EPOLLOUT) descriptor.lacks_input = false;
  if ((event.events & (kStopsReads | kAlwaysReported)) != 0) descriptor.reads_stop_early = true;
  // The edge will not come again, so everyone who wants it is woken.
  for (ThreadImp* waiter = descriptor.waiters.head; waiter != nullptr;) {
    ThreadImp* next = descriptor.waiters.after(waiter);
    const uint32_t seen = event.events & (static_cast<uint16_t>(waiter->datum) | kAlwaysReported);
    if (seen != 0) {
      waiter->datum = datum_for(fd, static_cast<short>(seen));
      make_due(waiter, 0, due);
      if (!has(waiter, kWatch)) ++turns_owed_;
    }
    waiter = next;
  }
}

}  // namespace threadimp::internal

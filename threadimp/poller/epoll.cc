#include "threadimp/poller/epoll.h"

#include <sys/eventfd.h>
#include <sys/timerfd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "gthread/internal/fault.h"
#include "threadimp/poller/sys.h"

namespace threadimp::io {

using gthread::internal::fault;

int Epoll::open() {
  epoll_fd_ = sys::move_above_stdio(epoll_create1(EPOLL_CLOEXEC));
  if (epoll_fd_ >= 0) event_fd_ = sys::move_above_stdio(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK));
  if (event_fd_ >= 0) {
    timer_fd_ = sys::move_above_stdio(timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK));
  }
  int error = timer_fd_ < 0 ? errno : 0;
  // Each write or expiry is a new edge, so neither of these ever has to be read.
  if (error == 0) error = control(EPOLL_CTL_ADD, event_fd_, EPOLLIN, kOwnTag);
  if (error == 0) error = control(EPOLL_CTL_ADD, timer_fd_, EPOLLIN, kOwnTag);
  if (error != 0) close();
  return error;
}

void Epoll::close() {
  for (int* fd : {&epoll_fd_, &event_fd_, &timer_fd_}) {
    if (*fd >= 0) sys::close(*fd);
    *fd = -1;
  }
  timer_set_for_ = sched::kForever;
}

int Epoll::control(int operation, int fd, uint32_t events, uint32_t tag) const {
  epoll_event event{.events = events | EPOLLET,
                    .data = {.u64 = (uint64_t{tag} << 32) | static_cast<uint32_t>(fd)}};
  return epoll_ctl(epoll_fd_, operation, fd, &event) == 0 ? 0 : errno;
}

void Epoll::require_intact() const {
  if (epoll_fd_ < 0) return;
  const int error = control(EPOLL_CTL_MOD, timer_fd_, EPOLLIN, kOwnTag);
  if (error != 0 && error != ENOMEM) {
    fault("the poller", "its descriptors were closed behind its back: %s", std::strerror(error));
  }
}

void Epoll::set_timer(sched::Deadline deadline) {
  const itimerspec setting{.it_interval = {}, .it_value = sched::to_timespec(deadline)};
  if (timerfd_settime(timer_fd_, TFD_TIMER_ABSTIME, &setting, nullptr) != 0) {
    fault("the poller", "its timer was closed behind its back: %s", std::strerror(errno));
  }
  timer_set_for_ = deadline;
}

Epoll::Batch Epoll::wait(sched::Deadline deadline) {
  const bool blocks = deadline != sched::kAtOnce;
  // A server's deadlines mostly move later. Then the timer is left alone, and goes off early.
  if (blocks && deadline < timer_set_for_) set_timer(deadline);
  const int count = sys::epoll_wait(epoll_fd_, events_.data(), kBatch, blocks ? -1 : 0);
  if (count < 0 && errno != EINTR) {
    fault("the poller", "its epoll descriptor was closed behind its back: %s",
          std::strerror(errno));
  }
  const std::span events(events_.data(), std::max(count, 0));
  for (const epoll_event& event : events) {
    if (tag_of(event) == kOwnTag && fd_of(event) == timer_fd_) timer_set_for_ = sched::kForever;
  }
  return {events, count < 0};
}

void Epoll::interrupt() const {
  const int saved_errno = errno;
  eventfd_write(event_fd_, 1);
  errno = saved_errno;
}

}  // namespace threadimp::io

#ifndef THREADIMP_POLLER_EPOLL_H_
#define THREADIMP_POLLER_EPOLL_H_

#include <sys/epoll.h>

#include <array>
#include <cstdint>
#include <span>

#include "threadimp/scheduler/clock.h"

namespace threadimp::io {

// One edge-triggered epoll instance, with the means to end a wait for it: a timer and an eventfd.
class Epoll {
 public:
  static constexpr int kBatch = 128;

  // Marks the events of the timer and the eventfd, so no other registration may have it.
  static constexpr uint32_t kOwnTag = UINT32_MAX;

  static int fd_of(const epoll_event& event) { return static_cast<int>(event.data.u64); }
  static uint32_t tag_of(const epoll_event& event) { return event.data.u64 >> 32; }

  Epoll() = default;
  Epoll(const Epoll&) = delete;
  Epoll& operator=(const Epoll&) = delete;
  ~Epoll() { close(); }

  // These two return 0 or an errno value.
  int open();
  [[nodiscard]] int control(int operation, int fd, uint32_t events, uint32_t tag) const;
  void close();

  // -1 while it is closed.
  [[nodiscard]] int fd() const { return epoll_fd_; }
  [[nodiscard]] bool owns(int fd) const {
    if (fd != epoll_fd_ && fd != event_fd_ && fd != timer_fd_) return false;
    require_intact();
    return true;
  }

  // Faults if the program has closed the descriptors, as closefrom does. Their numbers may by now
  // be its own, and EBADF would blame the wrong one.
  [[gnu::cold]] void require_intact() const;

  struct Batch {
    std::span<const epoll_event> events;
    bool interrupted;  // By a signal.
  };

  // Blocks until there is an event, a signal or the deadline. It may return early.
  Batch wait(sched::Deadline deadline);

  // Async-signal-safe, and leaves errno alone.
  void interrupt() const;

 private:
  void set_timer(sched::Deadline deadline);

  int epoll_fd_ = -1;
  int event_fd_ = -1;
  int timer_fd_ = -1;  // epoll_wait counts only milliseconds.
  sched::Deadline timer_set_for_ = sched::kForever;
  std::array<epoll_event, kBatch> events_{};
};

}  // namespace threadimp::io

#endif  // THREADIMP_POLLER_EPOLL_H_

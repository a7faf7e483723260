// What a hook does where the kernel would have blocked.
//
// Nothing is remembered of a descriptor from one call to the next. Its mode, its timeouts and even
// what its number stands for can change in ways that no hook sees.

#ifndef THREADIMP_HOOKS_WAIT_H_
#define THREADIMP_HOOKS_WAIT_H_

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>

#include <cerrno>
#include <cstdint>
#include <ctime>
#include <vector>

#include "threadimp/io/retry.h"
#include "threadimp/poller/sys.h"
#include "threadimp/scheduler/interface.h"

namespace threadimp::hooks {

using internal::fail;
using sched::Deadline;

inline bool is_valid(const timespec& time) {
  return time.tv_sec >= 0 && time.tv_nsec >= 0 && time.tv_nsec < sched::kNanosecondsPerSecond;
}

// For a valid time. It is never kForever, and so always sets a timer.
Deadline deadline_after(const timespec& time);
timespec time_until(Deadline deadline);

// The next two return 0 to have the caller look again, or the errno value to give up with.

// Takes what a park has returned. If the poller lacks something, the call must not: it naps.
int settle(int result, Deadline deadline);

// For what no event will announce.
int nap(Deadline deadline, int64_t microseconds = 2000);

// Counts a call that could have waited for input and did not. True once in a while: then a caller
// whose input never runs out should give_way.
bool has_had_long_turn();
void give_way();

// Zero if `fd` is no socket.
int socket_option(int fd, int option);

// One call's waits for one descriptor.
class Wait {
 public:
  Wait(int fd, short events) : fd_(fd), events_(events) {}

  [[nodiscard]] int fd() const { return fd_; }

  // The mode at the first time of asking.
  bool is_blocking() {
    if (flags_ == kUnknown) flags_ = fcntl(fd_, F_GETFL);
    return flags_ >= 0 && (flags_ & O_NONBLOCK) == 0;
  }

  // In place of the socket's timeout.
  void set_deadline(Deadline deadline) { deadline_ = deadline; }

  // For a call whose timeout begins again at each step.
  void restart_timeout() { deadline_ = kUnknown; }

  // The last attempt has failed although the descriptor may be ready.
  void doubt() { was_woken_ = true; }

  // After an attempt that would have blocked. Returns 0 to try again; kCannotBlock; EAGAIN if the
  // time is up; or another errno value.
  static constexpr int kCannotBlock = -1;
  int pause();

  // `attempt` is given MSG_DONTWAIT, and then fails with EAGAIN where it would block; or 0.
  template <typename Attempt>
  ssize_t retry(Attempt attempt) {
    for (was_woken_ = false;;) {
      const ssize_t result = attempt(MSG_DONTWAIT);
      if (result >= 0 || errno != EAGAIN) return result;
      if (const int error = is_blocking() ? pause() : EAGAIN) {
        return error == kCannotBlock ? attempt(0) : fail(error);
      }
    }
  }

  // Returns the result of a call that takes input, having let others run if it is their turn.
  ssize_t after_input(ssize_t result);

 private:
  static constexpr int kUnknown = -2;

  int fd_;
  short events_;
  bool was_woken_ = false;
  int flags_ = kUnknown;
  Deadline deadline_ = kUnknown;
};

// For a system call that has no flag of its own to that effect.
template <typename Call>
auto without_blocking(int fd, Call call) {
  const int flags = fcntl(fd, F_GETFL);
  return flags < 0 || (flags & O_NONBLOCK) != 0 ? call() : sys::while_nonblocking(fd, flags, call);
}

// What a wait keeps outside its thread's frames, and gives back even if the thread is killed.
class Scratch {
 public:
  struct Contents {
    ~Contents();

    std::vector<pollfd> requests;
    int fd = -1;
  };

  Scratch() = default;
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch();

  // Made on first use. Throws std::bad_alloc.
  Contents* operator->();

 private:
  Contents* contents_ = nullptr;
};

}  // namespace threadimp::hooks

#endif  // THREADIMP_HOOKS_WAIT_H_

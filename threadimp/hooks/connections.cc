// Making and ending connections.

#include <array>
#include <atomic>

#include "threadimp/hooks/caller.h"
#include "threadimp/hooks/calls.h"
#include "threadimp/hooks/originals.h"
#include "threadimp/hooks/wait.h"
#include "threadimp/io/descriptor_wait.h"
#include "threadimp/io/names.h"
#include "threadimp/io/own_poller.h"
#include "threadimp/io/socket_options.h"

namespace threadimp::hooks {
namespace {

// A listener must stay blocking, so poll(2) is asked before accept. Of those who share it, only the
// holder of this may do that, or the loser of a race would block. A record lock on the socket keeps
// out other processes, and a flag other kernel threads.
class AcceptLock {
 public:
  explicit AcceptLock(int fd)
      : fd_(fd), holder_(holders[static_cast<unsigned>(fd) % holders.size()]) {
    // One that was held across a fork names another process.
    const pid_t self = getpid();
    if (holder_.exchange(self) == self) return;
    is_held_ = set(F_WRLCK) == 0 || (errno != EAGAIN && errno != EACCES);
    if (!is_held_) holder_ = 0;
  }
  AcceptLock(const AcceptLock&) = delete;
  AcceptLock& operator=(const AcceptLock&) = delete;

  ~AcceptLock() {
    if (!is_held_) return;
    const int error = errno;
    set(F_UNLCK);
    holder_ = 0;
    errno = error;
  }

  explicit operator bool() const { return is_held_; }

 private:
  int set(short type) const {
    struct flock whole = {};
    whole.l_type = type;
    return fcntl(fd_, F_SETLK, &whole);
  }

  static inline constinit std::array<std::atomic<pid_t>, 64> holders{};

  int fd_;
  std::atomic<pid_t>& holder_;
  bool is_held_ = false;
};

}  // namespace

int accept4(int fd, sockaddr* address, socklen_t* length, int flags) {
  const auto call = [=] { return sys::accept4(fd, address, length, flags); };
  Wait wait(fd, POLLIN);
  if ((flags & ~(SOCK_NONBLOCK | SOCK_CLOEXEC)) != 0 || !wait.is_blocking()) return call();
  return static_cast<int>(wait.after_input(wait.retry([&](int at_once) {
    if (at_once == 0 || socket_option(fd, SO_ACCEPTCONN) == 0) return call();
    const AcceptLock lock(fd);
    if (!lock) wait.doubt();
    return lock && sys::poll_now(fd, POLLIN) > 0 ? call() : fail(EAGAIN);
  })));
}

int connect(int fd, const sockaddr* address, socklen_t length) {
  const auto call = [=] { return sys::connect(fd, address, length); };
  Wait wait(fd, POLLOUT);
  if (!wait.is_blocking()) return call();
  // Connecting again gives the outcome. If time runs out, the first answer is the kernel's too.
  for (int first_answer = 0; without_blocking(fd, call) != 0;) {
    if (first_answer != 0 && errno == EISCONN) break;
    const bool is_queue_full = errno == EAGAIN && address->sa_family == AF_UNIX;
    if (!is_queue_full && errno != EINPROGRESS && errno != EALREADY) return -1;
    if (first_answer == 0) first_answer = errno;
    if (const int error = wait.pause()) return fail(error == EAGAIN ? first_answer : error);
  }
  return 0;
}

int close(int fd) {
  if (!is_own_call()) return sys::close(fd);
  const io::Poller& poller = io::own_poller();
  const bool in_thread = is_in_thread();
  // To a loop that closes every number, the poller's own are not there.
  if (fd >= 0 && in_thread && poller.owns(fd) && owns_scheduler()) return fail(EBADF);
  if (poller.knows(fd) && owns_scheduler()) io::forget_descriptor(fd);
  const bool may_linger = in_thread && socket_option(fd, SO_LINGER) != 0;
  return may_linger && may_park() && owns_scheduler() ? internal::close_or_linger(fd)
                                                      : sys::close(fd);
}

int getaddrinfo(const char* node, const char* service, const addrinfo* hints, addrinfo** found) {
  if (node == nullptr || (hints != nullptr && (hints->ai_flags & AI_NUMERICHOST) != 0)) {
    return original_getaddrinfo(node, service, hints, found);
  }
  return io::look_up(node, service, hints, found);
}

}  // namespace threadimp::hooks

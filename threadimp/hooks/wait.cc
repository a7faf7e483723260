#include "threadimp/hooks/wait.h"

#include <threadimp.h>
#include <unistd.h>

#include <algorithm>
#include <memory>
#include <new>

#include "threadimp/io/descriptor_wait.h"
#include "threadimp/io/own_poller.h"

namespace threadimp::hooks {

struct Turn {
  uint64_t began_at_switch = 0;
  int calls = 0;
};

[[gnu::tls_model("initial-exec")]] constinit thread_local Turn turn;

namespace {

Thread_Key scratch_key() {
  static Thread_Key key;
  static const int error = sched::create_key(
      &key, [](void* contents) { delete static_cast<Scratch::Contents*>(contents); });
  if (error != 0) throw std::bad_alloc();
  return key;
}

}  // namespace

Deadline deadline_after(const timespec& time) {
  constexpr Deadline kLatest = sched::kForever - 1;
  const Deadline now = sched::now();
  if (time.tv_sec >= (kLatest - now) / sched::kNanosecondsPerSecond) return kLatest;
  return std::max(now + (time.tv_sec * sched::kNanosecondsPerSecond) + time.tv_nsec,
                  sched::kAtOnce + 1);
}

timespec time_until(Deadline deadline) {
  return sched::to_timespec(std::max<Deadline>(deadline - sched::now(), 0));
}

int settle(int result, Deadline deadline) {
  turn.calls = 0;
  if (result == 0 || result == ETIMEDOUT) return 0;
  // Code that knows nothing of cancelling may try again for ever.
  if (result == ECANCELED) give_way();
  if (result == ECANCELED || result == EINTR || result == EBADF) return result;
  return nap(deadline);
}

int nap(Deadline deadline, int64_t microseconds) {
  const int result = sched::park(nullptr, sched::State::kTime,
                                 std::min(deadline, sched::deadline_after(microseconds)));
  return result == ENOMEM ? result : settle(result, deadline);
}

bool has_had_long_turn() {
  constexpr int kCallsPerTurn = 32;
  const uint64_t switches = internal::this_scheduler->switches;
  if (turn.began_at_switch != switches) turn = {switches, 0};
  if (++turn.calls < kCallsPerTurn) return false;
  turn.calls = 0;
  return true;
}

void give_way() {
  sched::poll();
  sched::yield();
}

int socket_option(int fd, int option) {
  int value = 0;
  socklen_t length = sizeof value;
  getsockopt(fd, SOL_SOCKET, option, &value, &length);
  return value;
}

int Wait::pause() {
  if (deadline_ == kUnknown) {
    deadline_ = internal::deadline_of_option(fd_, events_);
  } else if (sched::has_passed(deadline_)) {
    return EAGAIN;
  }
  // Ready, and yet the call fails: a datagram socket has been shut down, which only a blocking
  // call reports; or what is awaited is no event, such as room at a local address.
  const short shut_down = events_ == POLLIN ? POLLRDHUP : 0;
  const int seen = was_woken_ ? std::max(sys::poll_now(fd_, events_ | shut_down), 0) : 0;
  if ((seen & shut_down) != 0) return kCannotBlock;
  was_woken_ = true;

  const uint32_t close_count = io::own_poller().close_count_of(fd_);
  const int error =
      seen != 0
          ? nap(deadline_)
          : settle(io::park_on_descriptor(fd_, events_, deadline_, /*drained=*/true), deadline_);
  return io::own_poller().close_count_of(fd_) == close_count ? error : EBADF;
}

ssize_t Wait::after_input(ssize_t result) {
  // Not for a disk file or a non-blocking descriptor, whose user may be holding a lock.
  if (result > 0 && has_had_long_turn() && is_blocking() && lseek(fd_, 0, SEEK_CUR) < 0) give_way();
  return result;
}

Scratch::Contents::~Contents() {
  if (fd >= 0) sys::close(fd);
}

Scratch::~Scratch() {
  if (contents_ == nullptr) return;
  const int error = errno;
  Thread_Data_Set(scratch_key(), nullptr);
  delete contents_;
  errno = error;
}

Scratch::Contents* Scratch::operator->() {
  if (contents_ == nullptr) {
    auto contents = std::make_unique<Contents>();
    if (Thread_Data_Set(scratch_key(), contents.get()) != 0) throw std::bad_alloc();
    contents_ = contents.release();
  }
  return contents_;
}

}  // namespace threadimp::hooks

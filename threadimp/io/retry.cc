#include "threadimp/io/retry.h"

#include <algorithm>
#include <cstdint>

#include "threadimp/io/descriptor_wait.h"
#include "threadimp/io/own_poller.h"
#include "threadimp/io/socket_options.h"
#include "threadimp/poller/sys.h"
#include "threadimp/scheduler/scheduler.h"

namespace threadimp::internal {

// A yield with a poll costs about as much as one call, so this keeps it to a few per cent.
constexpr int kCallsPerTurn = 32;

constexpr int64_t kMicrosecondsBetweenTries = 2000;

// The I/O calls that the running thread has made since it last waited or yielded.
struct Turn {
  uint64_t began_at_switch = 0;
  int calls = 0;
};

[[gnu::tls_model("initial-exec")]] constinit thread_local Turn turn;

namespace {

// Returns the result of `wait`, or EBADF if Thread_Close has closed `fd` before the caller ran
// again.
template <typename Wait>
[[gnu::always_inline]] inline int fail_if_closed_during(int fd, Wait wait) {
  const uint32_t close_count = io::own_poller().close_count_of(fd);
  const int error = wait();
  return io::own_poller().close_count_of(fd) == close_count ? error : EBADF;
}

[[gnu::noinline]] int yield_for_fairness(int fd) {
  return fail_if_closed_during(fd, [] {
    sched::poll();
    sched::yield();
    turn.calls = 0;
    return is_cancelled(this_scheduler->current) ? ECANCELED : 0;
  });
}

// The error is the one that the blocking system call gives.
[[gnu::noinline]] int await_option(int fd, short events, Deadline deadline) {
  const int error = await_descriptor(fd, events, deadline, /*drained=*/true);
  if (error != ETIMEDOUT) return error;
  // The descriptor may be ready, with this thread's turn yet to come.
  return sys::poll_now(fd, events) > 0 ? 0 : EAGAIN;
}

}  // namespace

Deadline deadline_of_option(int fd, short events) {
  const bool for_sending = events == POLLOUT;
  const io::ReadHint& hint = io::own_poller().hint_for(fd);
  if (for_sending ? hint.lacks_send_timeout : hint.lacks_receive_timeout) return kForever;
  const Deadline deadline = socket_deadline(fd, for_sending);
  if (deadline == kForever) io::own_poller().note_no_timeout(fd, for_sending);
  return deadline;
}

int begin_io(const char* call, int fd, Deadline deadline) {
  const Scheduler& own = scheduler(call);
  if (is_cancelled(own.current)) return ECANCELED;
  if (deadline == kAtOnce) return 0;
  if (turn.began_at_switch != own.switches) turn = {own.switches, 0};
  return ++turn.calls > kCallsPerTurn ? yield_for_fairness(fd) : 0;
}

int await_descriptor(int fd, short events, Deadline deadline, bool drained) {
  if (drained && deadline == kForever) {
    const Deadline limit = deadline_of_option(fd, events);
    if (limit != kForever) return await_option(fd, events, limit);
  }
  return fail_if_closed_during(fd, [=] {
    const int error = io::park_on_descriptor(fd, events, deadline, drained);
    // There was no wait, so this counts as one more call.
    if (error == io::kAlwaysReady) return begin_io("a wait", fd, deadline);
    turn.calls = 0;
    return error;
  });
}

int await_next_try(int fd, Deadline deadline) {
  return fail_if_closed_during(fd, [deadline] {
    const Deadline next = sched::deadline_after(kMicrosecondsBetweenTries);
    const int error = sched::park(nullptr, State::kTime, std::min(next, deadline));
    turn.calls = 0;
    return error == ETIMEDOUT ? 0 : error;
  });
}

}  // namespace threadimp::internal

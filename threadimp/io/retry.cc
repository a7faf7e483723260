#include "threadimp/io/retry.h"

#include <algorithm>
#include <cstdint>

#include "threadimp/io/descriptor_wait.h"
#include "threadimp/io/own_poller.h"
#include "threadimp/scheduler/scheduler.h"

namespace threadimp::internal {
namespace {

// A yield with a poll costs about as much as one call, so this keeps it to a few per cent.
constexpr int kCallsPerTurn = 32;

constexpr int64_t kMicrosecondsBetweenTries = 2000;

// The I/O calls that the running thread has made since it last waited or yielded.
struct Turn {
  uint64_t began_at_switch = 0;
  int calls = 0;
};

[[gnu::tls_model("initial-exec")]] constinit thread_local Turn turn;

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

}  // namespace

int begin_io(const char* call, int fd, Deadline deadline) {
  const Scheduler& own = scheduler(call);
  if (is_cancelled(own.current)) return ECANCELED;
  if (deadline == kAtOnce) return 0;
  if (turn.began_at_switch != own.switches) turn = {own.switches, 0};
  return ++turn.calls > kCallsPerTurn ? yield_for_fairness(fd) : 0;
}

int await_descriptor(int fd, short events, Deadline deadline, bool drained) {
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

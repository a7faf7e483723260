// The shape of every I/O call: try it, and wait only if it would block.

#ifndef THREADIMP_IO_RETRY_H_
#define THREADIMP_IO_RETRY_H_

#include <sys/types.h>

#include <cerrno>

#include "threadimp/scheduler/interface.h"

namespace threadimp::internal {

using sched::Deadline;

// These return 0 or an errno value. It is EBADF if the descriptor was closed at any time before the
// caller ran again, since its number may by then be another's.

// Notices a cancellation, and yields if the caller has made many calls without waiting.
int begin_io(const char* call, int fd, Deadline deadline);

// Parks the caller until the descriptor is ready. For one that always is, it acts as begin_io.
// `drained` says that the caller has just found it not ready, which may save a system call.
int await_descriptor(int fd, short events, Deadline deadline, bool drained);

// When a wait that begins now ends by the socket's own timeout. An attached one is asked only once.
Deadline deadline_of_option(int fd, short events);

// Sleeps briefly, for a call that fails with EAGAIN and that no epoll event will announce.
int await_next_try(int fd, Deadline deadline);

inline int fail(int error) {
  errno = error;
  return -1;
}

// Stands for the events of a call that has to use await_next_try.
constexpr short kNoEvent = 0;

// `attempt` is a system call that does not block. Whatever room it needs belongs in a function that
// is not inlined, so that a swapped thread does not keep it while it waits.
template <typename Attempt>
[[gnu::always_inline]] inline ssize_t retry(int fd, short events, Deadline deadline,
                                            Attempt attempt) {
  while (true) {
    const ssize_t result = attempt();
    if (result >= 0 || (errno != EAGAIN && errno != EINTR)) return result;
    if (errno == EINTR) continue;
    if (sched::has_passed(deadline)) return fail(ETIMEDOUT);
    const int error = events == kNoEvent ? await_next_try(fd, deadline)
                                         : await_descriptor(fd, events, deadline, /*drained=*/true);
    // The descriptor may be ready, with this thread's turn yet to come.
    if (error != 0 && error != ETIMEDOUT) return fail(error);
  }
}

}  // namespace threadimp::internal

#endif  // THREADIMP_IO_RETRY_H_

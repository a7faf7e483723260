// The calls of <threadimp/io.h> with deadlines, for callers that have already read the clock.

#ifndef THREADIMP_IO_STREAMS_H_
#define THREADIMP_IO_STREAMS_H_

#include <poll.h>
#include <sys/types.h>

#include <cerrno>
#include <cstddef>

#include "threadimp/io/own_poller.h"
#include "threadimp/io/retry.h"
#include "threadimp/scheduler/interface.h"

namespace threadimp::internal {

// The shape of a read. `attempt` calls try_read.
template <typename Attempt>
[[gnu::always_inline]] inline ssize_t read_by(int fd, sched::Deadline deadline, bool wants_bytes,
                                              Attempt attempt) {
  if (const int error = begin_io("Thread_Read", fd, deadline)) return fail(error);
  // The last read emptied the socket, so another now would only say EAGAIN.
  if (wants_bytes && io::own_poller().hint_for(fd).lacks_input) {
    const int error = await_descriptor(fd, POLLIN, deadline, /*drained=*/true);
    // Input may have come since the last poll, so a timeout needs the read to confirm it.
    if (error != 0 && error != ETIMEDOUT) return fail(error);
  }
  return retry(fd, POLLIN, deadline, attempt);
}

ssize_t read_some(int fd, void* buffer, size_t size, sched::Deadline deadline);
size_t read_all(int fd, void* buffer, size_t size, sched::Deadline deadline);
size_t write_all(int fd, const void* buffer, size_t size, sched::Deadline deadline);

}  // namespace threadimp::internal

#endif  // THREADIMP_IO_STREAMS_H_

// Waiting for descriptors on the calling kernel thread's scheduler, as scheduler/interface.h does
// for everything else. `drained` says that the caller has just seen EAGAIN.

#ifndef THREADIMP_IO_DESCRIPTOR_WAIT_H_
#define THREADIMP_IO_DESCRIPTOR_WAIT_H_

#include <poll.h>

#include <span>

#include "threadimp/poller/poller.h"
#include "threadimp/scheduler/interface.h"

namespace threadimp::io {

// Returns what sched::park does, EBADF, or at once kAlwaysReady. Unless it fails or the deadline is
// kAtOnce, it gives up the processor even if the descriptor is ready. Of the threads that have
// drained one descriptor, a poll wakes one, so the caller must try again even after ETIMEDOUT.
int park_on_descriptor(int fd, short poll_events, sched::Deadline deadline, bool drained = false);

// The same for a watch. Returns 0; or kAlwaysReady or an errno value, and the callback will not
// run.
int arm_on_descriptor(sched::Watch& watch, int fd, short poll_events,
                      sched::Deadline deadline = sched::kForever, bool drained = false);

// poll(2), in which only the caller waits. Returns 0 once some `revents` is set; what sched::park
// does; or EBADF if one is forgotten meanwhile. `requests` may be in a swapped thread's frames.
int wait_for_any(std::span<pollfd> requests, sched::Deadline deadline);

// One wait of that kind, for a caller that looks at the descriptors itself. It sets no `revents`.
int park_on_any(std::span<const pollfd> requests, sched::Deadline deadline);

// Wakes the waiters of `fd` with EBADF, and drops all that the poller knows of it.
void forget_descriptor(int fd);

}  // namespace threadimp::io

#endif  // THREADIMP_IO_DESCRIPTOR_WAIT_H_

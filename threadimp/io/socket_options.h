// The socket options that say how long a system call blocks. The package never lets one block, so
// it has to give them their effect itself.

#ifndef THREADIMP_IO_SOCKET_OPTIONS_H_
#define THREADIMP_IO_SOCKET_OPTIONS_H_

#include "threadimp/scheduler/clock.h"

namespace threadimp::internal {

// When a wait that begins now ends by SO_SNDTIMEO or SO_RCVTIMEO. kForever if that is not set, or
// `fd` is no socket.
sched::Deadline socket_deadline(int fd, bool for_sending);

// close(2). If SO_LINGER makes that block, only the caller waits.
int close_or_linger(int fd);

}  // namespace threadimp::internal

#endif  // THREADIMP_IO_SOCKET_OPTIONS_H_

#ifndef THREADIMP_IO_NAMES_H_
#define THREADIMP_IO_NAMES_H_

#include <netdb.h>

#include "threadimp/scheduler/clock.h"

namespace threadimp::io {

// getaddrinfo(3), in the pool of helpers that is kept for it. The arguments may be in a swapped
// thread's frames. A failed wait is EAI_SYSTEM, with errno as Thread_Call_Blocking gives it.
int look_up(const char* node, const char* service, const addrinfo* hints, addrinfo** found,
            sched::Deadline deadline = sched::kForever);

}  // namespace threadimp::io

#endif  // THREADIMP_IO_NAMES_H_

#ifndef THREADIMP_IO_OWN_POLLER_H_
#define THREADIMP_IO_OWN_POLLER_H_

#include "threadimp/poller/poller.h"
#include "threadimp/scheduler/scheduler.h"

namespace threadimp::io {

// The poller of the calling kernel thread, which must have a scheduler.
inline Poller& own_poller() { return static_cast<Poller&>(*internal::this_scheduler->events); }

}  // namespace threadimp::io

#endif  // THREADIMP_IO_OWN_POLLER_H_

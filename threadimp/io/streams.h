// The calls of <threadimp/io.h> with deadlines, for callers that have already read the clock.

#ifndef THREADIMP_IO_STREAMS_H_
#define THREADIMP_IO_STREAMS_H_

#include <sys/types.h>

#include <cstddef>

#include "threadimp/scheduler/interface.h"

namespace threadimp::internal {

ssize_t read_some(int fd, void* buffer, size_t size, sched::Deadline deadline);
size_t read_all(int fd, void* buffer, size_t size, sched::Deadline deadline);
size_t write_all(int fd, const void* buffer, size_t size, sched::Deadline deadline);

}  // namespace threadimp::internal

#endif  // THREADIMP_IO_STREAMS_H_

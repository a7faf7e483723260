// One read or write that neither blocks nor raises SIGPIPE, whatever the descriptor and its mode.

#ifndef THREADIMP_IO_ATTEMPTS_H_
#define THREADIMP_IO_ATTEMPTS_H_

#include <sys/types.h>
#include <sys/uio.h>

#include <cstddef>
#include <span>

#include "threadimp/poller/read_hint.h"

namespace threadimp::internal {

// As read(2) and write(2), with EAGAIN where they would block.
[[gnu::noinline]] ssize_t try_read(int fd, void* buffer, size_t size);
[[gnu::noinline]] ssize_t try_write(int fd, const void* buffer, size_t size);

// The same for one or more pieces, of which the first is not empty. Only a socket takes several.
ssize_t try_gather(int fd, std::span<iovec> pieces);

// What lets try_read and try_write take a short cut, while the descriptor is attached.
io::ReadHint::Kind classify(int fd);

}  // namespace threadimp::internal

#endif  // THREADIMP_IO_ATTEMPTS_H_

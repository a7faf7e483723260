// The buffers of a transfer that takes several steps.

#ifndef THREADIMP_HOOKS_PARTS_H_
#define THREADIMP_HOOKS_PARTS_H_

#include <sys/uio.h>

#include <cstddef>
#include <span>

namespace threadimp::hooks {

using Parts = std::span<const iovec>;

// The next step after `done` bytes, which is empty at the end. If that is within a part, it is
// only the rest of that part, and is kept in `piece`.
inline Parts step_after(Parts parts, size_t done, iovec& piece) {
  for (; !parts.empty() && done >= parts[0].iov_len; parts = parts.subspan(1)) {
    done -= parts[0].iov_len;
  }
  if (parts.empty() || done == 0) return parts;
  piece = {static_cast<char*>(parts[0].iov_base) + done, parts[0].iov_len - done};
  return {&piece, 1};
}

inline size_t size_of(Parts parts) {
  size_t size = 0;
  for (const iovec& part : parts) size += part.iov_len;
  return size;
}

}  // namespace threadimp::hooks

#endif  // THREADIMP_HOOKS_PARTS_H_

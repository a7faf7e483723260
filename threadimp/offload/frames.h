#ifndef THREADIMP_OFFLOAD_FRAMES_H_
#define THREADIMP_OFFLOAD_FRAMES_H_

#include <cstddef>

namespace threadimp::internal {

// Whether a word of `object` points into the caller's frames. Even those that stay in place while
// the caller waits are gone once it has given up.
bool points_into_frames(const void* object, size_t size);

}  // namespace threadimp::internal

#endif  // THREADIMP_OFFLOAD_FRAMES_H_

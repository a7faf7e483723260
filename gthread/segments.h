// What the primitives know of the segments that STACK_ALLOCATE_ has given out.

#ifndef GTHREAD_SEGMENTS_H_
#define GTHREAD_SEGMENTS_H_

#include <cstdint>

namespace gthread::internal {

constexpr int32_t kMinSegmentBytes = 48 << 10;

// The size of the guard of the segment that begins at `start`, or 0 if none does.
uint32_t segment_guard_bytes(const void* start);

}  // namespace gthread::internal

#endif  // GTHREAD_SEGMENTS_H_

// What the primitives know of the segments that STACK_ALLOCATE_ has given out.

#ifndef GTHREAD_SEGMENTS_H_
#define GTHREAD_SEGMENTS_H_

#include <algorithm>
#include <cstdint>

#include "gthread/arch/arch.h"
#include "gthread/internal/control_block.h"

namespace gthread::internal {

// NonStop's page, or the kernel's if that is larger. A segment has at least three.
inline uint32_t segment_page_bytes() { return std::max<uint32_t>(kGuardUnit, arch::page_bytes()); }
inline int32_t min_segment_bytes() { return static_cast<int32_t>(3 * segment_page_bytes()); }

// The size of the guard of the segment that begins at `start`, or 0 if none does.
uint32_t segment_guard_bytes(const void* start);

}  // namespace gthread::internal

#endif  // GTHREAD_SEGMENTS_H_

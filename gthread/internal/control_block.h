// What the primitives keep in a control block beyond its public fields.

#ifndef GTHREAD_INTERNAL_CONTROL_BLOCK_H_
#define GTHREAD_INTERNAL_CONTROL_BLOCK_H_

#include <gthread.h>

#include <cstdint>

#include "gthread/internal/fault.h"

namespace gthread::internal {

// The bits of GThread_Private.Reserved.
enum Trait : uint32_t {
  kMain = 1,
  kFilled = 2,
  kProtected = 4,
  kTopRoundedDown = 8,  // The area ends 8 bytes above StackOrigin.
};

// Above the traits is the size of a static stack's guard, in bytes: a multiple of this. In a
// swapped thread's block those bits are left to the package.
constexpr uint32_t kGuardUnit = 16 << 10;

// The failure of the GTH_ calls, which have no named codes.
constexpr int16 kRefused = 1;

constexpr int kStackAlignment = 16;
constexpr int32 kLengthLimit = 32 << 20;
constexpr unsigned char kFillPattern = 0xA5;

// Above every address, so that the master counts as too deep until the origin is set.
constexpr uintptr_t kUnsetOrigin = INTPTR_MAX & -kStackAlignment;

inline bool is_valid(const GThread_CB_Template* cb) {
  return cb != nullptr && cb->GTh_Marker == GTHREAD_VERSION;
}

inline bool has(const GThread_CB_Template* cb, Trait trait) {
  return (cb->GThread_Private.Reserved & trait) != 0;
}

inline bool has_origin(const GThread_CB_Template* cb) {
  return reinterpret_cast<uintptr_t>(cb->StackOrigin) != kUnsetOrigin;
}

// The lowest address of a static thread's area.
inline char* static_base(const GThread_CB_Template* cb) {
  return cb->StackOrigin + (has(cb, kTopRoundedDown) ? 8 : 0) - cb->StackSize;
}

// The lowest address that a static thread may use.
inline char* static_limit(const GThread_CB_Template* cb) {
  return static_base(cb) + (cb->GThread_Private.Reserved & -kGuardUnit);
}

inline void require_valid(const GThread_CB_Template* cb, const char* call) {
  if (!is_valid(cb)) [[unlikely]] {
    fault(call, "the control block at %p is corrupt, terminated or was never initiated",
          static_cast<const void*>(cb));
  }
}

}  // namespace gthread::internal

#endif  // GTHREAD_INTERNAL_CONTROL_BLOCK_H_

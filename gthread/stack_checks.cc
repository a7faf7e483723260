// Measuring a static stack: the room that is left, and the most that was ever used.

#include <gthread.h>

#include <algorithm>

#include "gthread/arch/arch.h"
#include "gthread/internal/control_block.h"
#include "gthread/memory/memcheck.h"
#include "gthread/memory/pages.h"

namespace internal = gthread::internal;

namespace {

using internal::kRefused;

bool has_own_stack(GThread_CB cb) { return GTHREAD_STATIC(cb) && !has(cb, internal::kMain); }

bool master_has_room(const char* tip, int32 delta) {
  // Found once, because a peer package asks at every switch.
  thread_local const internal::StackBounds stack = internal::kernel_thread_stack();
  // A master that has moved to another stack has no limit that we know.
  return tip < stack.low || tip > stack.high || tip - stack.low >= delta;
}

int16 check_room(GThread_CB cb, const char* tip, int32 delta) {
  if (delta < 0 || GTHREAD_SWAPAREA_VALID(cb)) return kRefused;
  if (has(cb, internal::kMain)) return master_has_room(tip, delta) ? GT_OK : kRefused;
  if (!GTHREAD_STATIC(cb) || tip > cb->StackOrigin) return kRefused;
  return tip - internal::static_limit(cb) >= delta ? GT_OK : kRefused;
}

int16 check_active(const char* call, GThread_CB cb, const void* tip, int32 delta) {
  internal::require_valid(cb, call);
  return check_room(cb, static_cast<const char*>(tip), delta);
}

int16 check_captured(const char* call, GThread_CB cb, int32 delta) {
  internal::require_valid(cb, call);
  return gthread::arch::has_context(cb) ? check_room(cb, cb->StackStart, delta) : kRefused;
}

// How many bytes from `low`, up to `most`, still hold `blank`. Those may be in dead frames, which
// a sanitizer would object to, hence the attribute and the plain loop.
[[gnu::no_sanitize_address]] int32 untouched_bytes(const char* low, int32 most,
                                                   unsigned char blank) {
  const gthread::tools::memcheck::Muted muted;
  int32 count = 0;
  while (count < most && static_cast<unsigned char>(low[count]) == blank) ++count;
  return count;
}

struct Usage {
  int32 allocated;
  int32 used;
};

Usage measure(GThread_CB cb) {
  if (!has_own_stack(cb)) {
    return {cb->StackSize, internal::has_origin(cb) ? std::max(cb->StackUsed, 0) : 0};
  }
  const char* limit = internal::static_limit(cb);
  const auto allocated = static_cast<int32>(internal::static_base(cb) + cb->StackSize - limit);
  const bool filled = has(cb, internal::kFilled);
  if (!filled && !has(cb, internal::kProtected)) return {allocated, allocated};
  // A protected stack comes zeroed from the kernel, and that serves as its pattern.
  const auto depth = static_cast<int32>(cb->StackOrigin - limit);
  const int32 peak = depth - untouched_bytes(limit, depth, filled ? internal::kFillPattern : 0);
  return {allocated, std::max(peak, cb->StackUsed)};
}

}  // namespace

// The ACTIVE checks are not inlined, so that their frame's address is the caller's stack pointer.
[[gnu::noinline]] int16 GTH_STACK_CHECK_ACTIVE_(GThread_CB cb, int32 stack_delta) {
  return check_active(__func__, cb, __builtin_dwarf_cfa(), stack_delta);
}

[[gnu::noinline]] int16 GTH_STACK_CHECK_ACTIVE2_(GThread_CB cb, int32 mem_delta,
                                                 int32 /*reg_delta*/) {
  return check_active(__func__, cb, __builtin_dwarf_cfa(), mem_delta);
}

int16 GTH_STACK_CHECK_THREAD_(GThread_CB cb, int32 stack_delta) {
  return check_captured(__func__, cb, stack_delta);
}

int16 GTH_STACK_CHECK_THREAD2_(GThread_CB cb, int32 mem_delta, int32 /*reg_delta*/) {
  return check_captured(__func__, cb, mem_delta);
}

void GTH_THREAD_USAGE_(GThread_CB cb, int32* mem_alloc, int32* mem_used, int32* reg_alloc,
                       int32* reg_used) {
  internal::require_valid(cb, __func__);
  const Usage usage = measure(cb);
  if (mem_alloc != nullptr) *mem_alloc = usage.allocated;
  if (mem_used != nullptr) *mem_used = usage.used;
  if (reg_alloc != nullptr) *reg_alloc = 0;
  if (reg_used != nullptr) *reg_used = 0;
}

int16 GTH_VALIDATE_GUARD_(GThread_CB cb, int32 mem_guard, int32 /*reg_guard*/) {
  internal::require_valid(cb, __func__);
  if (has(cb, internal::kProtected)) return GT_OK;
  if (!has(cb, internal::kFilled)) return kRefused;
  const char* limit = internal::static_limit(cb);
  if (mem_guard <= 0 || mem_guard > cb->StackOrigin - limit) return kRefused;
  return untouched_bytes(limit, mem_guard, internal::kFillPattern) == mem_guard ? GT_OK : kRefused;
}

// A swapped thread's area, and the copies to and from it.

#include <gthread.h>

#include "gthread/arch/arch.h"
#include "gthread/internal/control_block.h"
#include "gthread/internal/fault.h"
#include "gthread/memory/memcheck.h"
#include "gthread/tools/watch.h"
#include "gthread/unchecked.h"

namespace arch = gthread::arch;
namespace internal = gthread::internal;
namespace memcheck = gthread::tools::memcheck;

namespace {

using internal::kRefused;

// Covers the frames between GTH_STACK_RESTORE_ and the copy loop, even unoptimised.
constexpr int kCopyCallBytes = 256;

bool area_holds_frames(GThread_CB cb) {
  return GTHREAD_SWAPAREA_VALID(cb) && cb->StackUsed <= cb->StackSize;
}

}  // namespace

int16 GTH_SET_ALLOCATION_(GThread_CB cb, void* saveArea, int32 size) {
  internal::require_valid(cb, "GTH_SET_ALLOCATION_");
  if (size < 0 || (GTHREAD_STATIC(cb) && !has(cb, internal::kMain))) return kRefused;
  gthread::unchecked::set_allocation(
      cb, saveArea != nullptr ? static_cast<char*>(saveArea) : GTH_NO_SWAPAREA,
      saveArea != nullptr ? size : 0);
  return GT_OK;
}

int16 GTH_STACK_SAVE_(GThread_CB cb) {
  internal::require_valid(cb, "GTH_STACK_SAVE_");
  if (!area_holds_frames(cb)) return kRefused;
  if (cb->StackUsed > 0) arch::copy_frames(cb->SwapArea, cb->StackStart, cb->StackUsed);
  return GT_OK;
}

// Not inlined, so that the top of its frame tells where its caller stands.
[[gnu::noinline]] int16 GTH_STACK_RESTORE_(GThread_CB cb) {
  internal::require_valid(cb, "GTH_STACK_RESTORE_");
  if (!area_holds_frames(cb)) return kRefused;
  if (cb->StackUsed <= 0) return GT_OK;
  if (arch::stack_pointer() - kCopyCallBytes <= cb->StackOrigin &&
      __builtin_dwarf_cfa() > cb->StackStart) {
    internal::fault("GTH_STACK_RESTORE_",
                    "the frames would overwrite the caller; call it from the ResumeProc of "
                    "GTHREAD_SWAPIN_SETUP_");
  }
  if (gthread::tools::is_watching()) [[unlikely]] {
    memcheck::mark(memcheck::kMakeUndefined, cb->StackStart, cb->StackOrigin);
  }
  arch::copy_frames(cb->StackStart, cb->SwapArea, cb->StackUsed);
  return GT_OK;
}

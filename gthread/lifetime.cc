// Creating and terminating threads.

#include <gthread.h>

#include <cstdint>
#include <cstring>

#include "gthread/arch/arch.h"
#include "gthread/internal/control_block.h"
#include "gthread/internal/fault.h"
#include "gthread/segments.h"
#include "gthread/tools/watch.h"
#include "gthread/unchecked.h"

namespace internal = gthread::internal;
namespace tools = gthread::tools;

namespace {

constexpr int32 kMaxArgumentBytes = 256;

bool is_multiple(const void* address, size_t of) {
  return reinterpret_cast<uintptr_t>(address) % of == 0;
}

int argument_width(int options) { return (options & GTS_ARG_64) != 0 ? 8 : 4; }

int16 check_ring(GThread_CB main) {
  if (!internal::is_valid(main) || !has(main, internal::kMain)) return GT_BAD_MAIN_CB;
  if (!internal::is_valid(main->ThreadNext)) return GT_BAD_CB_NEXT;
  if (!internal::is_valid(main->ThreadPrev)) return GT_BAD_CB_PREV;
  return GT_OK;
}

int16 check_options(int options) {
  constexpr int kForStatic =
      GTS_STATIC | GTS_STATIC_FILL | GTS_PROTECTED | GTS_STATIC_RegPerCent(0x7F);
  constexpr int kForSwapped = GTS_SWAPPED | GTS_DISCONTIGUOUS;
  constexpr int kExclusive = GTS_STATIC_FILL | GTS_PROTECTED;
  const int allowed = GTS_ARG_64 | ((options & GTS_SWAPPED) != 0 ? kForSwapped : kForStatic);
  return (options & ~allowed) != 0 || (options & kExclusive) == kExclusive ? GT_BAD_SWAPTIONS
                                                                           : GT_OK;
}

int16 check_arguments(const void* start, int32 length, int width) {
  if (length < 0 || length > kMaxArgumentBytes) return GT_BAD_ARGLEN;
  if (!is_multiple(start, width)) return GT_BAD_ARGSTART_ALIGN;
  return length % width != 0 ? GT_BAD_ARGLEN_ALIGN : GT_OK;
}

// A stack from STACK_ALLOCATE_ has its guard whatever the options say. A client that protects other
// memory is taken to have made the least guard that NonStop allows.
uint32_t guard_bytes(const void* start, int options) {
  if ((options & GTS_SWAPPED) != 0) return 0;
  const uint32_t guard = internal::segment_guard_bytes(start);
  return guard == 0 && (options & GTS_PROTECTED) != 0 ? internal::segment_page_bytes() : guard;
}

int16 check_area(const void* start, int32 length, int options, size_t taken_bytes) {
  const bool swapped = (options & GTS_SWAPPED) != 0;
  const int32 least = (options & GTS_PROTECTED) != 0 ? internal::min_segment_bytes() : 0;
  if (length < least || length >= internal::kLengthLimit) return GT_BAD_LENGTH;
  if (!is_multiple(start, swapped ? 4 : 8)) return GT_BAD_START_ALIGN;
  if (length % 8 != 0) return GT_BAD_LENGTH_ALIGN;
  // A stack also holds the call to InitialProc, below a top that may be rounded down.
  const size_t needed = taken_bytes + (swapped ? 0 : internal::kStackAlignment);
  return static_cast<size_t>(length) < needed ? GT_BAD_LENGTH : GT_OK;
}

template <typename Integer>
int64_t read_argument(const void* arguments, size_t index) {
  Integer value = 0;
  std::memcpy(&value, static_cast<const char*>(arguments) + (index * sizeof value), sizeof value);
  return value;
}

}  // namespace

int16 GTHREAD_INITIATE_(GThread_CB CB, GThread_CB MainCB, void* Start, int32 Length,
                        int16 Swaptions, GTH_FUNC InitialProc, void* ArgStart, int32 ArgLen,
                        GTH_FUNC FinalProc) {
  const bool swapped = (Swaptions & GTS_SWAPPED) != 0;
  const int width = argument_width(Swaptions);
  if (const int16 error = check_ring(MainCB)) return error;
  if (const int16 error = check_options(Swaptions)) return error;
  if (const int16 error = check_arguments(ArgStart, ArgLen, width)) return error;
  const size_t count = ArgLen / width;
  const size_t image_bytes = gthread::arch::first_image_bytes(count);
  const uint32_t guard = guard_bytes(Start, Swaptions);
  if (const int16 error = check_area(Start, Length, Swaptions, guard + image_bytes)) return error;
  if (swapped && !internal::has_origin(MainCB)) return GT_BAD_ORIGIN;

  const auto refuse = [](const char* cause) { internal::fault("GTHREAD_INITIATE_", "%s", cause); };
  const bool in_pieces = (Swaptions & GTS_DISCONTIGUOUS) != 0;
  if (CB == nullptr || CB == MainCB) refuse("CB is null, or is MainCB");
  if (CB == MainCB->ThreadNext || CB == MainCB->ThreadPrev) refuse("CB has not been terminated");
  if (InitialProc == nullptr) refuse("InitialProc is null");
  if (ArgStart == nullptr && ArgLen > 0) refuse("ArgStart is null, but ArgLen is not 0");
  if (Start == nullptr && Length > 0 && (!in_pieces || image_bytes > 0)) {
    refuse("Start is null, but Length is not 0");
  }

  if (swapped) {
    gthread::unchecked::describe_swapped(CB, MainCB, static_cast<char*>(Start), Length);
  } else {
    gthread::unchecked::describe_static(CB, static_cast<char*>(Start), Length);
    CB->GThread_Private.Reserved |= guard;
    if (tools::is_watching()) tools::reset_stack(internal::static_limit(CB), CB->StackOrigin);
  }
  if ((Swaptions & GTS_PROTECTED) != 0) CB->GThread_Private.Reserved |= internal::kProtected;
  if ((Swaptions & GTS_STATIC_FILL) != 0) {
    CB->GThread_Private.Reserved |= internal::kFilled;
    std::memset(internal::static_limit(CB), internal::kFillPattern, Length - guard);
  }
  gthread::unchecked::initiate(CB, MainCB, InitialProc, FinalProc, count, [&](size_t index) {
    return width == 8 ? read_argument<int64_t>(ArgStart, index)
                      : read_argument<int32_t>(ArgStart, index);
  });
  if (in_pieces) GTHREAD_SWAPAREA_INVALIDATE(CB);
  return GT_OK;
}

int16 GTHREAD_TERMINATE_(GThread_CB cb) {
  const int16 result = gthread::unchecked::terminate(cb);
  if (result == GT_OK && tools::is_watching()) tools::forget(cb);
  return result;
}

int32 GTH_GET_ESTIMATED_STACK_SIZE_(int32 sizeEstimate) { return sizeEstimate; }

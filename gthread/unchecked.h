// The work of GTHREAD_INITIATE_ and GTHREAD_TERMINATE_ once their arguments have been checked.
// Inline, for a package that creates millions of threads with arguments that it knows to be good.

#ifndef GTHREAD_UNCHECKED_H_
#define GTHREAD_UNCHECKED_H_

#include <gthread.h>

#include <cstddef>
#include <cstdint>

#include "gthread/arch/arch.h"
#include "gthread/internal/control_block.h"

namespace gthread::internal {

inline void describe_swapped(GThread_CB cb, GThread_CB main, char* area, int32 length) {
  cb->StackOrigin = main->StackOrigin;
  // A null SwapArea would mean static. An empty area may be anywhere else.
  cb->SwapArea = area != nullptr ? area : reinterpret_cast<char*>(cb);
  cb->StackSize = length;
  cb->GThread_Private.Reserved = 0;
}

inline void describe_static(GThread_CB cb, char* stack, int32 length) {
  const size_t excess = reinterpret_cast<uintptr_t>(stack + length) % kStackAlignment;
  cb->StackOrigin = stack + length - excess;
  cb->SwapArea = nullptr;
  cb->StackSize = length;
  cb->GThread_Private.Reserved = excess == 0 ? 0 : uint32_t{kTopRoundedDown};
}

// Gives a described block its first context, and makes it the youngest in the ring.
inline void begin_life(GThread_CB cb, GThread_CB main, GTH_FUNC initial, GTH_FUNC final,
                       size_t argument_count, auto argument) {
  cb->StackUsed = static_cast<int32>(arch::first_image_bytes(argument_count));
  cb->StackStart = cb->StackOrigin - cb->StackUsed;
  arch::make_first_context(cb, initial, final, argument_count, argument,
                           GTHREAD_STATIC(cb) ? cb->StackStart : cb->SwapArea);
  cb->GTh_Marker = GTHREAD_VERSION;
  cb->ThreadNext = main;
  cb->ThreadPrev = main->ThreadPrev;
  main->ThreadPrev->ThreadNext = cb;
  main->ThreadPrev = cb;
}

inline int16 end_life(GThread_CB cb) {
  if (!is_valid(cb) || has(cb, kMain)) return GT_BAD_CB;
  if (!is_valid(cb->ThreadNext)) return GT_BAD_CB_NEXT;
  if (!is_valid(cb->ThreadPrev)) return GT_BAD_CB_PREV;
  cb->ThreadPrev->ThreadNext = cb->ThreadNext;
  cb->ThreadNext->ThreadPrev = cb->ThreadPrev;
  cb->GTh_Marker = 0;
  return GT_OK;
}

}  // namespace gthread::internal

#endif  // GTHREAD_UNCHECKED_H_

// The primitives as the thread package calls them: inline, and without the checks of arguments
// that it knows to be good. The public calls check their arguments, and then do the same work.
//
//   GTHREAD_INITIATE_     describe_swapped or describe_static, then initiate
//   GTHREAD_SWITCH_       switch_to
//   GTH_SET_ALLOCATION_   set_allocation
//   GTHREAD_TERMINATE_    terminate

#ifndef GTHREAD_UNCHECKED_H_
#define GTHREAD_UNCHECKED_H_

#include <gthread.h>

#include <cstddef>
#include <cstdint>

#include "gthread/arch/arch.h"
#include "gthread/internal/control_block.h"

namespace gthread::unchecked {

inline void describe_swapped(GThread_CB cb, GThread_CB main, char* area, int32 length) {
  cb->StackOrigin = main->StackOrigin;
  // A null SwapArea would mean static. An empty area may be anywhere else.
  cb->SwapArea = area != nullptr ? area : reinterpret_cast<char*>(cb);
  cb->StackSize = length;
  cb->GThread_Private.Reserved = 0;
}

inline void describe_static(GThread_CB cb, char* stack, int32 length) {
  const size_t excess = reinterpret_cast<uintptr_t>(stack + length) % internal::kStackAlignment;
  cb->StackOrigin = stack + length - excess;
  cb->SwapArea = nullptr;
  cb->StackSize = length;
  cb->GThread_Private.Reserved = excess == 0 ? 0 : uint32_t{internal::kTopRoundedDown};
}

// Gives a described block its first context, and puts it last in the ring of all threads.
inline void initiate(GThread_CB cb, GThread_CB main, GTH_FUNC initial, GTH_FUNC final,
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

// The same code as GTHREAD_SWITCH_, under a name that needs no dynamic linking.
[[gnu::always_inline]] inline int32 switch_to(GThread_CB from, GThread_CB to, int32 value,
                                              GThread_Swapper* swapper) {
  return gthread_switch(from, to, value, swapper);
}

inline void set_allocation(GThread_CB cb, char* area, int32 length) {
  cb->SwapArea = area;
  cb->StackSize = length;
}

inline int16 terminate(GThread_CB cb) {
  if (!internal::is_valid(cb) || has(cb, internal::kMain)) return GT_BAD_CB;
  if (!internal::is_valid(cb->ThreadNext)) return GT_BAD_CB_NEXT;
  if (!internal::is_valid(cb->ThreadPrev)) return GT_BAD_CB_PREV;
  cb->ThreadPrev->ThreadNext = cb->ThreadNext;
  cb->ThreadNext->ThreadPrev = cb->ThreadPrev;
  cb->GTh_Marker = 0;
  return GT_OK;
}

}  // namespace gthread::unchecked

#endif  // GTHREAD_UNCHECKED_H_

// MainCB and the swap origin.

#include <gthread.h>

#include <algorithm>
#include <cstdint>

#include "gthread/arch/arch.h"
#include "gthread/internal/control_block.h"
#include "gthread/internal/fault.h"
#include "gthread/memory/pages.h"
#include "gthread/tools/watch.h"

namespace internal = gthread::internal;

// For debuggers, as NonStop keeps it in the process's state.
[[gnu::used, gnu::tls_model("initial-exec")]] thread_local GThread_CB gthread_main_cb = nullptr;

int16 GTHREAD_INITIALIZE_(int32 Version, GThread_CB MainCB) {
  if (Version != GTHREAD_VERSION) return GT_BAD_VERSION;
  if (MainCB == nullptr) internal::fault("GTHREAD_INITIALIZE_", "MainCB is null");
  gthread::arch::choose_copy_loop();
  gthread::tools::detect();
  *MainCB = {};
  MainCB->GTh_Marker = GTHREAD_VERSION;
  MainCB->ThreadNext = MainCB->ThreadPrev = MainCB;
  MainCB->StackOrigin = reinterpret_cast<char*>(internal::kUnsetOrigin);
  MainCB->GThread_Private.Reserved = internal::kMain;
  gthread_main_cb = MainCB;
  return GT_OK;
}

int16 GTHREAD_ORIGIN_SET_(GThread_CB MainCB) { return GTHREAD_ORIGIN_SET_MOD_(MainCB, 0, 0); }

int16 GTHREAD_ORIGIN_SET_MOD_(GThread_CB MainCB, int32 moreStack, int32 /*moreRegStack*/) {
  if (!internal::is_valid(MainCB) || !has(MainCB, internal::kMain)) return GT_BAD_MAIN_CB;
  if (internal::has_origin(MainCB)) return GT_BAD_ORIGIN;
  if (!gthread::arch::has_context(MainCB)) return GT_BAD_MAIN_STATE;
  const auto room =
      static_cast<int64_t>(internal::round_up(std::max(moreStack, 0), internal::kStackAlignment));
  MainCB->StackOrigin = MainCB->StackStart - room;
  MainCB->StackUsed = static_cast<int32>(-room);
  return GT_OK;
}

int16 GTHREAD_MAINCONTEXT_CHECK_(GThread_CB MainCB) {
  if (!internal::is_valid(MainCB) || !has(MainCB, internal::kMain)) return GT_BAD_MAIN_CB;
  if (!gthread::arch::has_context(MainCB)) return GT_BAD_MAIN_STATE;
  return !internal::has_origin(MainCB) || MainCB->StackUsed > 0 ? GT_BAD_ORIGIN : GT_OK;
}

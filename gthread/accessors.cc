// Reading a control block.

#include <gthread.h>

#include "gthread/arch/arch.h"
#include "gthread/internal/control_block.h"

namespace internal = gthread::internal;

namespace {

GThread_CB checked(GThread_CB cb, const char* call) {
  internal::require_valid(cb, call);
  return cb;
}

}  // namespace

int32 GTH_ALLOCATED_SIZE_(GThread_CB cb) { return checked(cb, __func__)->StackSize; }

void* GTH_ALLOCATED_BASE_(GThread_CB cb) {
  if (checked(cb, __func__)->StackSize == 0) return nullptr;
  if (GTHREAD_STATIC(cb)) return internal::static_base(cb);
  return GTHREAD_SWAPAREA_VALID(cb) ? cb->SwapArea : nullptr;
}

int32 GTH_STACK_USED_(GThread_CB cb) { return checked(cb, __func__)->StackUsed; }

void GTH_STACK_USED_DETAIL_(GThread_CB cb, int32* mem_used, int32* reg_used) {
  const int32 used = checked(cb, __func__)->StackUsed;
  if (mem_used != nullptr) *mem_used = used;
  if (reg_used != nullptr) *reg_used = 0;
}

void* GTH_STACK_USED_BASE_(GThread_CB cb) { return checked(cb, __func__)->StackStart; }

void* GTH_STACK_ORIGIN_(GThread_CB cb) { return checked(cb, __func__)->StackOrigin; }

GThread_CB GTH_THREAD_NEXT_(GThread_CB cb) { return checked(cb, __func__)->ThreadNext; }

GThread_CB GTH_THREAD_PREV_(GThread_CB cb) { return checked(cb, __func__)->ThreadPrev; }

int32 GTHREAD_CONTEXT_LENGTH() { return sizeof(gthread::arch::Context); }

// What the assembly calls when it leaves its fast path.

#include <gthread.h>

#include "gthread/arch/arch.h"
#include "gthread/internal/control_block.h"
#include "gthread/internal/fault.h"

using gthread::internal::fault;
using gthread::internal::require_valid;

namespace {

void require_context(GThread_CB cb, const char* call) {
  require_valid(cb, call);
  if (!gthread::arch::has_context(cb)) {
    fault(call, "the control block holds no context: call GTHREAD_SETJMP_ on it first");
  }
}

}  // namespace

// Link-time optimisation cannot see calls from assembly, hence `used`.
#pragma GCC visibility push(hidden)
extern "C" {

[[gnu::used]] void gthread_fit_occupant(GThread_Swapper* swapper) {
  GThread_CB cb = swapper->Occupant;
  require_valid(cb, "GTHREAD_SWITCH_");
  if (has(cb, gthread::internal::kMain) && !GTHREAD_SWAPAREA_VALID(cb)) {
    fault("GTHREAD_SWITCH_", "the master is %d bytes below the swap origin, and has no swap area",
          cb->StackUsed);
  }
  if (cb->StackUsed < 0 || cb->StackUsed != cb->StackOrigin - cb->StackStart) {
    gthread::internal::fault_off_stack("GTHREAD_SWITCH_");
  }
  if (swapper->Resize != nullptr) swapper->Resize(cb, swapper);
  const int32 room = GTHREAD_SWAPAREA_VALID(cb) ? cb->StackSize : 0;
  if (cb->StackUsed > room) {
    fault("GTHREAD_SWITCH_", "%d bytes of frames do not fit a swap area of %d", cb->StackUsed,
          room);
  }
}

[[gnu::used]] void gthread_fault_setjmp(GThread_CB cb) {
  require_valid(cb, "GTHREAD_SETJMP_");
  GTHREAD_TRAP_();
}

[[gnu::used]] void gthread_fault_longjmp(GThread_CB cb) {
  require_context(cb, "GTHREAD_LONGJMP_");
  GTHREAD_TRAP_();
}

[[gnu::used]] void gthread_fault_swapin(GThread_CB cb, GTH_FUNC resume) {
  require_context(cb, "GTHREAD_SWAPIN_SETUP_");
  fault("GTHREAD_SWAPIN_SETUP_", "%s",
        resume == nullptr ? "there is no ResumeProc" : "the thread is static, not swapped");
}

[[gnu::used]] void gthread_fault_switch(GThread_CB /*from*/, GThread_CB to) {
  require_context(to, "GTHREAD_SWITCH_");
  fault("GTHREAD_SWITCH_", "the thread has no contiguous swap area");
}

[[gnu::used]] void gthread_fault_switch_from(GThread_CB from) {
  require_valid(from, "GTHREAD_SWITCH_");
  GTHREAD_TRAP_();
}

[[gnu::used]] void gthread_fault_resume_returned() {
  fault("GTHREAD_SWAPIN_SETUP_", "ResumeProc returned; it must end in GTHREAD_LONGJMP_");
}

[[gnu::used]] void gthread_fault_final_returned(GTH_FUNC final) {
  fault("GTHREAD_INITIATE_", "%s",
        final == nullptr ? "InitialProc returned, and the thread has no FinalProc"
                         : "the thread's FinalProc returned; it must switch away for good");
}
}
#pragma GCC visibility pop

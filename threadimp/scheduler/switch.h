// Passing the processor from one thread to the next.
//
// Everything on the way to GTHREAD_SWITCH_ is a tail call, and whoever wakes a thread does all of
// its bookkeeping. So a resumed thread returns straight to the client, with its wait's result, and
// no frame of the package is ever copied.

#ifndef THREADIMP_SCHEDULER_SWITCH_H_
#define THREADIMP_SCHEDULER_SWITCH_H_

#include <gthread.h>

#include <cstdint>

#include "gthread/unchecked.h"
#include "threadimp/scheduler/scheduler.h"
#include "threadimp/scheduler/thread.h"
#include "threadimp/scheduler/tsan.h"

namespace threadimp::internal {

// The master must stay this far above the origin: room for the call to GTHREAD_SWITCH_.
constexpr int kMasterMargin = 256;

[[noreturn, gnu::cold]] void fault_master_too_deep(const char* call, int64_t overrun);

// Does what the fast path leaves out: ticks, polls, the observer, and state that few threads have.
int reschedule_slow(Scheduler& scheduler);

int transfer_hooked(ThreadImp* self, ThreadImp* next, Scheduler& scheduler);
int transfer_by_detours(ThreadImp* self, ThreadImp* next, Scheduler& scheduler);

[[gnu::always_inline]] inline int transfer_directly(ThreadImp* self, ThreadImp* next,
                                                    Scheduler& scheduler,
                                                    GThread_Swapper& swapper) {
  int* errno_slot = scheduler.errno_slot;
  self->saved_errno = *errno_slot;
  *errno_slot = next->saved_errno;
  scheduler.current = next;
  ++scheduler.switches;
  tell_tsan_of_switch(self, next);
  return gthread::unchecked::switch_to(&self->cb, &next->cb, next->result, &swapper);
}

[[gnu::always_inline]] inline int transfer_unhooked(ThreadImp* self, ThreadImp* next,
                                                    Scheduler& scheduler) {
  if (scheduler.detours > kHooked) [[unlikely]] {
    return transfer_by_detours(self, next, scheduler);
  }
  return transfer_directly(self, next, scheduler, scheduler.swapper);
}

[[gnu::always_inline]] inline int transfer(ThreadImp* self, ThreadImp* next, Scheduler& scheduler) {
  if (scheduler.detours != 0) [[unlikely]] {
    if ((scheduler.detours & kHooked) != 0) return transfer_hooked(self, next, scheduler);
    return transfer_by_detours(self, next, scheduler);
  }
  return transfer_directly(self, next, scheduler, scheduler.swapper);
}

// Nonzero if the running thread has state that a plain switch would not keep.
inline uintptr_t has_rare_state(const Scheduler& scheduler, const ThreadImp* self) {
  return (self->flags & (kCheckedMaster | kOwnFloat)) | scheduler.exceptions->uncaught |
         reinterpret_cast<uintptr_t>(scheduler.exceptions->caught);
}

// Counts a reschedule, and says whether it must leave the fast path.
[[gnu::always_inline]] inline bool needs_slow_path(Scheduler& scheduler, const ThreadImp* self,
                                                   const ThreadImp* next) {
  return --scheduler.until_tick < 0 || next == nullptr ||
         (has_rare_state(scheduler, self) | scheduler.slow_reasons |
          reinterpret_cast<uintptr_t>(scheduler.notifiers.newest())) != 0;
}

// Runs `next`, the best in the ready queue or null, once the running thread `self` has gone to the
// back of that queue or left it. Returns the result of self's wait.
[[gnu::always_inline]] inline int reschedule(Scheduler& scheduler, ThreadImp* self,
                                             ThreadImp* next) {
  if (needs_slow_path(scheduler, self, next)) [[unlikely]] {
    return reschedule_slow(scheduler);
  }
  if (next == self) [[unlikely]] {
    return 0;
  }
  return transfer(self, next, scheduler);
}

}  // namespace threadimp::internal

#endif  // THREADIMP_SCHEDULER_SWITCH_H_

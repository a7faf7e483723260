#include "threadimp/scheduler/scheduler.h"

#include "gthread/memory/pages.h"

namespace threadimp::internal {

[[gnu::tls_model("initial-exec")]] constinit thread_local Scheduler* this_scheduler = nullptr;

void fault_uninitialised(const char* call) {
  fault(call, "Thread_Module_Init has not been called on this kernel thread");
}

void fault_outside_thread(const char* call) {
  fault(call, "called outside a thread, by the unthreaded master");
}

void fault_bad_handle(const ThreadImp* thread, const char* call) {
  if (thread == nullptr) fault(call, "the thread is null");
  fault(call, "the thread at %p has ended, or %s", static_cast<const void*>(thread),
        this_scheduler->undertaker.blocks().owns(thread) ? "its control block is corrupt"
                                                         : "belongs to another kernel thread");
}

void require_on_own_stack(const GThread_CB_Template* cb, const char* tip, const char* call) {
  const char* end = nullptr;
  if (GTHREAD_STATIC(cb)) {
    end = gthread::internal::static_base(cb);
  } else if (const Lane* lane = this_scheduler->lanes.of(reinterpret_cast<const ThreadImp*>(cb))) {
    end = lane->low;
  } else if (const auto [low, high] = gthread::internal::kernel_thread_stack();
             low <= cb->StackOrigin && cb->StackOrigin < high) {
    end = low;
  }
  if (tip > cb->StackOrigin || tip < end) gthread::internal::fault_off_stack(call);
}

}  // namespace threadimp::internal

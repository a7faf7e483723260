#include "threadimp/scheduler/scheduler.h"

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
  if (is_handle(thread)) fault(call, "the thread belongs to another kernel thread");
  fault(call, "the thread at %p has ended, or its control block is corrupt",
        static_cast<const void*>(thread));
}

}  // namespace threadimp::internal

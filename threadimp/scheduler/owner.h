#ifndef THREADIMP_SCHEDULER_OWNER_H_
#define THREADIMP_SCHEDULER_OWNER_H_

#include <atomic>

#include "threadimp/scheduler/scheduler.h"

namespace threadimp::internal {

// Ties a sync object to the first scheduler that uses it, so that it can be made before there is
// one, or by a kernel thread that will never touch it again.
class Owner {
 public:
  // The caller's scheduler. Faults if there is none, or if the object belongs to another.
  Scheduler& scheduler(const char* call) {
    if (!is_callers()) [[unlikely]] {
      claim(call);
    }
    return *this_scheduler;
  }

  [[nodiscard]] bool is_callers() const {
    return owner_.load(std::memory_order_relaxed) == this_scheduler;
  }

 private:
  [[gnu::cold, gnu::noinline]] void claim(const char* call) {
    const void* nobody = this;
    if (!owner_.compare_exchange_strong(nobody, &internal::scheduler(call))) {
      fault(call, "the object belongs to another kernel thread");
    }
  }

  // Not null at first, which would match a kernel thread that has no scheduler.
  std::atomic<const void*> owner_ = this;
};

}  // namespace threadimp::internal

#endif  // THREADIMP_SCHEDULER_OWNER_H_

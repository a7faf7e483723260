#ifndef THREADIMP_SCHEDULER_OWNER_H_
#define THREADIMP_SCHEDULER_OWNER_H_

#include <atomic>

#include "threadimp/scheduler/scheduler.h"

namespace threadimp::sched {

// Which kernel thread an object belongs to: the first whose scheduler uses it. So the object can be
// made before there is a scheduler, or by a kernel thread that will never touch it again.
class Owner {
 public:
  // Returns the caller's scheduler. Faults if there is none, or if the object belongs to another.
  internal::Scheduler& require(
      const char* call, const char* complaint = "the object belongs to another kernel thread") {
    if (!is_callers()) [[unlikely]] {
      claim(call, complaint);
    }
    return *internal::this_scheduler;
  }

  [[nodiscard]] bool is_callers() const {
    return owner_.load(std::memory_order_relaxed) == internal::this_scheduler;
  }
  [[nodiscard]] bool is_claimed() const { return owner_.load(std::memory_order_relaxed) != this; }

 private:
  [[gnu::cold]] void claim(const char* call, const char* complaint);

  // Not null at first, which would match a kernel thread that has no scheduler.
  std::atomic<const void*> owner_ = this;
};

}  // namespace threadimp::sched

#endif  // THREADIMP_SCHEDULER_OWNER_H_

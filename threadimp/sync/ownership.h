#ifndef THREADIMP_SYNC_OWNERSHIP_H_
#define THREADIMP_SYNC_OWNERSHIP_H_

#include <cerrno>

#include "threadimp/personality.h"
#include "threadimp/sync/duty.h"

namespace threadimp::internal {

// Who holds a lock alone. If that thread ends, what the lock guards may be half changed, so nobody
// gets it again.
class Ownership final : public Duty {
 public:
  explicit Ownership(WaitQueue& waiters) : waiters_(waiters) {}

  // Why `thread` may neither take the lock nor wait for it, or 0.
  [[nodiscard]] int refusal(const ThreadImp* thread) const {
    if (abandoned_) return EOWNERDEAD;
    return this->thread() == thread ? EDEADLK : 0;
  }

 private:
  void settle() override {
    abandoned_ = true;
    personality::wake_all(waiters_, EOWNERDEAD);
  }

  bool abandoned_ = false;
  WaitQueue& waiters_;
};

}  // namespace threadimp::internal

#endif  // THREADIMP_SYNC_OWNERSHIP_H_

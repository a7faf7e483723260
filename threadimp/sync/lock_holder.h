#ifndef THREADIMP_SYNC_LOCK_HOLDER_H_
#define THREADIMP_SYNC_LOCK_HOLDER_H_

#include <cerrno>
#include <cstdint>

#include "threadimp/scheduler/cleanup.h"
#include "threadimp/scheduler/interface.h"
#include "threadimp/scheduler/scheduler.h"
#include "threadimp/scheduler/wait.h"

namespace threadimp::internal {

// Who holds a lock alone. If that thread ends, what the lock guards may be half changed, so nobody
// gets it again.
//
// std::lock waits for one lock, tries the others, and on failure lets go and waits for the busy
// one. With locks that pass straight to a waiter, three such threads would hand two locks round for
// ever. So each wait has a ticket, and a thread that has just been served may take another lock
// from a later arrival that has yet to run. The oldest waiter then always gets all that it needs.
class LockHolder final : public Cleanup {
 public:
  LockHolder(WaitQueue& waiters, State reason) : reason_(reason), waiters_(waiters) {}

  [[nodiscard]] bool is_free() const { return thread() == nullptr && !abandoned_; }

  // Why `thread` may neither take the lock nor wait for it, or 0.
  [[nodiscard]] int refusal(const ThreadImp* thread) const {
    if (abandoned_) return EOWNERDEAD;
    return this->thread() == thread ? EDEADLK : 0;
  }

  // Waits until the lock is handed over. The waiter's ticket is never 0.
  int wait(Scheduler& scheduler, Expiry expiry, Interruptible interruptible = Interruptible::kYes) {
    if (expiry == kAtOnce && take_from_later_arrival(scheduler)) return 0;
    const uint64_t ticket = scheduler.switches + 1;
    const int result = sched::park(&waiters_, reason_, expiry, {.ticket = ticket}, interruptible);
    if (result == 0) {
      revocable_ = false;
      last_served = {.lock = this, .turn = scheduler.switches, .ticket = ticket};
    }
    return result;
  }

  // The lock is free, and the first in the queue is in `wait`.
  void hand_to_first(Scheduler& scheduler) {
    attach(waiters_.head);
    // A wait with a timeout could not be taken up again: its timer goes now.
    revocable_ = waiters_.head->timer_slot == 0;
    wake_first(scheduler, waiters_, 0);
  }

 private:
  // The last lock that a wait on this kernel thread was given.
  struct Service {
    const LockHolder* lock;
    uint64_t turn;  // The count of switches, which stands still while a thread runs.
    uint64_t ticket;
  };

  bool take_from_later_arrival(Scheduler& scheduler) {
    ThreadImp* granted = thread();
    if (!revocable_ || last_served.turn != scheduler.switches || last_served.lock == this ||
        granted->wait_data.ticket < last_served.ticket || has_ended(granted) ||
        is_cancelled(granted)) {
      return false;
    }
    revocable_ = false;
    detach();
    attach(scheduler.current);
    scheduler.ready.remove(granted);
    enter_wait(granted, &waiters_, reason_, granted->wait_data);
    waiters_.head = granted;
    return true;
  }

  void clean_up() override {
    abandoned_ = true;
    revocable_ = false;
    sched::wake_all(waiters_, EOWNERDEAD);
  }

  static inline constinit thread_local Service last_served{nullptr, UINT64_MAX, 0};

  bool abandoned_ = false;
  bool revocable_ = false;  // It has been handed to a waiter that has yet to run.
  State reason_;
  WaitQueue& waiters_;
};

}  // namespace threadimp::internal

#endif  // THREADIMP_SYNC_LOCK_HOLDER_H_

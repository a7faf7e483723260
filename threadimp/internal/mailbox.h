#ifndef THREADIMP_INTERNAL_MAILBOX_H_
#define THREADIMP_INTERNAL_MAILBOX_H_

#include <atomic>
#include <cstddef>

#include "threadimp/personality.h"

namespace threadimp::internal {

// The doorbells of one scheduler: the only part of it that other kernel threads and signal handlers
// touch. They push onto a lock-free stack, which the scheduler looks at on every switch, and make a
// system call only if it may be blocked.
class Mailbox {
 public:
  using Doorbell = personality::Doorbell;

  [[nodiscard]] Doorbell* last_rung() const { return rung_.load(std::memory_order_relaxed); }
  [[nodiscard]] bool has_rings() const { return last_rung() != nullptr || unanswered_ != nullptr; }
  [[nodiscard]] bool has_doorbells() const { return doorbells_ > 0; }
  [[nodiscard]] bool expects_ring() const { return expected_ > 0; }

  // Runs the callbacks of the doorbells that have rung, oldest first.
  void answer();

  // From now on a ring writes to this eventfd, or to none for -1. False if one has rung already.
  bool listen_on(int event_fd);

  // Returns when no ring is under way, so that the mailbox and the eventfd may go.
  void await_ringers() const;
  void after_fork();

 private:
  friend Doorbell;

  void ring(Doorbell& doorbell);
  void collect();
  void withdraw(Doorbell& doorbell);

  std::atomic<Doorbell*> rung_ = nullptr;  // Newest first.
  std::atomic<int> event_fd_ = -1;
  std::atomic<int> ringers_ = 0;
  Doorbell* unanswered_ = nullptr;  // Taken from `rung_`; oldest first.
  size_t doorbells_ = 0;
  size_t expected_ = 0;
};

}  // namespace threadimp::internal

#endif  // THREADIMP_INTERNAL_MAILBOX_H_

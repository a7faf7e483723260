#ifndef THREADIMP_SCHEDULER_NOTIFIER_QUEUE_H_
#define THREADIMP_SCHEDULER_NOTIFIER_QUEUE_H_

#include <atomic>
#include <cstddef>

#include "threadimp/scheduler/event_source.h"
#include "threadimp/scheduler/interface.h"

namespace threadimp::internal {

// The notifiers of one scheduler: the only part of it that other kernel threads and signal handlers
// touch. They push onto a lock-free stack, which the scheduler looks at on every switch, and make a
// system call only if it may be blocked.
class NotifierQueue {
 public:
  using Notifier = sched::Notifier;

  [[nodiscard]] Notifier* newest() const { return pending_.load(std::memory_order_relaxed); }
  [[nodiscard]] bool has_pending() const { return newest() != nullptr || collected_ != nullptr; }
  [[nodiscard]] bool has_notifiers() const { return notifiers_ > 0; }
  [[nodiscard]] bool expects_any() const { return expected_ > 0; }

  // Runs the callbacks of the pending notifiers, oldest first.
  void run_pending();

  // From now on a notify interrupts this source, unless it is null. False if one is pending
  // already.
  bool interrupt_on_notify(EventSource* source);

  // Returns when no notify is under way, so that the queue and the source may go.
  void await_senders() const;
  void after_fork();

 private:
  friend Notifier;

  void notify(Notifier& notifier);
  void collect();
  void withdraw(Notifier& notifier);
  void unlink(Notifier& notifier);

  std::atomic<Notifier*> pending_ = nullptr;  // Newest first.
  std::atomic<EventSource*> blocked_in_ = nullptr;
  std::atomic<int> senders_ = 0;
  Notifier* collected_ = nullptr;  // Taken from `pending_`; oldest first.
  Notifier** end_ = &collected_;
  size_t notifiers_ = 0;
  size_t expected_ = 0;
};

}  // namespace threadimp::internal

#endif  // THREADIMP_SCHEDULER_NOTIFIER_QUEUE_H_

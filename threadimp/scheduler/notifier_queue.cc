#include "threadimp/scheduler/notifier_queue.h"

#include <sched.h>

#include <utility>

namespace threadimp::internal {

void NotifierQueue::notify(Notifier& notifier) {
  ++senders_;
  if (!notifier.pending_.exchange(true)) {
    // Once it is on the stack the notifier may have its callback and be destroyed at any moment.
    Notifier* older = pending_.load();
    do {
      notifier.next_ = older;
    } while (!pending_.compare_exchange_weak(older, &notifier));
    if (EventSource* source = blocked_in_.load(); older == nullptr && source != nullptr)
      source->interrupt();
  }
  --senders_;
}

// Sequentially consistent, like notify: either the sender sees the source, or this sees the
// notifier.
bool NotifierQueue::interrupt_on_notify(EventSource* source) {
  blocked_in_.store(source);
  return pending_.load() == nullptr && collected_ == nullptr;
}

void NotifierQueue::collect() {
  for (Notifier* notifier = pending_.exchange(nullptr); notifier != nullptr;) {
    Notifier* older = std::exchange(notifier->next_, *end_);
    *end_ = notifier;
    notifier = older;
  }
  for (; *end_ != nullptr; end_ = &(*end_)->next_) (*end_)->link_ = end_;
}

void NotifierQueue::unlink(Notifier& notifier) {
  *notifier.link_ = notifier.next_;
  (notifier.next_ != nullptr ? notifier.next_->link_ : end_) = notifier.link_;
  notifier.link_ = nullptr;
}

void NotifierQueue::run_pending() {
  collect();
  while (Notifier* notifier = collected_) {
    unlink(*notifier);
    // An exchange, to acquire what the senders that merged with this one have written.
    notifier->pending_.exchange(false);
    notifier->callback_(notifier->context_);
  }
}

void NotifierQueue::withdraw(Notifier& notifier) {
  collect();
  if (notifier.link_ != nullptr) unlink(notifier);
}

void NotifierQueue::await_senders() const {
  while (senders_.load() != 0) sched_yield();
}

void NotifierQueue::after_fork() {
  blocked_in_.store(nullptr);
  senders_.store(0);
}

}  // namespace threadimp::internal

#include "threadimp/scheduler/notifier_queue.h"

#include <sched.h>
#include <sys/eventfd.h>

#include <cerrno>
#include <utility>

#include "threadimp/scheduler/scheduler.h"

namespace threadimp::internal {

void NotifierQueue::notify(Notifier& notifier) {
  ++senders_;
  if (!notifier.pending_.exchange(true)) {
    // Once it is on the stack the notifier may be answered and destroyed at any moment.
    Notifier* older = pending_.load();
    do {
      notifier.next_ = older;
    } while (!pending_.compare_exchange_weak(older, &notifier));
    if (const int event_fd = event_fd_.load(); older == nullptr && event_fd >= 0) {
      const int saved_errno = errno;
      eventfd_write(event_fd, 1);
      errno = saved_errno;
    }
  }
  --senders_;
}

// Sequentially consistent, like ring: either the ringer sees the descriptor, or this sees the ring.
bool NotifierQueue::listen_on(int event_fd) {
  event_fd_.store(event_fd);
  return pending_.load() == nullptr && collected_ == nullptr;
}

void NotifierQueue::collect() {
  Notifier** end = &collected_;
  while (*end != nullptr) end = &(*end)->next_;
  for (Notifier* notifier = pending_.exchange(nullptr); notifier != nullptr;) {
    Notifier* older = std::exchange(notifier->next_, *end);
    *end = notifier;
    notifier = older;
  }
}

void NotifierQueue::answer() {
  collect();
  while (Notifier* notifier = collected_) {
    collected_ = notifier->next_;
    // An exchange, to acquire what the ringers that merged with this one have written.
    notifier->pending_.exchange(false);
    notifier->callback_(notifier->context_);
  }
}

void NotifierQueue::withdraw(Notifier& notifier) {
  collect();
  for (Notifier** link = &collected_; *link != nullptr; link = &(*link)->next_) {
    if (*link == &notifier) {
      *link = notifier.next_;
      return;
    }
  }
}

void NotifierQueue::await_senders() const {
  while (senders_.load() != 0) sched_yield();
}

void NotifierQueue::after_fork() {
  event_fd_.store(-1);
  senders_.store(0);
}

}  // namespace threadimp::internal

namespace threadimp::sched {

Notifier::Notifier(Callback callback, void* context)
    : queue_(internal::scheduler("Notifier").notifiers), callback_(callback), context_(context) {
  if (in_swapped_frames(this)) fault("Notifier", "it is in the frames of a swapped thread");
  ++queue_.notifiers_;
}

Notifier::~Notifier() {
  if (pending_.load()) {
    queue_.withdraw(*this);
    // Others may have been collected with it, where a switch does not look.
    internal::scheduler("Notifier").tick_soon(0);
  }
  expect(false);
  --queue_.notifiers_;
}

void Notifier::notify() { queue_.notify(*this); }

int Notifier::expect(bool expected) {
  if (expected == expected_) return 0;
  if (expected) {
    if (const int error = internal::scheduler("Notifier").poller.open()) return error;
    ++queue_.expected_;
  } else {
    --queue_.expected_;
  }
  expected_ = expected;
  return 0;
}

}  // namespace threadimp::sched

#include "threadimp/internal/mailbox.h"

#include <sched.h>
#include <sys/eventfd.h>

#include <cerrno>
#include <utility>

#include "threadimp/internal/scheduler.h"

namespace threadimp::internal {

void Mailbox::ring(Doorbell& doorbell) {
  ++ringers_;
  if (!doorbell.rung_.exchange(true)) {
    // Once it is on the stack the doorbell may be answered and destroyed at any moment.
    Doorbell* older = rung_.load();
    do {
      doorbell.next_ = older;
    } while (!rung_.compare_exchange_weak(older, &doorbell));
    if (const int event_fd = event_fd_.load(); older == nullptr && event_fd >= 0) {
      const int saved_errno = errno;
      eventfd_write(event_fd, 1);
      errno = saved_errno;
    }
  }
  --ringers_;
}

// Sequentially consistent, like ring: either the ringer sees the descriptor, or this sees the ring.
bool Mailbox::listen_on(int event_fd) {
  event_fd_.store(event_fd);
  return rung_.load() == nullptr && unanswered_ == nullptr;
}

void Mailbox::collect() {
  Doorbell** end = &unanswered_;
  while (*end != nullptr) end = &(*end)->next_;
  for (Doorbell* doorbell = rung_.exchange(nullptr); doorbell != nullptr;) {
    Doorbell* older = std::exchange(doorbell->next_, *end);
    *end = doorbell;
    doorbell = older;
  }
}

void Mailbox::answer() {
  collect();
  while (Doorbell* doorbell = unanswered_) {
    unanswered_ = doorbell->next_;
    // An exchange, to acquire what the ringers that merged with this one have written.
    doorbell->rung_.exchange(false);
    doorbell->callback_(doorbell->context_);
  }
}

void Mailbox::withdraw(Doorbell& doorbell) {
  collect();
  for (Doorbell** link = &unanswered_; *link != nullptr; link = &(*link)->next_) {
    if (*link == &doorbell) {
      *link = doorbell.next_;
      return;
    }
  }
}

void Mailbox::await_ringers() const {
  while (ringers_.load() != 0) sched_yield();
}

void Mailbox::after_fork() {
  event_fd_.store(-1);
  ringers_.store(0);
}

}  // namespace threadimp::internal

namespace threadimp::personality {

Doorbell::Doorbell(Callback callback, void* context)
    : mailbox_(internal::scheduler("Doorbell").mailbox), callback_(callback), context_(context) {
  if (in_swapped_frames(this)) fault("Doorbell", "it is in the frames of a swapped thread");
  ++mailbox_.doorbells_;
}

Doorbell::~Doorbell() {
  if (rung_.load()) {
    mailbox_.withdraw(*this);
    // Others may have been collected with it, where a switch does not look.
    internal::scheduler("Doorbell").tick_soon(0);
  }
  expect(false);
  --mailbox_.doorbells_;
}

void Doorbell::ring() { mailbox_.ring(*this); }

int Doorbell::expect(bool expected) {
  if (expected == expected_) return 0;
  if (expected) {
    if (const int error = internal::scheduler("Doorbell").poller.open()) return error;
    ++mailbox_.expected_;
  } else {
    --mailbox_.expected_;
  }
  expected_ = expected;
  return 0;
}

}  // namespace threadimp::personality

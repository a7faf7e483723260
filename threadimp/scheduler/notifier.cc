
#include "threadimp/scheduler/interface.h"
#include "threadimp/scheduler/scheduler.h"

namespace threadimp::sched {

Notifier::Notifier(Callback callback, void* context)
    : queue_(internal::scheduler("Notifier").notifiers), callback_(callback), context_(context) {
  if (in_swapped_frames(this)) fault("Notifier", "it is in the frames of a swapped thread");
  ++queue_.notifiers_;
}

Notifier::~Notifier() {
  if (pending_.load()) {
    queue_.withdraw(*this);
    // That has moved the other pending ones to a list which only the slow path looks at.
    internal::scheduler("Notifier").tick_soon(0);
  }
  expect(false);
  --queue_.notifiers_;
}

void Notifier::notify() { queue_.notify(*this); }

int Notifier::expect(bool expected) {
  if (expected == expected_) return 0;
  if (expected) {
    if (const int error = internal::scheduler("Notifier").events->open()) return error;
    ++queue_.expected_;
  } else {
    --queue_.expected_;
  }
  expected_ = expected;
  return 0;
}

}  // namespace threadimp::sched

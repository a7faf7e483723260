#include "threadimp/hooks/caller.h"

#include <pthread.h>
#include <unistd.h>

#include <cstdint>

namespace threadimp::hooks {

// Code that forks expects to be alone in the child, where the other threads would steal the
// parent's input. So its calls block there, until it shows by a switch or a new thread that it
// knows of the package.
[[gnu::tls_model("initial-exec")]] constinit thread_local uint64_t activity_at_fork = 0;

namespace {

using internal::Scheduler;

constinit pid_t process = 0;

uint64_t activity_of(const Scheduler& scheduler) {
  return scheduler.switches + scheduler.counts.created;
}

void in_child_of_fork() {
  process = getpid();
  if (is_in_thread()) activity_at_fork = activity_of(*internal::this_scheduler);
}

}  // namespace

bool is_own_call() {
  constexpr uintptr_t kLargestStack = 1 << 30;
  const Scheduler& scheduler = *internal::this_scheduler;
  const ThreadImp* self = scheduler.current;
  if (self == nullptr || self->state != sched::State::kReady) return false;
  const auto tip = reinterpret_cast<uintptr_t>(gthread::arch::stack_pointer());
  const uintptr_t depth = reinterpret_cast<uintptr_t>(self->cb.StackOrigin) - tip;
  if (self == scheduler.master) return depth + kLargestStack < 2 * kLargestStack;
  if (const internal::Lane* lane = scheduler.lanes.of(self)) {
    return depth < static_cast<uintptr_t>(lane->origin - lane->low);
  }
  return depth < (GTHREAD_STATIC(&self->cb) ? self->cb.StackSize : kLargestStack);
}

bool may_park() {
  return is_own_call() && activity_of(*internal::this_scheduler) != activity_at_fork &&
         sched::may_wait();
}

bool owns_scheduler() { return getpid() == process; }

void follow_forks() {
  process = getpid();
  pthread_atfork(nullptr, nullptr, in_child_of_fork);
}

}  // namespace threadimp::hooks

#include <threadimp.h>

#include <cerrno>
#include <climits>
#include <new>

#include "threadimp/scheduler/interface.h"
#include "threadimp/scheduler/owner.h"
#include "threadimp/scheduler/wait.h"

namespace internal = threadimp::internal;
namespace sched = threadimp::sched;

// A unit goes straight to a waiter, so there are never both waiters and units.
struct Thread_Semaphore {
  internal::WaitQueue waiters;
  long count;
  sched::Owner owner;
};

namespace {

void require_semaphore(const Thread_Semaphore* semaphore, const char* call) {
  if (semaphore == nullptr) [[unlikely]] {
    internal::fault(call, "the semaphore is null");
  }
}

// The usual wait and post make no call but a tail call, and so need no frame. These do the rest.

[[gnu::noinline]] int wait_in_general(Thread_Semaphore* semaphore, int64_t timeout) {
  semaphore->owner.require("Thread_Semaphore_Wait");
  if (semaphore->count > 0) {
    --semaphore->count;
    return 0;
  }
  return threadimp::sched::park(&semaphore->waiters, internal::State::kSemaphore,
                                threadimp::sched::Expiry::after(timeout));
}

[[gnu::noinline]] void post_in_general(Thread_Semaphore* semaphore) {
  constexpr const char* kCall = "Thread_Semaphore_Post";
  internal::Scheduler& scheduler = semaphore->owner.require(kCall);
  if (!semaphore->waiters.empty()) return internal::wake_first(scheduler, semaphore->waiters, 0);
  if (semaphore->count == LONG_MAX) internal::fault(kCall, "the count would overflow");
  ++semaphore->count;
}

}  // namespace

Thread_Semaphore* Thread_Semaphore_New(long count) {
  auto* semaphore = count < 0 ? nullptr : new (std::nothrow) Thread_Semaphore{{}, count, {}};
  if (semaphore == nullptr) errno = count < 0 ? EINVAL : ENOMEM;
  return semaphore;
}

int Thread_Semaphore_Wait(Thread_Semaphore* semaphore, int64_t timeout) {
  require_semaphore(semaphore, __func__);
  if (!semaphore->owner.is_callers() || semaphore->count > 0) [[unlikely]] {
    return wait_in_general(semaphore, timeout);
  }
  return internal::park(*internal::this_scheduler, &semaphore->waiters, internal::State::kSemaphore,
                        sched::Expiry::after(timeout));
}

void Thread_Semaphore_Post(Thread_Semaphore* semaphore) {
  require_semaphore(semaphore, __func__);
  if (!semaphore->owner.is_callers() || semaphore->waiters.empty()) [[unlikely]] {
    return post_in_general(semaphore);
  }
  internal::wake_first(*internal::this_scheduler, semaphore->waiters, 0);
}

void Thread_Semaphore_Free(Thread_Semaphore* semaphore) {
  if (semaphore != nullptr && !semaphore->waiters.empty()) {
    internal::fault(__func__, "the semaphore still has waiters");
  }
  delete semaphore;
}

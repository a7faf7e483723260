#include <threadimp.h>

#include <cerrno>

#include "threadimp/scheduler/interface.h"
#include "threadimp/scheduler/owner.h"
#include "threadimp/scheduler/wait.h"
#include "threadimp/sync/lock_holder.h"
#include "threadimp/sync/object.h"

namespace internal = threadimp::internal;
namespace sched = threadimp::sched;
using internal::Scheduler;
using internal::State;

// It goes straight from one owner to the next, so it has waiters only while it is held.
struct Thread_Mutex {
  static constexpr const char* kName = "mutex";

  internal::WaitQueue waiters;
  sched::Owner owner;
  internal::LockHolder holder{waiters, State::kMutex};
  // The waits for a condition that will lock it again. One whose thread is killed stays counted.
  size_t condition_waits = 0;
};

struct Thread_Condition {
  static constexpr const char* kName = "condition";

  internal::WaitQueue waiters;
  sched::Owner owner;
};

namespace {

// EBUSY if the caller would have to wait.
int try_lock(Thread_Mutex* mutex, ThreadImp* self) {
  if (const int error = mutex->holder.refusal(self)) return error;
  if (const int error = internal::Cleanup::prepare(self)) return error;
  if (mutex->holder.thread() != nullptr) return EBUSY;
  mutex->holder.attach(self);
  return 0;
}

[[gnu::noinline]] int lock_in_general(Thread_Mutex* mutex, int64_t timeout) {
  Scheduler& scheduler = internal::enter(mutex, "Thread_Mutex_Lock");
  const int result = try_lock(mutex, scheduler.current);
  if (result != EBUSY) return result;
  return mutex->holder.wait(scheduler, sched::Expiry::after(timeout));
}

// The running thread, or null if `enter` would have more to do.
ThreadImp* usual_caller(const Thread_Mutex* mutex) {
  return mutex != nullptr && mutex->owner.is_callers() ? internal::this_scheduler->current
                                                       : nullptr;
}

int unlock(Scheduler& scheduler, Thread_Mutex* mutex) {
  const ThreadImp* holder = mutex->holder.thread();
  if (holder == nullptr || holder != scheduler.current) return EPERM;
  mutex->holder.detach();
  if (!mutex->waiters.empty()) mutex->holder.hand_to_first(scheduler);
  return 0;
}

[[gnu::noinline]] int unlock_in_general(Thread_Mutex* mutex) {
  return unlock(internal::enter(mutex, "Thread_Mutex_Unlock"), mutex);
}

int relock(Thread_Mutex* mutex) {
  Scheduler& scheduler = *internal::this_scheduler;
  const int result = try_lock(mutex, scheduler.current);
  if (result != EBUSY) return result;
  return mutex->holder.wait(scheduler, sched::kForever, sched::Interruptible::kNo);
}

// A condition's waiter has the mutex in its record until it runs again.
bool is_to_be_relocked(const Thread_Mutex* mutex) {
  if (mutex->condition_waits == 0 || !mutex->owner.is_callers()) return false;
  const auto will_relock = [&](const ThreadImp* thread) {
    return thread->wait_data.mutex == mutex &&
           (thread->state == State::kCondition || thread->state == State::kReady);
  };
  for (const ThreadImp* each = Thread_Next(nullptr); each != nullptr; each = Thread_Next(each)) {
    if (will_relock(each)) return true;
  }
  return will_relock(internal::this_scheduler->master);
}

}  // namespace

Thread_Mutex* Thread_Mutex_New() { return internal::new_object<Thread_Mutex>(); }

// Without contention these two make no call, and so need no frame.

int Thread_Mutex_Lock(Thread_Mutex* mutex, int64_t timeout) {
  ThreadImp* self = usual_caller(mutex);
  if (self == nullptr || !self->extras.has_data() || !mutex->holder.is_free()) [[unlikely]] {
    return lock_in_general(mutex, timeout);
  }
  mutex->holder.attach(self);
  return 0;
}

int Thread_Mutex_Unlock(Thread_Mutex* mutex) {
  const ThreadImp* self = usual_caller(mutex);
  if (self == nullptr || mutex->holder.thread() != self || !mutex->waiters.empty()) [[unlikely]] {
    return unlock_in_general(mutex);
  }
  mutex->holder.detach();
  return 0;
}

void Thread_Mutex_Free(Thread_Mutex* mutex) {
  if (mutex == nullptr) return;
  if (mutex->waiters.empty() && mutex->holder.thread() != nullptr) {
    internal::fault(__func__, "the mutex is still held");
  }
  if (is_to_be_relocked(mutex)) {
    internal::fault(__func__, "a condition's waiter has yet to lock the mutex again");
  }
  internal::free_object(mutex, __func__);
}

Thread_Condition* Thread_Condition_New() { return internal::new_object<Thread_Condition>(); }

int Thread_Condition_Wait(Thread_Condition* condition, Thread_Mutex* mutex, int64_t timeout) {
  Scheduler& scheduler = internal::enter(condition, __func__);
  const sched::Expiry expiry = sched::Expiry::after(timeout);
  if (mutex == nullptr) {
    return internal::park(scheduler, &condition->waiters, State::kCondition, expiry);
  }
  if (const int error = unlock(internal::enter(mutex, __func__), mutex)) return error;
  ++mutex->condition_waits;
  const int result =
      internal::park(scheduler, &condition->waiters, State::kCondition, expiry, {.mutex = mutex});
  scheduler.current->wait_data = {};
  --mutex->condition_waits;
  const int error = relock(mutex);
  return error != 0 ? error : result;
}

void Thread_Condition_Signal(Thread_Condition* condition) {
  Scheduler& scheduler = internal::enter(condition, __func__);
  if (!condition->waiters.empty()) internal::wake_first(scheduler, condition->waiters, 0);
}

void Thread_Condition_Broadcast(Thread_Condition* condition) {
  internal::enter(condition, __func__);
  sched::wake_all(condition->waiters, 0);
}

void Thread_Condition_Free(Thread_Condition* condition) {
  internal::free_object(condition, __func__);
}

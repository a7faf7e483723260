// Empire's read-write locks and semaphores.

#include "threadimp/personality/empire/locks.h"

#include <lwp.h>

#include <algorithm>
#include <cstdlib>
#include <new>
#include <string>
#include <utility>

#include "threadimp/personality/common/scheduling.h"
#include "threadimp/personality/common/semaphores.h"
#include "threadimp/personality/empire/proc.h"

namespace empire = threadimp::empire;
namespace personality = threadimp::personality;
namespace sched = threadimp::sched;
using empire::ThreadTable;
using personality::Semaphores;
using sched::fault;
using sched::WaitQueue;

struct lwp_rwlock {
  static constexpr long kWriter = -1;

  WaitQueue writers;
  WaitQueue readers;
  long holders = 0;  // So many readers, or kWriter.
  std::string name;
};

struct lwpSem {
  int count;
  Semaphores::Tickets tickets;
};

namespace {

lwp_rwlock& checked(const char* call, lwp_rwlock* lock) {
  ThreadTable::get(call);
  if (lock == nullptr) fault(call, "the lock is null");
  return *lock;
}

void wait_for_grant(const char* call, lwp_rwlock& lock, WaitQueue& queue) {
  lwpProc& proc = empire::caller(call);
  proc.lock = &lock;
  proc.lock_granted = false;
  sched::park(&queue, sched::State::kRwLock, sched::kForever, {}, sched::Interruptible::kNo);
  proc.lock = nullptr;
}

// Returns the waiter's priority.
int grant(ThreadImp* waiter) {
  ThreadTable::record_of(waiter)->lock_granted = true;
  sched::wake(waiter, 0);
  return Thread_Priority(waiter);
}

// Hands the lock to whoever may have it now, and returns their highest priority.
int admit(lwp_rwlock& lock) {
  if (lock.holders == 0 && !lock.writers.empty()) {
    lock.holders = lwp_rwlock::kWriter;
    return grant(lock.writers.head);
  }
  int highest = personality::kNobody;
  while (lock.holders != lwp_rwlock::kWriter && lock.writers.empty() && !lock.readers.empty()) {
    ++lock.holders;
    highest = std::max(highest, grant(lock.readers.head));
  }
  return highest;
}

void drop_holder(lwp_rwlock& lock) { lock.holders = std::max(lock.holders - 1, 0L); }

}  // namespace

void empire::abandon_lock(lwpProc& proc) {
  lwp_rwlock& lock = *std::exchange(proc.lock, nullptr);
  if (proc.lock_granted) drop_holder(lock);
  admit(lock);
}

lwp_rwlock* lwp_rwlock_create(char* name) {
  if (name == nullptr) fault(__func__, "the name is null");
  try {
    return new lwp_rwlock{.writers = {}, .readers = {}, .name = name};
  } catch (const std::bad_alloc&) {
    return nullptr;
  }
}

void lwp_rwlock_destroy(lwp_rwlock* rwlock) {
  if (rwlock == nullptr) fault(__func__, "the lock is null");
  if (rwlock->holders != 0) {
    return sched::warn(__func__, "oops: the lock %.200s is held", rwlock->name.c_str());
  }
  delete rwlock;
}

void lwp_rwlock_rdlock(lwp_rwlock* rwlock) {
  lwp_rwlock& lock = checked(__func__, rwlock);
  if (lock.holders == lwp_rwlock::kWriter || !lock.writers.empty()) {
    return wait_for_grant(__func__, lock, lock.readers);
  }
  ++lock.holders;
}

void lwp_rwlock_wrlock(lwp_rwlock* rwlock) {
  lwp_rwlock& lock = checked(__func__, rwlock);
  if (lock.holders != 0) return wait_for_grant(__func__, lock, lock.writers);
  lock.holders = lwp_rwlock::kWriter;
}

void lwp_rwlock_unlock(lwp_rwlock* rwlock) {
  lwp_rwlock& lock = checked(__func__, rwlock);
  if (lock.holders == 0) {
    return sched::warn(__func__, "oops: the lock %.200s is not held", lock.name.c_str());
  }
  drop_holder(lock);
  personality::yield_to_higher(admit(lock));
}

lwpSem* lwpCreateSem(char* /*name*/, int count) {
  auto* semaphore = static_cast<lwpSem*>(std::malloc(sizeof(lwpSem)));
  if (semaphore != nullptr) *semaphore = {count, {}};
  return semaphore;
}

void lwpSignal(lwpSem* sem) {
  ThreadTable& table = ThreadTable::get(__func__);
  if (!Semaphores::count_up(__func__, sem != nullptr ? &sem->count : nullptr)) return;
  personality::yield_to_higher(table.semaphores().release(sem->tickets));
}

void lwpWait(lwpSem* sem) {
  ThreadTable& table = ThreadTable::get(__func__);
  if (!Semaphores::count_down(__func__, sem != nullptr ? &sem->count : nullptr)) return;
  table.semaphores().wait(__func__, sem->tickets);
}

#include <threadimp.h>

#include <cerrno>
#include <cstddef>
#include <memory>
#include <new>

#include "threadimp/scheduler/cleanup.h"
#include "threadimp/scheduler/interface.h"
#include "threadimp/scheduler/owner.h"
#include "threadimp/scheduler/wait.h"
#include "threadimp/sync/lock_holder.h"
#include "threadimp/sync/object.h"

namespace internal = threadimp::internal;
namespace sched = threadimp::sched;
using internal::State;

struct Thread_RwLock {
  static constexpr const char* kName = "read-write lock";

  internal::WaitQueue waiters;  // A reader has kReader as its ticket.
  sched::Owner owner;
  internal::LockHolder writer{waiters, State::kRwLock};
  size_t readers = 0;
  size_t writer_waits = 0;
};

namespace {

constexpr uint64_t kReader = 0;

// Hands the lock to as many as can have it, from the front of the queue.
void admit(Thread_RwLock* lock) {
  while (!lock->waiters.empty() && lock->writer.thread() == nullptr) {
    ThreadImp* first = lock->waiters.head;
    if (first->wait_data.ticket != kReader) {
      if (lock->readers == 0) lock->writer.hand_to_first(*internal::this_scheduler);
      return;
    }
    ++lock->readers;
    sched::wake(first, 0);
  }
}

// A writer's wait. However it ends, the readers that it held back may be able to go on.
class WriterWait final : public internal::Cleanup {
 public:
  WriterWait(Thread_RwLock* lock, ThreadImp* writer) : lock_(lock) {
    ++lock->writer_waits;
    attach(writer);
  }

  ~WriterWait() {
    if (thread() != nullptr) detach();
    --lock_->writer_waits;
    admit(lock_);
  }

 private:
  void clean_up() override { delete this; }

  Thread_RwLock* lock_;
};

}  // namespace

Thread_RwLock* Thread_RwLock_New() { return internal::new_object<Thread_RwLock>(); }

int Thread_RwLock_Read(Thread_RwLock* lock, int64_t timeout) {
  internal::Scheduler& scheduler = internal::enter(lock, __func__);
  if (const int error = lock->writer.refusal(scheduler.current)) return error;
  // A writer may have given up, and not yet have run.
  admit(lock);
  if (lock->writer.thread() == nullptr && lock->waiters.empty()) {
    ++lock->readers;
    return 0;
  }
  return internal::park(scheduler, &lock->waiters, State::kRwLock, sched::Expiry::after(timeout),
                        {.ticket = kReader});
}

int Thread_RwLock_Write(Thread_RwLock* lock, int64_t timeout) {
  internal::Scheduler& scheduler = internal::enter(lock, __func__);
  ThreadImp* self = scheduler.current;
  if (const int error = lock->writer.refusal(self)) return error;
  if (const int error = internal::Cleanup::prepare(self)) return error;
  if (lock->writer.thread() == nullptr && lock->readers == 0) {
    lock->writer.attach(self);
    return 0;
  }
  const std::unique_ptr<WriterWait> wait(new (std::nothrow) WriterWait(lock, self));
  if (wait == nullptr) return ENOMEM;
  return lock->writer.wait(scheduler, sched::Expiry::after(timeout));
}

int Thread_RwLock_Unlock_Read(Thread_RwLock* lock) {
  internal::enter(lock, __func__);
  if (lock->readers == 0) return EPERM;
  --lock->readers;
  admit(lock);
  return 0;
}

int Thread_RwLock_Unlock_Write(Thread_RwLock* lock) {
  const ThreadImp* self = internal::enter(lock, __func__).current;
  if (lock->writer.thread() != self) return EPERM;
  lock->writer.detach();
  admit(lock);
  return 0;
}

void Thread_RwLock_Free(Thread_RwLock* lock) {
  if (lock == nullptr) return;
  if (!lock->waiters.empty() || lock->writer_waits > 0) {
    internal::fault(__func__, "the read-write lock still has waiters");
  }
  if (lock->readers > 0 || lock->writer.thread() != nullptr) {
    internal::fault(__func__, "the read-write lock is still held");
  }
  delete lock;
}

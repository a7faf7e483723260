// Locks, condition variables, semaphores and events. Part of <threadimp/threadimp.hpp>.
//
// Each is a handle: capture it by value, and every copy is the same object. So they may be
// anywhere, even among the locals of a swapped thread, and all their calls are const. They behave
// as the C objects do. The timed calls return false when the time is up.

#ifndef THREADIMP_SYNC_HPP_
#define THREADIMP_SYNC_HPP_

#include <threadimp/event.h>
#include <threadimp/mutex.h>
#include <threadimp/rwlock.h>
#include <threadimp/semaphore.h>

#include <condition_variable>
#include <cstdint>
#include <threadimp/handle.hpp>
#include <threadimp/wait.hpp>

namespace threadimp {
namespace detail {

[[noreturn]] void fault_not_held(const char* call) noexcept;
int await_notification(Thread_Condition* condition, Deadline deadline) noexcept;

// A lock that the caller holds already is as busy as any other.
inline bool try_result(int result, const char* call) {
  return result != EDEADLK && succeeded(tried(result), call);
}

}  // namespace detail

// For std::lock_guard, std::unique_lock and std::scoped_lock. It is not recursive.
class Mutex {
 public:
  void lock() const { static_cast<void>(try_lock_for({})); }
  [[nodiscard]] bool try_lock() const {
    return detail::try_result(Thread_Mutex_Lock(native_handle(), 0), "threadimp::Mutex::try_lock");
  }
  [[nodiscard]] bool try_lock_for(Deadline deadline) const {
    return detail::acquire<Thread_Mutex_Lock>(native_handle(), deadline, "threadimp::Mutex::lock");
  }
  [[nodiscard]] bool try_lock_until(Deadline deadline) const { return try_lock_for(deadline); }

  // Faults if the caller does not hold it.
  void unlock() const {
    if (Thread_Mutex_Unlock(native_handle()) != 0)
      detail::fault_not_held("threadimp::Mutex::unlock");
  }

  [[nodiscard]] Thread_Mutex* native_handle() const { return handle_.get(); }

 private:
  detail::Handle<Thread_Mutex> handle_{detail::new_shared(detail::Kind::kMutex)};
};

// For the same, and std::shared_lock.
class SharedMutex {
 public:
  void lock() const { static_cast<void>(try_lock_for({})); }
  [[nodiscard]] bool try_lock() const {
    return detail::try_result(Thread_RwLock_Write(native_handle(), 0),
                              "threadimp::SharedMutex::try_lock");
  }
  [[nodiscard]] bool try_lock_for(Deadline deadline) const {
    return detail::acquire<Thread_RwLock_Write>(native_handle(), deadline,
                                                "threadimp::SharedMutex::lock");
  }
  [[nodiscard]] bool try_lock_until(Deadline deadline) const { return try_lock_for(deadline); }
  void unlock() const {
    if (Thread_RwLock_Unlock_Write(native_handle()) != 0) {
      detail::fault_not_held("threadimp::SharedMutex::unlock");
    }
  }

  void lock_shared() const { static_cast<void>(try_lock_shared_for({})); }
  [[nodiscard]] bool try_lock_shared() const {
    return detail::try_result(Thread_RwLock_Read(native_handle(), 0),
                              "threadimp::SharedMutex::try_lock_shared");
  }
  [[nodiscard]] bool try_lock_shared_for(Deadline deadline) const {
    return detail::acquire<Thread_RwLock_Read>(native_handle(), deadline,
                                               "threadimp::SharedMutex::lock_shared");
  }
  [[nodiscard]] bool try_lock_shared_until(Deadline deadline) const {
    return try_lock_shared_for(deadline);
  }
  void unlock_shared() const {
    if (Thread_RwLock_Unlock_Read(native_handle()) != 0) {
      detail::fault_not_held("threadimp::SharedMutex::unlock_shared");
    }
  }

  [[nodiscard]] Thread_RwLock* native_handle() const { return handle_.get(); }

 private:
  detail::Handle<Thread_RwLock> handle_{detail::new_shared(detail::Kind::kRwLock)};
};

// As std::condition_variable_any. The lock is held again when a wait returns or throws Cancelled.
// The only spurious wake-up is from Thread_Ready.
class ConditionVariable {
 public:
  void notify_one() const { Thread_Condition_Signal(native_handle()); }
  void notify_all() const { Thread_Condition_Broadcast(native_handle()); }

  template <typename Lock>
  void wait(Lock& lock) const {
    wait_for(lock, {});
  }
  template <typename Lock, typename Predicate>
  void wait(Lock& lock, Predicate holds) const {
    while (!holds()) wait(lock);
  }

  template <typename Lock>
  std::cv_status wait_for(Lock& lock, Deadline deadline) const {
    Thread_Condition* condition = native_handle();
    lock.unlock();
    const int result = detail::await_notification(condition, deadline);
    {
      const CancelShield shield;
      lock.lock();
    }
    return detail::succeeded(result, "threadimp::ConditionVariable::wait")
               ? std::cv_status::no_timeout
               : std::cv_status::timeout;
  }
  template <typename Lock, typename Predicate>
  bool wait_for(Lock& lock, Deadline deadline, Predicate holds) const {
    while (!holds()) {
      if (wait_for(lock, deadline) == std::cv_status::timeout) return holds();
    }
    return true;
  }

  template <typename Lock>
  std::cv_status wait_until(Lock& lock, Deadline deadline) const {
    return wait_for(lock, deadline);
  }
  template <typename Lock, typename Predicate>
  bool wait_until(Lock& lock, Deadline deadline, Predicate holds) const {
    return wait_for(lock, deadline, holds);
  }

  [[nodiscard]] Thread_Condition* native_handle() const { return handle_.get(); }

 private:
  detail::Handle<Thread_Condition> handle_{detail::new_shared(detail::Kind::kCondition)};
};

// As std::counting_semaphore.
class Semaphore {
 public:
  explicit Semaphore(long count = 0)
      : handle_(detail::new_shared(detail::Kind::kSemaphore, static_cast<std::size_t>(count))) {}

  void acquire() const { static_cast<void>(try_acquire_for({})); }
  [[nodiscard]] bool try_acquire() const { return Thread_Semaphore_Wait(native_handle(), 0) == 0; }
  [[nodiscard]] bool try_acquire_for(Deadline deadline) const {
    return detail::acquire<Thread_Semaphore_Wait>(native_handle(), deadline,
                                                  "threadimp::Semaphore::acquire");
  }
  [[nodiscard]] bool try_acquire_until(Deadline deadline) const {
    return try_acquire_for(deadline);
  }
  void release(long count = 1) const {
    if (count < 0) detail::throw_error(EINVAL, "threadimp::Semaphore::release");
    for (; count > 0; --count) Thread_Semaphore_Post(native_handle());
  }

  [[nodiscard]] Thread_Semaphore* native_handle() const { return handle_.get(); }

 private:
  detail::Handle<Thread_Semaphore> handle_;
};

// A flag that stays set until it is reset.
class Event {
 public:
  void set() const { Thread_Event_Set(native_handle()); }
  void reset() const { Thread_Event_Reset(native_handle()); }
  [[nodiscard]] bool is_set() const { return Thread_Event_Is_Set(native_handle()) != 0; }

  void wait() const { static_cast<void>(wait_for({})); }
  [[nodiscard]] bool wait_for(Deadline deadline) const {
    return detail::acquire<Thread_Event_Wait>(native_handle(), deadline, "threadimp::Event::wait");
  }
  [[nodiscard]] bool wait_until(Deadline deadline) const { return wait_for(deadline); }

  [[nodiscard]] Thread_Event* native_handle() const { return handle_.get(); }

 private:
  detail::Handle<Thread_Event> handle_{detail::new_shared(detail::Kind::kEvent)};
};

}  // namespace threadimp

#endif  // THREADIMP_SYNC_HPP_

// The library's side of the C++ sync objects and channels.

#include <threadimp.h>

#include <atomic>
#include <cerrno>
#include <exception>
#include <memory>
#include <threadimp/handle.hpp>
#include <threadimp/sync.hpp>
#include <threadimp/wait.hpp>

#include "threadimp/scheduler/exiting.h"
#include "threadimp/scheduler/interface.h"
#include "threadimp/sync/item_ring.h"
#include "threadimp/sync/ref_count.h"

namespace threadimp::detail {
namespace {

struct Record : Shared {
  void* made = nullptr;
  void (*free)(void* made) = nullptr;
  internal::RefCount handles;
  Record* next_leaked = nullptr;

  template <auto Free, typename Object>
  void hold(Object* created, const char* name) {
    if (created == nullptr) throw_error(errno, name);
    made = created;
    free = [](void* held) { Free(static_cast<Object*>(held)); };
  }
};

// Keeps it in reach, so that a leak checker has nothing to report.
void leak(Record* record) {
  static constinit std::atomic<Record*> standing = nullptr;
  record->next_leaked = standing.exchange(record);
}

}  // namespace

Shared* new_shared(Kind kind, size_t count, size_t item_size, void (*discard)(void*)) {
  internal::watch_for_exit();
  auto record = std::make_unique<Record>();
  switch (kind) {
    case Kind::kMutex:
      record->hold<Thread_Mutex_Free>(Thread_Mutex_New(), "threadimp::Mutex");
      break;
    case Kind::kRwLock:
      record->hold<Thread_RwLock_Free>(Thread_RwLock_New(), "threadimp::SharedMutex");
      break;
    case Kind::kCondition:
      record->hold<Thread_Condition_Free>(Thread_Condition_New(), "threadimp::ConditionVariable");
      break;
    case Kind::kSemaphore:
      record->hold<Thread_Semaphore_Free>(Thread_Semaphore_New(static_cast<long>(count)),
                                          "threadimp::Semaphore");
      break;
    case Kind::kEvent:
      record->hold<Thread_Event_Free>(Thread_Event_New(), "threadimp::Event");
      break;
    case Kind::kChannel:
      record->hold<Thread_Channel_Free>(internal::new_local_channel(count, item_size, discard),
                                        "threadimp::Channel");
      break;
    case Kind::kCoreChannel:
      record->hold<Thread_Core_Channel_Free>(internal::new_core_channel(count, item_size, discard),
                                             "threadimp::CoreChannel");
      record->object = record->made;
      break;
  }
  return record.release();
}

void* first_use(Shared* shared) {
  ensure_scheduler();
  internal::watch_for_exit();
  return shared->object = static_cast<Record*>(shared)->made;
}

void retain(Shared* shared) noexcept { static_cast<Record*>(shared)->handles.retain(); }

void release(Shared* shared) noexcept {
  auto* record = static_cast<Record*>(shared);
  if (!record->handles.release()) return;
  if (internal::may_be_in_use_at_exit()) return leak(record);
  record->free(record->made);
  delete record;
}

void fault_not_held(const char* call) noexcept {
  sched::fault(call, "the caller does not hold the lock");
}

// It never waits a second time, which might miss a notification that has come in between.
int await_notification(Thread_Condition* condition, Deadline deadline) noexcept {
  const int was_shielded = Thread_Cancel_Shield(1);
  if (std::uncaught_exceptions() == 0) Thread_Cancel_Shield(was_shielded);
  const int result = Thread_Condition_Wait(condition, nullptr, deadline.timeout());
  Thread_Cancel_Shield(was_shielded);
  return result == EINTR ? 0 : result;
}

}  // namespace threadimp::detail

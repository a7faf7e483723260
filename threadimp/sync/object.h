// What every kind of sync object does alike. Each begins with its queue of waiters, so that
// Thread_Get_Info can name it.

#ifndef THREADIMP_SYNC_OBJECT_H_
#define THREADIMP_SYNC_OBJECT_H_

#include <cerrno>
#include <new>

#include "threadimp/scheduler/scheduler.h"

namespace threadimp::internal {

template <typename Object>
Object* new_object() {
  auto* object = new (std::nothrow) Object{};
  if (object == nullptr) errno = ENOMEM;
  return object;
}

inline void require(const void* argument, const char* name, const char* call) {
  if (argument == nullptr) [[unlikely]] {
    fault(call, "the %s is null", name);
  }
}

// The caller's scheduler, which must be the object's too.
template <typename Object>
Scheduler& enter(Object* object, const char* call) {
  require(object, Object::kName, call);
  return object->owner.require(call);
}

template <typename Object>
void free_object(Object* object, const char* call) {
  if (object != nullptr && !object->waiters.empty()) {
    fault(call, "the %s still has waiters", Object::kName);
  }
  delete object;
}

}  // namespace threadimp::internal

#endif  // THREADIMP_SYNC_OBJECT_H_

// A thread's name and data.

#ifndef THREADIMP_SCHEDULER_THREAD_DATA_H_
#define THREADIMP_SCHEDULER_THREAD_DATA_H_

#include "threadimp/scheduler/scheduler.h"
#include "threadimp/scheduler/thread.h"

namespace threadimp::internal {

// 0, ENAMETOOLONG or ENOMEM.
int set_name(Scheduler& scheduler, ThreadImp* thread, const char* name);

inline const char* name_of(const ThreadImp* thread) {
  const char* name = thread->extras.has_data() ? thread->extras.data().name : nullptr;
  return name != nullptr ? name : "";
}

// Null if out of memory.
ThreadData* ensure_data(Scheduler& scheduler, ThreadImp* thread);

// These two are for a thread that has data. The first is one round of its keys' destructors, and is
// false if it had none to call. The second frees the memory, when the record is released.
bool destroy_values(ThreadImp* thread);
void release_data(Scheduler& scheduler, ThreadImp* thread);

}  // namespace threadimp::internal

#endif  // THREADIMP_SCHEDULER_THREAD_DATA_H_

// A thread's name and data.

#ifndef THREADIMP_INTERNAL_EXTRAS_H_
#define THREADIMP_INTERNAL_EXTRAS_H_

#include "threadimp/internal/scheduler.h"
#include "threadimp/internal/thread.h"

namespace threadimp::internal {

// 0, ENAMETOOLONG or ENOMEM.
int set_name(Scheduler& scheduler, ThreadImp* thread, const char* name);

inline const char* name_of(const ThreadImp* thread) {
  return thread->extras != nullptr && thread->extras->name != nullptr ? thread->extras->name : "";
}

// For a thread that has extras.
void destroy_data(ThreadImp* thread);
void release_extras(Scheduler& scheduler, ThreadImp* thread);

}  // namespace threadimp::internal

#endif  // THREADIMP_INTERNAL_EXTRAS_H_

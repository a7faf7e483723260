#include "threadimp/scheduler/cleanup.h"

#include <cerrno>

#include "threadimp/scheduler/scheduler.h"
#include "threadimp/scheduler/thread_data.h"

namespace threadimp::internal {

int Cleanup::prepare(ThreadImp* thread) {
  return thread->extras.has_data() || ensure_data(*this_scheduler, thread) != nullptr ? 0 : ENOMEM;
}

bool Cleanup::any_for(const ThreadImp* thread) {
  return thread->extras.has_data() && thread->extras.data().newest_cleanup != nullptr;
}

// The client's destructors come first, since they may still unlock or wait. A cleanup may set
// values again.
void Cleanup::finish(ThreadImp* thread) {
  Extras& extras = thread->extras;
  for (int rounds_left = 4; !extras.empty();) {
    if (extras.has_data()) {
      while (rounds_left > 0 && destroy_values(thread)) --rounds_left;
      if (!any_for(thread) && extras.task() == nullptr) return;
      while (Cleanup* cleanup = extras.data().newest_cleanup) {
        cleanup->detach();
        cleanup->clean_up();
      }
    }
    if (void* task = extras.task()) {
      extras.set_task(nullptr);
      this_scheduler->end_task(task);
    }
  }
}

}  // namespace threadimp::internal

#include "threadimp/scheduler/exiting.h"

#include <unistd.h>

#include "threadimp/scheduler/cleanup.h"
#include "threadimp/scheduler/scheduler.h"

namespace threadimp::internal {

bool is_exiting_from_thread() {
  if (!kernel_thread_is_ending) return false;
  const Scheduler* scheduler = this_scheduler;
  return is_in_blocking_call || (scheduler != nullptr && scheduler->current != scheduler->master);
}

bool may_be_in_use_at_exit() {
  if (!kernel_thread_is_ending) return false;
  const Scheduler* scheduler = this_scheduler;
  return gettid() == getpid() || is_exiting_from_thread() ||
         (scheduler != nullptr &&
          (scheduler->counts.living() > 0 || Cleanup::any_for(scheduler->current)));
}

}  // namespace threadimp::internal

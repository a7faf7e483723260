// Calling a function on another stack.

#include <algorithm>

#include "gthread/tools/watch.h"
#include "threadimp/scheduler/interface.h"
#include "threadimp/scheduler/scheduler.h"

namespace threadimp::sched {

intptr_t call_on_stack(intptr_t (*function)(void*), void* argument, std::span<char> stack) {
  return gthread::tools::call_on_stack(function, argument, stack.data(),
                                       stack.data() + stack.size());
}

intptr_t call_on_master_stack(intptr_t (*function)(void*), void* argument) {
  internal::Scheduler& scheduler = internal::scheduler("call_on_master_stack");
  const bool nested = (scheduler.slow_reasons & internal::kOnMasterStack) != 0;
  const internal::SlowPathScope no_switching(scheduler, internal::kInCallback);
  if (nested || !GTHREAD_STATIC(&scheduler.current->cb)) return function(argument);

  // The master's frames are in place, and perhaps those of the last swapped thread to run.
  const GThread_CB_Template* occupant = scheduler.swapper.Occupant;
  char* top = scheduler.master->cb.StackStart;
  if (occupant != nullptr) top = std::min(top, occupant->StackStart);
  const internal::SlowPathScope moved(scheduler, internal::kOnMasterStack);
  return gthread::tools::call_on_stack(function, argument, nullptr, top);
}

}  // namespace threadimp::sched

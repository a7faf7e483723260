#include "threadimp/lineage/turns.h"

#include "threadimp/internal/scheduler.h"

namespace threadimp::personality {

void yield_to_higher(int priority) {
  if (priority > internal::priority_of(internal::scheduler(__func__).current->level)) yield();
}

int change_priority(int priority) {
  const int old = Thread_Priority(nullptr);
  Thread_Set_Priority(nullptr, priority);
  if (priority < old) yield();
  return old;
}

ThreadImp* start_errand(Urgency urgency, size_t stack_bytes, Thread_Proc* proc, void* argument) {
  internal::Scheduler& scheduler = internal::scheduler(__func__);
  ThreadImp* thread =
      Thread_Create_Static(stack_bytes, proc, reinterpret_cast<intptr_t>(argument), 0, 0);
  if (thread == nullptr) return nullptr;
  make_background(thread);
  internal::set_level(
      scheduler, thread,
      urgency == Urgency::kAtOnce ? internal::kUrgentLevel : scheduler.current->level);
  ++scheduler.until_tick;
  return thread;
}

void call_without_switching(void (*function)(void*), void* argument) {
  const internal::CareScope no_switching(internal::scheduler(__func__), internal::kInCallback);
  function(argument);
}

}  // namespace threadimp::personality

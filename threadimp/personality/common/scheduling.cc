#include "threadimp/personality/common/scheduling.h"

#include <cstring>

#include "threadimp/scheduler/scheduler.h"
#include "threadimp/scheduler/switch.h"

namespace threadimp::personality {

[[gnu::aligned(64)]] void yield_and_publish(const Publication& publication) {
  internal::Scheduler& scheduler = *internal::this_scheduler;
  ThreadImp* self = scheduler.current;
  ThreadImp* next = scheduler.ready.turn(self);
  if (next == nullptr) __builtin_unreachable();
  void* record = data_of(next, publication.key);
  if (record == nullptr || next == self || scheduler.hook != publication.hook) [[unlikely]] {
    internal::reschedule(scheduler, self, next);
  } else if (internal::needs_slow_path(scheduler, self, next)) [[unlikely]] {
    internal::reschedule_slow(scheduler);
  } else {
    std::memcpy(publication.running, static_cast<void*>(&record), sizeof record);
    if (publication.context != nullptr) *publication.context = *static_cast<void**>(record);
    internal::transfer_unhooked(self, next, scheduler);
  }
}

void yield_to_higher(int priority) {
  if (priority > internal::priority_of(internal::scheduler(__func__).current->level)) yield();
}

int change_priority(int priority) {
  const int old = Thread_Priority(nullptr);
  Thread_Set_Priority(nullptr, priority);
  if (priority < old) yield();
  return old;
}

ThreadImp* start_background_thread(Urgency urgency, size_t stack_bytes, Thread_Proc* proc,
                                   void* argument) {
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

void resume_background_thread(ThreadImp* thread) {
  wake(thread, 0);
  ++internal::scheduler(__func__).until_tick;
}

void call_without_switching(void (*function)(void*), void* argument) {
  const internal::SlowPathScope no_switching(internal::scheduler(__func__), internal::kInCallback);
  function(argument);
}

}  // namespace threadimp::personality

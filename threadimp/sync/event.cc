#include "threadimp/sync/event.h"

#include <threadimp.h>

#include "threadimp/scheduler/interface.h"
#include "threadimp/scheduler/owner.h"
#include "threadimp/scheduler/selection.h"
#include "threadimp/scheduler/wait.h"
#include "threadimp/sync/object.h"

namespace internal = threadimp::internal;
namespace sched = threadimp::sched;

struct Thread_Event {
  static constexpr const char* kName = "event";

  internal::WaitQueue waiters;
  sched::Owner owner;
  bool is_set = false;
};

Thread_Event* Thread_Event_New() { return internal::new_object<Thread_Event>(); }

int Thread_Event_Wait(Thread_Event* event, int64_t timeout) {
  internal::Scheduler& scheduler = internal::enter(event, __func__);
  if (event->is_set) return 0;
  return internal::park(scheduler, &event->waiters, internal::State::kEvent,
                        sched::Expiry::after(timeout));
}

void Thread_Event_Set(Thread_Event* event) {
  internal::enter(event, __func__);
  event->is_set = true;
  sched::wake_all(event->waiters, 0);
}

void Thread_Event_Reset(Thread_Event* event) {
  internal::enter(event, __func__);
  event->is_set = false;
}

int Thread_Event_Is_Set(Thread_Event* event) {
  internal::enter(event, __func__);
  return event->is_set ? 1 : 0;
}

void Thread_Event_Free(Thread_Event* event) {
  if (event != nullptr && event->owner.is_callers())
    internal::Selection::drop_stale(event->waiters);
  internal::free_object(event, __func__);
}

int internal::arm_case(Thread_Event* event, Selection::Branch& branch) {
  return branch.watch.arm(&event->waiters, State::kEvent);
}

// The start of a thread's life.

#include <threadimp.h>

#include <array>
#include <cerrno>
#include <span>

#include "gthread/arch/arch.h"
#include "gthread/internal/lifetime.h"
#include "threadimp/internal/ending.h"
#include "threadimp/internal/extras.h"
#include "threadimp/internal/options.h"
#include "threadimp/internal/scheduler.h"
#include "threadimp/internal/switch.h"
#include "threadimp/internal/wait.h"
#include "threadimp/personality.h"

namespace threadimp::internal {
namespace {

// Leaves room for the reserve within the primitives' limit.
constexpr size_t kStackLimit = gthread::internal::kLengthLimit - (1 << 20);
constexpr unsigned kKnownFlags = THREAD_JOINABLE | THREAD_OWN_FLOAT | THREAD_SUSPENDED;

struct Start {
  Thread_Proc* proc;
  intptr_t p1, p2, p3;
};

[[gnu::cold, gnu::noinline]] ThreadImp* fail(int error) {
  errno = error;
  return nullptr;
}

void start_with_own_float(intptr_t p1, intptr_t p2, intptr_t p3, Thread_Proc* proc) {
  this_scheduler->shared_float = gthread::arch::FloatControl::read();
  proc(p1, p2, p3);
}

// The depth rule binds from now on, even though the master may have dispatched already.
void admit_swapped(Scheduler& scheduler, const char* call) {
  ThreadImp* master = scheduler.master;
  if (master->cb.StackUsed > 0 && scheduler.current != master && !has_ended(master)) [[unlikely]] {
    fault_master_too_deep(call, master->cb.StackUsed + kMasterMargin);
  }
  master->flags |= kCheckedMaster;
  ++scheduler.living_swapped;
}

// Inlined into each caller, so that the plain ones pay for no option. A swapped thread gets nothing
// but its record: its arguments wait in its registers, and its swap area comes when it first waits.
[[gnu::always_inline]] inline ThreadImp* create(const char* call, Start start, bool swapped,
                                                const Thread_Options& options) {
  Scheduler& scheduler = internal::scheduler(call);
  if (start.proc == nullptr || options.stack_bytes >= kStackLimit) return fail(EINVAL);
  if (in_swapped_frames(scheduler, start.p1) || in_swapped_frames(scheduler, start.p2) ||
      in_swapped_frames(scheduler, start.p3)) {
    return fail(EFAULT);
  }
  undertaker::Undertaker& undertaker = scheduler.undertaker;
  if (swapped && !undertaker.can_shelter(scheduler.living_swapped + 1)) return fail(ENOMEM);
  auto* thread = reinterpret_cast<ThreadImp*>(undertaker.blocks().allocate(sizeof(ThreadImp)));
  if (thread == nullptr) return fail(ENOMEM);

  const bool own_float = (options.flags & THREAD_OWN_FLOAT) != 0;
  thread->saved_errno = 0;
  thread->level = level_of(options.priority);
  thread->flags =
      (own_float ? kOwnFloat : 0) | ((options.flags & THREAD_JOINABLE) != 0 ? kJoinable : 0);
  thread->queue = nullptr;
  thread->timer_slot = 0;
  thread->joiners = {};
  thread->extras = nullptr;

  GThread_CB main = &scheduler.master->cb;
  int error = options.name == nullptr ? 0 : set_name(scheduler, thread, options.name);
  if (error == 0 && !swapped) {
    const std::span stack =
        undertaker.stacks().allocate(options.stack_bytes + THREAD_STACK_RESERVE);
    if (stack.empty()) error = ENOMEM;
    gthread::internal::describe_static(&thread->cb, stack.data(), static_cast<int32>(stack.size()));
  }
  if (error != 0) {
    release_record(scheduler, thread);
    return fail(error);
  }
  if (swapped) {
    gthread::internal::describe_swapped(&thread->cb, main, nullptr, 0);
    admit_swapped(scheduler, call);
  }

  const std::array arguments{start.p1, start.p2, start.p3, reinterpret_cast<intptr_t>(start.proc)};
  gthread::internal::begin_life(&thread->cb, main,
                                own_float ? reinterpret_cast<GTH_FUNC>(start_with_own_float)
                                          : reinterpret_cast<GTH_FUNC>(start.proc),
                                reinterpret_cast<GTH_FUNC>(end_running_thread), arguments.size(),
                                [&](size_t index) { return arguments[index]; });
  thread->id = ++scheduler.created;
  ++scheduler.living;
  if ((options.flags & THREAD_SUSPENDED) != 0) {
    enter_wait(thread, nullptr, State::kSuspend, 0);
  } else {
    make_ready(scheduler, thread, 0);
  }
  return thread;
}

}  // namespace
}  // namespace threadimp::internal

namespace internal = threadimp::internal;

ThreadImp* Thread_Create(Thread_Proc* proc, intptr_t p1, intptr_t p2, intptr_t p3) {
  return internal::create(__func__, {proc, p1, p2, p3}, true, THREAD_OPTIONS_INIT);
}

ThreadImp* Thread_Create_Static(size_t stack_bytes, Thread_Proc* proc, intptr_t p1, intptr_t p2,
                                intptr_t p3) {
  Thread_Options options = THREAD_OPTIONS_INIT;
  options.stack_bytes = stack_bytes;
  return internal::create(__func__, {proc, p1, p2, p3}, false, options);
}

ThreadImp* Thread_Create_With(const Thread_Options* options, Thread_Proc* proc, intptr_t p1,
                              intptr_t p2, intptr_t p3) {
  const std::optional known = internal::read_options(options);
  if (!known || !internal::is_priority(known->priority) ||
      (known->flags & ~internal::kKnownFlags) != 0) {
    return internal::fail(EINVAL);
  }
  return internal::create(__func__, {proc, p1, p2, p3}, known->stack_bytes == 0, *known);
}

void threadimp::personality::make_background(ThreadImp* thread) {
  internal::Scheduler& scheduler = internal::scheduler(__func__);
  if (has(thread, internal::kBackground)) return;
  thread->flags |= internal::kBackground;
  ++scheduler.created_in_background;
  --scheduler.living;
  ++scheduler.living_in_background;
}

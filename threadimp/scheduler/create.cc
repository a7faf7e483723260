// The start of a thread's life.

#include <threadimp.h>

#include <array>
#include <cerrno>
#include <span>

#include "gthread/arch/arch.h"
#include "gthread/unchecked.h"
#include "threadimp/scheduler/ending.h"
#include "threadimp/scheduler/interface.h"
#include "threadimp/scheduler/options.h"
#include "threadimp/scheduler/scheduler.h"
#include "threadimp/scheduler/switch.h"
#include "threadimp/scheduler/thread_data.h"
#include "threadimp/scheduler/wait.h"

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

[[gnu::always_inline]] inline bool points_into_swapped_frames(const Scheduler& scheduler,
                                                              Start start) {
  return is_swapped(scheduler.current) &&
         (in_swapped_frames(scheduler, start.p1) || in_swapped_frames(scheduler, start.p2) ||
          in_swapped_frames(scheduler, start.p3));
}

// The master may lie below the origin only while there is no swapped thread. A static thread may
// create the first one while the master is waiting there.
bool master_is_too_deep(const Scheduler& scheduler) {
  const ThreadImp* master = scheduler.master;
  return master->cb.StackUsed > 0 && scheduler.current != master && !has_ended(master);
}

ThreadImp* blank_record(char* block) {
  auto* thread = reinterpret_cast<ThreadImp*>(block);
  thread->saved_errno = 0;
  thread->state = State::kReady;
  thread->result = 0;
  thread->level = level_of(THREAD_PRIORITY_DEFAULT);
  thread->flags = 0;
  thread->timer_slot = 0;
  thread->joiners = {};
  thread->extras = {};
  return thread;
}

// It gets no swap area until it first waits: its arguments are in its registers.
void make_swapped(Scheduler& scheduler, ThreadImp* thread) {
  ThreadImp* master = scheduler.master;
  gthread::unchecked::describe_swapped(&thread->cb, &master->cb, nullptr, 0);
  if (!has(master, kCheckedMaster)) [[unlikely]] {
    master->flags |= kCheckedMaster;
  }
}

bool make_static(Scheduler& scheduler, ThreadImp* thread, size_t stack_bytes) {
  std::span<char> stack;
  if (!scheduler.undertaker.with_spare_memory([&] {
        stack = scheduler.undertaker.stacks().allocate(stack_bytes + THREAD_STACK_RESERVE);
        return !stack.empty();
      })) {
    return false;
  }
  gthread::unchecked::describe_static(&thread->cb, stack.data(), static_cast<int32>(stack.size()));
  ++scheduler.counts.living_static;
  return true;
}

[[gnu::always_inline]] inline void begin(Scheduler& scheduler, ThreadImp* thread, Start start,
                                         bool own_float) {
  thread->id = scheduler.counts.created++;
  const std::array arguments{start.p1, start.p2, start.p3, reinterpret_cast<intptr_t>(start.proc)};
  gthread::unchecked::initiate(&thread->cb, &scheduler.master->cb,
                               own_float ? reinterpret_cast<GTH_FUNC>(start_with_own_float)
                                         : reinterpret_cast<GTH_FUNC>(start.proc),
                               reinterpret_cast<GTH_FUNC>(end_running_thread), arguments.size(),
                               [&](size_t index) { return arguments[index]; });
}

[[gnu::always_inline]] inline ThreadImp* create(const char* call, Start start, bool swapped,
                                                const Thread_Options& options) {
  Scheduler& scheduler = internal::scheduler(call);
  if (start.proc == nullptr || options.stack_bytes >= kStackLimit) return fail(EINVAL);
  if (points_into_swapped_frames(scheduler, start)) return fail(EFAULT);
  if (swapped && master_is_too_deep(scheduler)) {
    fault_master_too_deep(call, scheduler.master->cb.StackUsed + kMasterMargin);
  }
  undertaker::Undertaker& undertaker = scheduler.undertaker;
  if (swapped && !undertaker.reserve_for(scheduler.counts.living_swapped() + 1)) {
    return fail(ENOMEM);
  }
  char* block = nullptr;
  if (!undertaker.with_spare_memory([&] {
        block = undertaker.blocks().allocate(kRecordBytes);
        return block != nullptr;
      })) {
    return fail(ENOMEM);
  }

  ThreadImp* thread = blank_record(block);
  int error = options.name == nullptr ? 0 : set_name(scheduler, thread, options.name);
  if (error == 0 && !swapped && !make_static(scheduler, thread, options.stack_bytes))
    error = ENOMEM;
  if (error != 0) {
    release_record(scheduler, thread);
    return fail(error);
  }
  if (swapped) make_swapped(scheduler, thread);

  const bool own_float = (options.flags & THREAD_OWN_FLOAT) != 0;
  begin(scheduler, thread, start, own_float);
  thread->level = level_of(options.priority);
  thread->flags =
      (own_float ? kOwnFloat : 0) | ((options.flags & THREAD_JOINABLE) != 0 ? kJoinable : 0);
  if ((options.flags & THREAD_SUSPENDED) != 0) {
    enter_wait(thread, nullptr, State::kSuspend, {});
  } else {
    scheduler.ready.push_back(thread);
  }
  return thread;
}

[[gnu::noinline]] ThreadImp* create_swapped(Thread_Proc* proc, intptr_t p1, intptr_t p2,
                                            intptr_t p3) {
  return create("Thread_Create", {proc, p1, p2, p3}, true, THREAD_OPTIONS_INIT);
}

}  // namespace
}  // namespace threadimp::internal

namespace internal = threadimp::internal;

// The usual case, in which nothing can fail, is all inline. create_swapped has every other.
ThreadImp* Thread_Create(Thread_Proc* proc, intptr_t p1, intptr_t p2, intptr_t p3) {
  internal::Scheduler* scheduler = internal::this_scheduler;
  const internal::Start start{proc, p1, p2, p3};
  char* block = nullptr;
  if (scheduler != nullptr && proc != nullptr && scheduler->master->cb.StackUsed <= 0 &&
      !internal::points_into_swapped_frames(*scheduler, start) &&
      scheduler->undertaker.reserve().covers(scheduler->counts.living_swapped() + 1)) [[likely]] {
    block = scheduler->undertaker.blocks().try_allocate(internal::kRecordBytes);
  }
  if (block == nullptr) [[unlikely]] {
    return internal::create_swapped(proc, p1, p2, p3);
  }
  ThreadImp* thread = internal::blank_record(block);
  scheduler->ready.push_back(thread);
  internal::make_swapped(*scheduler, thread);
  internal::begin(*scheduler, thread, start, false);
  return thread;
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

void threadimp::sched::make_background(ThreadImp* thread) {
  internal::Scheduler& scheduler = internal::scheduler(__func__);
  if (has(thread, internal::kBackground)) return;
  thread->flags |= internal::kBackground;
  ++scheduler.counts.background_created;
}

#include "threadimp/scheduler/lifetime.h"

#include <cxxabi.h>
#include <threadimp.h>

#include <cerrno>
#include <new>

#include "gthread/arch/arch.h"
#include "threadimp/scheduler/ending.h"
#include "threadimp/scheduler/interface.h"

namespace threadimp::internal {
namespace {

// The package's own frames between a client's call and the switch do not count against the cushion.
constexpr size_t kOwnFrames = 2 << 10;

// A stack from makecontext may lie close enough below the origin to pass for very deep frames.
// Beside a copy of so many bytes, asking where the real one ends costs little.
constexpr int32 kSuspiciousDepth = 1 << 20;

constexpr size_t kUndertakerStack = 48 << 10;

// Apart, because a function that calls setjmp is optimised less.
[[gnu::noinline]] void set_origin(GThread_CB main, size_t cushion) {
  GTHREAD_INITIALIZE_(GTHREAD_VERSION, main);
  GTHREAD_SWAPAREA_INVALIDATE(main);
  GTHREAD_SETJMP_(main, GTH_NULL_PROCADDR);
  // On a cache line, so that a copy's speed does not depend on where the kernel put the stack.
  size_t room = cushion + kOwnFrames;
  room += (reinterpret_cast<uintptr_t>(main->StackStart) - room) % gthread::arch::kCacheLineBytes;
  GTHREAD_ORIGIN_SET_MOD_(main, static_cast<int32>(room), GTHREAD_DEFAULT_VALUE);
}

bool create_master(Scheduler& scheduler, size_t cushion) {
  char* block = scheduler.undertaker.blocks().allocate(kRecordBytes);
  if (block == nullptr) return false;
  auto* master = new (block) ThreadImp{};
  set_origin(&master->cb, cushion);
  master->state = State::kReady;
  master->level = level_of(THREAD_PRIORITY_DEFAULT);
  master->flags = kCheckedMaster;
  scheduler.ready.push_back(master);
  scheduler.current = scheduler.unthreaded = scheduler.master = master;
  return true;
}

bool create_undertaker(Scheduler& scheduler) {
  const Thread_Options options{sizeof options, "Undertaker", kUndertakerStack,
                               THREAD_PRIORITY_DEFAULT, THREAD_SUSPENDED};
  ThreadImp* thread = Thread_Create_With(&options, run_undertaker, 0, 0, 0);
  if (thread == nullptr) return false;
  thread->level = kUrgentLevel;
  thread->flags |= kUninterruptible;
  scheduler.undertaker_thread = thread;
  sched::make_background(thread);
  return true;
}

}  // namespace

bool start_scheduler(Scheduler& scheduler, size_t cushion) {
  this_scheduler = &scheduler;
  scheduler.errno_slot = &errno;
  scheduler.exceptions = reinterpret_cast<ExceptionRecord*>(abi::__cxa_get_globals());
  scheduler.swapper.Resize = [](GThread_CB cb, GThread_Swapper* /*swapper*/) {
    if (cb->StackUsed > kSuspiciousDepth)
      require_on_own_stack(cb, cb->StackStart, "a wait or yield");
    this_scheduler->undertaker.fit_swap_area(cb);
  };
  return create_master(scheduler, cushion) && create_undertaker(scheduler);
}

bool add_lanes(Scheduler& scheduler, size_t count, undertaker::Placement placement) {
  scheduler.detours |= kOnLanes;
  return scheduler.lanes.map(count, scheduler.master->cb, scheduler.swapper, placement);
}

void stop_scheduler(Scheduler& scheduler) {
  if (ThreadImp* thread = scheduler.undertaker_thread) scheduler.undertaker.add_dead(&thread->cb);
  bury_dead(scheduler);
  if (scheduler.master != nullptr) release_record(scheduler, scheduler.master);
  this_scheduler = nullptr;
}

}  // namespace threadimp::internal

namespace threadimp::sched {

bool is_initialised() { return internal::this_scheduler != nullptr; }

ThreadImp* master() { return internal::scheduler(__func__).master; }

ThreadImp* adopt_master() {
  internal::Scheduler& scheduler = internal::scheduler(__func__);
  ThreadImp* master = scheduler.master;
  if (scheduler.current != master) fault(__func__, "called inside a thread, not by the master");
  scheduler.unthreaded = nullptr;
  set_flag(master, internal::kCheckedMaster, scheduler.counts.living_swapped() > 0);
  return master;
}

}  // namespace threadimp::sched

// A scheduler's own life: made by Thread_Module_Init, carried over a fork, released with its kernel
// thread. Nothing is torn down at exit, so static destructors may still use the package.

#include <cxxabi.h>
#include <pthread.h>
#include <threadimp.h>

#include <algorithm>
#include <cerrno>
#include <new>

#include "gthread/arch/arch.h"
#include "gthread/memory/pages.h"
#include "threadimp/debug/crash.h"
#include "threadimp/debug/debug.h"
#include "threadimp/debug/locals.h"
#include "threadimp/scheduler/ending.h"
#include "threadimp/scheduler/interface.h"
#include "threadimp/scheduler/options.h"
#include "threadimp/scheduler/scheduler.h"

namespace threadimp::internal {
namespace {

constexpr size_t kDefaultCushion = 64 << 10;
constexpr size_t kLargestCushion = 1 << 30;
constexpr size_t kAmpleCushion = 1 << 20;

// The package's own frames between a client's call and the switch do not count against the cushion.
constexpr size_t kOwnFrames = 2 << 10;

constexpr size_t kUndertakerStack = 48 << 10;

// How far the stack can grow from here. A program may have moved to one of unknown size.
size_t stack_room() {
  const auto [low, high] = gthread::internal::kernel_thread_stack();
  char* tip = gthread::arch::stack_pointer();
  return low <= tip && tip < high ? tip - low : SIZE_MAX;
}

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
  char* block = scheduler.undertaker.blocks().allocate(sizeof(ThreadImp));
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

// For one that holds no thread of a client's.
void destroy(Scheduler* scheduler) {
  debug::detach(*scheduler);
  debug::stop_checks();
  debug::release_crash_stack();
  if (ThreadImp* thread = scheduler->undertaker_thread) scheduler->undertaker.receive(&thread->cb);
  bury_dead(*scheduler);
  if (scheduler->master != nullptr) release_record(*scheduler, scheduler->master);
  this_scheduler = nullptr;
  delete scheduler;
}

void at_kernel_thread_exit(void* /*value*/) {
  Scheduler* scheduler = this_scheduler;
  if (scheduler->notifiers.has_notifiers()) return;
  scheduler->notifiers.await_senders();
  const bool in_use = scheduler->counts.created - scheduler->counts.ended > 1 ||
                      scheduler->current != scheduler->master || !scheduler->timers.empty() ||
                      scheduler->external_waits > 0;
  if (in_use) return scheduler->poller.close();
  destroy(scheduler);
}

void in_child_of_fork() {
  Scheduler* scheduler = this_scheduler;
  if (scheduler == nullptr) return;
  scheduler->notifiers.after_fork();
  scheduler->poller.close();
}

bool watch_kernel_thread() {
  static pthread_key_t exit_key;
  static const bool installed = pthread_key_create(&exit_key, at_kernel_thread_exit) == 0 &&
                                pthread_atfork(nullptr, nullptr, in_child_of_fork) == 0;
  return installed && pthread_setspecific(exit_key, this_scheduler) == 0;
}

int initialise(size_t cushion, uint64_t flags) {
  using undertaker::Placement;
  const Placement placement =
      (flags & THREAD_MODULE_LOW_ADDRESSES) != 0 ? Placement::kBelow2GiB : Placement::kAnywhere;
  auto* scheduler = new (std::nothrow) Scheduler(placement);
  if (scheduler == nullptr) return ENOMEM;
  this_scheduler = scheduler;
  scheduler->errno_slot = &errno;
  scheduler->exceptions = reinterpret_cast<ExceptionRecord*>(abi::__cxa_get_globals());
  scheduler->swapper.Resize = [](GThread_CB cb, GThread_Swapper* /*swapper*/) {
    this_scheduler->undertaker.fit_swap_area(cb);
  };
  if (create_master(*scheduler, cushion) && create_undertaker(*scheduler) &&
      debug::prepare_for_crashes() && debug::start_checks(*scheduler, placement) &&
      debug::attach(*scheduler) && watch_kernel_thread()) {
    return 0;
  }
  destroy(scheduler);
  return ENOMEM;
}

}  // namespace
}  // namespace threadimp::internal

namespace internal = threadimp::internal;

int Thread_Module_Init(const Thread_Module_Options* options) {
  if (internal::this_scheduler != nullptr) return EALREADY;
  const std::optional known = internal::read_options(options);
  if (!known || (known->flags & ~uint64_t{THREAD_MODULE_LOW_ADDRESSES}) != 0) return EINVAL;
  const size_t cushion =
      known->cushion_bytes != 0 ? known->cushion_bytes : internal::kDefaultCushion;
  // Swapped threads need at least as much below the origin as the smallest static thread has.
  if (cushion > internal::kLargestCushion ||
      cushion + THREAD_STACK_RESERVE > internal::stack_room()) {
    return EINVAL;
  }
  return internal::initialise(cushion, known->flags);
}

namespace threadimp::sched {

bool is_initialised() { return internal::this_scheduler != nullptr; }

int ensure_initialised(uint64_t module_flags) {
  if (is_initialised()) return 0;
  const Thread_Module_Options options{
      sizeof options, std::min(internal::kAmpleCushion, internal::stack_room() / 4), module_flags};
  return Thread_Module_Init(&options);
}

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

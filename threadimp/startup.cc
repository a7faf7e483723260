// Wires the layers together: gives a new scheduler its poller and its observer, carries it over a
// fork, and releases it with its kernel thread. Nothing is torn down at exit, so static destructors
// may still use the package.

#include "threadimp/startup.h"

#include <pthread.h>
#include <threadimp.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <cstdlib>
#include <new>
#include <string_view>

#include "gthread/arch/arch.h"
#include "gthread/memory/pages.h"
#include "threadimp/debug/debug.h"
#include "threadimp/poller/poller.h"
#include "threadimp/scheduler/interface.h"
#include "threadimp/scheduler/lifetime.h"
#include "threadimp/scheduler/options.h"
#include "threadimp/scheduler/scheduler.h"

namespace threadimp::internal {
namespace {

constexpr uint64_t kKnownFlags = THREAD_MODULE_LOW_ADDRESSES | THREAD_MODULE_NO_CRASH_HANDLER;
constexpr uint64_t kOneLane = THREAD_MODULE_LANES(1);
constexpr size_t kDefaultCushion = 64 << 10;
constexpr size_t kLargestCushion = 1 << 30;
constexpr size_t kAmpleCushion = 1 << 20;
// How deep swapped threads can go even when the address space has run out.
constexpr size_t kAssuredDepth = 256 << 10;

// How far the stack can grow from here. A program may have moved to one of unknown size.
size_t stack_room() {
  const auto [low, high] = gthread::internal::kernel_thread_stack();
  char* tip = gthread::arch::stack_pointer();
  return low <= tip && tip < high ? tip - low : SIZE_MAX;
}

size_t lanes_in(uint64_t flags) {
  if (flags >= kOneLane) return flags / kOneLane;
  const char* variable = secure_getenv("GTHREAD_LANES");
  const std::string_view text = variable != nullptr ? variable : "";
  if (text.empty()) return 1;
  size_t lanes = 0;
  if (std::from_chars(text.begin(), text.end(), lanes).ptr != text.end() || lanes == 0 ||
      lanes > THREAD_LANES_MAX) {
    fault("GTHREAD_LANES", "\"%.100s\" is not a number from 1 to %d", variable, THREAD_LANES_MAX);
  }
  return lanes;
}

// The parts of one kernel thread's package, in one allocation.
struct Package final : Scheduler {
  explicit Package(undertaker::Placement placement) : Scheduler(placement) {
    events = &poller;
    observer = &debug::observer();
  }

  io::Poller poller;
};

Package* own_package() { return static_cast<Package*>(this_scheduler); }

void destroy(Package* package) {
  debug::detach();
  stop_scheduler(*package);
  delete package;
}

// Only pthread_exit or pthread_cancel ends a kernel thread inside a thread, or ends the first one
// and not the process.
void report_lost_threads(const Scheduler& scheduler) {
  const bool in_thread = scheduler.current != scheduler.master;
  if (!in_thread && (gettid() != getpid() || scheduler.counts.living() == 0)) return;
  // A notifier means that something outside, such as a worker's group, would wait for ever.
  const auto report = in_thread && scheduler.notifiers.has_notifiers() ? fault : sched::warn;
  report("pthread_exit or pthread_cancel",
         "it has ended a kernel thread and all %zu of its threads; %s", scheduler.counts.living(),
         in_thread ? "Thread_Terminate ends just one" : "call Thread_Run first");
}

void at_kernel_thread_exit(void* /*value*/) {
  Package* scheduler = own_package();
  report_lost_threads(*scheduler);
  if (scheduler->notifiers.has_notifiers()) return;
  scheduler->notifiers.await_senders();
  const bool in_use = scheduler->counts.created - scheduler->counts.ended > 1 ||
                      scheduler->current != scheduler->master || !scheduler->timers.empty() ||
                      scheduler->external_waits > 0;
  if (in_use) return scheduler->poller.close();
  destroy(scheduler);
}

void in_child_of_fork() {
  Package* scheduler = own_package();
  if (scheduler == nullptr) return;
  scheduler->notifiers.after_fork();
  scheduler->turns_owed = 0;
  scheduler->has_backlog = false;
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
  const size_t lanes = lanes_in(flags);
  if (lanes > THREAD_LANES_MAX) return EINVAL;
  Package* scheduler = nullptr;
  try {
    scheduler = new Package(placement);
  } catch (const std::bad_alloc&) {
    return ENOMEM;
  }
  gthread::internal::extend_stack_to(gthread::arch::stack_pointer() -
                                     std::min(cushion + kAssuredDepth, stack_room() / 2));

  const bool handles_crashes = (flags & THREAD_MODULE_NO_CRASH_HANDLER) == 0;
  if (start_scheduler(*scheduler, cushion) &&
      (lanes == 1 || add_lanes(*scheduler, lanes, placement)) &&
      debug::attach(*scheduler, placement, handles_crashes) && watch_kernel_thread())
    return 0;
  destroy(scheduler);
  return ENOMEM;
}

}  // namespace
}  // namespace threadimp::internal

namespace internal = threadimp::internal;

int Thread_Module_Init(const Thread_Module_Options* options) {
  if (internal::this_scheduler != nullptr) return EALREADY;
  const std::optional known = internal::read_options(options);
  if (!known || (known->flags % internal::kOneLane & ~internal::kKnownFlags) != 0) return EINVAL;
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

int ensure_initialised(uint64_t module_flags) {
  if (is_initialised()) return 0;
  const Thread_Module_Options options{
      sizeof options, std::min(internal::kAmpleCushion, internal::stack_room() / 4), module_flags};
  return Thread_Module_Init(&options);
}

}  // namespace threadimp::sched

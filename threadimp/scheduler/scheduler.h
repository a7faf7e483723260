// The state of one kernel thread's scheduler. What acts on it, each calling on those to its right:
//
//   create.cc, ending.h  ->  wait.h  ->  switch.h  ->  choose_next.h  ->  wake.h

#ifndef THREADIMP_SCHEDULER_SCHEDULER_H_
#define THREADIMP_SCHEDULER_SCHEDULER_H_

#include <gthread.h>

#include <algorithm>
#include <array>
#include <cstdint>

#include "gthread/arch/arch.h"
#include "gthread/internal/control_block.h"
#include "threadimp/scheduler/clock.h"
#include "threadimp/scheduler/event_source.h"
#include "threadimp/scheduler/interface.h"
#include "threadimp/scheduler/lanes.h"
#include "threadimp/scheduler/notifier_queue.h"
#include "threadimp/scheduler/observer.h"
#include "threadimp/scheduler/ready_queue.h"
#include "threadimp/scheduler/thread.h"
#include "threadimp/scheduler/timer_heap.h"
#include "undertaker/undertaker.h"

namespace threadimp::internal {

using gthread::internal::fault;
using sched::Deadline;
using sched::Expiry;
using sched::kAtOnce;
using sched::kForever;

// The C++ ABI's __cxa_eh_globals, which belongs to the kernel thread.
struct ExceptionRecord {
  void* caught = nullptr;
  unsigned uncaught = 0;
};

// Totals that only grow, so that creating or ending an ordinary swapped thread changes one of them.
struct ThreadCounts {
  uint64_t created = 0;
  uint64_t ended = 0;
  uint64_t buried = 0;
  size_t living_static = 0;
  uint64_t background_created = 0;
  uint64_t background_ended = 0;
  uint64_t background_buried = 0;

  // The master is not counted, and the Undertaker is a background thread.
  [[nodiscard]] size_t living_swapped() const { return created - ended - living_static; }
  [[nodiscard]] size_t living_background() const { return background_created - background_ended; }
  [[nodiscard]] size_t living() const { return created - ended - living_background(); }
};

// The gaps between polls, while a timer or a descriptor is waiting for the next one.
struct PollTimes {
  uint64_t polls = 0;
  uint64_t choices = 0;    // Calls of choose_next, which show that the scheduler is alive.
  Deadline gap_began = 0;  // On the monotonic clock; 0 if nothing is waiting.
  int64_t total_gaps = 0;
  int64_t longest_gap = 0;
  bool is_blocked = false;  // In a poll, with nothing to run.
};

// Reasons why every switch must leave the fast path.
enum SlowReason : uint32_t {
  kEagerTimers = 1,
  kInCallback = 2,     // The client code that the scheduler is calling must not switch.
  kOnMasterStack = 4,  // A static thread has borrowed it for a call.
  kObserved = 8,       // The observer wants to see each choice of a thread.
  kNewRun = 16,        // The observer has yet to hear that threads are about to run.
};

// What a switch must do besides. Unlike the slow path, these keep no frame.
enum Detour : uint32_t {
  kHooked = 1,
  kOnLanes = 2,
  kCrowded = 4,  // So many threads take turns that they have left the cache by their next.
};

// The most reschedules between two ticks, unless a personality asks for more.
constexpr int32_t kLongestTick = 256;

// Turns may suddenly get far longer than those that the interval was learnt from. So while there is
// something to poll, the scheduler checks the time after this many, and ticks if it is overdue.
constexpr int32_t kTurnsPerTimeCheck = 16;

struct alignas(gthread::arch::kCacheLineBytes) Scheduler {
  explicit Scheduler(undertaker::Placement placement) : undertaker(placement) {}

  // A tick comes every so many reschedules. It polls and runs the Undertaker, however busy the
  // threads are.
  void tick_soon(int32_t reschedules) {
    if (reschedules < until_tick + after_time_check) tick_within(reschedules);
  }

  // After so many reschedules, or fewer if they are slow.
  void tick_within(int32_t reschedules) {
    until_tick = std::min(reschedules, kTurnsPerTimeCheck - 1);
    after_time_check = reschedules - until_tick;
  }

  void tick_after_exactly(int32_t reschedules) {
    until_tick = reschedules;
    after_time_check = 0;
  }

  [[nodiscard]] bool in_thread() const { return current != unthreaded; }

  // That of the stack which a swapped thread shares.
  [[nodiscard]] const GThread_Swapper& swapper_of(const ThreadImp* thread) const {
    const Lane* lane = lanes.of(thread);
    return lane != nullptr ? lane->swapper : swapper;
  }

  [[nodiscard]] uint64_t bytes_copied() const {
    uint64_t bytes = swapper.BytesCopied;
    for (const Lane& lane : lanes.all()) bytes += lane.swapper.BytesCopied;
    return bytes;
  }

  // What every switch touches comes first.
  ThreadImp* current = nullptr;
  ThreadImp* unthreaded = nullptr;    // The master, unless it has become a thread.
  int32_t until_tick = kLongestTick;  // Or until the next check of the time.
  uint32_t slow_reasons = kNewRun;
  uint64_t switches = 0;
  int* errno_slot = nullptr;
  ExceptionRecord* exceptions = nullptr;
  uint32_t detours = 0;       // Of Detour.
  GThread_Swapper swapper{};  // The master stack's.
  NotifierQueue notifiers;
  ReadyQueue ready;

  sched::SwitchHook hook = nullptr;
  Lanes lanes;

  ThreadImp* master = nullptr;  // Its control block is the MainCB.
  ThreadImp* undertaker_thread = nullptr;
  EventSource* events = nullptr;  // The poller.
  Observer* observer = nullptr;
  void (*end_task)(void* task) = nullptr;  // The last cleanup of a thread that has a task.
  bool embedded = false;                   // Another event loop waits on the poller's descriptor.
  ThreadCounts counts;
  gthread::arch::FloatControl shared_float;  // While a thread with its own is running.
  std::array<sched::SwitchHook, 4> hooks{};

  sched::PollPolicy policy;
  int32_t adaptive_interval = 1;
  int32_t after_time_check = 0;  // The reschedules that the tick will then still wait for.
  Deadline last_tick = 0;
  uint64_t last_tick_cycles = 0;
  size_t external_waits = 0;  // For descriptors and signals.
  // An estimate of the threads that events have woken and that have yet to run.
  int64_t turns_owed = 0;
  bool has_backlog = false;       // Events may have been left in the kernel.
  bool mixed_priorities = false;  // Among descriptors' waiters. Then no event may be left there.
  WaitQueue due;                  // Found by the present poll, and not yet woken.
  TimerHeap timers;

  undertaker::Undertaker undertaker;
  PollTimes poll_times;
};

// Initial-exec, so that even the shared library reaches it without a call.
[[gnu::tls_model("initial-exec")]] extern constinit thread_local Scheduler* this_scheduler;

[[noreturn, gnu::cold]] void fault_uninitialised(const char* call);
[[noreturn, gnu::cold]] void fault_outside_thread(const char* call);
[[noreturn, gnu::cold]] void fault_bad_handle(const ThreadImp* thread, const char* call);

// Faults if longjmp or swapcontext has taken a thread's stack pointer to `tip`. It is slow.
[[gnu::cold]] void require_on_own_stack(const GThread_CB_Template* cb, const char* tip,
                                        const char* call);

inline Scheduler& scheduler(const char* call) {
  Scheduler* scheduler = this_scheduler;
  if (scheduler == nullptr) [[unlikely]] {
    fault_uninitialised(call);
  }
  return *scheduler;
}

// The record must be readable.
inline bool is_handle(const ThreadImp* thread) {
  if (thread->state == State::kBuried) return has(thread, kJoinable);
  return gthread::internal::is_valid(&thread->cb) && (!has_ended(thread) || has(thread, kJoinable));
}

// For a handle that a client has passed in. A stale one may point to memory that has been unmapped.
inline void check_handle(Scheduler& scheduler, const ThreadImp* thread, const char* call) {
  if (!scheduler.undertaker.blocks().owns(thread) || !is_handle(thread)) [[unlikely]] {
    fault_bad_handle(thread, call);
  }
}

// The same, where null stands for the caller.
template <typename Thread>
Thread* handle_or_caller(Thread* thread, const char* call) {
  Scheduler& own = scheduler(call);
  if (thread == nullptr) return own.current;
  check_handle(own, thread, call);
  return thread;
}

[[gnu::always_inline]] inline bool in_swapped_frames(const Scheduler& scheduler,
                                                     uintptr_t address) {
  const ThreadImp* self = scheduler.current;
  const auto tip = reinterpret_cast<uintptr_t>(gthread::arch::stack_pointer());
  return is_swapped(self) &&
         address - tip < reinterpret_cast<uintptr_t>(self->cb.StackOrigin) - tip;
}

// The running thread stays at the head of its new ring, and a ready one goes to the back.
inline void set_level(Scheduler& scheduler, ThreadImp* thread, uint8_t level) {
  const bool moves = thread->state == State::kReady && thread->level != level;
  if (moves) scheduler.ready.remove(thread);
  if (thread->state == State::kDescriptor && thread->level != level) {
    scheduler.mixed_priorities = true;
  }
  thread->level = level;
  if (!moves) return;
  if (thread == scheduler.current) return scheduler.ready.push_front(thread);
  scheduler.ready.push_back(thread);
}

// Keeps switches on the slow path, for one reason, while it exists.
class SlowPathScope {
 public:
  SlowPathScope(Scheduler& scheduler, SlowReason reason)
      : scheduler_(scheduler), added_(reason & ~scheduler.slow_reasons) {
    scheduler.slow_reasons |= reason;
  }
  SlowPathScope(const SlowPathScope&) = delete;
  SlowPathScope& operator=(const SlowPathScope&) = delete;
  ~SlowPathScope() { scheduler_.slow_reasons &= ~added_; }

 private:
  Scheduler& scheduler_;
  uint32_t added_;
};

}  // namespace threadimp::internal

#endif  // THREADIMP_SCHEDULER_SCHEDULER_H_

// The scheduler's interface to the layers above it: sync objects, I/O, the C++ API, personalities
// and porting. It is not installed, and may change with any release.
//
// Everything here acts on the calling kernel thread's scheduler and faults if there is none,
// unless it says otherwise. Only park and yield switch threads.

#ifndef THREADIMP_SCHEDULER_INTERFACE_H_
#define THREADIMP_SCHEDULER_INTERFACE_H_

#include <threadimp.h>

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <span>

#include "gthread/internal/fault.h"
#include "threadimp/scheduler/clock.h"
#include "threadimp/scheduler/thread.h"

namespace threadimp::internal {
class NotifierQueue;
}

namespace threadimp::sched {

using gthread::internal::fault;
using gthread::internal::warn;
using internal::State;
using internal::WaitData;
using internal::WaitQueue;

// ---- Starting ----

// Works without a scheduler.
bool is_initialised();

// The master's record. It stands in the ready queue like any other, and is never copied.
ThreadImp* master();

// Makes the master a thread: Thread_Current returns it, and it may yield, suspend and terminate.
// Only the master may call this.
ThreadImp* adopt_master();

// The running thread, or the master.
ThreadImp* self();

// ---- Threads ----

// A background thread is not counted or listed, and Thread_Run does not wait for it.
void make_background(ThreadImp* thread);

// Ends another thread where it stands, and skips the destructors of its locals. Its per-thread
// data is destroyed here and now, by the caller.
void kill(ThreadImp* thread);

// Thread_Key_Create for the library, which has keys left when a client has taken all that it may.
// It works without a scheduler.
int create_key(Thread_Key* key, void (*destructor)(void*));

// Any thread's value for a key. A personality keeps its own record of a thread under a key, whose
// destructor then tells it of the thread's end. The first four keys of a process are the fastest.
using internal::data_of;
int set_data(ThreadImp* thread, Thread_Key key, void* value);

// Whether `address` is in the frames of the caller, and the caller is a swapped thread. False
// without a scheduler.
bool in_swapped_frames(const void* address);

// Calls `function` on the master stack, below all frames that live there. It must not switch.
intptr_t call_on_master_stack(intptr_t (*function)(void*), void* argument);

// Calls `function` on the given stack. Works without a scheduler.
intptr_t call_on_stack(intptr_t (*function)(void*), void* argument, std::span<char> stack);

// Called before every switch, on the old stack, with whatever runs next: a thread of any kind,
// the master or the Undertaker. It must not switch, wake or set errno. Adding one twice has no
// effect, and at most four can be added.
using SwitchHook = void (*)(ThreadImp* next);
void add_switch_hook(SwitchHook hook);

// ---- The ready queue ----
// Each priority is a ring. The running thread stays at the head of its own, and a yield moves the
// head on.

// Thread_Yield, which the unthreaded master may call too.
void yield();

// Moves a ready thread other than the running one: to run first of its priority, or next to a
// ready or running thread, whose priority it takes. The place before the running thread is the back
// of the queue.
void move_to_front(ThreadImp* thread);
void move_before(ThreadImp* thread, ThreadImp* other);
void move_after(ThreadImp* thread, ThreadImp* other);

// The thread whose turn follows that of a ready or running one; itself if it is alone.
inline ThreadImp* next_ready(const ThreadImp* thread) { return internal::next_in_ring(thread); }

// ---- Waiting ----

// An uninterruptible wait ignores Thread_Cancel and Thread_Ready.
enum class Interruptible : bool { kNo, kYes };

// The caller, which may be the master, waits at the back of `queue`, if there is one, with `data`
// in its record. Returns what wake was given, ETIMEDOUT, ECANCELED, EINTR, EDEADLK or ENOMEM. By
// then it has left the queue, which it never touches again. A call in tail position adds nothing to
// a swapped thread's frames. Faults if the queue is in such frames.
int park(WaitQueue* queue, State reason, Expiry expiry = kForever, WaitData data = {},
         Interruptible interruptible = Interruptible::kYes);

// False where a wait would fault: without a scheduler, in a callback, or in a master that is too
// deep. For a call that is allowed there, and would rather wait if it can.
bool may_wait();

// Ends the wait of a thread or watch with a result of 0 to 255. A thread goes to the back of its
// priority.
void wake(ThreadImp* waiter, int result);
void wake_all(WaitQueue& queue, int result);

using internal::is_cancelled;
using internal::is_waiting;

// A waiter that is no thread: where a thread would become ready, its callback runs, inside wake
// or the poll. The callback may wake, arm, disarm and destroy, but must not switch. A watch must
// not be in a swapped thread's frames.
class Watch : public internal::CallbackWaiter {
 public:
  using CallbackWaiter::CallbackWaiter;
  ~Watch() { disarm(); }

  // One wait, in place of any earlier one. Returns 0, or an error and the callback will not run.
  // kAtOnce times out at the next poll.
  int arm(WaitQueue* queue, State reason, Deadline deadline = kForever, WaitData data = {});
  void disarm();

  // The watch whose record this is; null for a real thread.
  static Watch* of(ThreadImp* waiter) {
    return has(waiter, internal::kWatch) ? reinterpret_cast<Watch*>(waiter) : nullptr;
  }
};

// ---- Wake-ups from outside ----

// The way in for other kernel threads and for signal handlers. It belongs to the scheduler that
// made it, where its callback runs at the next switch or poll, under the rules of a watch's.
// Several calls of notify may get one callback. Only its scheduler may destroy it, and only when no
// notify can begin and each has either returned or had its callback.
class Notifier {
 public:
  using Callback = void (*)(void* context);

  Notifier(Callback callback, void* context);
  Notifier(const Notifier&) = delete;
  Notifier& operator=(const Notifier&) = delete;
  ~Notifier();

  // From anywhere: async-signal-safe, and leaves errno alone. The callback sees earlier writes.
  void notify();

  // While a notify is expected, an idle scheduler blocks for it and reports no deadlock. Returns 0,
  // or the error that kept the poller from opening.
  int expect(bool expected);

 private:
  friend internal::NotifierQueue;

  internal::NotifierQueue& queue_;
  Callback callback_;
  void* context_;
  Notifier* next_ = nullptr;
  Notifier** link_ = nullptr;  // What points to it, once it has been collected.
  std::atomic<bool> pending_ = false;
  bool expected_ = false;
};

// ---- When to poll ----

struct PollPolicy {
  static constexpr int kAdaptive = -1;
  static constexpr int kNever = 0;

  // Timers and descriptors are always polled when no thread is ready. While some are, also at every
  // so many reschedules; by default, often enough to notice them within about 200 microseconds.
  int interval = kAdaptive;

  // Threads below this priority cannot hold the poll off for long, whatever the interval.
  int idle_priority = THREAD_PRIORITY_MIN;

  // Looks at the timers at every reschedule, after a yielding thread has gone to the back.
  bool eager_timers = false;

  // Sorts, stably, the waiters that one poll wakes; each has its `result` by then. Without it,
  // descriptors come first, as the kernel reports them, and then deadlines in order.
  bool (*wakes_before)(const ThreadImp* first, const ThreadImp* second) = nullptr;

  // Called when nothing can ever wake and the master cannot be given EDEADLK, because its wait is
  // uninterruptible, is Thread_Suspend, or it has ended. It is called again if it returns and no
  // thread is ready. Without it the process exits with 0 if no thread is left, and else faults.
  void (*on_deadlock)() = nullptr;
};

void set_poll_policy(const PollPolicy& policy);

// Wakes whatever is due now, without blocking.
void poll_timers();
void poll();

}  // namespace threadimp::sched

#endif  // THREADIMP_SCHEDULER_INTERFACE_H_

// POSIX signals for personalities, and under <threadimp/signal.h>.

#ifndef THREADIMP_SIGNALS_CATCHER_H_
#define THREADIMP_SIGNALS_CATCHER_H_

#include <threadimp/signal.h>

#include <atomic>
#include <cstdint>

#include "threadimp/scheduler/interface.h"
#include "threadimp/scheduler/owner.h"
#include "threadimp/scheduler/selection.h"

namespace threadimp::internal {
class SignalTable;

}  // namespace threadimp::internal

namespace threadimp::sched {

// Whether the system calls that a signal interrupts go on (SA_RESTART) or fail with EINTR.
enum class Restart : bool { kNo, kYes };

// Catches signals for the scheduler that made it, whichever kernel thread they reach, and changes
// no signal mask. Every catcher that holds a signal gets it. A signal is kept until it is
// delivered, and repeats of a kept one merge. Kept signals take turns, from the lowest. The child
// of a fork starts with none kept. A catcher must not be in a swapped thread's frames.
class SignalCatcher {
 public:
  // Gets each signal that no thread is waiting for, at the next switch or poll, under the rules of
  // a watch's callback. It must not destroy the catcher.
  using Callback = void (*)(void* context, int signal);

  explicit SignalCatcher(Callback callback = nullptr, void* context = nullptr);
  SignalCatcher(const SignalCatcher&) = delete;
  SignalCatcher& operator=(const SignalCatcher&) = delete;
  ~SignalCatcher();  // Removes every signal. Faults if there are waiters.

  // Returns 0; EINVAL for a signal that cannot be caught or that reports a crash; or the error that
  // kept the poller from opening. System calls restart only if all who hold the signal ask so.
  int add(int signal, Restart restart = Restart::kYes);

  // Drops the signal if it is kept. The last catcher to let go restores its earlier action.
  void remove(int signal);

  [[nodiscard]] bool holds(int signal) const;

  // Whether the caller could destroy it without a fault.
  [[nodiscard]] bool is_idle() const { return owner_.is_callers() && waiters_.empty(); }

  // The next kept signal, or 0.
  int take();

  // Takes a signal, first waiting for one if need be; the scheduler reports no deadlock meanwhile.
  // Returns 0 or what park does. `signal` may be null, or a local of a swapped thread.
  int wait(int* signal, Deadline deadline = kForever,
           Interruptible interruptible = Interruptible::kYes);

  // As a case of a select. The first returns 0 or kMustWait.
  int try_case(int* signal);
  int arm_case(int* signal, internal::Selection::Branch& branch);

  // For a catcher with a callback: as Notifier::expect.
  int expect(bool expected) { return notifier_.expect(expected); }

 private:
  friend internal::SignalTable;

  void deliver();

  WaitQueue waiters_;
  Callback callback_;
  void* context_;
  Owner owner_;
  Notifier notifier_;
  uint64_t served_ = 0;  // The signals up to the last one taken, which wait for their next turn.

  // Bit n stands for signal n + 1. The handler reads these.
  std::atomic<uint64_t> held_ = 0;
  std::atomic<uint64_t> kept_ = 0;
  std::atomic<SignalCatcher*> next_ = nullptr;
  uint64_t interrupting_ = 0;  // Under the table's lock.
};

}  // namespace threadimp::sched

struct Thread_Signals : threadimp::sched::SignalCatcher {};

#endif  // THREADIMP_SIGNALS_CATCHER_H_

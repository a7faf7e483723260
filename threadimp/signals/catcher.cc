#include "threadimp/signals/catcher.h"

#include <pthread.h>
#include <sched.h>
#include <threadimp.h>

#include <array>
#include <bit>
#include <cerrno>
#include <csignal>
#include <mutex>
#include <new>
#include <span>

#include "threadimp/scheduler/exiting.h"
#include "threadimp/scheduler/scheduler.h"

namespace threadimp::internal {
namespace {

static_assert(NSIG <= 65, "a set of signals is one 64-bit word");

constexpr uint64_t bit_of(int signal) {
  return signal > 0 && signal < NSIG ? uint64_t{1} << (signal - 1) : 0;
}

// Returning from the handler of one of these would only repeat the crash.
constexpr uint64_t kCrashes = bit_of(SIGSEGV) | bit_of(SIGBUS) | bit_of(SIGFPE) | bit_of(SIGILL);

}  // namespace

// The process's catchers, and the actions that they have displaced. The handler walks the list
// without the lock, so a catcher that leaves it waits for the handlers that are under way.
class SignalTable {
 public:
  using Catcher = sched::SignalCatcher;

  static void add(Catcher& catcher) {
    [[maybe_unused]] static const int registered =
        pthread_atfork(before_fork, after_fork, in_child_of_fork);
    const std::lock_guard lock(mutex_);
    catcher.next_ = first_.load();
    first_ = &catcher;
  }

  static void remove(Catcher& catcher) {
    const std::lock_guard lock(mutex_);
    unlink(catcher);
    await_handlers();
  }

  static int hold(Catcher& catcher, int signal, sched::Restart restart) {
    const uint64_t bit = bit_of(signal);
    const std::lock_guard lock(mutex_);
    catcher.interrupting_ &= ~bit;
    if (restart == sched::Restart::kNo) catcher.interrupting_ |= bit;
    catcher.held_ |= bit;
    const int error = update_action(signal);
    if (error != 0) catcher.held_ &= ~bit;
    return error;
  }

  static void release(Catcher& catcher, int signal) {
    const std::lock_guard lock(mutex_);
    catcher.held_ &= ~bit_of(signal);
    update_action(signal);
    await_handlers();
    catcher.kept_ &= ~bit_of(signal);
  }

 private:
  static void handle(int signal) {
    ++handlers_;
    for (Catcher* catcher = first_; catcher != nullptr; catcher = catcher->next_) {
      if ((catcher->held_ & bit_of(signal)) == 0) continue;
      catcher->kept_ |= bit_of(signal);
      catcher->notifier_.notify();
    }
    --handlers_;
  }

  static void await_handlers() {
    while (handlers_ != 0) sched_yield();
  }

  // Makes the signal's action what its holders now ask for.
  static int update_action(int signal) {
    const uint64_t bit = bit_of(signal);
    uint64_t held = 0;
    uint64_t interrupting = 0;
    for (Catcher* catcher = first_; catcher != nullptr; catcher = catcher->next_) {
      held |= catcher->held_ & bit;
      interrupting |= catcher->held_ & catcher->interrupting_ & bit;
    }
    if (held == 0) {
      installed_ &= ~bit;
      return sigaction(signal, &displaced_[signal], nullptr) == 0 ? 0 : errno;
    }
    struct sigaction action = {};
    action.sa_handler = handle;
    action.sa_flags = interrupting == 0 ? SA_RESTART : 0;
    // Another handler could jump out of this one, and leave it counted for ever.
    sigfillset(&action.sa_mask);
    if (sigaction(signal, &action, (installed_ & bit) == 0 ? &displaced_[signal] : nullptr) != 0) {
      return errno;
    }
    installed_ |= bit;
    return 0;
  }

  static void unlink(Catcher& catcher) {
    for (std::atomic<Catcher*>* link = &first_; *link != nullptr; link = &link->load()->next_) {
      if (*link != &catcher) continue;
      *link = catcher.next_.load();
      break;
    }
    for (uint64_t held = catcher.held_.exchange(0); held != 0; held &= held - 1) {
      update_action(std::countr_zero(held) + 1);
    }
  }

  // Signals are held off across the fork, so that one sent to the child is not taken for the
  // parent's and dropped.
  static void before_fork() {
    mutex_.lock();
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &mask_at_fork_);
  }

  static void after_fork() {
    pthread_sigmask(SIG_SETMASK, &mask_at_fork_, nullptr);
    mutex_.unlock();
  }

  static void in_child_of_fork() {
    handlers_ = 0;
    for (Catcher* catcher = first_; catcher != nullptr; catcher = catcher->next_) {
      catcher->kept_ = 0;
      if (!catcher->owner_.is_callers()) unlink(*catcher);
    }
    after_fork();
  }

  static inline constinit std::mutex mutex_;
  static inline constinit std::atomic<Catcher*> first_ = nullptr;
  static inline constinit std::atomic<int> handlers_ = 0;
  static inline constinit uint64_t installed_ = 0;
  static inline constinit std::array<struct sigaction, NSIG> displaced_{};
  static inline constinit sigset_t mask_at_fork_{};
};

}  // namespace threadimp::internal

namespace threadimp::sched {

using internal::bit_of;
using internal::SignalTable;

SignalCatcher::SignalCatcher(Callback callback, void* context)
    : callback_(callback),
      context_(context),

      notifier_([](void* self) { static_cast<SignalCatcher*>(self)->deliver(); }, this) {
  owner_.require("catching signals");
  SignalTable::add(*this);
}

SignalCatcher::~SignalCatcher() {
  owner_.require("freeing a set of signals");
  internal::Selection::drop_stale(waiters_);
  if (!waiters_.empty()) fault("freeing a set of signals", "it still has waiters");
  SignalTable::remove(*this);
}

int SignalCatcher::add(int signal, Restart restart) {
  internal::Scheduler& scheduler = owner_.require("catching a signal");
  if ((bit_of(signal) & ~internal::kCrashes) == 0) return EINVAL;
  if (const int error = scheduler.events->open()) return error;
  return SignalTable::hold(*this, signal, restart);
}

void SignalCatcher::remove(int signal) {
  if (holds(signal)) SignalTable::release(*this, signal);
}

bool SignalCatcher::holds(int signal) const { return (held_ & bit_of(signal)) != 0; }

int SignalCatcher::take() {
  const uint64_t kept = kept_;
  if (kept == 0) return 0;
  const int signal = std::countr_zero((kept & ~served_) != 0 ? kept & ~served_ : kept) + 1;
  const uint64_t bit = bit_of(signal);
  served_ = (kept_ &= ~bit) == 0 ? 0 : bit | (bit - 1);
  return signal;
}

void SignalCatcher::deliver() {
  while (kept_ != 0) {
    if (ThreadImp* waiter = internal::Selection::claim_first(waiters_)) {
      waiter->wait_data.signal = take();
      wake(waiter, 0);
    } else if (callback_ != nullptr) {
      callback_(context_, take());
    } else {
      return;
    }
  }
}

int SignalCatcher::try_case(int* signal) {
  owner_.require("waiting for a signal");
  internal::Selection::drop_stale(waiters_);
  const int taken = waiters_.empty() ? take() : 0;
  if (taken == 0) return internal::kMustWait;
  if (signal != nullptr) *signal = taken;
  return 0;
}

int SignalCatcher::arm_case(int* signal, internal::Selection::Branch& branch) {
  branch.delivery = {signal, &branch.watch.record()->wait_data.signal, sizeof *signal};
  return branch.watch.arm(&waiters_, State::kSignal);
}

int SignalCatcher::wait(int* signal, Deadline deadline, Interruptible interruptible) {
  owner_.require("waiting for a signal");
  if (interruptible == Interruptible::kYes && is_cancelled(self())) return ECANCELED;
  if (try_case(signal) == 0) return 0;
  const int error = park(&waiters_, State::kSignal, deadline, {}, interruptible);
  if (error == 0 && signal != nullptr) *signal = self()->wait_data.signal;
  return error;
}

}  // namespace threadimp::sched

Thread_Signals* Thread_Signals_New(const int* numbers, size_t count) {
  threadimp::internal::scheduler(__func__);
  if (numbers == nullptr || count == 0) {
    errno = EINVAL;
    return nullptr;
  }
  auto* signals = new (std::nothrow) Thread_Signals;
  if (signals == nullptr) {
    errno = ENOMEM;
    return nullptr;
  }
  for (const int number : std::span(numbers, count)) {
    if (const int error = signals->add(number)) {
      delete signals;
      errno = error;
      return nullptr;
    }
  }
  return signals;
}

int Thread_Signals_Wait(Thread_Signals* signals, int* number, int64_t timeout) {
  if (signals == nullptr) threadimp::internal::fault(__func__, "the set of signals is null");
  return signals->wait(number, threadimp::sched::deadline_after(timeout));
}

void Thread_Signals_Free(Thread_Signals* signals) {
  if (signals != nullptr && threadimp::internal::may_be_in_use_at_exit() && !signals->is_idle())
    return;
  delete signals;
}

// Waiting for signals. A signal stays pending until lwpSigWait returns it, so none is lost with a
// waiter that is terminated.

#include "threadimp/personality/empire/signals.h"

#include <lwp.h>

#include <algorithm>
#include <array>
#include <bitset>
#include <cerrno>
#include <csignal>
#include <new>

#include "threadimp/personality/empire/proc.h"
#include "threadimp/signals/catcher.h"

namespace empire = threadimp::empire;
namespace sched = threadimp::sched;
using sched::State;

namespace {

constinit sched::SignalCatcher* catcher = nullptr;  // Never destroyed.
constinit sched::WaitQueue waiter;
constinit std::bitset<NSIG> pending;
constinit std::array<int, NSIG> place_in_list{};  // From 1; the last listed is returned first.

void on_signal(void* /*context*/, int signal) {
  pending.set(signal);
  sched::wake_all(waiter, 0);
}

// 0 if there is none.
int take_pending() {
  while (const int signal = catcher->take()) pending.set(signal);
  int best = 0;
  for (int signal = 1; signal < NSIG; ++signal) {
    if (pending[signal] && place_in_list[signal] > place_in_list[best]) best = signal;
  }
  pending.reset(best);
  return best;
}

}  // namespace

bool empire::catch_signals(const int* signals) {
  catcher = new (std::nothrow) sched::SignalCatcher(on_signal);
  if (catcher == nullptr) return false;
  for (int index = 0; signals != nullptr && signals[index] != 0; ++index) {
    const int error = catcher->add(signals[index], sched::Restart::kNo);
    if (error == EINVAL) {
      sched::fault("lwpInitSystem", "signal %d cannot be waited for", signals[index]);
    }
    if (error != 0) return false;
    place_in_list[signals[index]] = index + 1;
  }
  return true;
}

int lwpSigWait() {
  const lwpProc& proc = empire::caller(__func__);
  while (true) {
    const int signal = take_pending();
    // The catcher's callback will not see what was just taken from it.
    if (pending.any()) sched::wake_all(waiter, 0);
    if (signal != 0) return signal;
    if (!waiter.empty()) return -1;
    // With no signal caught, nothing can end this wait, and that may be a deadlock.
    const State reason = std::ranges::max(place_in_list) > 0 ? State::kSignal : State::kSuspend;
    sched::park(&waiter, reason, sched::kForever, {}, sched::Interruptible::kNo);
    empire::store_context(proc);
  }
}

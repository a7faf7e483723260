// A blocking call should act as if its caller had made it, and so should a program that it starts.

#ifndef THREADIMP_OFFLOAD_CALLER_STATE_H_
#define THREADIMP_OFFLOAD_CALLER_STATE_H_

#include <csignal>

#include "gthread/arch/arch.h"

namespace threadimp::internal {

// What a helper takes over from the caller for one call, and the error numbers that it gives back.
class CallerState {
 public:
  CallerState();

  // On the helper, around the call.
  void enter() const;
  void leave();

  // On the caller, after it.
  void give_back() const;

 private:
  sigset_t signal_mask_{};
  gthread::arch::FloatControl float_control_;
  int errno_;
  int resolver_errno_;
};

// The mask of a helper between calls.
sigset_t idle_signal_mask();

// While this is on, a write in a blocking call fails with EPIPE or EFBIG where the signal's default
// action would end the process. Blocking the signals would do that too, but a program that the call
// starts would inherit the mask. It does not inherit a handler.
void catch_write_signals(bool on);

}  // namespace threadimp::internal

#endif  // THREADIMP_OFFLOAD_CALLER_STATE_H_

#include "threadimp/offload/caller_state.h"

#include <netdb.h>
#include <pthread.h>
#include <unistd.h>

#include <cerrno>
#include <initializer_list>

#include "threadimp/scheduler/exiting.h"

namespace threadimp::internal {
namespace {

using Action = struct sigaction;

Action action_of(int signal) {
  Action action{};
  sigaction(signal, nullptr, &action);
  return action;
}

void on_write_signal(int signal, siginfo_t* info, void* /*context*/) {
  // The kernel names the writer as the sender.
  if (is_in_blocking_call && info->si_pid == getpid()) return;
  // A later handler of the program's may be passing the signal on.
  if (action_of(signal).sa_sigaction != on_write_signal) return;
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

}  // namespace

CallerState::CallerState()
    : float_control_(gthread::arch::FloatControl::read()), errno_(errno), resolver_errno_(h_errno) {
  pthread_sigmask(SIG_BLOCK, nullptr, &signal_mask_);
}

void CallerState::enter() const {
  is_in_blocking_call = true;
  pthread_sigmask(SIG_SETMASK, &signal_mask_, nullptr);
  float_control_.write();
  give_back();
}

void CallerState::leave() {
  errno_ = errno;
  resolver_errno_ = h_errno;
  const sigset_t idle = idle_signal_mask();
  pthread_sigmask(SIG_SETMASK, &idle, nullptr);
  is_in_blocking_call = false;
}

void CallerState::give_back() const {
  h_errno = resolver_errno_;
  errno = errno_;
}

sigset_t idle_signal_mask() {
  sigset_t blocked;
  sigfillset(&blocked);
  // A crash whose signal is blocked kills the process without calling its handler.
  for (const int crash : {SIGSEGV, SIGBUS, SIGFPE, SIGILL}) sigdelset(&blocked, crash);
  return blocked;
}

void catch_write_signals(bool on) {
  Action ours{};
  ours.sa_sigaction = on_write_signal;
  ours.sa_flags = SA_SIGINFO | SA_RESTART;
  const Action standard{};
  const Action& from = on ? standard : ours;
  for (const int signal : {SIGPIPE, SIGXFSZ}) {
    if (action_of(signal).sa_handler != from.sa_handler) continue;
    Action replaced{};
    sigaction(signal, on ? &ours : &standard, &replaced);
    // Another kernel thread has just set an action of its own.
    if (replaced.sa_handler != from.sa_handler) sigaction(signal, &replaced, nullptr);
  }
}

}  // namespace threadimp::internal

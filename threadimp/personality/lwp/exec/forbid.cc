#include "threadimp/personality/lwp/exec/forbid.h"

#include <pthread.h>

#include <csignal>
#include <mutex>
#include <utility>

#include "threadimp/scheduler/interface.h"

namespace {

constinit std::mutex processor;

// A task that ends inside a bracket gives the others their turn, as on the Amiga.
struct Brackets {
  ~Brackets() {
    if (std::exchange(forbids, 0) > 0) processor.unlock();
  }

  int forbids = 0;  // Each Disable counts here too.
  int disables = 0;
  sigset_t enabled_mask{};
};

thread_local Brackets brackets;

void block_signals() {
  sigset_t blocked;
  sigfillset(&blocked);
  for (const int crash : {SIGSEGV, SIGBUS, SIGFPE, SIGILL}) sigdelset(&blocked, crash);
  pthread_sigmask(SIG_BLOCK, &blocked, &brackets.enabled_mask);
}

void unblock_signals() { pthread_sigmask(SIG_SETMASK, &brackets.enabled_mask, nullptr); }

}  // namespace

void Forbid() {
  if (brackets.forbids++ == 0) processor.lock();
}

void Permit() {
  if (brackets.forbids == brackets.disables) {
    threadimp::sched::fault(__func__, "there is no Forbid to match it");
  }
  if (--brackets.forbids == 0) processor.unlock();
}

void Disable() {
  Forbid();
  if (brackets.disables++ == 0) block_signals();
}

void Enable() {
  if (brackets.disables == 0) {
    threadimp::sched::fault(__func__, "there is no Disable to match it");
  }
  if (--brackets.disables == 0) unblock_signals();
  Permit();
}

namespace threadimp::lwp {

Permitted::Permitted()
    : forbids_(std::exchange(brackets.forbids, 0)), disables_(std::exchange(brackets.disables, 0)) {
  if (forbids_ > 0) processor.unlock();
  if (disables_ > 0) unblock_signals();
}

Permitted::~Permitted() {
  if (disables_ > 0) block_signals();
  if (forbids_ > 0) processor.lock();
  brackets.forbids = forbids_;
  brackets.disables = disables_;
}

}  // namespace threadimp::lwp

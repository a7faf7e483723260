#ifndef THREADIMP_DEBUG_WAIT_NAMES_H_
#define THREADIMP_DEBUG_WAIT_NAMES_H_

#include "threadimp/scheduler/thread.h"

namespace threadimp::internal {

// As every report spells it. Null for a state that is no wait.
constexpr const char* what_ends(State wait) {
  switch (wait) {
    case State::kFree:
    case State::kEnded:
    case State::kBuried:
    case State::kReady:
      return nullptr;
    case State::kSuspend:
      return "Thread_Ready";
    case State::kTime:
      return "time";
    case State::kDescriptor:
      return "descriptor";
    case State::kThread:
      return "thread";
    case State::kSemaphore:
      return "semaphore";
    case State::kMutex:
      return "mutex";
    case State::kCondition:
      return "condition";
    case State::kRwLock:
      return "read-write lock";
    case State::kEvent:
      return "event";
    case State::kChannel:
      return "channel";
    case State::kSignal:
      return "signal";
    case State::kBlockingCall:
      return "blocking call";
    case State::kMessage:
      return "message";
    case State::kDispatch:
    case State::kStep:
    case State::kRun:
      return "the threads";
  }
  return nullptr;
}

}  // namespace threadimp::internal

#endif  // THREADIMP_DEBUG_WAIT_NAMES_H_

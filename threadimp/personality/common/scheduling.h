// The scheduling rules of Rex lwp and its descendants, in terms of the package's ready queue.

#ifndef THREADIMP_PERSONALITY_COMMON_SCHEDULING_H_
#define THREADIMP_PERSONALITY_COMMON_SCHEDULING_H_

#include <algorithm>

#include "threadimp/personality/common/package.h"

namespace threadimp::personality {

// Their priorities are the package's, from 0 up.
constexpr int clamp_priority(int priority) { return std::clamp(priority, 0, THREAD_PRIORITY_MAX); }

// The priority of whom a call has woken, when that is nobody.
constexpr int kNobody = THREAD_PRIORITY_MIN - 1;

// The global variables in which a personality names the running thread, and the switch hook that
// sets them. When the next thread has a record under `key`, the hook must do no more than that.
struct Publication {
  SwitchHook hook;
  Thread_Key key;
  void* running;   // A pointer variable, which gets the record's address.
  void** context;  // Null, or gets the pointer that the record begins with.
};

// The same as yield, but faster: where it can, it does that itself in place of calling the hook.
void yield_and_publish(const Publication& publication);

// Yields if `priority` is above the caller's.
void yield_to_higher(int priority);

// Sets the caller's priority, yields if it went down, and returns the old one.
int change_priority(int priority);

// What a background thread is for. It runs ahead of every client, or takes its turn at the
// caller's priority. That turn does not count towards the poll interval.
enum class Urgency : bool { kInTurn, kAtOnce };

// Starts a static background thread. Null if out of memory.
ThreadImp* start_background_thread(Urgency urgency, size_t stack_bytes, Thread_Proc* proc,
                                   void* argument);

// Wakes one that has parked. This turn does not count either.
void resume_background_thread(ThreadImp* thread);

// Calls `function`, in which a wait or a yield is a fault.
void call_without_switching(void (*function)(void*), void* argument);

}  // namespace threadimp::personality

#endif  // THREADIMP_PERSONALITY_COMMON_SCHEDULING_H_

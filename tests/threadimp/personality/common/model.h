// Random programs, and a model of the scheduling rules of Rex and Empire that says which thread
// makes each call. The model shares nothing with the library.

#ifndef TESTS_THREADIMP_PERSONALITY_COMMON_MODEL_H_
#define TESTS_THREADIMP_PERSONALITY_COMMON_MODEL_H_

#include <cstddef>
#include <vector>

namespace common {

enum class Call {
  kCreate,  // With that priority. Threads are numbered in order, and main is 0.
  kYield,
  kSetPriority,
  kExit,
  kDestroy,  // That thread
  kWait,     // On that semaphore
  kSignal,
  kSuspend,    // Rex
  kReady,      // Rex: that thread, which may be the caller
  kSleep,      // Empire: until woken
  kSleepPast,  // Empire
  kWakeup,     // Empire: that thread
  kReadLock,   // Empire: there is one lock
  kWriteLock,
  kUnlock,
};

constexpr int kMainPriority = 2;
constexpr int kSemaphores = 2;  // Their counts start at 0.

struct Step {
  int thread;
  Call call;
  int argument;
};

// A program of `calls`, in the order in which its steps must happen. It never deadlocks.
std::vector<Step> random_program(unsigned seed, const std::vector<Call>& calls);

// Makes `program` the one that next_step hands out.
void load(std::vector<Step> program);

// The step that the caller is to take. Ends the process with "done" in its log after the last one,
// or with a complaint if it is another thread's turn.
Step next_step(int thread);

}  // namespace common

#endif  // TESTS_THREADIMP_PERSONALITY_COMMON_MODEL_H_

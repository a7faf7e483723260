/* A GNU C client of SyncRun whose threads follow scripts, and note every call that they get. */

#ifndef TESTS_THREADIMP_PERSONALITY_SYNCRUN_ACTOR_H_
#define TESTS_THREADIMP_PERSONALITY_SYNCRUN_ACTOR_H_

#include "C-kern/api/task/syncrun.h"
#include "C-kern/api/task/syncwait.h"

#ifdef __cplusplus
extern "C" {
#endif

enum { kEventCount = 4, kListCount = 3 };

/* The letters spell the scripts of the tests. */
enum Action {
  kYield = 'y',
  kExit = 'x',
  kAbort = '!',
  kStart = 's',
  kAwaitChild = 'c',
  kAwaitEvent = 'e',
  kAwaitList = 'l',
  kSignalEvent = 'E',
  kSignalFirst = 'F',
  kSignalAll = 'A',
  kEnlistAndExit = '?' /* A protocol error. */
};

struct Step {
  int action;
  int operand; /* An exit code, or the number of an actor, event or list. */
};

/* Past the end of its script, it yields for ever. */
struct Actor {
  struct Stage* stage;
  const struct Step* next;
  const struct Step* end;
  bool started;
  bool exited;
};

struct Call {
  int actor;
  uint32_t signal;
  int retcode;
  size_t starting, running, waiting; /* The queues' lengths. */
};

struct Stage {
  syncrun_t srun;
  syncevent_t events[kEventCount];
  syncwlist_t lists[kListCount];
  struct Actor* actors;
  void (*note)(struct Stage* stage, struct Call call);
};

/* Does a step that does not end the call, as a thread or from outside. Returns an errno value. */
int perform(struct Stage* stage, struct Step step);

#ifdef __cplusplus
}
#endif

#endif /* TESTS_THREADIMP_PERSONALITY_SYNCRUN_ACTOR_H_ */

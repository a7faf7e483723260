/* With no memory, Empire refuses new threads and locks, and those that it has carry on. */

#include <lwp.h>
#include <string.h>
#include <time.h>

#include "tests/faults/check.h"
#include "tests/faults/personalities/exhaust.h"

enum { kThreads = 100 };

static struct lwpSem* gate;
static int ended;

static void work(void* own) {
  lwpWait(gate);
  lwpWait(own);
  const time_t until = time(NULL) + 1;
  while (lwpSleepUntil(until) != 0) CHECK(errno == ENOMEM);
  ++ended;
  lwpTerminate(LwpCurrent);
  lwpYield();
  CHECK(!"a terminated thread ran on");
}

int main(void) {
  static void* context;
  static struct lwpSem* own[kThreads];
  CHECK(lwpInitSystem(1, &context, 0, NULL) != NULL && (gate = lwpCreateSem("", 0)) != NULL);
  for (int index = 0; index < kThreads; ++index) {
    CHECK((own[index] = lwpCreateSem("", 0)) != NULL);
    CHECK(lwpCreate(1, work, 4096, 0, "worker", 0, NULL, own[index]) != NULL);
  }
  exhaust_memory();
  CHECK(lwpCreate(1, work, 4096, 0, "late", 0, NULL, NULL) == NULL && errno == ENOMEM);
  CHECK(lwp_rwlock_create("late") == NULL && lwpCreateSem("late", 0) == NULL);
  CHECK(lwpSleepFd(1, LWP_FD_WRITE, NULL) == -1 && errno == ENOMEM);
  lwpSetName(LwpCurrent, "a name that is too long to be kept in place");
  CHECK(strcmp(lwpName(LwpCurrent), "Main") == 0);
  for (int index = 0; index < kThreads; ++index) lwpSignal(gate);
  lwpYield();
  for (int index = 0; index < kThreads; ++index) lwpSignal(own[index]);
  while (ended < kThreads) lwpYield();
  lwpYield();
  restore_memory();
  puts("ok");
}

/* A stackless thread sleeps on the package's timer, and then wakes the master. */

#include <stdio.h>
#include <syncrun_bridge.h>

static syncrun_t instance = syncrun_FREE;

static int post_later(syncthread_t* self, uint32_t signal) {
  handlesignal_syncthread(signal, continuelabel_syncrun(&instance), start, start, aborted);
start:
  if (sleep_syncrun(&instance, 100) == 0) Thread_Semaphore_Post(state_syncthread(self));
  exitthread_syncrun(&instance, 0);
aborted:
  return 0;
}

int main(void) {
  Thread_Semaphore* posted = Thread_Semaphore_New(0);
  if (startthread_syncrun(&instance, post_later, posted) != 0) return 1;
  if (!spawn_syncrun(&instance, NULL) || Thread_Semaphore_Wait(posted, -1) != 0) return 1;
  puts("ok");
  return Thread_Run();
}

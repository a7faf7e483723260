/* A stackless thread runs to its exit. */

#include "C-kern/konfig.h"
/* konfig.h comes first. */
#include "C-kern/api/task/syncrun.h"

static syncrun_t instance = syncrun_FREE;

static int greet(struct syncthread_t* thread, uint32_t signal) {
  puts("ok");
  exitthread_syncrun(&instance, 0);
}

int main(void) {
  return init_syncrun(&instance) || startthread_syncrun(&instance, greet, NULL) ||
         runall_syncrun(&instance) || free_syncrun(&instance);
}

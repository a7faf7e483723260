/* With no memory, Rex refuses new threads and handlers, and those that it has carry on. */

#include <lwp.h>

#include "tests/faults/check.h"
#include "tests/faults/personalities/exhaust.h"

enum { kThreads = 100 };

extern struct pcb* currp;

static struct sem* gate;
static struct sem* own[kThreads];
static int stages;

static void work(int index, char** argv, void* envp) {
  waits(gate);
  waits(own[index]);
  delayp(1000);
  readyp(NULL);
  reschedp();
  ++stages;
  destroyp(currp);
  yieldp();
  CHECK(!"a destroyed thread ran on");
}

static void handle(void* context, int fd) {}

int main(void) {
  CHECK(initlp(1) != NULL && (gate = creats(0)) != NULL);
  for (int index = 0; index < kThreads; ++index) {
    CHECK((own[index] = creats(0)) != NULL && creatp(1, work, 4096, index, NULL, NULL) != NULL);
  }
  exhaust_memory();
  CHECK(sigioclr(0) == -1 && sigioset(0, handle, NULL) == -1 && errno == ENOMEM);
  CHECK(creats(0) == NULL && creatp(1, work, 4096, 0, NULL, NULL) == NULL && errno == ENOMEM);
  for (int index = 0; index < kThreads; ++index) signals(gate);
  yieldp();
  for (int index = 0; index < kThreads; ++index) signals(own[index]);
  while (stages < kThreads) delayp(1000);
  yieldp();
  restore_memory();
  CHECK(creatp(1, work, 4096, 0, NULL, NULL) != NULL);
  puts("ok");
}

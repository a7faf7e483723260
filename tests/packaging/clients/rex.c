/* A thread wakes main, and `currp` follows. */

#include <lwp.h>
#include <stdio.h>

extern struct pcb* currp;

static struct pcb* child;

static void greet(int argc, char** argv, void* done) {
  if (currp == child) puts("ok");
  signals(done);
}

int main(void) {
  struct sem* done = creats(0);
  initlp(2);
  child = creatp(1, greet, 4096, 0, NULL, done);
  waits(done);
  return 0;
}

/* With no memory, a fork fails, and the LWPs that there are carry on. */

#include <exec/exec.h>
#include <lwp.h>

#include "tests/faults/check.h"
#include "tests/faults/personalities/exhaust.h"

static int ended;

static APTR start(void) {
  APTR child = ForkLWP(0L, 0L);
  if (child != NULL) return child;
  WaitLWP();
  SwitchLWP();
  ++ended;
  return NULL;
}

int main(void) {
  exhaust_memory();
  CHECK(start() == LWP_FAILED && errno == ENOMEM && RunLWP() == 0);
  restore_memory();

  APTR first = start();
  CHECK(first != LWP_FAILED && RunLWP() == 1);
  DeletePort(CreatePort("first", 0));
  exhaust_memory();
  int forked = 0;
  while (start() != LWP_FAILED) CHECK(++forked < 10000);
  CHECK(errno == ENOMEM && CreatePort("late", 0) == NULL && AllocMem(8, 0) == NULL);
  AlertLWP(first);
  CHECK(RunLWP() == 1 && ended == 1);
  restore_memory();
  puts("ok");
}

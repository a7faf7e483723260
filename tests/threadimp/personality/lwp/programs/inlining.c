/* Demands that the forking function be inlined. A compiler may refuse, or ignore the demand. */

#include <lwp.h>
#include <stdio.h>

static inline __attribute__((always_inline)) void child(void) {
  if (ForkLWP(0L, 0L)) return;
  puts("child");
}

int main(void) {
  child();
  puts("main");
  RunLWP();
  return 0;
}

/* A compiler that sees the forking function return may think that it has done with `flag`. */

#include <lwp.h>
#include <stdio.h>

static void watch(const QUALIFIER int* flag) {
  if (ForkLWP(0L, 4L)) return;
  printf("%d\n", *flag);
}

int main(void) {
  QUALIFIER int flag = 0;
  watch(&flag);
  flag = 1;
  RunLWP();
  return 0;
}

/* Changes every kind of global, takes turns, and reports what it then sees. */

#include <stdio.h>
#include <stdlib.h>
#include <threadimp.h>

int initialised = 100;
int zeroed[1000];
int* between = &zeroed[500];
__far int invocations;

int next_in_other_file(void);

int main(int argc, char** argv) {
  const int step = atoi(argv[argc - 1]);
  int last = 0;
  ++invocations;
  for (int turn = 0; turn < 3; ++turn) {
    initialised += step;
    *between++ = step;
    last = next_in_other_file();
    Thread_Yield();
  }
  printf("%s: %d %d %d %d, far %d\n", argv[0], initialised, zeroed[502], zeroed[503], last,
         invocations);
  argv[0][0] = '!';
  return step;
}

/* sum NUMBER...: adds slowly, in a global, so that invocations overlap. */

#include <stdio.h>
#include <stdlib.h>
#include <threadimp.h>

static double total;
static __far unsigned long runs;

int main(int argc, char** argv) {
  const unsigned long run = ++runs;
  for (int index = 1; index < argc; ++index) {
    char* end = NULL;
    total += strtod(argv[index], &end);
    if (*end != '\0') {
      fprintf(stderr, "sum: not a number: %s\n", argv[index]);
      exit(2);
    }
    Thread_Sleep(10000);
  }
  printf("%g (run %lu)\n", total, run);
  return 0;
}

/* ForkLWP in a library that has taken the place of an unloaded one; and the headers' names. */

#include <dlfcn.h>
#include <dos/dos.h>
#include <exec/nodes.h>
#include <lwp.h>

#include "tests/faults/check.h"

static void* fork_in(CONST_STRPTR path) {
  void* library = dlopen(path, RTLD_NOW);
  CHECK(library != NULL);
  void (*fork_and_sum)(int*) = (void (*)(int*))dlsym(library, "fork_and_sum");
  static int sum;
  sum = 0;
  fork_and_sum(&sum);
  CHECK(RunLWP() == 1 && sum == 3 && dlclose(library) == 0);
  return (void*)fork_and_sum;
}

int main(int argc, char** argv) {
  /* The first fork maps memory of its own. */
  fork_in(argv[1]);
  CONST_APTR first = fork_in(argv[1]);
  CHECK(fork_in(argv[2]) == first);

  static CONST struct Node node = {.ln_Type = NT_USER};
  const BPTR pointer = MKBADDR(&node);
  CHECK(BADDR(pointer) == &node && node.ln_Type == 254);
  puts("ok");
}

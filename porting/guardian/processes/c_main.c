/* The start of a program that nonstop-cc links, with the linker's option --wrap=main. */

#include <stddef.h>

#include "porting/guardian/processes/c_startup.h"

extern char** environ;

int program_main(int argc, char** argv, char** envp) __asm__("__real_main");
int run_time_main(void) __asm__("__wrap_main");

/* TAL's run-time, if it is linked, has more to do before main. */
__attribute__((weak)) int tal_run_main(int argc, char** argv);

static char** arguments;

/* Before the program's own constructors, which may read PARAMs. */
__attribute__((constructor(201))) static void start(int argc, char** argv) {
  arguments = Guardian_Start_C_Program_(argc, argv);
}

int run_time_main(void) {
  int count = 0;
  while (arguments[count] != NULL) ++count;
  if (tal_run_main != NULL) return tal_run_main(count, arguments);
  return program_main(count, arguments, environ);
}

/* The start of a program that nonstop-cc links, with the linker's option --wrap=main. */

#include <stddef.h>

#include "porting/guardian/processes/c_startup.h"

extern char** environ;

int program_main(int argc, char** argv, char** envp) __asm__("__real_main");
int run_time_main(void) __asm__("__wrap_main");

static char** arguments;

/* Before the program's own constructors, which may read PARAMs. */
__attribute__((constructor(201))) static void start(int argc, char** argv) {
  arguments = Guardian_Start_C_Program_(argc, argv);
}

int run_time_main(void) {
  int count = 0;
  while (arguments[count] != NULL) ++count;
  return program_main(count, arguments, environ);
}

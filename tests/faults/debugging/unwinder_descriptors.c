/* libunwind takes none of descriptors 0 to 2, and touches no file that has taken its pipe's numbers
 * after the program has closed them, as a daemon does. */

#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <lwp.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <threadimp.h>

#include "tests/faults/check.h"

enum { kFiles = 16 };

static const char kText[] = "the program's own data, which nothing else may read or change";

static void trace(intptr_t dumps, intptr_t p2, intptr_t p3) {
  void* addresses[16];
  CHECK(Thread_Backtrace(NULL, addresses, 16) >= 2);
  if (dumps) raise(SIGUSR1);
}

static void fork_here(void) {
  if (ForkLWP(0L, 0L)) return;
  trace(0, 0, 0);
}

static void fork_there(void) {
  if (ForkLWP(0L, 0L)) return;
  SwitchLWP();
}

int main(void) {
  const char* expected = getenv("EXPECTED_LIBUNWIND");
  Dl_info library;
  CHECK(dladdr(dlsym(RTLD_DEFAULT, "unw_backtrace"), &library) != 0);
  CHECK(expected == NULL || strstr(library.dli_fname, expected) != NULL);

  CHECK(Thread_Module_Init(NULL) == 0 && close(0) == 0);
  trace(0, 0, 0);
  fork_here();
  CHECK(RunLWP() == 1 && open("/dev/null", O_WRONLY) == 0);

  closefrom(3);
  int files[kFiles];
  for (int i = 0; i < kFiles; ++i) {
    files[i] = memfd_create("data", 0);
    CHECK(pwrite(files[i], kText, sizeof kText, 0) == sizeof kText);
  }
  CHECK(Thread_Dump_On_Signal(SIGUSR1, 0) == 0);
  /* On stacks that the unwinder has not seen, so that it checks their addresses. */
  for (int i = 0; i < 8; ++i) Thread_Create_Static(262144, trace, i % 2, 0, 0);
  fork_there();
  CHECK(Thread_Run() == 0);

  for (int i = 0; i < kFiles; ++i) {
    char text[2 * sizeof kText];
    CHECK(lseek(files[i], 0, SEEK_CUR) == 0);
    CHECK(pread(files[i], text, sizeof text, 0) == sizeof kText && strcmp(text, kText) == 0);
  }
  puts("ok");
}

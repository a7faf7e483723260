// 400 threads sleep at as many different depths, with 1.5 MiB live in all.

#include <alloca.h>
#include <threadimp.h>

#include "tests/faults/limits/memory.h"

static void sleep_at(intptr_t depth, intptr_t p2, intptr_t p3) {
  volatile char* bytes = alloca(depth);
  bytes[0] = 7;
  CHECK(Thread_Sleep(20000) == 0 && bytes[0] == 7);
}

int main(void) {
  CHECK(Thread_Module_Init(NULL) == 0);
  allow_only(48 << 20);
  for (int i = 0; i < 400; ++i) CHECK(Thread_Create(sleep_at, 600 + 16 * i, 0, 0));
  CHECK(Thread_Run() == 0);
  puts("ok");
}

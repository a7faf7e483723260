// A program linked with an executable stack, as GNU C's nested functions need, has one in a static
// thread too.

#include <inttypes.h>
#include <threadimp.h>

#include "tests/faults/check.h"

static void look_at_stack(intptr_t p1, intptr_t p2, intptr_t p3) {
  const uintptr_t here = (uintptr_t)__builtin_frame_address(0);
  uintptr_t low = 0, high = 0;
  char access[5] = "";
  FILE* maps = fopen("/proc/self/maps", "r");
  CHECK(maps != NULL);
  while (high <= here) {
    CHECK(fscanf(maps, "%" SCNxPTR "-%" SCNxPTR " %4s%*[^\n]", &low, &high, access) == 3);
  }
  CHECK(access[2] == 'x');
  puts("ok");
}

int main(void) {
  CHECK(Thread_Module_Init(NULL) == 0 &&
        Thread_Create_Static(65536, look_at_stack, 0, 0, 0) != NULL);
  return Thread_Run();
}

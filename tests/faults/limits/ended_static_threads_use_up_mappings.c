// Every second one of very many static threads ends. The holes must not use up vm.max_map_count,
// and when the rest have ended too the addresses must go back.

#include <threadimp.h>

#include "tests/faults/limits/memory.h"

static void await(intptr_t event, intptr_t p2, intptr_t p3) {
  Thread_Event_Wait((Thread_Event*)event, -1);
}

int main(void) {
  CHECK(Thread_Module_Init(NULL) == 0);
  Thread_Event* events[2] = {Thread_Event_New(), Thread_Event_New()};
  const long mapped = mapped_bytes();
  // Before Linux 6.13 it stops near 32,000.
  int made = 0;
  while (made < 140000 && Thread_Create_Static(4096, await, (intptr_t)events[made % 2], 0, 0)) {
    ++made;
  }
  Thread_Dispatch();
  const long peak = resident_bytes();
  Thread_Event_Set(events[0]);
  Thread_Dispatch();
  CHECK(resident_bytes() < peak * 6 / 10);

  void* volatile blocks[100];
  for (int i = 0; i < 100; ++i) {
    CHECK(Thread_Create_Static(i % 2 ? 4096 : 65536, await, (intptr_t)events[1], 0, 0));
    CHECK(Thread_Create(await, (intptr_t)events[1], 0, 0));
    CHECK(blocks[i] = malloc(1 << 20));
  }
  for (int i = 0; i < 100; ++i) free(blocks[i]);
  Thread_Event_Set(events[1]);
  CHECK(Thread_Run() == 0);
  CHECK(mapped_bytes() - mapped < 16 << 20);
  puts("ok");
}

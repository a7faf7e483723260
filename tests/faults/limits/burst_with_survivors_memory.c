// A few threads of a burst live on, spread evenly among those that end. Most of the memory must go
// back, and the counters must account for what is left.

#include <alloca.h>
#include <threadimp.h>

#include "tests/faults/limits/memory.h"

static Thread_Event* over[2];

static void connection(intptr_t stays, intptr_t depth, intptr_t p3) {
  volatile char* buffer = alloca(depth);
  buffer[0] = 7;
  CHECK(Thread_Event_Wait(over[stays], -1) == 0 && buffer[0] == 7);
}

static void burst(int threads, int depth, int one_in) {
  const long before = resident_bytes();
  for (int i = 0; i < threads; ++i) CHECK(Thread_Create(connection, i % one_in == 0, depth, 0));
  Thread_Dispatch();
  const long peak = resident_bytes() - before;
  Thread_Event_Set(over[0]);
  Thread_Dispatch();

  const long after = resident_bytes() - before;
  Thread_Counters counters;
  Thread_Get_Counters(&counters, sizeof counters);
  const long counted = (long)(counters.bytes_held + counters.bytes_pooled);
  printf("peak %ld KiB, afterwards %ld KiB, counted %ld KiB\n", peak >> 10, after >> 10,
         counted >> 10);
  fflush(stdout);
  CHECK(after < peak / 4);
  CHECK(labs(after - counted) < after / 10 + (1 << 20));

  Thread_Event_Set(over[1]);
  CHECK(Thread_Run() == 0 && resident_bytes() - before < 1 << 20);
  for (int i = 0; i < 2; ++i) Thread_Event_Reset(over[i]);
}

int main(void) {
  CHECK(Thread_Module_Init(NULL) == 0);
  for (int i = 0; i < 2; ++i) over[i] = Thread_Event_New();
  burst(50000, 4000, 100);
  burst(20000, 2000, 10);
  burst(1000, 60000, 10);
  burst(300000, 16, 200);  // Mostly records, which cannot move.
  puts("ok");
}

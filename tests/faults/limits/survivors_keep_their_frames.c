// Seeded bursts at mixed depths, each of which leaves survivors. Their swap areas move, and the
// pages among their records go back and are used again. No frame, name or handle may suffer.

#include <alloca.h>
#include <stdlib.h>
#include <string.h>
#include <threadimp.h>

#include "tests/faults/check.h"

enum { kBursts = 4, kThreads = 4000 };

static Thread_Event* over[2];

static void hold(intptr_t stays, intptr_t depth, intptr_t number) {
  char name[32];
  snprintf(name, sizeof name, "%ld", (long)number);
  CHECK(Thread_Set_Name(NULL, name) == 0);
  unsigned char* bytes = alloca(depth);
  memset(bytes, (int)number, depth);
  CHECK(Thread_Event_Wait(over[stays], -1) == 0);
  CHECK(bytes[0] == (unsigned char)number && memcmp(bytes, bytes + 1, depth - 1) == 0);
  CHECK(atol(Thread_Name(Thread_Current())) == number);
}

static Thread_Counters counters(void) {
  Thread_Counters now;
  Thread_Get_Counters(&now, sizeof now);
  return now;
}

int main(void) {
  static const int kDepths[] = {16, 16, 300, 700, 700, 3000, 3000, 9000};
  CHECK(Thread_Module_Init(NULL) == 0);
  for (int i = 0; i < 2; ++i) over[i] = Thread_Event_New();
  const uint64_t held = counters().bytes_held;
  srand(1);
  for (int burst = 0; burst < kBursts; ++burst) {
    for (int i = 0; i < kThreads; ++i) {
      const int depth = i % 100 == 0 ? 40000 : kDepths[rand() % 8];
      CHECK(Thread_Create(hold, rand() % 60 == 0, depth, burst * kThreads + i));
    }
    Thread_Dispatch();
    const uint64_t peak = counters().bytes_held;
    Thread_Event_Set(over[0]);
    Thread_Dispatch();
    Thread_Event_Reset(over[0]);
    CHECK(counters().bytes_pooled < peak / 2);
  }
  Thread_Event_Set(over[1]);
  CHECK(Thread_Run() == 0 && counters().bytes_held == held);
  for (int i = 0; i < 2; ++i) Thread_Event_Free(over[i]);
  puts("ok");
}

// Busy threads yield quickly for a while, and then compute for a millisecond each turn. The polling
// interval that was learnt from the quick turns must not keep an urgent sleeper waiting.

#include <threadimp.h>

#include "tests/faults/check.h"

enum { kBusy = 20, kRounds = 6, kTurn = 1000, kMostLateTurns = 20 };

static int64_t slow_from, deadline;
static int late_turns, done;

static void busy(intptr_t p1, intptr_t p2, intptr_t p3) {
  while (!done) {
    const int64_t began = Thread_Now();
    if (began >= deadline) ++late_turns;
    while (began >= slow_from && Thread_Now() < began + kTurn) continue;
    Thread_Yield();
  }
}

static void sleeper(intptr_t p1, intptr_t p2, intptr_t p3) {
  for (int round = 0; round < kRounds; ++round) {
    slow_from = Thread_Now() + 30000;
    deadline = slow_from + kTurn;
    late_turns = 0;
    Thread_Sleep_Until(deadline);
    CHECK(late_turns <= kMostLateTurns);
  }
  done = 1;
}

static void start(void) {
  done = 0;
  CHECK(Thread_Set_Priority(Thread_Create(sleeper, 0, 0, 0), 1) == 0);
  for (int i = 0; i < kBusy; ++i) CHECK(Thread_Create(busy, 0, 0, 0));
}

int main(void) {
  CHECK(Thread_Module_Init(NULL) == 0);
  start();
  CHECK(Thread_Run() == 0);
  start();
  while (Thread_Next(NULL) != NULL) Thread_Step();
  puts("ok");
}

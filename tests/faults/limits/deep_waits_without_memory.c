// Threads that were admitted while shallow all go deep, for which there is no memory. Some waits
// fail, and nothing else does: not even threads that have yet to wait for the first time.

#include <poll.h>
#include <threadimp.h>

#include "tests/faults/limits/memory.h"

enum { kThreads = 4000 };

static int ends[2], refused, served, suspended;

static void deep(intptr_t timed, intptr_t p2, intptr_t p3) {
  volatile char buffer[6000];
  buffer[0] = 7;
  const int error = timed ? Thread_Sleep(3600000000) : Thread_Wait_Fd(ends[0], POLLIN, -1);
  CHECK(buffer[0] == 7 && (error == ENOMEM || error == ECANCELED));
  ++*(error == ENOMEM ? &refused : &served);
}

static void shallow(intptr_t p1, intptr_t p2, intptr_t p3) {
  volatile char buffer[200];
  buffer[0] = 7;
  Thread_Suspend();
  suspended += buffer[0] == 7;
}

// Far deeper than the stack has been so far.
static void compute(intptr_t p1, intptr_t p2, intptr_t p3) {
  volatile char buffer[200 << 10];
  buffer[0] = 7;
  CHECK(buffer[0] == 7);
}

int main(void) {
  CHECK(Thread_Module_Init(NULL) == 0 && pipe(ends) == 0 && Thread_Attach_Fd(ends[0]) == 0);
  for (int i = 0; i < kThreads; ++i) CHECK(Thread_Create(deep, i % 2, 0, 0));
  for (int i = 0; i < kThreads; ++i) CHECK(Thread_Create(shallow, 0, 0, 0));
  CHECK(Thread_Create(compute, 0, 0, 0));
  allow_only(0);
  Thread_Dispatch();
  CHECK(refused > 0 && refused < kThreads);
  CHECK(Thread_Create(shallow, 0, 0, 0) == NULL && errno == ENOMEM);

  for (ThreadImp* each = Thread_Next(NULL); each; each = Thread_Next(each)) Thread_Cancel(each);
  CHECK(Thread_Run() == 0 && refused + served == kThreads && suspended == kThreads);
  CHECK(Thread_Create(compute, 0, 0, 0) && Thread_Run() == 0);
  puts("ok");
}

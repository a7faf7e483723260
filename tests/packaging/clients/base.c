/* The main job: swapped threads take turns at one address, and each keeps its own locals. */

#include <stdio.h>
#include <threadimp.h>

enum { THREADS = 1000 };

static uintptr_t shared_address;
static int intact;

static void keep_a_local(intptr_t value, intptr_t p2, intptr_t p3) {
  volatile intptr_t local = value;
  if (value == 0) shared_address = (uintptr_t)&local;
  Thread_Yield();
  Thread_Sleep(1);
  intact += local == value && (uintptr_t)&local == shared_address;
}

int main(void) {
  if (Thread_Module_Init(NULL) != 0) return 1;
  for (int i = 0; i < THREADS; ++i) Thread_Create(keep_a_local, i, 0, 0);
  if (Thread_Run() != 0 || intact != THREADS) return 1;
  puts("ok");
  return 0;
}

// Each thread's exception stays its own across a switch, however the unwinder was linked.

#include <threadimp.h>

#include <cstdio>

static int caught;

static void throw_and_yield(intptr_t value, intptr_t, intptr_t) {
  try {
    try {
      throw value;
    } catch (...) {
      Thread_Yield();
      throw;
    }
  } catch (intptr_t thrown) {
    caught += thrown == value;
  }
}

int main() {
  if (Thread_Module_Init(nullptr) != 0) return 1;
  Thread_Create(throw_and_yield, 1, 0, 0);
  Thread_Create(throw_and_yield, 2, 0, 0);
  if (Thread_Run() != 0 || caught != 2) return 1;
  std::puts("ok");
}

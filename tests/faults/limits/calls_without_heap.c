// With no memory at all, each call gives an error and no C++ exception. Afterwards they all work.

#include <kmem.h>
#include <poll.h>
#include <signal.h>
#include <threadimp.h>

#include "tests/faults/limits/memory.h"

static void block(const void* input, void* output) {}
static void work(size_t index, void* argument) {}
static void nothing(intptr_t p1, intptr_t p2, intptr_t p3) {}

static int error_of(const void* made) { return made != NULL ? 0 : errno; }

static void make_calls(int expected) {
  static const int kSignal = SIGUSR1;
  CHECK(error_of(Thread_Create(nothing, 0, 0, 0)) == expected);
  CHECK(error_of(Thread_Create_Static(1 << 20, nothing, 0, 0, 0)) == expected);
  CHECK(error_of(Thread_Mutex_New()) == expected);
  CHECK(error_of(Thread_Semaphore_New(0)) == expected);
  CHECK(error_of(Thread_Channel_New(1, 8)) == expected);
  CHECK(error_of(Thread_Core_Channel_New(1, 8)) == expected);
  CHECK(error_of(Thread_Signals_New(&kSignal, 1)) == expected);
  CHECK(Thread_Sleep(1) == expected);
  CHECK(Thread_Attach_Fd(500) == expected);
  CHECK(Thread_Set_Helper_Limit(4) == 0);
  CHECK(Thread_Call_Blocking(block, NULL, NULL, 0, NULL, 0, -1) == expected);
  Thread_Workers* workers = Thread_Workers_Start(NULL, work, NULL);
  CHECK((workers != NULL ? Thread_Workers_Join(workers, -1) : errno) == expected);
}

int main(void) {
  unsetenv("GTHREAD_LANES");  // The limits below leave no room for them.
  CHECK(dup2(STDERR_FILENO, 500) == 500);
  allow_only(4 << 20);
  // Starting fails at each of its allocations in turn.
  void* heap = use_up_heap();
  CHECK(STACK_DEALLOCATE_(&heap) != 0);
  int error = 0;
  while (heap != NULL && (error = Thread_Module_Init(NULL)) == ENOMEM) {
    void* next = *(void**)heap;
    free(heap);
    heap = next;
  }
  free_all(heap);
  allow_only(4 << 20);
  CHECK(error == 0 || (error == ENOMEM && Thread_Module_Init(NULL) == 0));

  heap = use_up_heap();
  make_calls(ENOMEM);
  free_all(heap);
  allow_only(1L << 40);
  make_calls(0);
  puts("ok");
}

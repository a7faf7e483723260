// Threads are created until memory runs out, and only then wait, each with a 256-byte buffer. None
// of them may be lost: neither under a limit, nor when the addresses below 2 GiB are used up.

#include <pthread.h>
#include <sys/mman.h>
#include <threadimp.h>

#include "tests/faults/limits/memory.h"

static long waiting;

static void connection(intptr_t p1, intptr_t p2, intptr_t p3) {
  volatile char buffer[256];
  buffer[0] = 1;
  ++waiting;
  Thread_Suspend();
  buffer[1] = buffer[0];
}

static void fill_and_run(void) {
  long created = waiting = 0;
  while (Thread_Create(connection, 0, 0, 0) != NULL) ++created;
  CHECK(errno == ENOMEM && created > 10000);
  Thread_Dispatch();
  CHECK(waiting == created);
}

static void* with_few_low_addresses(void* unused) {
  const Thread_Module_Options options = {sizeof options, 0, THREAD_MODULE_LOW_ADDRESSES};
  CHECK(mmap(NULL, 900 << 20, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_32BIT, -1, 0) !=
        MAP_FAILED);
  CHECK(Thread_Module_Init(&options) == 0);
  fill_and_run();
  return NULL;
}

int main(void) {
  pthread_t low;
  CHECK(pthread_create(&low, NULL, with_few_low_addresses, NULL) == 0);
  CHECK(pthread_join(low, NULL) == 0);

  CHECK(Thread_Module_Init(NULL) == 0);
  allow_only(100 << 20);
  fill_and_run();
  puts("ok");
}

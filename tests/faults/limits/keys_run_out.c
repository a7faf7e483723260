// A program that has taken every key can still lock, make blocking calls and start workers.

#include <threadimp.h>

#include "tests/faults/check.h"

static Thread_Key last_key;
static int destroyed;

static void count(void* value) { ++destroyed; }
static void block(const void* input, void* output) {}
static void work(size_t index, void* argument) {}

static void use_the_package(intptr_t p1, intptr_t p2, intptr_t p3) {
  CHECK(Thread_Data_Set(last_key, &destroyed) == 0);
  Thread_Mutex* mutex = Thread_Mutex_New();
  CHECK(Thread_Mutex_Lock(mutex, -1) == 0 && Thread_Mutex_Unlock(mutex) == 0);
  Thread_Mutex_Free(mutex);
  CHECK(Thread_Call_Blocking(block, NULL, NULL, 0, NULL, 0, -1) == 0);

  Thread_Workers_Options options = THREAD_WORKERS_OPTIONS_INIT;
  options.count = 1;
  Thread_Workers* workers = Thread_Workers_Start(&options, work, NULL);
  CHECK(workers != NULL && Thread_Workers_Join(workers, -1) == 0);
  Thread_Workers_Free(workers);
}

int main(void) {
  CHECK(Thread_Module_Init(NULL) == 0);
  for (int i = 0; i < THREAD_KEYS_MAX; ++i) CHECK(Thread_Key_Create(&last_key, count) == 0);
  CHECK(Thread_Key_Create(&last_key, count) == EAGAIN);
  CHECK(Thread_Create_Static(65536, use_the_package, 0, 0, 0) && Thread_Run() == 0);
  CHECK(destroyed == 1 && Thread_Key_Create(&last_key, count) == EAGAIN);
  puts("ok");
}

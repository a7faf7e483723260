/* A shared object with threads of its own. */

#include <stdio.h>
#include <threadimp.h>

static void answer(intptr_t semaphore, intptr_t p2, intptr_t p3) {
  puts("plugin posts");
  Thread_Semaphore_Post((Thread_Semaphore*)semaphore);
  if (Thread_Semaphore_Wait((Thread_Semaphore*)semaphore, -1) == 0) puts("plugin woke");
}

static void nap(intptr_t p1, intptr_t p2, intptr_t p3) {
  if (Thread_Sleep(1) == 0) puts("plugin slept");
}

ThreadImp* plugin_start(Thread_Semaphore* semaphore) {
  return Thread_Create(answer, (intptr_t)semaphore, 0, 0);
}

int plugin_run_alone(void) {
  return Thread_Module_Init(NULL) != 0 || Thread_Create(nap, 0, 0, 0) == NULL || Thread_Run() != 0;
}

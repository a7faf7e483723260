/* waitforexit_syncrun gives the code of the caller's own latest child, or of none. */

#include <C-kern/api/task/syncrun.h>
#include <C-kern/api/task/syncthread.h>
#include <threadimp.h>

#include "tests/faults/check.h"

static syncrun_t srun;
static int code;

static int child(syncthread_t* thread, uint32_t signal) {
  exitthread_syncrun(&srun, (int)(intptr_t)thread->state);
}

static int parent(syncthread_t* thread, uint32_t signal) {
  handlesignal_syncthread(signal, continuelabel_syncrun(&srun), ONINIT, ONINIT, ONABORT);
ONINIT:
  CHECK(startthread_syncrun(&srun, child, (void*)1) == 0);
  ((void (*)(void))thread->state)();
  code = waitforexit_syncrun(&srun);
  exitthread_syncrun(&srun, 0);
ONABORT:
  code = -1;
  return 0;
}

static int code_after(void (*meanwhile)(void)) {
  code = 0;
  CHECK(startthread_syncrun(&srun, parent, (void*)meanwhile) == 0 && runall_syncrun(&srun) == 0);
  return code;
}

static void start_another(void) { CHECK(startthread_syncrun(&srun, child, (void*)2) == 0); }
static void fail_to_start(void) { CHECK(startthread_syncrun(&srun, NULL, NULL) == EINVAL); }
static void stranger(intptr_t p1, intptr_t p2, intptr_t p3) { start_another(); }

static void let_a_stranger_start_one(void) {
  CHECK(Thread_Module_Init(NULL) == 0 && Thread_Create(stranger, 0, 0, 0) != NULL);
  CHECK(Thread_Run() == 0);
}

int main(void) {
  CHECK(code_after(start_another) == 2);
  CHECK(code_after(fail_to_start) == -1);
  CHECK(code_after(let_a_stranger_start_one) == 1);
  puts("ok");
}

// A blocking call acts as if its caller had made it.

#define _GNU_SOURCE
#include <pthread.h>
#include <sched.h>
#include <spawn.h>
#include <stdatomic.h>
#include <threadimp.h>

#include "tests/faults/process/scenes.h"

static int call(Thread_Blocking_Proc* proc) {
  int output = 0;
  Thread_Module_Init(NULL);
  CHECK(Thread_Await_Blocking(proc, NULL, 0, &output, sizeof output) == 0);
  return output;
}

static char* const kCommand[] = {"sleep", "30", NULL};

static void by_spawn(const void* input, void* child) {
  CHECK(posix_spawnp(child, kCommand[0], NULL, NULL, kCommand, environ) == 0);
}

static void by_fork(const void* input, void* child) {
  if ((*(pid_t*)child = fork()) != 0) return;
  execvp(kCommand[0], kCommand);
  _exit(127);
}

static void helper_child_sigmask(void) {
  sigset_t mask;
  sigemptyset(&mask);
  sigaddset(&mask, SIGHUP);
  sigprocmask(SIG_SETMASK, &mask, NULL);
  for (int round = 0; round < 4; ++round) {
    const int number = round < 2 ? SIGTERM : SIGPIPE;
    signal(number, SIG_DFL);
    const pid_t child = call(round % 2 == 0 ? by_spawn : by_fork);
    CHECK(child > 0 && kill(child, SIGHUP) == 0 && kill(child, number) == 0);
    CHECK(end_of(child) == -number);
  }
}

static void write_to_nobody(const void* input, void* result) {
  int ends[2];
  CHECK(pipe(ends) == 0 && close(ends[0]) == 0);
  *(int*)result = (int)write(ends[1], "x", 1);
}

static void broken_pipe(void) {
  signal(SIGPIPE, SIG_DFL);
  CHECK(call(write_to_nobody) == -1 && errno == EPIPE);
  CHECK(signal(SIGPIPE, SIG_DFL) == SIG_DFL);
}

static atomic_int begun, released;

static void hold(const void* input, void* result) {
  ++begun;
  while (!released) usleep(500);
  **(int* const*)input = 7;
}

static void lend_local(intptr_t expected, intptr_t p2, intptr_t p3) {
  int local = 0;
  int* address = &local;
  CHECK(Thread_Await_Blocking(hold, &address, sizeof address, NULL, 0) == expected);
  CHECK(local == (expected == 0 ? 7 : 0));
}

static void broken_pipe_elsewhere(void) {
  int result;
  signal(SIGPIPE, SIG_DFL);
  Thread_Module_Init(NULL);
  Thread_Create_Static(65536, lend_local, 0, 0, 0);
  while (!begun) Thread_Sleep(500);
  write_to_nobody(NULL, &result);
}

static void cancelled_caller_waits(void) {
  Thread_Module_Init(NULL);
  Thread_Set_Helper_Limit(1);
  ThreadImp* running = Thread_Create_Static(65536, lend_local, 0, 0, 0);
  ThreadImp* queued = Thread_Create_Static(65536, lend_local, ECANCELED, 0, 0);
  Thread_Create(lend_local, EFAULT, 0, 0);
  do Thread_Sleep(500);
  while (!begun);
  Thread_Ready(running);
  Thread_Dispatch();
  Thread_Cancel(running);
  Thread_Cancel(queued);
  CHECK(Thread_Join(queued, -1) == 0 && Thread_Join(running, 20000) == ETIMEDOUT);
  released = 1;
  CHECK(Thread_Run() == 0 && begun == 1);
}

static void count_processors(const void* input, void* count) {
  cpu_set_t allowed;
  CHECK(sched_getaffinity(0, sizeof allowed, &allowed) == 0);
  *(int*)count = CPU_COUNT(&allowed);
}

static void ask_helper(size_t index, void* count) { *(int*)count = call(count_processors); }

static void pinned_caller(void) {
  int own = 0, helpers = 0;
  Thread_Workers_Options options = THREAD_WORKERS_OPTIONS_INIT;
  options.count = 1;
  options.flags = THREAD_WORKERS_PINNED;
  CHECK(Thread_Workers_Join(Thread_Workers_Start(&options, ask_helper, &helpers), -1) == 0);
  count_processors(NULL, &own);
  CHECK(helpers == own);
}

static void end_helper(const void* input, void* output) { pthread_exit(NULL); }
static void pthread_exit_in_call(void) { call(end_helper); }

static void fork_and_return(const void* input, void* child) { *(pid_t*)child = fork(); }
static void returning_in_child(void) { CHECK(end_of(call(fork_and_return)) == -SIGILL); }

int main(void) {
  SCENE(helper_child_sigmask, 0, "");
  SCENE(broken_pipe, 0, "");
  SCENE(broken_pipe_elsewhere, -SIGPIPE, "");
  SCENE(cancelled_caller_waits, 0, "");
  SCENE(pinned_caller, 0, "");
  SCENE(pthread_exit_in_call, -SIGILL, "pthread_exit");
  SCENE(returning_in_child, 0, "fork");
  return finish_scenes();
}

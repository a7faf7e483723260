// Each way that libc offers to end, fork, unwind or change stacks works inside a thread, or is
// named as the cause.

#define _GNU_SOURCE
#undef _FORTIFY_SOURCE  // Its longjmp has a check and a message of its own.
#include <pthread.h>
#include <setjmp.h>
#include <spawn.h>
#include <sys/mman.h>
#include <threadimp.h>
#include <ucontext.h>

#include "tests/faults/process/scenes.h"

static void (*action)(void);
static size_t stack_bytes;

static void act(intptr_t p1, intptr_t p2, intptr_t p3) { action(); }

static void stand_by(intptr_t p1, intptr_t p2, intptr_t p3) {
  volatile int local = 5;
  for (int turn = 0; turn < 3; ++turn) CHECK(Thread_Sleep(1000) == 0 && local == 5);
}

static jmp_buf in_master;

static void beside_another_thread(void) {
  Thread_Options options = THREAD_OPTIONS_INIT;
  options.stack_bytes = stack_bytes;
  CHECK(Thread_Module_Init(NULL) == 0 && Thread_Loop_Fd() >= 0);
  Thread_Create(stand_by, 0, 0, 0);
  Thread_Create_With(&options, act, 0, 0, 0);
  setjmp(in_master);
  CHECK(Thread_Run() == 0);
}

#define IN_THREAD(bytes, what, end, words) \
  (stack_bytes = (bytes), action = (what), play_scene(#what, beside_another_thread, end, words))

static void use_package(void) { CHECK(Thread_Sleep(1000) == 0); }

static void by_exit(void) {
  atexit(use_package);
  exit(7);
}
static void by_quick_exit(void) { quick_exit(7); }
static void by_underscore_exit(void) { _exit(7); }
static void by_exec(void) { execlp("sh", "sh", "-c", "exit 7", (char*)NULL); }
static void by_pthread_exit(void) { pthread_exit(NULL); }
static void by_pthread_cancel(void) {
  pthread_cancel(pthread_self());
  pthread_testcancel();
}

static void by_children(void) {
  char* const command[] = {"sh", "-c", "exit 7", NULL};
  pid_t child = fork();
  if (child == 0) {
    use_package();
    _exit(7);
  }
  CHECK(end_of(child) == 7);
  if ((child = vfork()) == 0) _exit(7);
  CHECK(end_of(child) == 7);
  CHECK(posix_spawnp(&child, "sh", NULL, NULL, command, environ) == 0 && end_of(child) == 7);
  CHECK(system("exit 7") == 7 << 8 && pclose(popen("exit 7", "r")) == 7 << 8);
  use_package();
}

static void by_daemon(void) {
  int ends[2];
  char byte = 0;
  CHECK(pipe(ends) == 0);
  const pid_t child = fork();
  if (child == 0) {
    CHECK(daemon(0, 0) == 0);
    use_package();
    _exit(Thread_Write(ends[1], "x", 1, -1) != 1);
  }
  close(ends[1]);
  CHECK(end_of(child) == 0 && Thread_Read(ends[0], &byte, 1, -1) == 1);
}

static sigjmp_buf in_thread;
static void jump_back(int number) { siglongjmp(in_thread, 1); }

static void by_jump_within(void) {
  const struct sigaction handler = {.sa_handler = jump_back, .sa_flags = SA_ONSTACK};
  sigaction(SIGUSR1, &handler, NULL);
  if (sigsetjmp(in_thread, 1) == 0) {
    use_package();
    raise(SIGUSR1);
    _exit(1);
  }
  use_package();
}

static void by_jump_to_master(void) { longjmp(in_master, 1); }

enum { kContextBytes = 256 << 10 };
static char far_stack[kContextBytes];
static char* context_stack = far_stack;

static void on_other_stack(void (*function)(void)) {
  static ucontext_t here, there;
  getcontext(&there);
  there.uc_stack = (stack_t){.ss_sp = context_stack, .ss_size = kContextBytes};
  there.uc_link = &here;
  makecontext(&there, function, 0);
  CHECK(swapcontext(&here, &there) == 0);
}

static void do_nothing(void) {}
static void wait_long(void) { CHECK(Thread_Sleep(50000) == 0); }
static void by_context(void) {
  on_other_stack(do_nothing);
  use_package();
}
static void by_waiting_in_context(void) { on_other_stack(wait_long); }

static void context_in_a_shared_lane(void) {
  const Thread_Module_Options options = {sizeof options, 0, THREAD_MODULE_LANES(2)};
  CHECK(Thread_Module_Init(&options) == 0);
  action = by_waiting_in_context;
  Thread_Create(act, 0, 0, 0);
  for (int count = 0; count < 3; ++count) Thread_Create(stand_by, 0, 0, 0);
  Thread_Run();
}

static void* be_master(void* unused) {
  beside_another_thread();
  return NULL;
}

static void context_just_below(void) {
  enum { kBytes = 8 << 20 };
  pthread_attr_t attributes;
  pthread_t thread;
  context_stack =
      mmap(NULL, 2 * kBytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  pthread_attr_init(&attributes);
  pthread_attr_setstack(&attributes, context_stack + kBytes, kBytes);
  stack_bytes = 0;
  action = by_waiting_in_context;
  CHECK(pthread_create(&thread, &attributes, be_master, NULL) == 0 &&
        pthread_join(thread, NULL) == 0);
}

static void pthread_exit_in_main(void) {
  Thread_Module_Init(NULL);
  Thread_Create(stand_by, 0, 0, 0);
  pthread_exit(NULL);
}

static Thread_Workers* start_two(Thread_Worker_Proc* proc, void* argument) {
  Thread_Workers_Options options = THREAD_WORKERS_OPTIONS_INIT;
  options.count = 2;
  Thread_Module_Init(NULL);
  return Thread_Workers_Start(&options, proc, argument);
}

static void end_kernel_thread(size_t index, void* argument) { pthread_exit(NULL); }
static void pthread_exit_in_worker(void) {
  Thread_Workers_Join(start_two(end_kernel_thread, NULL), -1);
}

static void take_items(size_t index, void* channel) {
  char item;
  while (Thread_Core_Channel_Receive(channel, &item, -1) == 0) continue;
}

static int joined = -1;
static void join(intptr_t workers, intptr_t p2, intptr_t p3) {
  joined = Thread_Workers_Join((Thread_Workers*)workers, -1);
}

static void fork_with_workers(void) {
  Thread_Core_Channel* items = Thread_Core_Channel_New(0, 1);
  Thread_Workers* workers = start_two(take_items, items);
  Thread_Create(join, (intptr_t)workers, 0, 0);
  Thread_Dispatch();
  for (int round = 0; round < 20; ++round) {
    CHECK(Thread_Core_Channel_Send(items, "x", -1) == 0);
    const pid_t child = fork();
    if (child == 0) {
      alarm(20);
      CHECK(Thread_Run() == 0 && joined == ECHILD);
      CHECK(Thread_Core_Channel_Send(items, "x", -1) == ECHILD);
      Thread_Workers_Cancel(workers);
      CHECK(Thread_Workers_Join(workers, -1) == ECHILD);
      Thread_Workers_Free(workers);
      workers = start_two(take_items, items);
      CHECK(Thread_Core_Channel_Send(items, "x", -1) == 0);
      Thread_Core_Channel_Close(items);
      _exit(Thread_Workers_Join(workers, -1));
    }
    CHECK(end_of(child) == 0);
  }
  Thread_Workers_Cancel(workers);
  CHECK(Thread_Run() == 0 && joined == 0);
}

static void* send_in_order(void* channel) {
  for (long item = 0; Thread_Core_Channel_Send(channel, &item, -1) == 0;) ++item;
  return NULL;
}

// Each child finds the buffer whole, wherever the sender was.
static void fork_beside_a_stream(void) {
  Thread_Core_Channel* channel = Thread_Core_Channel_New(1 << 16, sizeof(long));
  pthread_t sender;
  CHECK(pthread_create(&sender, NULL, send_in_order, channel) == 0);
  for (long round = 0, next = 0, item = 0; round < 20; ++round) {
    for (const long end = next + 20000; next < end; ++next) {
      CHECK(Thread_Core_Channel_Receive(channel, &item, -1) == 0 && item == next);
    }
    const pid_t child = fork();
    if (child == 0) {
      while (Thread_Core_Channel_Receive(channel, &item, 0) == 0) CHECK(item == next++);
      _exit(Thread_Core_Channel_Send(channel, &item, 0));
    }
    CHECK(end_of(child) == 0);
  }
  Thread_Core_Channel_Close(channel);
  CHECK(pthread_join(sender, NULL) == 0);
}

static void fork_and_end(size_t index, void* argument) {
  const pid_t child = fork();
  if (child != 0) CHECK(end_of(child) == 0);
}
static void fork_in_worker(void) {
  CHECK(Thread_Workers_Join(start_two(fork_and_end, NULL), -1) == 0);
}

int main(void) {
  enum { kStatic = 256 << 10 };
  for (size_t bytes = 0; bytes <= kStatic; bytes += kStatic) {
    IN_THREAD(bytes, by_exit, 7, "");
    IN_THREAD(bytes, by_quick_exit, 7, "");
    IN_THREAD(bytes, by_underscore_exit, 7, "");
    IN_THREAD(bytes, by_exec, 7, "");
    IN_THREAD(bytes, by_pthread_exit, 0, "pthread_exit");
    IN_THREAD(bytes, by_pthread_cancel, 0, "pthread_cancel");
    IN_THREAD(bytes, by_children, 0, "");
    IN_THREAD(bytes, by_daemon, 0, "");
    IN_THREAD(bytes, by_jump_within, 0, "");
    IN_THREAD(bytes, by_jump_to_master, -SIGILL, "longjmp");
    IN_THREAD(bytes, by_context, 0, "");
  }
  // A swapped thread is found out when another needs its place.
  unsetenv("GTHREAD_LANES");
  IN_THREAD(kStatic, by_waiting_in_context, 0, "");
  IN_THREAD(0, by_waiting_in_context, -SIGILL, "swapcontext");
  char above_origin[kContextBytes];
  context_stack = above_origin;
  IN_THREAD(0, by_waiting_in_context, -SIGILL, "swapcontext");
  SCENE(context_in_a_shared_lane, -SIGILL, "swapcontext");
  SCENE(context_just_below, -SIGILL, "swapcontext");
  SCENE(pthread_exit_in_main, 0, "call Thread_Run first");
  SCENE(pthread_exit_in_worker, -SIGILL, "pthread_exit");
  SCENE(fork_with_workers, 0, "");
  SCENE(fork_beside_a_stream, 0, "");
  SCENE(fork_in_worker, 0, "");
  return finish_scenes();
}

// Signal stacks and guards.

#define _GNU_SOURCE
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <threadimp.h>

#include "tests/faults/process/scenes.h"

static volatile size_t depth_bytes;

__attribute__((noinline)) static int descend(uintptr_t floor) {
  volatile char frame[512];
  frame[0] = 1;
  return (uintptr_t)frame < floor ? 0 : descend(floor) + frame[0];
}

static void handle(int number) {
  descend((uintptr_t)__builtin_frame_address(0) - depth_bytes);
  depth_bytes = 0;
}

static void handle_with(size_t bytes) {
  const struct sigaction action = {.sa_handler = handle, .sa_flags = SA_ONSTACK};
  depth_bytes = bytes;
  CHECK(sigaction(SIGUSR1, &action, NULL) == 0 && Thread_Module_Init(NULL) == 0);
  CHECK(raise(SIGUSR1) == 0 && depth_bytes == 0);
}

static void signal_onstack(void) { handle_with(2 << 20); }
static void endless_handler(void) { handle_with(1 << 30); }

// As qemu-user does, madvise reports success and does nothing.
static void ignore_advice(void) {
  struct sock_filter code[] = {
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_madvise, 0, 1),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | 0),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
  };
  const struct sock_fprog filter = {sizeof code / sizeof code[0], code};
  CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
  CHECK(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0);
}

// Goes past the stack and its reserve, but not past where the guard should be.
static void overrun(intptr_t p1, intptr_t p2, intptr_t p3) {
  Thread_Info info;
  Thread_Get_Info(NULL, &info, sizeof info);
  descend((uintptr_t)&info - info.stack_bytes - THREAD_STACK_RESERVE - 16384);
}

static void guard_advice_ignored(void) {
  ignore_advice();
  CHECK(Thread_Module_Init(NULL) == 0 && Thread_Create_Static(32768, overrun, 0, 0, 0) != NULL);
  Thread_Run();
}

int main(void) {
  SCENE(signal_onstack, 0, "");
  SCENE(endless_handler, -SIGSEGV, "a signal handler has used up the signal stack");
  SCENE(guard_advice_ignored, -SIGSEGV, "has used up its stack");
  return finish_scenes();
}

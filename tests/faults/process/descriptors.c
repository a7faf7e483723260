// The process's descriptors, and its sockets' options, keep their effect under the package.

#define _GNU_SOURCE
#include <fcntl.h>
#include <sys/socket.h>
#include <threadimp.h>

#include "tests/faults/process/scenes.h"

static char bytes[65536];

static int times_out(int fd) { return Thread_Read(fd, bytes, 1, 1000) < 0 && errno == ETIMEDOUT; }

static void closed_stdio(void) {
  int quiet[2];
  const int log = dup(STDERR_FILENO);
  CHECK(pipe(quiet) == 0);
  for (int fd = 0; fd <= 2; ++fd) close(fd);
  CHECK(Thread_Module_Init(NULL) == 0 && times_out(quiet[0]));
  for (int fd = 0; fd <= 2; ++fd) CHECK(dup(log) == fd);
  CHECK(times_out(quiet[0]) && fcntl(Thread_Loop_Fd(), F_GETFD) == FD_CLOEXEC);
}

static void closing_every_descriptor(void) {
  int quiet[2];
  closefrom(3);
  CHECK(Thread_Module_Init(NULL) == 0 && Thread_Loop_Fd() == 3);
  closefrom(3);
  CHECK(pipe(quiet) == 0);
  times_out(quiet[0]);
}

// Gives a loopback connection that can take no more.
static void connect_and_fill(int* near, int* far) {
  char address[THREAD_ADDRESS_MAX];
  CHECK(Thread_Module_Init(NULL) == 0);
  const int listener = Thread_Listen("127.0.0.1:0", 0);
  CHECK(Thread_Local_Address(listener, address, sizeof address) == 0);
  *near = Thread_Connect_To(address, -1);
  *far = Thread_Accept(listener, NULL, NULL, -1);
  while (Thread_Write(*near, bytes, sizeof bytes, 100000) > 0) continue;
  CHECK(errno == ETIMEDOUT);
}

static void close_it(intptr_t fd, intptr_t p2, intptr_t p3) { CHECK(Thread_Close((int)fd) == 0); }

static void linger_close(void) {
  int near, far;
  const struct linger linger = {1, 600};
  connect_and_fill(&near, &far);
  CHECK(setsockopt(near, SOL_SOCKET, SO_LINGER, &linger, sizeof linger) == 0);
  Thread_Cancel(Thread_Create(close_it, near, 0, 0));
  CHECK(Thread_Sleep(50000) == 0);
  CHECK(Thread_Next(NULL) != NULL && fcntl(near, F_GETFD) < 0);
  ssize_t count;
  while ((count = Thread_Read(far, bytes, sizeof bytes, -1)) > 0) continue;
  CHECK(count == 0 && Thread_Run() == 0);
}

static void socket_timeouts(void) {
  int near, far;
  const struct timeval brief = {0, 20000};
  connect_and_fill(&near, &far);
  CHECK(setsockopt(near, SOL_SOCKET, SO_RCVTIMEO, &brief, sizeof brief) == 0);
  CHECK(setsockopt(near, SOL_SOCKET, SO_SNDTIMEO, &brief, sizeof brief) == 0);
  for (int round = 0; round < 3; ++round) {
    int64_t began = Thread_Now();
    CHECK(Thread_Read(near, bytes, 1, -1) < 0 && errno == EAGAIN && Thread_Now() - began >= 20000);
    while (Thread_Write(near, bytes, sizeof bytes, -1) > 0) continue;
    CHECK(errno == EAGAIN);
    began = Thread_Now();
    CHECK(Thread_Read(near, bytes, 1, 60000) < 0 && errno == ETIMEDOUT &&
          Thread_Now() - began >= 60000);
    CHECK(Thread_Attach_Fd(near) == 0);
  }
}

int main(void) {
  SCENE(closed_stdio, 0, "");
  SCENE(closing_every_descriptor, -SIGILL, "closed behind its back");
  SCENE(linger_close, 0, "");
  SCENE(socket_timeouts, 0, "");
  return finish_scenes();
}

// A pool of threads waits for one descriptor. An event must not wake them all, and yet none may be
// left waiting, or time out, while there is something for it.

#include <poll.h>
#include <threadimp.h>

#include "tests/faults/check.h"

enum { kPool = 300 };

static int served;

static uint64_t switches(void) {
  Thread_Counters counters;
  Thread_Get_Counters(&counters, sizeof counters);
  return counters.switches;
}

static void acceptor(intptr_t listener, intptr_t p2, intptr_t p3) {
  CHECK(Thread_Close(Thread_Accept((int)listener, NULL, NULL, -1)) == 0);
  ++served;
}

static void reader(intptr_t fd, intptr_t timeout, intptr_t p3) {
  char byte = 0;
  served += Thread_Read((int)fd, &byte, 1, timeout) == 1;
}

static void onlooker(intptr_t fd, intptr_t p2, intptr_t p3) {
  Thread_Wait_Fd((int)fd, POLLPRI, -1);
}

static void start_pool(Thread_Proc* proc, int fd, intptr_t timeout) {
  served = 0;
  for (int i = 0; i < kPool; ++i) CHECK(Thread_Create(proc, fd, timeout, 0));
  Thread_Dispatch();
}

static void each_connection_wakes_one(void) {
  char address[THREAD_ADDRESS_MAX];
  const int listener = Thread_Listen("127.0.0.1:0", 0);
  CHECK(Thread_Local_Address(listener, address, sizeof address) == 0);
  start_pool(acceptor, listener, -1);
  const uint64_t before = switches();
  for (int i = 0; i < kPool; ++i) {
    const int fd = Thread_Connect_To(address, -1);
    CHECK(fd >= 0);
    while (served <= i) Thread_Dispatch();
    Thread_Close(fd);
  }
  CHECK(switches() - before < 20 * kPool);
  Thread_Close(listener);
}

static void readers_share(const int* ends) {
  static const char kBytes[kPool];
  // One edge, with enough for all.
  start_pool(reader, ends[0], -1);
  CHECK(write(ends[1], kBytes, kPool) == kPool);
  Thread_Dispatch();
  CHECK(served == kPool);

  // The same, noticed only when their time is up.
  start_pool(reader, ends[0], 200000);
  const int in_time = Thread_Next(NULL) != NULL && Thread_Loop_Timeout() > 100000;
  CHECK(write(ends[1], kBytes, kPool) == kPool && usleep(250000) == 0 && Thread_Run() == 0);
  CHECK(served == kPool || !in_time);
  char rest[kPool];
  Thread_Read(ends[0], rest, kPool, 0);

  // A waiter of another kind stands among them, and an urgent one at the back.
  ThreadImp* other = Thread_Create(onlooker, ends[0], 0, 0);
  start_pool(reader, ends[0], -1);
  const Thread_Options options = {sizeof options, NULL, 0, 1, THREAD_JOINABLE};
  ThreadImp* urgent = Thread_Create_With(&options, reader, ends[0], -1, 0);
  Thread_Dispatch();
  const uint64_t before = switches();
  for (int i = 0; i <= kPool; ++i) {
    CHECK(write(ends[1], kBytes, 1) == 1);
    Thread_Dispatch();
    CHECK(served == i + 1 && (i > 0 || Thread_Join(urgent, 0) == 0));
  }
  CHECK(switches() - before < 20 * kPool);
  Thread_Cancel(other);
  CHECK(Thread_Run() == 0);
}

int main(void) {
  int ends[2];
  CHECK(Thread_Module_Init(NULL) == 0 && pipe(ends) == 0);
  each_connection_wakes_one();
  readers_share(ends);
  CHECK(Thread_Attach_Fd(ends[0]) == 0);
  readers_share(ends);
  puts("ok");
}

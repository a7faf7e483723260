/* lwpSleepFd never takes a closed descriptor for a quiet one. */

#include <lwp.h>
#include <sys/time.h>

#include "tests/faults/check.h"

static int ends[2];
static int result;

/* The result, or errno negated. */
static int sleep_on(int flags, struct timeval* timeout) {
  const int ready = lwpSleepFd(ends[0], flags, timeout);
  return ready < 0 ? -errno : ready;
}

static void sleeper(void* timeout) { result = sleep_on(LWP_FD_READ, timeout); }

static struct lwpProc* start_sleeper(struct timeval* timeout) {
  result = 99;
  CHECK(pipe(ends) == 0);
  return lwpCreate(1, sleeper, 4096, 0, "sleeper", 0, NULL, timeout);
}

static int await_result(void) {
  while (result == 99) lwpYield();
  close(ends[1]);
  return result;
}

int main(void) {
  static void* context;
  CHECK(lwpInitSystem(1, &context, 0, NULL) != NULL);

  struct lwpProc* proc = start_sleeper(NULL);
  close(ends[0]), lwpWakeup(proc);
  CHECK(await_result() == -EBADF);

  CHECK(sleep_on(LWP_FD_READ, NULL) == -EBADF && sleep_on(0, NULL) == -EBADF);
  CHECK(sleep_on(LWP_FD_READ, &(struct timeval){0, 0}) == -EBADF);

  /* This sleep was over before the close. */
  proc = start_sleeper(NULL);
  lwpWakeup(proc), close(ends[0]);
  CHECK(await_result() == 0);

  start_sleeper(&(struct timeval){0, 300000});
  const int is_asleep = result == 99;
  close(ends[0]);
  CHECK(await_result() == (is_asleep ? -EBADF : 0));
  puts("ok");
}

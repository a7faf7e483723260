// Setting a timer costs about the same when nearly every tag is in use.

#include <stdio.h>
#include <stdlib.h>
#include <tal.h>
#include <time.h>

#include <cextdecs>

static double cpu_seconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
  return now.tv_sec + now.tv_nsec / 1e9;
}

static double run(int pending) {
  short tag;
  for (int i = 0; i < pending; ++i) SIGNALTIMEOUT(100000, , , &tag);
  const double start = cpu_seconds();
  for (int i = 0; i < 5000; ++i) {
    if (_status_ne(SIGNALTIMEOUT(100, , , &tag)) || _status_ne(CANCELTIMEOUT(tag))) exit(2);
  }
  const double seconds = cpu_seconds() - start;
  CANCELTIMEOUT(-1);
  printf("%d pending: %.4f s\n", pending, seconds);
  return seconds;
}

int main(void) {
  const double few = run(3276);
  if (run(32760) > 30 * few + 0.02) return 1;
  puts("ok");
  return 0;
}

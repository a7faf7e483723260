// A pool with ten times the holes costs about ten times the processor time, not a hundred times.

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include <cextdecs>

enum { MOST = 8000 };
static _Alignas(16) char pool[4 << 20];
static void *small[MOST], *large[MOST];

static double cpu_seconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
  return now.tv_sec + now.tv_nsec / 1e9;
}

static void* get(int size) {
  short error = 0;
  void* block = (void*)(intptr_t)POOL_GETSPACE_(pool, size, &error);
  if (error != 0) exit(2);
  return block;
}

static double run(int n) {
  const double start = cpu_seconds();
  if (POOL_DEFINE_(pool, sizeof pool) != 0) exit(2);
  for (int i = 0; i < n; ++i) {
    small[i] = get(32), get(8);
    large[i] = get(200), get(8);
  }
  for (int i = 0; i < n; ++i) POOL_PUTSPACE_(pool, large[i]);
  for (int i = 0; i < n; ++i) POOL_PUTSPACE_(pool, small[i]);
  for (int i = 0; i < n; ++i) get(200);
  const double seconds = cpu_seconds() - start;
  printf("%d holes of each size: %.4f s\n", n, seconds);
  return seconds;
}

int main(void) {
  const double few = run(MOST / 10);
  if (run(MOST) > 35 * few + 0.02) return 1;
  puts("ok");
  return 0;
}

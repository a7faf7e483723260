/* Three Rex threads tick at different rates, and report through a pipe to an I/O handler. */

#include <fcntl.h>
#include <lwp.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum { CLOCKS = 3, TICKS = 3, STACK = 4096 };

struct tick {
  int period, number;
};

static int ends[2];
static long start;

static long milliseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (now.tv_sec * 1000) + (now.tv_nsec / 1000000);
}

static void run_clock(int period) {
  for (struct tick tick = {period, 1}; tick.number <= TICKS; ++tick.number) {
    delayp(period * 1000L);
    if (write(ends[1], &tick, sizeof tick) < 0) exit(EXIT_FAILURE);
  }
}

/* One call may stand for several arrivals, so it reads all that there is. */
static void on_input(void* heard, int fd) {
  for (struct tick tick; read(fd, &tick, sizeof tick) > 0; signals(heard)) {
    printf("%d ms clock: tick %d at %ld ms\n", tick.period, tick.number, milliseconds() - start);
  }
}

int main(void) {
  static const int periods[CLOCKS] = {50, 20, 35};
  struct sem* heard = creats(0);
  if (!heard || !initlp(1) || pipe(ends) != 0) return EXIT_FAILURE;

  /* The original needed F_SETOWN and O_ASYNC. Here they do no harm. */
  fcntl(ends[0], F_SETOWN, getpid());
  fcntl(ends[0], F_SETFL, O_ASYNC | O_NONBLOCK);
  if (sigioset(ends[0], on_input, heard) != 0) return EXIT_FAILURE;

  start = milliseconds();
  for (int index = 0; index < CLOCKS; ++index) {
    if (!creatp(1, run_clock, STACK, periods[index], NULL, NULL)) return EXIT_FAILURE;
  }
  for (int count = 0; count < CLOCKS * TICKS; ++count) waits(heard);
  sigioclr(ends[0]);
  free(heard);
  return EXIT_SUCCESS;
}

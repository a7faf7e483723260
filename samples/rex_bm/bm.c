/* Times a Rex context switch, and a thread's creation with its exit, for one row of the table in
 * the Rex manual. `tools/run bench rex` measures the same beside peers. */

#include <lwp.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/utsname.h>
#include <time.h>

enum { SWITCHES = 1000000, CREATIONS = 100000, STACK = 4096 };

static int created;

static double microseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (now.tv_sec * 1e6) + (now.tv_nsec / 1e3);
}

static void take_turns(int turns) {
  while (turns-- > 0) yieldp();
}

static void count(void) { ++created; }

static double time_switch(void) {
  const double start = microseconds();
  if (!creatp(1, take_turns, STACK, SWITCHES / 2, NULL, NULL)) exit(EXIT_FAILURE);
  take_turns(SWITCHES / 2);
  return (microseconds() - start) / SWITCHES;
}

/* A child of equal priority has run, and ended, by the time that creatp returns. */
static double time_creation(void) {
  const double start = microseconds();
  while (created < CREATIONS) {
    if (!creatp(1, count, STACK, 0, NULL, NULL)) exit(EXIT_FAILURE);
  }
  return (microseconds() - start) / CREATIONS;
}

int main(void) {
  struct utsname system;
  if (!initlp(1) || uname(&system) != 0) return EXIT_FAILURE;
  const double ctxsw = time_switch();
  const double creat = time_creation();
  printf("%-8s %8s %8s  %s\n", "Arch", "ctxsw", "creat", "comment");
  printf("%-8s %8.4f %8.4f  %s\n", system.machine, ctxsw, creat, "microseconds");
  return EXIT_SUCCESS;
}

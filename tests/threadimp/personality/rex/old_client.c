/* A K&R client in coroutine style, with tiny stacks and globals of common names. */

#include <stdio.h>

#include "lwp.h"

extern struct pcb* currp;
extern struct pcb* creatp();
extern void free();

struct sem *s, *c, *full, *empty;
struct pcb* term;

/* clang-format off */
void none() { printf("none "); }

void one(n) int n; { printf("one=%d ", n); }

three(n, text, env)
int n; char *text; char *env;
{
  waits(c);
  printf("%d:%s:%s:%d:%.1f ", n, text, env, currp == term && getenvp(0) == env, 0.5);
  signals(s);
  destroyp(currp);
  yieldp();
  printf("undead ");
}

main()
{
  initlp(MAXTPRI);
  s = creats(0);
  c = creats(0);
  creatp(MAXTPRI - 1, none, 2048, 0, (char **)0, (char *)0);
  creatp(MAXTPRI - 1, one, 2048, 5, (char **)0, (char *)0);
  term = creatp(MAXTPRI - 1, three, 2048, 3, (char **)"text", "env");
  signals(c);
  waits(s);
  free(c);
  delayp(25);
  printf("main=%d ", getenvp(0) == 0);
  return 0;
}
/* clang-format on */

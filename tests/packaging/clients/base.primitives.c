/* A client of the bare primitives, with one static thread. */

#include <gthread.h>
#include <stdio.h>

static GThread_CB_Template master, thread;
static _Alignas(16) char stack[65536];

static void greet(void) { puts("ok"); }

static void finish(GThread_CB self) { GTHREAD_LONGJMP_(&master, 1, GTH_NULL_PROCADDR); }

int main(void) {
  if (GTHREAD_INITIALIZE_(GTHREAD_VERSION, &master) != GT_OK) return 1;
  if (GTHREAD_INITIATE_(&thread, &master, stack, sizeof stack, GTS_STATIC, greet, NULL, 0,
                        (GTH_FUNC)finish) != GT_OK) {
    return 1;
  }
  if (GTHREAD_SETJMP_(&master, GTH_NULL_PROCADDR) == 0) {
    GTHREAD_LONGJMP_(&thread, 1, GTH_NULL_PROCADDR);
  }
  return GTHREAD_TERMINATE_(&thread);
}

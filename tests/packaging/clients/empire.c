/* A thread finds its data in the context variable. */

#include <lwp.h>
#include <stdio.h>

static void* context;

static void greet(void* ud) {
  if (lwpGetUD(LwpCurrent) == ud) puts(context);
}

int main(void) {
  int no_signals[] = {0};
  lwpInitSystem(1, &context, 0, no_signals);
  return lwpCreate(1, greet, 65536, LWP_STACKCHECK, "greeter", 0, NULL, "ok") == NULL;
}

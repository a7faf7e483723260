/* Three threads add up ranges of numbers by recursion, and give way to each other at every level.
 * All of them run at the same addresses, yet each finds its own frames when it returns. */

#include <stdio.h>

#include "samples/paper_package/thread_package.h"

static void Yield(void) {
  Thread_Ready(CurThread);
  Thread_Suspend();
}

static int Sum(int From, int To) {
  /* volatile keeps the compiler from turning the recursion into a loop. */
  volatile int Term = From;
  int Rest;
  Yield();
  Rest = From < To ? Sum(From + 1, To) : 0;
  return Term + Rest;
}

static void Adder(int32 Name, int32 From, int32 To) {
  printf("%c starts\n", Name);
  printf("%c: %d + ... + %d = %d\n", Name, From, To, Sum(From, To));
}

static void Supervisor(int32 P1, int32 P2, int32 P3) {
  Thread* Slowest = Thread_Create(Adder, 'A', 1, 100);
  (void)P1, (void)P2, (void)P3;
  Thread_Create(Adder, 'B', -5, 3);
  Thread_Create(Adder, 'C', 10, 40);
  Thread_Await(Slowest);
  printf("the supervisor saw A end\n");
}

int main(void) {
  Thread_Module_Init();
  Thread_Create(Supervisor, 0, 0, 0);
  Thread_Dispatch();
  printf("the Undertaker disposed of %d threads\n", ThreadsDisposed);
  printf("swap areas grew %d times\n", SwapAreasGrown);
  return 0;
}

#include "samples/paper_package/thread_package.h"

#include <stdio.h>
#include <stdlib.h>

enum { FirstSwapBytes = GTHREAD_BYTES(128, 256), SwapSlack = 128 };

Thread* CurThread;
int ThreadsDisposed, SwapAreasGrown;

static GThread_CB_Template MainCB;
static ThreadList ReadyList, DeadThreadList;
static Thread* Undertaker;

static void Require(int Holds, const char* Trouble) {
  if (Holds) return;
  fprintf(stderr, "thread package: %s\n", Trouble);
  exit(EXIT_FAILURE);
}

static void* Allocate(size_t Bytes) {
  void* Block = calloc(1, Bytes);
  Require(Block != NULL, "out of memory");
  return Block;
}

static void Append(ThreadList* List, Thread* Th) {
  Th->CB.LinkNext = NULL;
  *(List->First == NULL ? &List->First : &List->Last->LinkNext) = &Th->CB;
  List->Last = &Th->CB;
}

static Thread* TakeFirst(ThreadList* List) {
  GThread_CB First = List->First;
  if (First != NULL) List->First = First->LinkNext;
  return (Thread*)First;
}

void Thread_Ready(Thread* Th) {
  if (!Th->IsReady) Append(&ReadyList, Th);
  Th->IsReady = 1;
}

int32 Thread_SwapOut(GThread_CB CTh) {
  if (GTH_STACK_USED_(CTh) > GTH_ALLOCATED_SIZE_(CTh)) {
    const int32 Length = GTH_STACK_USED_(CTh) + SwapSlack;
    free(GTH_ALLOCATED_BASE_(CTh));
    GTH_SET_ALLOCATION_(CTh, Allocate(Length), Length);
    ++SwapAreasGrown;
  }
  Require(GTH_STACK_SAVE_(CTh) == 0, "cannot save a stack");
  CurThread = NULL;
  GTHREAD_LONGJMP_(&MainCB, 1, GTH_NULL_PROCADDR);
}

static void Thread_SwapIn(GThread_CB NextThread) {
  Require(GTH_STACK_RESTORE_(NextThread) == 0, "cannot restore a stack");
  CurThread = (Thread*)NextThread;
  GTHREAD_LONGJMP_(NextThread, 1, GTH_NULL_PROCADDR);
}

void Thread_Dispatch(void) {
  Thread* NextThread;
  Require(CurThread == NULL, "Thread_Dispatch was called by a thread");
  /* Every thread that suspends comes back here, with a nonzero result. */
  if (GTHREAD_SETJMP_(&MainCB, GTH_NULL_PROCADDR) == 0) {
    if (GTHREAD_MAINCONTEXT_CHECK_(&MainCB) > 0) {
      /* This succeeds only once: in the call from Thread_Module_Init. */
      Require(GTHREAD_ORIGIN_SET_(&MainCB) == GT_OK, "the master is too deep");
      return;
    }
  }
  NextThread = TakeFirst(&ReadyList);
  if (NextThread == NULL) return;
  NextThread->IsReady = 0;
  GTHREAD_SWAPIN_SETUP_(&NextThread->CB, (GTH_FUNC)Thread_SwapIn);
}

Thread* Thread_Create(Thread_Proc* InitialProc, int32 P1, int32 P2, int32 P3) {
  Thread* Th = Allocate(sizeof *Th);
  int32 Args[3] = {P1, P2, P3};
  const int16 Error =
      GTHREAD_INITIATE_(&Th->CB, &MainCB, Allocate(FirstSwapBytes), FirstSwapBytes, GTS_SWAPPED,
                        (GTH_FUNC)InitialProc, Args, sizeof Args, (GTH_FUNC)Thread_Terminate);
  Require(Error == GT_OK, "cannot create a thread");
  Thread_Ready(Th);
  return Th;
}

void Thread_Await(Thread* Th) {
  Append(&Th->Waiters, CurThread);
  Thread_Suspend();
}

void Thread_Terminate(Thread* Th) {
  while (Th->Waiters.First != NULL) Thread_Ready(TakeFirst(&Th->Waiters));
  Append(&DeadThreadList, Th);
  Thread_Ready(Undertaker);
  Thread_Suspend();
}

static void Thread_Dispose(Thread* Th) {
  void* SwapArea = GTH_ALLOCATED_BASE_(&Th->CB);
  Require(GTHREAD_TERMINATE_(&Th->CB) == GT_OK, "cannot terminate a thread");
  free(SwapArea);
  free(Th);
  ++ThreadsDisposed;
}

/* A thread cannot free the storage that it still runs with, so this one does it afterwards. */
static void Undertaker_Main(int32 P1, int32 P2, int32 P3) {
  (void)P1, (void)P2, (void)P3;
  for (;;) {
    while (DeadThreadList.First != NULL) Thread_Dispose(TakeFirst(&DeadThreadList));
    Thread_Suspend();
  }
}

void Thread_Module_Init(void) {
  Require(GTHREAD_INITIALIZE_(GTHREAD_VERSION, &MainCB) == GT_OK, "wrong GThread version");
  GTHREAD_SWAPAREA_INVALIDATE(&MainCB);
  Thread_Dispatch();
  Undertaker = Thread_Create(Undertaker_Main, 0, 0, 0);
}

/* The white paper's thread package: swapped threads under an unthreaded master, on nothing but
 * <gthread.h>. The paper's ^ in a name is _ here. Any failure stops the program. */

#ifndef SAMPLES_PAPER_PACKAGE_THREAD_PACKAGE_H_
#define SAMPLES_PAPER_PACKAGE_THREAD_PACKAGE_H_

#include <gthread.h>

typedef struct {
  GThread_CB First, Last; /* Chained by LinkNext */
} ThreadList;

typedef struct {
  GThread_CB_Template CB;
  ThreadList Waiters; /* For this thread's end */
  int IsReady;
} Thread;

typedef void Thread_Proc(int32 P1, int32 P2, int32 P3);

extern Thread* CurThread; /* NULL in the master */
extern int ThreadsDisposed, SwapAreasGrown;

/* Thread_Dispatch must never be called from deeper than this was. */
void Thread_Module_Init(void);

/* The result is good until the thread ends. */
Thread* Thread_Create(Thread_Proc* InitialProc, int32 P1, int32 P2, int32 P3);

/* For the master: runs threads until none is ready. */
void Thread_Dispatch(void);

void Thread_Ready(Thread* Th);

/* Waits until someone calls Thread_Ready. A macro, so that it adds no frame to those saved. */
#define Thread_Suspend() ((void)GTHREAD_SETJMP_(&CurThread->CB, (GTH_FUNC)Thread_SwapOut))
int32 Thread_SwapOut(GThread_CB CTh);

/* Waits for Th to end. */
void Thread_Await(Thread* Th);

/* Ends Th, the running thread. Returning from InitialProc does the same. */
void Thread_Terminate(Thread* Th);

#endif /* SAMPLES_PAPER_PACKAGE_THREAD_PACKAGE_H_ */

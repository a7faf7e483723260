/* Creating, scheduling and ending threads. Part of <threadimp.h>. */

#ifndef THREADIMP_THREAD_H_
#define THREADIMP_THREAD_H_

#include <gthread.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A thread. It may be cast to GThread_CB, and is valid until it ends; if it is joinable, until it
 * has also been joined or detached. Calls fault on a thread of another kernel thread. */
typedef struct ThreadImp ThreadImp;

/* The thread ends when this returns. An exception that leaves it calls std::terminate. */
typedef void Thread_Proc(intptr_t p1, intptr_t p2, intptr_t p3);

/* The highest ready priority runs, and equals take turns. No thread is ever preempted. */
#define THREAD_PRIORITY_MIN (-8)
#define THREAD_PRIORITY_DEFAULT 0
#define THREAD_PRIORITY_MAX 7

/* Added to every static stack, for signal handlers and the package's own frames. */
#define THREAD_STACK_RESERVE 16384

#define THREAD_NAME_MAX 255

#define THREAD_JOINABLE 1  /* The handle outlives the thread: join or detach it, once. */
#define THREAD_OWN_FLOAT 2 /* Rounding mode and the like follow the thread; slower to switch. */
#define THREAD_SUSPENDED 4 /* It does not start until Thread_Ready or Thread_Cancel. */

/* Set `size` to sizeof the structure. Every other field has its default when it is 0. */
typedef struct Thread_Options {
  size_t size;
  const char* name;   /* Copied */
  size_t stack_bytes; /* 0 for a swapped thread */
  int priority;
  unsigned flags;
} Thread_Options;

#define THREAD_OPTIONS_INIT {sizeof(Thread_Options), NULL, 0, THREAD_PRIORITY_DEFAULT, 0}

/* ---- Creating ----
 * The new thread goes to the back of its priority, and the caller goes on. On failure the result
 * is NULL and errno is ENOMEM; EFAULT if an argument points into the calling swapped thread's
 * frames; ENAMETOOLONG; or EINVAL for a null proc, a bad option or a stack of 31 MiB or more. */

/* A swapped thread. It may use the whole master stack, and while it waits costs its live bytes. */
ThreadImp* Thread_Create(Thread_Proc* proc, intptr_t p1, intptr_t p2, intptr_t p3);

/* A thread with a guarded stack of its own, of at least stack_bytes. */
ThreadImp* Thread_Create_Static(size_t stack_bytes, Thread_Proc* proc, intptr_t p1, intptr_t p2,
                                intptr_t p3);

/* `options` may be NULL. */
ThreadImp* Thread_Create_With(const Thread_Options* options, Thread_Proc* proc, intptr_t p1,
                              intptr_t p2, intptr_t p3);

/* ---- Taking turns. Yield, Suspend and Terminate fault outside a thread. ---- */

/* NULL in the unthreaded master. */
ThreadImp* Thread_Current(void);

/* Goes to the back of the caller's priority. */
void Thread_Yield(void);

/* Waits for Thread_Ready or Thread_Cancel. It waits even if the caller is already cancelled. */
void Thread_Suspend(void);

/* Puts a waiting thread at the back of its priority; a wait other than Thread_Suspend ends with
 * EINTR. It has no effect on a ready or running thread, and is not remembered. Never switches. */
void Thread_Ready(ThreadImp* thread);

/* ---- Ending ---- */

/* Ends the calling thread. Its per-thread data is destroyed, but not its C++ locals. */
void Thread_Terminate(void) __attribute__((__noreturn__));

/* Waits for a thread to end. Any number may wait for one that is still alive. Returns 0, after
 * which the handle is gone; EDEADLK for the caller itself; or the result of a failed wait. */
int Thread_Join(ThreadImp* thread, int64_t timeout);

/* Gives up a joinable thread's handle without waiting. */
void Thread_Detach(ThreadImp* thread);

/* Asks a thread to end: its present wait and every later one return ECANCELED. Never switches. */
void Thread_Cancel(ThreadImp* thread);

/* Nonzero if the caller has been cancelled, and is not shielded. */
int Thread_Cancelled(void);

/* While the shield is up the caller's waits ignore cancellation, so that it can clean up. Returns
 * the previous setting. */
int Thread_Cancel_Shield(int up);

/* ---- Attributes. NULL stands for the caller. ---- */

int Thread_Priority(const ThreadImp* thread);

/* 0 or EINVAL. A ready thread goes to the back of its new priority. Never switches. */
int Thread_Set_Priority(ThreadImp* thread, int priority);

/* "" if it has none. Valid until the name is changed or the handle is gone. */
const char* Thread_Name(const ThreadImp* thread);

/* Copies the name; NULL removes it. 0, ENAMETOOLONG or ENOMEM. */
int Thread_Set_Name(ThreadImp* thread, const char* name);

#ifdef __cplusplus
}
#endif

#endif /* THREADIMP_THREAD_H_ */

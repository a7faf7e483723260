/* A group of kernel threads, each with a scheduler of its own. Part of <threadimp.h>. */

#ifndef THREADIMP_WORKERS_H_
#define THREADIMP_WORKERS_H_

#include <stddef.h>
#include <stdint.h>
#include <threadimp/module.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Any kernel thread may use it, with or without a scheduler. */
typedef struct Thread_Workers Thread_Workers;

/* Runs as a worker's first thread, a static one. The worker ends when all of its threads have. */
typedef void Thread_Worker_Proc(size_t index, void* argument);

#define THREAD_WORKERS_MAX 4096

/* Binds each worker to one of the caller's processors, in turn. */
#define THREAD_WORKERS_PINNED 1

/* Set `size` to sizeof the structure. Every other field has its default when it is 0. */
typedef struct Thread_Workers_Options {
  size_t size;
  size_t count;                        /* By default, the processors that the caller may run on */
  size_t stack_bytes;                  /* Of each first thread; 1 MiB by default */
  const Thread_Module_Options* module; /* For each Thread_Module_Init */
  uint64_t flags;
} Thread_Workers_Options;

#define THREAD_WORKERS_OPTIONS_INIT {sizeof(Thread_Workers_Options), 0, 0, NULL, 0}

/* Starts every worker or none. `options` may be NULL. On failure the result is NULL and errno is
 * EINVAL for a null proc or a bad option; EFAULT if `argument` points into the calling swapped
 * thread's frames; or says what ran out: EAGAIN, ENOMEM, EMFILE or ENFILE. */
Thread_Workers* Thread_Workers_Start(const Thread_Workers_Options* options,
                                     Thread_Worker_Proc* proc, void* argument);

size_t Thread_Workers_Count(const Thread_Workers* workers);

/* Cancels each worker's first thread, which decides what becomes of the others. Does not wait. */
void Thread_Workers_Cancel(Thread_Workers* workers);

/* Waits, as on a channel between cores, until every worker has ended. Returns 0; EDEADLK if they
 * have ended but one left threads that could never wake; ECHILD in the child of a fork, which has
 * no workers; or the result of a failed wait. Faults in one of the workers. */
int Thread_Workers_Join(Thread_Workers* workers, int64_t timeout);

/* Faults if a worker has not ended, except in the child of a fork. NULL is ignored. */
void Thread_Workers_Free(Thread_Workers* workers);

#ifdef __cplusplus
}
#endif

#endif /* THREADIMP_WORKERS_H_ */

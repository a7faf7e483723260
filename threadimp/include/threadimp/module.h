/* Starting the package and running its threads: the master's calls. Part of <threadimp.h>. */

#ifndef THREADIMP_MODULE_H_
#define THREADIMP_MODULE_H_

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Control blocks, swap areas and static stacks lie below 2 GiB. */
#define THREAD_MODULE_LOW_ADDRESSES 1
/* This scheduler installs no SIGSEGV handler and no signal stack, so a stack overflow gets no
 * report. GTHREAD_CRASH_HANDLER=off in the environment does the same for every scheduler. */
#define THREAD_MODULE_NO_CRASH_HANDLER 2
/* Swapped threads share n stacks and not one, so that those which are busy together are seldom
 * copied. Without this flag, GTHREAD_LANES in the environment gives n; the default is 1. */
#define THREAD_MODULE_LANES(n) ((uint64_t)(n) << 32)
#define THREAD_LANES_MAX 4096

/* Set `size` to sizeof the structure. Every other field has its default when it is 0. */
typedef struct Thread_Module_Options {
  size_t size;
  /* How much deeper than Thread_Module_Init the master may be when it lets threads run. It costs
   * that much of the stack that swapped threads share, and no memory. 64 KiB by default. */
  size_t cushion_bytes;
  uint64_t flags;
} Thread_Module_Options;

#define THREAD_MODULE_OPTIONS_INIT {sizeof(Thread_Module_Options), 0, 0}

/* Gives the calling kernel thread a scheduler, fixes its swap origin and creates its Undertaker.
 * The caller becomes the master. `options` may be NULL. Returns 0; EALREADY; ENOMEM; or EINVAL for
 * an unknown size or flag, too many lanes, or a cushion that the stack has no room for. Other calls
 * fault until this one has succeeded. The scheduler is released when its kernel thread ends, if it
 * is empty. */
int Thread_Module_Init(const Thread_Module_Options* options);

/* The next three fault inside a thread. While a swapped thread exists they also fault if they are
 * called from deeper than the cushion allows. */

/* Runs threads until none is ready, counting those whose timers or descriptors are due. It never
 * blocks. */
void Thread_Dispatch(void);

/* Runs threads, and blocks while they wait. Returns 0 once all have ended, or EDEADLK if those
 * that are left can never wake. They are left as they are, for Thread_Next to list. */
int Thread_Run(void);

/* ---- Inside another event loop ----
 * Wait until Thread_Loop_Fd() is readable or Thread_Loop_Timeout() has passed; call Thread_Step();
 * repeat. Ask for the timeout anew before each wait. */

/* Polls without blocking, and gives the ready threads a bounded number of turns. */
void Thread_Step(void);

/* A descriptor that belongs to the package, or -1 and errno. Ask again in the child of a fork. */
int Thread_Loop_Fd(void);

/* The time until the next deadline: 0 if there is work now, -1 if there is no deadline. */
int64_t Thread_Loop_Timeout(void);

#ifdef __cplusplus
}
#endif

#endif /* THREADIMP_MODULE_H_ */

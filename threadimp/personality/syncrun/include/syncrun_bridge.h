/* Runs a SyncRun instance among the threads of <threadimp.h>. This is not part of the original.
 *
 * One thread of the package serves the instance: it runs a pass, yields, and parks while there is
 * nothing to do. The two kinds of thread wake each other with the calls that they already have:
 *
 *   to wake a stackless thread   signalevent_syncrun, signalfirst_syncrun, signalall_syncrun
 *   to wake a stackful one       Thread_Semaphore_Post, Thread_Ready, any call that never switches
 *
 * A stackless thread that makes a waiting call of the package holds up its whole instance. All this
 * happens on one kernel thread. The package is initialised here if the program has not done it. */

#ifndef SYNCRUN_BRIDGE_H_
#define SYNCRUN_BRIDGE_H_

#include <stdbool.h>
#include <stdint.h>
#include <threadimp.h>

#include "C-kern/api/task/syncrun.h"
#include "C-kern/api/task/syncthread.h"
#include "C-kern/api/task/syncwait.h"

#ifdef __cplusplus
extern "C" {
#endif

/* The caller, which may be the master, serves the instance until it has no thread left or is freed,
 * and then gets 0. Any other result leaves the threads as they are: ECANCELED; EDEADLK, for the
 * master; EINPROGRESS if it is being served or run already; ENOMEM; or EFAULT if the instance is a
 * local of a swapped thread. Meanwhile startthread_syncrun refuses, with EFAULT, an argument that
 * points at the locals of another swapped thread. */
int serve_syncrun(syncrun_t* srun);

/* Creates a thread that does the same, and calls abortall_syncrun if it is cancelled. `options` may
 * be NULL. On failure: NULL, and in errno an error of serve_syncrun or Thread_Create_With. */
ThreadImp* spawn_syncrun(syncrun_t* srun, const Thread_Options* options);

/* Waits for a stackless thread, under the rules of waitforexit_syncrun. They give what Thread_Sleep
 * and Thread_Wait_Fd would: 0, ETIMEDOUT, EBADF, EINVAL, ENOMEM and so on. Times are microseconds,
 * and a negative timeout means none. */
#define sleep_syncrun(srun, duration) \
  SYNCRUN_INTERNAL_BRIDGE_WAIT(srun, syncrun_internal_sleep((srun), (duration), syncrun_label_))
#define waitforfd_syncrun(srun, fd, poll_events, timeout) \
  SYNCRUN_INTERNAL_BRIDGE_WAIT(                           \
      srun, syncrun_internal_wait_fd((srun), (fd), (poll_events), (timeout), syncrun_label_))

/* The rest serves the macros, and is not for clients. */

/* True if the thread must return; else the result is in retcode_syncrun already. */
bool syncrun_internal_sleep(syncrun_t* srun, int64_t duration, void* continuelabel);
bool syncrun_internal_wait_fd(syncrun_t* srun, int fd, short poll_events, int64_t timeout,
                              void* continuelabel);

#define SYNCRUN_INTERNAL_BRIDGE_WAIT(srun, must_return) \
  SYNCRUN_INTERNAL_WAIT(if (!(must_return)) goto syncrun_resume_, retcode_syncrun(srun))

#ifdef __cplusplus
}
#endif

#endif /* SYNCRUN_BRIDGE_H_ */

/* Backtraces of any thread, and a dump of all of them. Part of <threadimp.h>.
 *
 *   if (Thread_Run() == EDEADLK) Thread_Dump(STDERR_FILENO);
 *
 * A thread may be running, waiting on its own stack or copied out. Nothing here switches threads,
 * so writing to a full pipe stops them all. The text is for people, and its form may change. */

#ifndef THREADIMP_BACKTRACE_H_
#define THREADIMP_BACKTRACE_H_

#include <stddef.h>
#include <stdint.h>
#include <threadimp/thread.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Stores return addresses, innermost first, as backtrace(3) does, and returns how many. NULL stands
 * for the caller. A thread that has not started has one, just inside its procedure; one that has
 * ended has none. */
size_t Thread_Backtrace(const ThreadImp* thread, void** addresses, size_t capacity);

/* Writes the same with demangled names, a line for each frame but the scheduler's own. Returns 0 or
 * an errno value. */
int Thread_Write_Backtrace(const ThreadImp* thread, int fd);

/* Writes the name, state, wait, live bytes and backtrace of the master and of every thread of this
 * kernel thread. Threads with the same state and backtrace make one entry, the rarest first.
 * Returns 0, ENOMEM or the error of the write. */
int Thread_Dump(int fd);

/* The same as a string, which the caller frees with free. NULL and ENOMEM on failure. */
char* Thread_Dump_Text(void);

/* From now on the signal makes this scheduler, and each one made later, write to `fd`: at once the
 * backtrace of a thread that is running, and at its next switch or poll the dump. It replaces the
 * signal's action. Returns 0; EBADF; ENOMEM; or EINVAL for a signal that cannot be caught, or one
 * that reports a crash. GTHREAD_DUMP=USR1, USR2 or QUIT in the environment does this for stderr. */
int Thread_Dump_On_Signal(int number, int fd);

/* From now on, when this scheduler or one made later has neither switched nor been idle for `limit`
 * microseconds, a kernel thread writes the running thread's name and backtrace to `fd`: once, and
 * while the stall lasts. A limit of 0 ends the reports. Returns 0; EINVAL for any other limit below
 * 1000; EBADF; ENOMEM; or EAGAIN. GTHREAD_STALL_MS=N in the environment does this for stderr. */
int Thread_Report_Stalls(int64_t limit, int fd);

#ifdef __cplusplus
}
#endif

#endif /* THREADIMP_BACKTRACE_H_ */

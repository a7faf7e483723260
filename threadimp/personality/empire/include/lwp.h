/* The LWP library of the Empire game server, on the thread package.
 * See docs/lwp/reference/empire.md.
 *
 * Threads are never preempted. Each priority is a FIFO, and a reschedule runs the head of the
 * highest. Every reschedule serves signals and sleepers; descriptors are served when no thread of
 * priority 1 or more is ready.
 *
 * Calls fault before lwpInitSystem, and on another kernel thread; only locks and semaphores may be
 * created earlier. An "oops" is one line on stderr, after which the program goes on. */

#ifndef LWP_H
#define LWP_H

#include <sys/time.h>

/* Flags of a thread. */
#define LWP_STACKCHECK 0x1 /* Check guard bands at each reschedule, and abort() on damage */
#define LWP_PRINT 0x2      /* Trace its scheduling on stdout */

/* For lwpSleepFd. */
#define LWP_FD_READ 0x1
#define LWP_FD_WRITE 0x2

/* Priorities are 0 to 7, and larger runs first. Others are clamped. */
#define LWP_MAX_PRIO 8

#ifdef __cplusplus
extern "C" {
#endif

/* A thread. Its handle stays usable until 1,024 more threads have ended after it. */
struct lwpProc;
struct lwp_rwlock;
struct lwpSem;

/* The running thread; NULL before lwpInitSystem. */
extern struct lwpProc* LwpCurrent;

/* Makes the caller the thread "Main", with a priority of at least 1. From now on each switch stores
 * the incoming thread's ud in *ctxp, and the signals in `sig`, which ends with 0, are caught for
 * lwpSigWait. NULL if out of memory. */
struct lwpProc* lwpInitSystem(int prio, void** ctxp, int flags, int sig[]);

/* Queues a thread that calls entry(ud), and yields. `size` is a minimum, `name` is copied, and
 * argc and argv are unused. NULL if out of memory. */
struct lwpProc* lwpCreate(int prio, void (*entry)(void*), int size, int flags, char* name, int argc,
                          char** argv, void* ud);

/* Ends the caller, which may be main. */
void lwpExit(void);

/* Ends a thread without switching; the caller itself runs on until its next reschedule. */
void lwpTerminate(struct lwpProc* proc);

/* Sends the caller to the back of its priority, and reschedules. */
void lwpYield(void);

/* Sets the caller's priority, yields if it went down, and returns the old one. */
int lwpSetPriority(int prio);

/* Gives up the processor until fd is ready (1), or until the timeout or lwpWakeup (0). The timeout
 * may be NULL. Returns -1 and EBADF if fd is not open, or another thread sleeps on it. */
int lwpSleepFd(int fd, int flags, struct timeval* timeout);

/* Gives up the processor until time() has reached `until` (0), or until lwpWakeup (-1). */
int lwpSleepUntil(time_t until);

/* Ends either of those sleeps. Otherwise it does nothing and is not remembered. Never switches. */
void lwpWakeup(struct lwpProc* proc);

/* Returns a caught signal, first waiting for one if need be; or -1 if another thread is waiting. */
int lwpSigWait(void);

/* NULL stands for the caller. */
void* lwpGetUD(struct lwpProc* proc);
void lwpSetUD(struct lwpProc* proc, char* ud);

/* The library keeps a copy of the name. */
char* lwpName(struct lwpProc* proc);
void lwpSetName(struct lwpProc* proc, char* name);

/* Read-write locks prefer writers, serve each kind in order of arrival, and have no owner. Unlock
 * hands the lock over, and yields if that is to a higher priority. Unlocking a free lock, or
 * destroying a held one, is an oops. Create returns NULL if out of memory. */
struct lwp_rwlock* lwp_rwlock_create(char* name);
void lwp_rwlock_destroy(struct lwp_rwlock* rwlock);
void lwp_rwlock_rdlock(struct lwp_rwlock* rwlock);
void lwp_rwlock_wrlock(struct lwp_rwlock* rwlock);
void lwp_rwlock_unlock(struct lwp_rwlock* rwlock);

/* The counting semaphores of older versions. One is a single block from malloc, or NULL. lwpSignal
 * readies the oldest waiter, and yields if that has a higher priority. */
struct lwpSem* lwpCreateSem(char* name, int count);
void lwpSignal(struct lwpSem* sem);
void lwpWait(struct lwpSem* sem);

#ifdef __cplusplus
}
#endif

#endif /* LWP_H */

/* Mutexes and condition variables. Part of <threadimp.h>.
 *
 * Threads are never preempted, so a mutex is needed only where its holder may wait or yield. Each
 * object may be made before Thread_Module_Init. It belongs to the first kernel thread that uses it,
 * and faults on any other. */

#ifndef THREADIMP_MUTEX_H_
#define THREADIMP_MUTEX_H_

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct Thread_Mutex Thread_Mutex;

/* NULL and ENOMEM on failure. */
Thread_Mutex* Thread_Mutex_New(void);

/* The caller holds the mutex if the result is 0, and only then. Otherwise it is EDEADLK if the
 * caller holds it already; EOWNERDEAD, from then on, if a thread has ended while holding it;
 * ENOMEM; or the result of a failed wait. */
int Thread_Mutex_Lock(Thread_Mutex* mutex, int64_t timeout);

/* Hands it to the longest waiter. 0, or EPERM if the caller does not hold it. Never switches. */
int Thread_Mutex_Unlock(Thread_Mutex* mutex);

/* Faults if it is held, has waiters, or is in use by Thread_Condition_Wait. NULL is ignored. */
void Thread_Mutex_Free(Thread_Mutex* mutex);

typedef struct Thread_Condition Thread_Condition;

/* NULL and ENOMEM on failure. */
Thread_Condition* Thread_Condition_New(void);

/* Unlocks `mutex`, which may be NULL, waits for a signal, and locks it again however long that
 * takes. Returns 0, which is never spurious, or the result of a failed wait. After EPERM (the
 * caller did not hold the mutex) and EOWNERDEAD the caller does not hold it. */
int Thread_Condition_Wait(Thread_Condition* condition, Thread_Mutex* mutex, int64_t timeout);

/* Wake the longest waiter, and all waiters. Neither is remembered, and neither switches. */
void Thread_Condition_Signal(Thread_Condition* condition);
void Thread_Condition_Broadcast(Thread_Condition* condition);

/* Faults if it has waiters. NULL is ignored. */
void Thread_Condition_Free(Thread_Condition* condition);

#ifdef __cplusplus
}
#endif

#endif /* THREADIMP_MUTEX_H_ */

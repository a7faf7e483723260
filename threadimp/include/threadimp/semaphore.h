/* Counting semaphores. Part of <threadimp.h>. */

#ifndef THREADIMP_SEMAPHORE_H_
#define THREADIMP_SEMAPHORE_H_

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* It belongs to the first kernel thread that waits or posts, and faults on any other. */
typedef struct Thread_Semaphore Thread_Semaphore;

/* Works before Thread_Module_Init. NULL and ENOMEM, or EINVAL for a negative count. */
Thread_Semaphore* Thread_Semaphore_New(long count);

/* Takes a unit, waiting for one if need be. 0, or the result of a failed wait. */
int Thread_Semaphore_Wait(Thread_Semaphore* semaphore, int64_t timeout);

/* Hands a unit to the longest waiter, or keeps it if there is none. Never switches. */
void Thread_Semaphore_Post(Thread_Semaphore* semaphore);

/* Faults if it has waiters. NULL is ignored. */
void Thread_Semaphore_Free(Thread_Semaphore* semaphore);

#ifdef __cplusplus
}
#endif

#endif /* THREADIMP_SEMAPHORE_H_ */

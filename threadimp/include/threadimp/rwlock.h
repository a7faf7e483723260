/* Read-write locks. Part of <threadimp.h>. */

#ifndef THREADIMP_RWLOCK_H_
#define THREADIMP_RWLOCK_H_

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Readers and writers are served in one order of arrival, and neighbouring readers together, so
 * neither kind starves. A reader that locks again therefore waits behind any writer that has come
 * meanwhile. The lock belongs to the first kernel thread that uses it, and faults on any other. */
typedef struct Thread_RwLock Thread_RwLock;

/* Works before Thread_Module_Init. NULL and ENOMEM on failure. */
Thread_RwLock* Thread_RwLock_New(void);

/* The caller holds the lock if the result is 0, and only then. Otherwise it is EDEADLK if the
 * caller is the writer; EOWNERDEAD, from then on, if a writer has ended while holding it; ENOMEM;
 * or the result of a failed wait. */
int Thread_RwLock_Read(Thread_RwLock* lock, int64_t timeout);
int Thread_RwLock_Write(Thread_RwLock* lock, int64_t timeout);

/* 0, or EPERM if there is no reader. Readers are counted, not named. Never switches. */
int Thread_RwLock_Unlock_Read(Thread_RwLock* lock);

/* 0, or EPERM if the caller is not the writer. Never switches. */
int Thread_RwLock_Unlock_Write(Thread_RwLock* lock);

/* Faults if it is held or has waiters. NULL is ignored. */
void Thread_RwLock_Free(Thread_RwLock* lock);

#ifdef __cplusplus
}
#endif

#endif /* THREADIMP_RWLOCK_H_ */

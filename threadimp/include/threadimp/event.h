/* Events: flags that threads can wait for. Part of <threadimp.h>. */

#ifndef THREADIMP_EVENT_H_
#define THREADIMP_EVENT_H_

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* It belongs to the first kernel thread that uses it, and faults on any other. */
typedef struct Thread_Event Thread_Event;

/* Not set at first. Works before Thread_Module_Init. NULL and ENOMEM on failure. */
Thread_Event* Thread_Event_New(void);

/* 0 once it is set, or the result of a failed wait. */
int Thread_Event_Wait(Thread_Event* event, int64_t timeout);

/* Wakes every waiter, even if it is reset before they run. Never switches. */
void Thread_Event_Set(Thread_Event* event);

void Thread_Event_Reset(Thread_Event* event);
int Thread_Event_Is_Set(Thread_Event* event);

/* Faults if it has waiters. NULL is ignored. */
void Thread_Event_Free(Thread_Event* event);

#ifdef __cplusplus
}
#endif

#endif /* THREADIMP_EVENT_H_ */

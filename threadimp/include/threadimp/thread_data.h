/* Per-thread data. A C or C++ thread_local is shared by all threads of a scheduler; this is not.
 * Part of <threadimp.h>. */

#ifndef THREADIMP_THREAD_DATA_H_
#define THREADIMP_THREAD_DATA_H_

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

#define THREAD_KEYS_MAX 1024

typedef unsigned Thread_Key;

/* Makes a key for the whole process, even before Thread_Module_Init. When a thread ends, it calls
 * `destructor`, if there is one, on its value, if that is not NULL. A destructor may wait, and may
 * set values, which get up to three more rounds. Returns 0, or EAGAIN when no key is left. */
int Thread_Key_Create(Thread_Key* key, void (*destructor)(void* value));

/* The caller's value, at first NULL. The master has values too, which are never destroyed. */
void* Thread_Data_Get(Thread_Key key);

/* 0, ENOMEM, or EINVAL for an unknown key. */
int Thread_Data_Set(Thread_Key key, void* value);

#ifdef __cplusplus
}
#endif

#endif /* THREADIMP_THREAD_DATA_H_ */

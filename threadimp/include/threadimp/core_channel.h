/* Bounded channels between kernel threads. Part of <threadimp.h>.
 *
 * Any kernel thread may make any of these calls, but not from a signal handler. Where there is a
 * scheduler only the calling thread waits, and its wait never counts as a deadlock. Where there is
 * none, the kernel thread blocks. In all else they are the calls of <threadimp/channel.h>. */

#ifndef THREADIMP_CORE_CHANNEL_H_
#define THREADIMP_CORE_CHANNEL_H_

#include <stddef.h>
#include <stdint.h>
#include <threadimp/channel.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct Thread_Core_Channel Thread_Core_Channel;

Thread_Core_Channel* Thread_Core_Channel_New(size_t capacity, size_t item_size);

/* A scheduler needs descriptors to wait here, so these two may also return EMFILE or ENFILE. In
 * the child of a fork that has lost running workers, and has started none, they return ECHILD where
 * they would wait on a channel that it has inherited. */
int Thread_Core_Channel_Send(Thread_Core_Channel* channel, const void* item, int64_t timeout);
int Thread_Core_Channel_Receive(Thread_Core_Channel* channel, void* item, int64_t timeout);

void Thread_Core_Channel_Close(Thread_Core_Channel* channel);
size_t Thread_Core_Channel_Count(Thread_Core_Channel* channel);
void Thread_Core_Channel_Free(Thread_Core_Channel* channel);

#ifdef __cplusplus
}
#endif

#endif /* THREADIMP_CORE_CHANNEL_H_ */

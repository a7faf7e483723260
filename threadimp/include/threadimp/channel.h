/* Bounded channels between the threads of one scheduler. Part of <threadimp.h>.
 *
 * Items are copied in and out, so they may be the locals of swapped threads. A call that fails has
 * sent or received nothing. */

#ifndef THREADIMP_CHANNEL_H_
#define THREADIMP_CHANNEL_H_

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* It belongs to the first kernel thread that uses it, and faults on any other. */
typedef struct Thread_Channel Thread_Channel;

/* An item size which says that each item is a pointer. Sending one that points into the calling
 * swapped thread's frames then fails with EFAULT. */
#define THREAD_POINTER_ITEMS 0

/* The most that one item, or a channel's whole buffer, may take. */
#define THREAD_CHANNEL_BYTES_MAX 0x40000000

/* With a capacity of 0, each send waits for its receiver. Works before Thread_Module_Init. NULL and
 * ENOMEM, or EINVAL past the limit. */
Thread_Channel* Thread_Channel_New(size_t capacity, size_t item_size);

/* 0; EPIPE if it is closed; EFAULT; ENOMEM; or the result of a failed wait. */
int Thread_Channel_Send(Thread_Channel* channel, const void* item, int64_t timeout);

/* 0; EPIPE if it is closed and empty; ENOMEM; or the result of a failed wait. */
int Thread_Channel_Receive(Thread_Channel* channel, void* item, int64_t timeout);

/* Waiters get EPIPE, and what is in the buffer can still be received. It may be called again.
 * Never switches. */
void Thread_Channel_Close(Thread_Channel* channel);

/* The items in its buffer. */
size_t Thread_Channel_Count(Thread_Channel* channel);

/* Faults if it has waiters. NULL is ignored. */
void Thread_Channel_Free(Thread_Channel* channel);

/* ---- Waiting on several ----
 * <threadimp/select.h> waits for other things too. */

#define THREAD_CHANNEL_RECEIVE 1
#define THREAD_CHANNEL_SEND 2

#define THREAD_CHANNEL_CASES_MAX 65536

typedef struct Thread_Channel_Case {
  Thread_Channel* channel; /* A case with NULL is passed over */
  int operation;
  void* item;
} Thread_Channel_Case;

/* Carries out exactly one case: the first in the array that need not wait, or else the first to
 * become possible. Returns that case's result (0, EPIPE or EFAULT), with its index in *chosen.
 * Otherwise *chosen is `count`, and the result is that of a failed wait; ENOMEM; or EINVAL for too
 * many cases, an unknown operation, or a wait to both send and receive on one channel. */
int Thread_Channel_Select(const Thread_Channel_Case* cases, size_t count, size_t* chosen,
                          int64_t timeout);

#ifdef __cplusplus
}
#endif

#endif /* THREADIMP_CHANNEL_H_ */

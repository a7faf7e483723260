/* Waiting for the first of several things of any kind. Part of <threadimp.h>.
 *
 *   Thread_Case cases[] = {{THREAD_CASE_RECEIVE, jobs, &job},
 *                          {THREAD_CASE_DESCRIPTOR, NULL, NULL, fd, POLLIN}};
 *   Thread_Select(cases, 2, &chosen, 1000000);
 *
 * The cases and their items may be the locals of a swapped thread. */

#ifndef THREADIMP_SELECT_H_
#define THREADIMP_SELECT_H_

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A case of each kind does what the call beside it does with `object` and `item`. */
#define THREAD_CASE_RECEIVE 1      /* Thread_Channel_Receive */
#define THREAD_CASE_SEND 2         /* Thread_Channel_Send */
#define THREAD_CASE_CORE_RECEIVE 3 /* Thread_Core_Channel_Receive */
#define THREAD_CASE_CORE_SEND 4    /* Thread_Core_Channel_Send */
#define THREAD_CASE_EVENT 5        /* Thread_Event_Wait */
#define THREAD_CASE_SIGNAL 6       /* Thread_Signals_Wait */
#define THREAD_CASE_END 7          /* Thread_Join, except that the handle is not used up */
#define THREAD_CASE_DESCRIPTOR 8   /* Thread_Wait_Fd, with `fd` and `poll_events` */
#define THREAD_CASE_DEFAULT 9      /* Nothing: it is always ready */

/* A case whose object is NULL, or whose descriptor is negative, is passed over. */
typedef struct Thread_Case {
  int kind;
  void* object;
  void* item;
  int fd;
  short poll_events;
} Thread_Case;

/* Carries out exactly one case: the first in the array that need not wait, or else the first to
 * become possible. Returns that case's result, with its index in *chosen. Otherwise *chosen is
 * `count`, and the result is that of a failed wait; what ran out, such as ENOMEM or EMFILE; ECHILD
 * as for a core channel; or EINVAL for more than THREAD_CHANNEL_CASES_MAX cases, an unknown kind,
 * or a wait to both send and receive on one channel. */
int Thread_Select(const Thread_Case* cases, size_t count, size_t* chosen, int64_t timeout);

#ifdef __cplusplus
}
#endif

#endif /* THREADIMP_SELECT_H_ */

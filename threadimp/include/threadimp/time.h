/* The clock, sleeping, and waiting for a descriptor. Part of <threadimp.h>. */

#ifndef THREADIMP_TIME_H_
#define THREADIMP_TIME_H_

#include <poll.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Microseconds on the clock that timeouts use. It never goes back. */
int64_t Thread_Now(void);

/* Sleepers wake in the order of their deadlines, and equals in the order of their calls. The
 * result is 0 once the time has come; ECANCELED; EINTR; ENOMEM; or EINVAL if it is negative. */
int Thread_Sleep(int64_t duration);
int Thread_Sleep_Until(int64_t time);

/* Waits until poll(2) would report one of poll_events, an error or a hang-up on `fd`, which may be
 * of any kind, blocking or not. Any number of threads may wait for one descriptor. Returns 0; EBADF
 * if it is not open or Thread_Close closes it; the result of a failed wait; or the error of
 * epoll_ctl(2). */
int Thread_Wait_Fd(int fd, short poll_events, int64_t timeout);

#ifdef __cplusplus
}
#endif

#endif /* THREADIMP_TIME_H_ */

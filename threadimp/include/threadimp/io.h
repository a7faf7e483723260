/* Reading and writing sockets, pipes and terminals, while only the calling thread waits. Part of
 * <threadimp.h>.
 *
 * Each call acts as the system call of its name does on a blocking descriptor, and fails as it
 * does, with -1 and errno. Besides that call's errors there are those of a failed wait (ETIMEDOUT,
 * ECANCELED, and EINTR for Thread_Ready, never for a signal), and EBADF if Thread_Close closes the
 * descriptor meanwhile. None raises SIGPIPE. A timeout covers the whole call. A call with none
 * obeys the socket's SO_RCVTIMEO or SO_SNDTIMEO, and then fails with EAGAIN.
 *
 * The calling thread makes the system call itself, so a buffer may be a local of a swapped thread.
 * Descriptors may be blocking or not. A disk file is always ready, and holds up every thread while
 * it is read: see <threadimp/blocking.h>.
 *
 * A call may let other threads run even if its descriptor is ready, unless its timeout is 0. */

#ifndef THREADIMP_IO_H_
#define THREADIMP_IO_H_

#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#ifdef __cplusplus
extern "C" {
#endif

/* These return as soon as any bytes have moved. */
ssize_t Thread_Read(int fd, void* buffer, size_t size, int64_t timeout);
ssize_t Thread_Write(int fd, const void* buffer, size_t size, int64_t timeout);

/* These go on until all have, and return how many did. If that is less than `size`, errno says why,
 * and is 0 at the end of the input. */
size_t Thread_Read_All(int fd, void* buffer, size_t size, int64_t timeout);
size_t Thread_Write_All(int fd, const void* buffer, size_t size, int64_t timeout);

/* As close(2), and ends this scheduler's waits for `fd` with EBADF. It works without a
 * scheduler. It switches only for a socket that SO_LINGER gives time: then the caller waits as
 * close(2) would, even if it is cancelled, while other threads run. */
int Thread_Close(int fd);

/* Promises that this kernel thread will call Thread_Close or Thread_Detach_Fd on `fd` before it is
 * closed in any other way, and that it will not be made blocking or given a socket timeout. Waits
 * for it then need no system call of their own. Returns 0, EBADF, EMFILE or ENOMEM. */
int Thread_Attach_Fd(int fd);

/* Takes back the promise, and ends the waits for `fd` with EBADF. The descriptor stays open. */
void Thread_Detach_Fd(int fd);

#ifdef __cplusplus
}
#endif

#endif /* THREADIMP_IO_H_ */

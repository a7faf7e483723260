/* The calls that need no more than the process's descriptor in place of 0, 1 or 2. */

#include "stand_ins.h"

/* The descriptor is the first argument. The others, and the result, pass through in the
 * registers that they came in. */
#define FORWARD(name)                                                                \
  long resident_real_##name(int, long, long, long, long, long);                      \
  STAND_IN long forward_##name(int fd, long, long, long, long, long) __asm__(#name); \
  long forward_##name(int fd, long a, long b, long c, long d, long e) {              \
    return REAL(name)(resident_descriptor(fd), a, b, c, d, e);                       \
  }

FORWARD(dup)
FORWARD(fchmod)
FORWARD(fcntl)
FORWARD(fcntl64)
FORWARD(fdatasync)
FORWARD(flock)
FORWARD(fstat)
FORWARD(fstat64)
FORWARD(fsync)
FORWARD(ftruncate)
FORWARD(ftruncate64)
FORWARD(getpeername)
FORWARD(getsockname)
FORWARD(getsockopt)
FORWARD(ioctl)
FORWARD(isatty)
FORWARD(lseek)
FORWARD(lseek64)
FORWARD(posix_fadvise)
FORWARD(posix_fadvise64)
FORWARD(pread)
FORWARD(pread64)
FORWARD(pwrite)
FORWARD(pwrite64)
FORWARD(recv)
FORWARD(recvfrom)
FORWARD(recvmsg)
FORWARD(send)
FORWARD(sendmsg)
FORWARD(sendto)
FORWARD(setsockopt)
FORWARD(tcdrain)
FORWARD(tcflush)
FORWARD(tcgetattr)
FORWARD(tcsetattr)
FORWARD(ttyname)

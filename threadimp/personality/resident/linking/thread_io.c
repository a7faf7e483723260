/* The thread package's I/O calls, on descriptors 0 to 2. */

#include <errno.h>
#include <poll.h>

#include "stand_ins.h"

ssize_t Thread_Read(int fd, void* buffer, size_t size, int64_t timeout);
ssize_t Thread_Write(int fd, const void* buffer, size_t size, int64_t timeout);
size_t Thread_Read_All(int fd, void* buffer, size_t size, int64_t timeout);
size_t Thread_Write_All(int fd, const void* buffer, size_t size, int64_t timeout);
int Thread_Wait_Fd(int fd, short events, int64_t timeout);
int Thread_Close(int fd);

DECLARE_REAL(Thread_Read);
DECLARE_REAL(Thread_Write);
DECLARE_REAL(Thread_Read_All);
DECLARE_REAL(Thread_Write_All);
DECLARE_REAL(Thread_Wait_Fd);
DECLARE_REAL(Thread_Close);

ssize_t Thread_Read(int fd, void* buffer, size_t size, int64_t timeout) {
  if (resident_reads_stream(fd)) return resident_read(fd, buffer, size);
  return REAL(Thread_Read)(resident_descriptor(fd), buffer, size, timeout);
}

ssize_t Thread_Write(int fd, const void* buffer, size_t size, int64_t timeout) {
  if (resident_writes_stream(fd)) return resident_write(fd, buffer, size);
  return REAL(Thread_Write)(resident_descriptor(fd), buffer, size, timeout);
}

size_t Thread_Read_All(int fd, void* buffer, size_t size, int64_t timeout) {
  size_t done = 0;
  while (done < size && resident_reads_stream(fd)) {
    const ssize_t more = resident_read(fd, (char*)buffer + done, size - done);
    if (more == 0) errno = 0;
    if (more <= 0) return done;
    done += more;
  }
  if (done > 0 && done == size) return done;
  return done +
         REAL(Thread_Read_All)(resident_descriptor(fd), (char*)buffer + done, size - done, timeout);
}

size_t Thread_Write_All(int fd, const void* buffer, size_t size, int64_t timeout) {
  if (resident_writes_stream(fd)) return resident_write(fd, buffer, size) < 0 ? 0 : size;
  return REAL(Thread_Write_All)(resident_descriptor(fd), buffer, size, timeout);
}

int Thread_Wait_Fd(int fd, short events, int64_t timeout) {
  if ((events & POLLIN) != 0 && resident_reads_stream(fd)) return 0;
  return REAL(Thread_Wait_Fd)(resident_descriptor(fd), events, timeout);
}

int Thread_Close(int fd) {
  return resident_is_standard(fd) ? resident_close(fd) : REAL(Thread_Close)(fd);
}

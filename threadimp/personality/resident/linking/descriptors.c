/* The system calls that a program may make on descriptors 0 to 2. */

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio_ext.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/uio.h>
#include <unistd.h>

#include "stand_ins.h"

DECLARE_REAL(close);
DECLARE_REAL(dup2);
DECLARE_REAL(dup3);
DECLARE_REAL(fcntl);
DECLARE_REAL(fdopen);
DECLARE_REAL(mmap);
DECLARE_REAL(poll);
DECLARE_REAL(read);
DECLARE_REAL(readv);
DECLARE_REAL(sendfile);
DECLARE_REAL(setvbuf);
DECLARE_REAL(write);
DECLARE_REAL(writev);

/* ---- Reading ---- */

static size_t bytes_read_ahead(FILE* stream) {
  return __freading(stream) ? stream->_IO_read_end - stream->_IO_read_ptr : 0;
}

static FILE* stream_of(int fd) { return resident_is_standard(fd) ? resident_standard[fd] : NULL; }

/* What the host has read ahead comes first. */
bool resident_reads_stream(int fd) {
  FILE* stream = stream_of(fd);
  return stream != NULL && (resident_stream_descriptor(stream) < 0 || bytes_read_ahead(stream) > 0);
}

ssize_t resident_read(int fd, void* buffer, size_t size) {
  if (!resident_reads_stream(fd)) return REAL(read)(resident_descriptor(fd), buffer, size);
  FILE* stream = resident_standard[fd];
  if (size == 0) return 0;
  /* It waits for one byte, and takes only as many more as came with it. */
  if (fread(buffer, 1, 1, stream) == 0) return feof(stream) ? 0 : -1;
  const size_t ahead = bytes_read_ahead(stream);
  return 1 + (ssize_t)fread((char*)buffer + 1, 1, ahead < size - 1 ? ahead : size - 1, stream);
}

STAND_IN ssize_t read(int fd, void* buffer, size_t size) { return resident_read(fd, buffer, size); }

/* What read becomes under _FORTIFY_SOURCE. */
_Noreturn void __chk_fail(void);

STAND_IN ssize_t __read_chk(int fd, void* buffer, size_t size, size_t room) {
  if (size > room) __chk_fail();
  return resident_read(fd, buffer, size);
}

STAND_IN ssize_t readv(int fd, const struct iovec* parts, int count) {
  if (!resident_reads_stream(fd)) return REAL(readv)(resident_descriptor(fd), parts, count);
  ssize_t total = 0;
  for (int index = 0; index < count; ++index) {
    if (total > 0 && bytes_read_ahead(resident_standard[fd]) == 0) break;
    const ssize_t size = resident_read(fd, parts[index].iov_base, parts[index].iov_len);
    if (size < 0) return total > 0 ? total : -1;
    total += size;
    if ((size_t)size < parts[index].iov_len) break;
  }
  return total;
}

/* ---- Writing ---- */

/* It flushes, so that what the host has printed comes first. */
bool resident_writes_stream(int fd) {
  FILE* stream = stream_of(fd);
  if (stream == NULL) return false;
  resident_flush();
  return resident_stream_descriptor(stream) < 0;
}

ssize_t resident_write(int fd, const void* buffer, size_t size) {
  if (!resident_writes_stream(fd)) return REAL(write)(resident_descriptor(fd), buffer, size);
  FILE* stream = resident_standard[fd];
  return fwrite(buffer, 1, size, stream) == size && fflush(stream) == 0 ? (ssize_t)size : -1;
}

STAND_IN ssize_t write(int fd, const void* buffer, size_t size) {
  return resident_write(fd, buffer, size);
}

STAND_IN ssize_t writev(int fd, const struct iovec* parts, int count) {
  if (!resident_writes_stream(fd)) return REAL(writev)(resident_descriptor(fd), parts, count);
  ssize_t total = 0;
  for (int index = 0; index < count; ++index) {
    const ssize_t size = resident_write(fd, parts[index].iov_base, parts[index].iov_len);
    if (size < 0) return total > 0 ? total : -1;
    total += size;
  }
  return total;
}

int resident_real___vdprintf_chk(int fd, int level, const char* format, va_list list);
int __vfprintf_chk(FILE* stream, int level, const char* format, va_list list);

/* What vdprintf becomes under _FORTIFY_SOURCE. Level 0 checks nothing. */
STAND_IN int __vdprintf_chk(int fd, int level, const char* format, va_list list) {
  if (!resident_writes_stream(fd)) {
    return REAL(__vdprintf_chk)(resident_descriptor(fd), level, format, list);
  }
  const int size = __vfprintf_chk(resident_standard[fd], level, format, list);
  return fflush(resident_standard[fd]) == 0 ? size : -1;
}

STAND_IN int __dprintf_chk(int fd, int level, const char* format, ...) {
  WITH_ARGUMENTS(format, const int size = __vdprintf_chk(fd, level, format, arguments));
  return size;
}

STAND_IN int vdprintf(int fd, const char* format, va_list list) {
  return __vdprintf_chk(fd, 0, format, list);
}

STAND_IN int dprintf(int fd, const char* format, ...) {
  WITH_ARGUMENTS(format, const int size = __vdprintf_chk(fd, 0, format, arguments));
  return size;
}

/* ---- Closing and redirecting ---- */

/* Which of the three the program means by `fd`, which may have come from fileno; or -1. */
static int standard_number(int fd) {
  if (fd < 0 || !resident_is_inside()) return -1;
  if (fd <= 2) return fd;
  for (int number = 0; number <= 2; ++number) {
    FILE* stream = resident_standard[number];
    if (stream != NULL && resident_stream_descriptor(stream) == fd) return number;
  }
  return -1;
}

int resident_close(int fd) {
  const int number = standard_number(fd);
  if (number < 0) return REAL(close)(fd);
  if (resident_standard[number] == NULL) return REAL(close)(-1);
  resident_flush();
  resident_redirect(number, NULL);
  return 0;
}

STAND_IN int close(int fd) { return resident_close(fd); }

/* A stream of the invocation's own, on a copy of `fd`, to be its standard stream `number`. */
static FILE* stream_on_copy(int fd, int number) {
  const int copy = REAL(fcntl)(fd, F_DUPFD_CLOEXEC, 3);
  if (copy < 0) return NULL;
  const int access = REAL(fcntl)(copy, F_GETFL) & O_ACCMODE;
  const bool reads = access == O_RDONLY || (access == O_RDWR && number == 0);
  FILE* stream = REAL(fdopen)(copy, reads ? "r" : "w");
  if (stream == NULL) REAL(close)(copy);
  if (stream != NULL && number == 2) REAL(setvbuf)(stream, NULL, _IONBF, 0);
  return resident_own_stream(stream, 0);
}

static bool redirect(int from, int number) {
  resident_flush();
  FILE* stream = resident_is_standard(from) ? resident_standard[from] : NULL;
  if (stream == NULL) stream = stream_on_copy(resident_descriptor(from), number);
  if (stream != NULL) resident_redirect(number, stream);
  return stream != NULL;
}

STAND_IN int dup2(int from, int to) {
  const int number = standard_number(to);
  if (number < 0) return REAL(dup2)(resident_descriptor(from), to);
  return redirect(from, number) ? to : -1;
}

STAND_IN int dup3(int from, int to, int flags) {
  const int number = standard_number(to);
  if (number < 0) return REAL(dup3)(resident_descriptor(from), to, flags);
  return redirect(from, number) ? to : -1;
}

/* ---- The rest only need the right descriptor ---- */

STAND_IN void* mmap(void* address, size_t size, int protection, int flags, int fd, off_t offset) {
  if ((flags & MAP_ANONYMOUS) == 0) fd = resident_descriptor(fd);
  return REAL(mmap)(address, size, protection, flags, fd, offset);
}

STAND_IN ssize_t sendfile(int to, int from, off_t* offset, size_t size) {
  if (resident_is_standard(to)) resident_flush();
  return REAL(sendfile)(resident_descriptor(to), resident_descriptor(from), offset, size);
}

STAND_IN void* mmap64(void*, size_t, int, int, int, off_t) __attribute__((alias("mmap")));
STAND_IN ssize_t sendfile64(int, int, off_t*, size_t) __attribute__((alias("sendfile")));

STAND_IN int poll(struct pollfd* entries, nfds_t count, int timeout) {
  bool has_standard = false;
  for (nfds_t at = 0; at < count; ++at) has_standard |= resident_is_standard(entries[at].fd);
  if (!has_standard) return REAL(poll)(entries, count, timeout);

  struct pollfd* real = calloc(count, sizeof *real);
  if (real == NULL) return -1;
  for (nfds_t at = 0; at < count; ++at) {
    const struct pollfd asked = entries[at];
    const bool is_ready = (asked.events & POLLIN) != 0 && resident_reads_stream(asked.fd);
    entries[at].revents = is_ready ? POLLIN : 0;
    real[at] = (struct pollfd){is_ready ? -1 : resident_descriptor(asked.fd), asked.events, 0};
    if (is_ready) timeout = 0;
  }
  int ready = REAL(poll)(real, count, timeout) < 0 ? -1 : 0;
  for (nfds_t at = 0; ready >= 0 && at < count; ++at) {
    entries[at].revents = (short)(entries[at].revents | real[at].revents);
    ready += entries[at].revents != 0;
  }
  free(real);
  return ready;
}

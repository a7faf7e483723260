/* The standard streams, and what descriptors 0 to 2 stand for. */

#include <errno.h>
#include <fcntl.h>
#include <stdio_ext.h>
#include <sys/mman.h>
#include <unistd.h>

#include "stand_ins.h"

DECLARE_REAL(close);
DECLARE_REAL(fcntl);
DECLARE_REAL(fileno);
DECLARE_REAL(open);
DECLARE_REAL(pread);
DECLARE_REAL(pwrite);

FILE* stdin;
FILE* stdout;
FILE* stderr;

FILE* resident_lent[3];
FILE* resident_standard[3];

/* For each lent stream that has no descriptor, a file that is made when one is needed. */
static struct Spool {
  int fd; /* 0 if there is none */
  off_t copied;
} spools[3];

bool resident_is_standard(int fd) { return fd >= 0 && fd <= 2 && resident_is_inside(); }

int resident_stream_descriptor(FILE* stream) {
  const int saved_errno = errno;
  const int fd = REAL(fileno)(stream);
  errno = saved_errno;
  return fd;
}

/* A copy of what is left to read. A stream that cannot go back keeps that, and seems empty. */
static int spool_input(FILE* stream) {
  const off_t position = ftello(stream);
  if (position < 0) return REAL(open)("/dev/null", O_RDONLY | O_CLOEXEC);
  int fd = memfd_create("input", MFD_CLOEXEC);
  char block[1024];
  size_t size = 0;
  for (off_t at = 0; fd >= 0 && (size = fread(block, 1, sizeof block, stream)) > 0;
       at += (off_t)size) {
    if (REAL(pwrite)(fd, block, size, at) == (ssize_t)size) continue;
    REAL(close)(fd);
    fd = -1;
  }
  (void)fseeko(stream, position, SEEK_SET);
  return fd;
}

static int spool_descriptor(int fd, FILE* stream) {
  /* Output and errors that go to one stream share a file, which keeps their order. */
  if (fd != 0 || stream != resident_lent[0]) fd = stream == resident_lent[1] ? 1 : 2;
  if (spools[fd].fd != 0) return spools[fd].fd;
  const int made = fd == 0 ? spool_input(stream) : memfd_create("output", MFD_CLOEXEC);
  if (made < 0) return -1;
  if (fd != 0) REAL(fcntl)(made, F_SETFL, O_APPEND);
  const int moved = REAL(fcntl)(made, F_DUPFD_CLOEXEC, 3);
  REAL(close)(made);
  if (moved < 0) return -1;
  resident_clean_up_at_end();
  return spools[fd].fd = moved;
}

int resident_descriptor(int fd) {
  if (!resident_is_standard(fd)) return fd;
  FILE* stream = resident_standard[fd];
  if (stream == NULL) return -1;
  const int own = resident_stream_descriptor(stream);
  return own >= 0 ? own : spool_descriptor(fd, stream);
}

static void copy_spool(struct Spool* spool, FILE* stream) {
  char block[1024];
  for (ssize_t size = 0; (size = REAL(pread)(spool->fd, block, sizeof block, spool->copied)) > 0;) {
    spool->copied += size;
    fwrite(block, 1, size, stream);
  }
  fflush(stream);
}

void resident_flush(void) {
  for (int fd = 1; fd <= 2; ++fd) {
    FILE* stream = resident_standard[fd];
    if (stream != NULL && __fpending(stream) > 0) fflush(stream);
    if (spools[fd].fd != 0) copy_spool(&spools[fd], resident_lent[fd]);
  }
}

static bool is_in_use(FILE* stream) {
  for (int fd = 0; fd <= 2; ++fd) {
    if (stream == resident_standard[fd] || stream == resident_lent[fd]) return true;
  }
  return false;
}

void resident_redirect(int fd, FILE* stream) {
  FILE** const variables[] = {&stdin, &stdout, &stderr};
  FILE* earlier = resident_standard[fd];
  resident_standard[fd] = stream;
  *variables[fd] = stream != NULL ? stream : resident_lent[fd];
  if (earlier != NULL && !is_in_use(earlier)) resident_close_stream(earlier, NULL);
}

static void clean_up(void) {
  resident_drop_handlers();
  resident_close_streams();
  for (int fd = 0; fd <= 2; ++fd) {
    if (spools[fd].fd == 0) continue;
    if (fd != 0 && !resident_forked) copy_spool(&spools[fd], resident_lent[fd]);
    REAL(close)(spools[fd].fd);
  }
}

void resident_clean_up_at_end(void) { resident_host->on_end(clean_up); }

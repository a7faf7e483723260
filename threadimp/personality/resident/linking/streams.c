/* The streams that an invocation opens, which are closed when it ends, and the calls that must
 * spare those that the host has lent. */

#include <errno.h>
#include <stdio_ext.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "stand_ins.h"

DECLARE_REAL(fclose);
DECLARE_REAL(fcloseall);
DECLARE_REAL(fdopen);
DECLARE_REAL(fileno);
DECLARE_REAL(fopen);
DECLARE_REAL(freopen);
DECLARE_REAL(fstat);
DECLARE_REAL(setvbuf);
DECLARE_REAL(tmpfile);

extern char resident_far_start[];
extern char resident_far_end[];

/* A program may have no far data of its own, and the section needs some to have flags. */
__attribute__((used, section("resident_far"))) static char far_anchor;

struct Opened {
  FILE* stream;
  int fd;
  dev_t device;
  ino_t inode;
  pid_t child;
  bool borrows_fd; /* From fdopen: the descriptor may be the host's. */
  struct Opened* earlier;
};

/* Newest first, like the list that the C library's fclose searches too. */
static struct Opened* opened;

static struct Opened forget(const FILE* stream) {
  struct Opened** link = &opened;
  while (*link != NULL && (*link)->stream != stream) link = &(*link)->earlier;
  if (*link == NULL) return (struct Opened){0};
  const struct Opened found = **link;
  free(*link);
  *link = found.earlier;
  return found;
}

static FILE* remember(struct Opened entry) {
  if (entry.stream == NULL || !(resident_is_inside() || resident_forked)) return entry.stream;
  struct stat file;
  entry.fd = REAL(fileno)(entry.stream);
  struct Opened* added = REAL(fstat)(entry.fd, &file) == 0 ? malloc(sizeof *added) : NULL;
  if (added == NULL) {
    if (entry.borrows_fd) entry.stream->_fileno = -1;
    REAL(fclose)(entry.stream);
    errno = ENOMEM;
    return NULL;
  }
  entry.device = file.st_dev;
  entry.inode = file.st_ino;
  entry.earlier = opened;
  *added = entry;
  opened = added;
  resident_clean_up_at_end();
  return entry.stream;
}

FILE* resident_own_stream(FILE* stream, pid_t child) {
  return remember((struct Opened){.stream = stream, .child = child});
}

int resident_close_stream(FILE* stream, pid_t* child) {
  const pid_t own_child = forget(stream).child;
  const int result = REAL(fclose)(stream);
  if (child != NULL) {
    *child = own_child;
  } else if (own_child != 0 && resident_is_inside()) {
    resident_host->abandon_child(own_child);
  }
  return result;
}

/* A library may have closed the stream unseen, and then its memory must not be touched. */
static bool is_still_open(const struct Opened* entry) {
  struct stat file;
  return REAL(fstat)(entry->fd, &file) == 0 && file.st_dev == entry->device &&
         file.st_ino == entry->inode;
}

static bool is_kept_in_far_data(const FILE* stream) {
  return memmem(resident_far_start, resident_far_end - resident_far_start, (const void*)&stream,
                sizeof(const FILE*)) != NULL;
}

void resident_flush_streams(void) {
  for (const struct Opened* entry = opened; entry != NULL; entry = entry->earlier) {
    if (is_still_open(entry) && __fpending(entry->stream) > 0) fflush(entry->stream);
  }
}

void resident_close_streams(void) {
  while (opened != NULL) {
    const struct Opened entry = forget(opened->stream);
    if (!is_still_open(&entry) || is_kept_in_far_data(entry.stream)) continue;
    if (entry.borrows_fd) {
      fflush(entry.stream);
      entry.stream->_fileno = -1;
    }
    REAL(fclose)(entry.stream);
    if (entry.child != 0) resident_host->abandon_child(entry.child);
  }
}

/* Which of descriptors 0 to 2 stands for the stream, or else did at first; or -1. */
static int standard_number(const FILE* stream) {
  if (!resident_is_inside()) return -1;
  for (int fd = 0; fd <= 2; ++fd) {
    if (stream == resident_standard[fd]) return fd;
  }
  for (int fd = 0; fd <= 2; ++fd) {
    if (stream == resident_lent[fd]) return fd;
  }
  return -1;
}

STAND_IN FILE* fopen(const char* path, const char* mode) {
  return resident_own_stream(REAL(fopen)(path, mode), 0);
}

STAND_IN FILE* tmpfile(void) { return resident_own_stream(REAL(tmpfile)(), 0); }

STAND_IN FILE* fdopen(int fd, const char* mode) {
  if (!resident_is_standard(fd)) {
    return remember((struct Opened){.stream = REAL(fdopen)(fd, mode), .borrows_fd = true});
  }
  if (resident_standard[fd] == NULL) errno = EBADF;
  return resident_standard[fd];
}

STAND_IN FILE* freopen(const char* path, const char* mode, FILE* stream) {
  const int fd = standard_number(stream);
  if (fd < 0) {
    const bool is_own = forget(stream).stream != NULL;
    FILE* reopened = REAL(freopen)(path, mode, stream);
    return is_own ? resident_own_stream(reopened, 0) : reopened;
  }
  if (path == NULL) return stream;
  resident_flush();
  FILE* own = resident_own_stream(REAL(fopen)(path, mode), 0);
  if (own != NULL) resident_redirect(fd, own);
  return own;
}

STAND_IN FILE* fopen64(const char*, const char*) __attribute__((alias("fopen")));
STAND_IN FILE* tmpfile64(void) __attribute__((alias("tmpfile")));
STAND_IN FILE* freopen64(const char*, const char*, FILE*) __attribute__((alias("freopen")));

STAND_IN int fclose(FILE* stream) {
  const int fd = standard_number(stream);
  if (fd < 0) return resident_close_stream(stream, NULL);
  const int result = __fwriting(stream) ? fflush(stream) : 0;
  if (stream != resident_lent[fd] && stream == resident_standard[fd]) resident_redirect(fd, NULL);
  return result;
}

STAND_IN int fcloseall(void) {
  if (!resident_is_inside()) return REAL(fcloseall)();
  resident_flush_streams();
  resident_flush();
  return 0;
}

/* A descriptor that the whole process knows is best, since any library can use it. */
STAND_IN int fileno(FILE* stream) {
  const int fd = resident_stream_descriptor(stream) <= 2 ? standard_number(stream) : -1;
  return fd >= 0 ? fd : REAL(fileno)(stream);
}

STAND_IN int fileno_unlocked(FILE*) __attribute__((alias("fileno")));

/* The program's buffer is not used: a global is another invocation's in turn, a local moves, and a
 * lent stream outlives both. */
STAND_IN int setvbuf(FILE* stream, char* buffer, int mode, size_t size) {
  if (!resident_is_inside()) return REAL(setvbuf)(stream, buffer, mode, size);
  /* glibc's mark of any stream but open_memstream's, whose buffer is its contents. */
  enum { kHasOwnBuffer = 0x2000 };
  return (stream->_flags & kHasOwnBuffer) != 0 ? REAL(setvbuf)(stream, NULL, mode, size) : 0;
}

STAND_IN void setbuffer(FILE* stream, char* buffer, size_t size) {
  setvbuf(stream, buffer, buffer != NULL ? _IOFBF : _IONBF, size);
}

STAND_IN void setbuf(FILE* stream, char* buffer) {
  setvbuf(stream, buffer, buffer != NULL ? _IOFBF : _IONBF, BUFSIZ);
}

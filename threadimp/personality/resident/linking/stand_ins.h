/* What the files that are linked into a resident program share.
 *
 * They define those parts of the C library that would otherwise act on the whole process. These are
 * made local to the program afterwards, so the host still has the real ones, and the variables here
 * are among the program's globals, so each invocation has its own. */

#ifndef THREADIMP_PERSONALITY_RESIDENT_LINKING_STAND_INS_H_
#define THREADIMP_PERSONALITY_RESIDENT_LINKING_STAND_INS_H_

#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/types.h>

#include "interface.h"

/* A program's own function of the same name comes first, as it would before the C library's. So no
 * stand-in calls another whose name a program might well take. */
#define STAND_IN __attribute__((weak))

/* Declares the function that a stand-in hides, and calls it. */
#define DECLARE_REAL(name) extern __typeof__(name) resident_real_##name
#define REAL(name) resident_real_##name

/* Runs a statement with `arguments` as the list of those after `last`. */
#define WITH_ARGUMENTS(last, ...) \
  va_list arguments;              \
  va_start(arguments, last);      \
  __VA_ARGS__;                    \
  va_end(arguments)

/* ---- startup.c ---- */

extern const struct Resident_Host* resident_host;

/* In a child process of the invocation, which has its own descriptors and can exit and exec. */
extern bool resident_forked;

/* False in such a child, and in a constructor, another kernel thread or a call from the host. */
bool resident_is_inside(void);

/* Frees the exit handlers that have not run. */
void resident_drop_handlers(void);

/* A process that a signal ends has this status in a shell. */
static inline int resident_status_of_signal(int number) { return 128 + number; }

/* ---- standard.c: descriptors 0 to 2 stand for the invocation's standard streams ---- */

extern FILE* resident_lent[3];

/* The stream that each stands for now, or null if it is closed. */
extern FILE* resident_standard[3];

/* Whether `fd` is one of the three. */
bool resident_is_standard(int fd);

/* The process's descriptor for `fd`, or -1. For a stream that has none, it is a file in memory. */
int resident_descriptor(int fd);

/* The stream's own descriptor, or -1. */
int resident_stream_descriptor(FILE* stream);

/* Makes one of the three stand for another stream, or for none. */
void resident_redirect(int fd, FILE* stream);

/* Flushes the standard streams, with what has been written to those files in memory. */
void resident_flush(void);

/* Has the invocation's handlers, streams and files released when it ends. */
void resident_clean_up_at_end(void);

/* ---- streams.c: the streams that the invocation has open ---- */

/* Takes a new stream or null, and returns it; or closes it, for lack of memory. `child` is the
 * process at the other end of a pipe, or 0. */
FILE* resident_own_stream(FILE* stream, pid_t child);

/* Closes one of those, and stores its child. */
int resident_close_stream(FILE* stream, pid_t* child);

void resident_flush_streams(void);
void resident_close_streams(void);

/* ---- descriptors.c ---- */

/* Whether reads of `fd` must go through its stream; and the same for writes. */
bool resident_reads_stream(int fd);
bool resident_writes_stream(int fd);

ssize_t resident_read(int fd, void* buffer, size_t size);
ssize_t resident_write(int fd, const void* buffer, size_t size);
int resident_close(int fd);

#endif /* THREADIMP_PERSONALITY_RESIDENT_LINKING_STAND_INS_H_ */

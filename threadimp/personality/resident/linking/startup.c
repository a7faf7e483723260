/* The start-up module that is linked into every resident program.
 *
 * It defines those parts of the C library that would otherwise act on the whole process. They are
 * made local to the program afterwards, so the host still has the real ones, and the variables here
 * are among the program's globals, so each invocation has its own. */

#undef _FORTIFY_SOURCE

#include <errno.h>
#include <getopt.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "interface.h"

/* A program's own function of the same name comes first, as it would before the C library's. */
#define STAND_IN __attribute__((weak))

extern char** environ;
extern char resident_data_start[];
extern char resident_data_end[];
int main(int argc, char** argv, char** envp);

FILE* stdin;
FILE* stdout;
FILE* stderr;

struct Handler {
  void (*function)(void);
  struct Handler* earlier;
};

static const struct Resident_Host* host;
static struct Handler* handlers;
static struct Handler* inherited; /* From here on they are a constructor's, and shared. */

/* ---- Starting and ending ---- */

static void (*take_handler(void))(void) {
  struct Handler* latest = handlers;
  void (*function)(void) = latest->function;
  handlers = latest->earlier;
  if (latest == inherited) {
    inherited = handlers;
  } else {
    free(latest);
  }
  return function;
}

STAND_IN int atexit(void (*function)(void)) {
  struct Handler* handler = malloc(sizeof *handler);
  if (handler == NULL) return -1;
  handler->function = function;
  handler->earlier = handlers;
  handlers = handler;
  return 0;
}

STAND_IN void _Exit(int status) {
  while (handlers != NULL) take_handler();
  host->end(status);
  abort();
}

STAND_IN void _exit(int status) { _Exit(status); }

STAND_IN void exit(int status) {
  while (handlers != NULL) take_handler()();
  fflush(stdout);
  fflush(stderr);
  _Exit(status);
}

static void start(const struct Resident_Host* own_host, FILE* const* streams, int argc,
                  char** argv) {
  host = own_host;
  stdin = streams[0];
  stdout = streams[1];
  stderr = streams[2];
  inherited = handlers;
  exit(main(argc, argv, environ));
}

const struct Resident_Program resident_program = {RESIDENT_MARKER, resident_data_start,
                                                  resident_data_end, start};

/* ---- Threads ---- */

struct ThreadImp* Thread_Create_With(const struct Thread_Options* options,
                                     Resident_Thread_Proc* proc, intptr_t p1, intptr_t p2,
                                     intptr_t p3) {
  return host->create_with(options, proc, p1, p2, p3);
}

struct ThreadImp* Thread_Create(Resident_Thread_Proc* proc, intptr_t p1, intptr_t p2, intptr_t p3) {
  return host->create_with(NULL, proc, p1, p2, p3);
}

struct ThreadImp* Thread_Create_Static(size_t stack_bytes, Resident_Thread_Proc* proc, intptr_t p1,
                                       intptr_t p2, intptr_t p3) {
  return host->create_static(stack_bytes, proc, p1, p2, p3);
}

/* ---- Options ---- */

STAND_IN int optind = 1;
STAND_IN int opterr = 1;
STAND_IN int optopt = '?';
STAND_IN char* optarg;

/* Lends this invocation's variables to the C library for one call. The first character of
 * `ordering` says what becomes of arguments that are no options. */
static int next_option(Resident_Option_Parser* parser, const char* ordering, int argc,
                       char* const* argv, const char* letters, const struct option* words,
                       int* found) {
  static bool begun;
  const struct Resident_Getopt* real = &host->options;
  const int host_optind = *real->optind;
  const int host_opterr = *real->opterr;
  const int host_optopt = *real->optopt;
  char* const host_optarg = *real->optarg;
  if (!begun || optind == 0) {
    /* Resets the library's hidden state, and parses nothing. */
    *real->optind = 0;
    parser(1, argv, ordering, NULL, NULL);
    if (optind == 0) optind = 1;
    begun = true;
  }
  *real->optind = optind;
  *real->opterr = opterr;
  const int result = parser(argc, argv, letters, words, found);
  optind = *real->optind;
  optopt = *real->optopt;
  optarg = *real->optarg;
  *real->optind = host_optind;
  *real->opterr = host_opterr;
  *real->optopt = host_optopt;
  *real->optarg = host_optarg;
  return result;
}

STAND_IN int getopt(int argc, char* const* argv, const char* letters) {
  return next_option(host->options.getopt_long, letters, argc, argv, letters, NULL, NULL);
}

STAND_IN int getopt_long(int argc, char* const* argv, const char* letters,
                         const struct option* words, int* found) {
  return next_option(host->options.getopt_long, letters, argc, argv, letters, words, found);
}

STAND_IN int getopt_long_only(int argc, char* const* argv, const char* letters,
                              const struct option* words, int* found) {
  return next_option(host->options.getopt_long_only, letters, argc, argv, letters, words, found);
}

/* What getopt becomes under _POSIX_C_SOURCE. */
STAND_IN int __posix_getopt(int argc, char* const* argv, const char* letters) {
  return next_option(host->options.getopt_long, "+", argc, argv, letters, NULL, NULL);
}

/* ---- The calls that use a standard stream without naming it ---- */

#define WITH_ARGUMENTS(call, stream, format)          \
  va_list arguments;                                  \
  va_start(arguments, format);                        \
  const int result = call(stream, format, arguments); \
  va_end(arguments);                                  \
  return result

STAND_IN int printf(const char* format, ...) { WITH_ARGUMENTS(vfprintf, stdout, format); }
STAND_IN int vprintf(const char* format, va_list list) { return vfprintf(stdout, format, list); }
STAND_IN int puts(const char* text) { return fprintf(stdout, "%s\n", text); }
STAND_IN int putchar(int byte) { return putc(byte, stdout); }
STAND_IN int putchar_unlocked(int byte) { return putc(byte, stdout); }
STAND_IN int scanf(const char* format, ...) { WITH_ARGUMENTS(vfscanf, stdin, format); }
STAND_IN int vscanf(const char* format, va_list list) { return vfscanf(stdin, format, list); }
STAND_IN int getchar(void) { return getc(stdin); }
STAND_IN int getchar_unlocked(void) { return getc(stdin); }
STAND_IN int fclose(FILE* stream) { return host->close_stream(stream); }

STAND_IN void perror(const char* prefix) {
  const char* cause = strerror(errno);
  if (prefix != NULL && prefix[0] != '\0') fprintf(stderr, "%s: ", prefix);
  fprintf(stderr, "%s\n", cause);
}

/* <stdio.h> has renamed the scanf above. This is the one that old code gets without that header. */
STAND_IN int undeclared_scanf(const char* format, ...) __asm__("scanf");
int undeclared_scanf(const char* format, ...) { WITH_ARGUMENTS(vfscanf, stdin, format); }

/* What it is renamed to for C23 or _GNU_SOURCE, from glibc 2.38. */
STAND_IN int __isoc23_scanf(const char* format, ...) { WITH_ARGUMENTS(vfscanf, stdin, format); }

/* What printf becomes under _FORTIFY_SOURCE. */
int __vfprintf_chk(FILE* stream, int level, const char* format, va_list list);

STAND_IN int __vprintf_chk(int level, const char* format, va_list list) {
  return __vfprintf_chk(stdout, level, format, list);
}

STAND_IN int __printf_chk(int level, const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  const int result = __vprintf_chk(level, format, arguments);
  va_end(arguments);
  return result;
}

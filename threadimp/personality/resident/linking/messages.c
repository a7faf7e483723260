/* The calls that report an error on stderr, and may then exit. */

#include <err.h>
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "stand_ins.h"

static void describe(const char* prefix, const char* cause) {
  if (prefix != NULL && prefix[0] != '\0') fprintf(stderr, "%s: ", prefix);
  fprintf(stderr, "%s\n", cause);
}

STAND_IN void perror(const char* prefix) { describe(prefix, strerror(errno)); }
STAND_IN void psignal(int number, const char* prefix) { describe(prefix, strsignal(number)); }

STAND_IN void __assert_fail(const char* condition, const char* file, unsigned line,
                            const char* function) {
  fprintf(stderr, "%s: %s:%u: %s: Assertion `%s' failed.\n", program_invocation_short_name, file,
          line, function != NULL ? function : "?", condition);
  fflush(stderr);
  abort();
}

/* ---- <err.h> ---- */

static void report(bool with_errno, const char* format, va_list list) {
  const int number = errno;
  fprintf(stderr, "%s: ", program_invocation_short_name);
  errno = number;
  if (format != NULL) vfprintf(stderr, format, list);
  if (with_errno) fprintf(stderr, "%s%s", format != NULL ? ": " : "", strerror(number));
  putc('\n', stderr);
  errno = number;
}

STAND_IN void vwarn(const char* format, va_list list) { report(true, format, list); }
STAND_IN void vwarnx(const char* format, va_list list) { report(false, format, list); }
STAND_IN void warn(const char* format, ...) {
  WITH_ARGUMENTS(format, report(true, format, arguments));
}
STAND_IN void warnx(const char* format, ...) {
  WITH_ARGUMENTS(format, report(false, format, arguments));
}

STAND_IN void verr(int status, const char* format, va_list list) {
  report(true, format, list);
  exit(status);
}

STAND_IN void verrx(int status, const char* format, va_list list) {
  report(false, format, list);
  exit(status);
}

STAND_IN void err(int status, const char* format, ...) {
  WITH_ARGUMENTS(format, report(true, format, arguments));
  exit(status);
}

STAND_IN void errx(int status, const char* format, ...) {
  WITH_ARGUMENTS(format, report(false, format, arguments));
  exit(status);
}

/* ---- <error.h> ---- */

STAND_IN unsigned error_message_count;
STAND_IN int error_one_per_line;
STAND_IN void (*error_print_progname)(void);

static void complain(int number, const char* file, unsigned line, const char* format,
                     va_list list) {
  fflush(stdout);
  if (error_print_progname != NULL) {
    error_print_progname();
  } else {
    fprintf(stderr, file != NULL ? "%s:" : "%s: ", program_invocation_name);
  }
  if (file != NULL) fprintf(stderr, "%s:%u: ", file, line);
  vfprintf(stderr, format, list);
  if (number != 0) fprintf(stderr, ": %s", strerror(number));
  putc('\n', stderr);
  ++error_message_count;
}

STAND_IN void error(int status, int number, const char* format, ...) {
  WITH_ARGUMENTS(format, complain(number, NULL, 0, format, arguments));
  if (status != 0) exit(status);
}

STAND_IN void error_at_line(int status, int number, const char* file, unsigned line,
                            const char* format, ...) {
  static const char* last_file;
  static unsigned last_line;
  const bool is_repeat = error_one_per_line && line == last_line && file != NULL &&
                         last_file != NULL && strcmp(file, last_file) == 0;
  last_file = file;
  last_line = line;
  WITH_ARGUMENTS(format, if (!is_repeat) complain(number, file, line, format, arguments));
  if (status != 0) exit(status);
}

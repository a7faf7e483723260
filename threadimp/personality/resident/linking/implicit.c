/* The calls that use a standard stream, or other state, without naming it. */

#include <string.h>
#include <wchar.h>

#include "stand_ins.h"

#define RETURN_WITH_ARGUMENTS(call, stream, format)                           \
  WITH_ARGUMENTS(format, const int result = call(stream, format, arguments)); \
  return result

STAND_IN int printf(const char* format, ...) { RETURN_WITH_ARGUMENTS(vfprintf, stdout, format); }
STAND_IN int vprintf(const char* format, va_list list) { return vfprintf(stdout, format, list); }
STAND_IN int puts(const char* text) { return fprintf(stdout, "%s\n", text); }
STAND_IN int putchar(int byte) { return putc(byte, stdout); }
STAND_IN int putchar_unlocked(int byte) { return putc(byte, stdout); }
STAND_IN int scanf(const char* format, ...) { RETURN_WITH_ARGUMENTS(vfscanf, stdin, format); }
STAND_IN int vscanf(const char* format, va_list list) { return vfscanf(stdin, format, list); }
STAND_IN int getchar(void) { return getc(stdin); }
STAND_IN int getchar_unlocked(void) { return getc(stdin); }

STAND_IN int wprintf(const wchar_t* format, ...) {
  RETURN_WITH_ARGUMENTS(vfwprintf, stdout, format);
}
STAND_IN int vwprintf(const wchar_t* format, va_list list) {
  return vfwprintf(stdout, format, list);
}
STAND_IN int wscanf(const wchar_t* format, ...) { RETURN_WITH_ARGUMENTS(vfwscanf, stdin, format); }
STAND_IN wint_t putwchar(wchar_t letter) { return putwc(letter, stdout); }
STAND_IN wint_t getwchar(void) { return getwc(stdin); }

STAND_IN char* gets(char* line) {
  char* end = line;
  int byte = 0;
  while ((byte = getc(stdin)) != EOF && byte != '\n') *end++ = (char)byte;
  if (byte == EOF && end == line) return NULL;
  *end = '\0';
  return line;
}

STAND_IN char* strtok(char* text, const char* separators) {
  static char* rest = "";
  return strtok_r(text, separators, &rest);
}

/* <stdio.h> has renamed the scanf above. This is the one that old code gets without that header. */
STAND_IN int undeclared_scanf(const char* format, ...) __asm__("scanf");
int undeclared_scanf(const char* format, ...) { RETURN_WITH_ARGUMENTS(vfscanf, stdin, format); }

/* The name for C99 to C17. From glibc 2.38 the scanf above has that for C23 instead. */
#if __GLIBC_PREREQ(2, 38)
STAND_IN int __isoc99_scanf(const char* format, ...) {
  RETURN_WITH_ARGUMENTS(vfscanf, stdin, format);
}
STAND_IN int __isoc99_vscanf(const char* format, va_list list) {
  return vfscanf(stdin, format, list);
}
#endif

/* What printf and wprintf become under _FORTIFY_SOURCE. */
int __vfprintf_chk(FILE* stream, int level, const char* format, va_list list);
int __vfwprintf_chk(FILE* stream, int level, const wchar_t* format, va_list list);

STAND_IN int __vprintf_chk(int level, const char* format, va_list list) {
  return __vfprintf_chk(stdout, level, format, list);
}

STAND_IN int __printf_chk(int level, const char* format, ...) {
  WITH_ARGUMENTS(format, const int result = __vfprintf_chk(stdout, level, format, arguments));
  return result;
}

STAND_IN int __wprintf_chk(int level, const wchar_t* format, ...) {
  WITH_ARGUMENTS(format, const int result = __vfwprintf_chk(stdout, level, format, arguments));
  return result;
}

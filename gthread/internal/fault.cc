#include "gthread/internal/fault.h"

#include <gthread_cpu.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstdarg>
#include <cstdio>
#include <cstring>

namespace gthread::internal {
namespace {

// Avoids the heap and stdio's locks, which may be what is broken.
[[gnu::format(printf, 2, 0)]] void write_line(const char* call, const char* cause,
                                              va_list arguments) {
  std::array<char, 512> line{};
  const int prefix = std::snprintf(line.data(), line.size(), "nonstop-gthread: %.100s: ", call);
  std::vsnprintf(line.data() + prefix, line.size() - prefix, cause, arguments);
  const size_t length = std::strlen(line.data());
  // A thread's name is the user's text, and must not break the line or drive the terminal.
  std::replace_if(
      line.begin(), line.begin() + length,
      [](unsigned char byte) { return byte < ' ' || byte == '\x7f'; }, '?');
  line[length] = '\n';
  // Not write(), which a program may have replaced with one that switches threads.
  TEMP_FAILURE_RETRY(syscall(SYS_write, STDERR_FILENO, line.data(), length + 1));
}

}  // namespace

void fault(const char* call, const char* cause, ...) {
  va_list arguments;
  va_start(arguments, cause);
  write_line(call, cause, arguments);
  va_end(arguments);
  // The program's own crash handler gets one look, but cannot make it go on.
  std::raise(SIGILL);
  std::signal(SIGILL, SIG_DFL);
  GTHREAD_TRAP_();
}

void fault_off_stack(const char* call) {
  fault(call,
        "a thread has left its stack, by longjmp, swapcontext or a handler on a signal stack, and "
        "has not come back");
}

void warn(const char* call, const char* cause, ...) {
  va_list arguments;
  va_start(arguments, cause);
  write_line(call, cause, arguments);
  va_end(arguments);
}

}  // namespace gthread::internal

// How the kit stops a program: one line on stderr, then SIGILL. In a constant expression a trap is
// a compile error instead.

#ifndef TAL_TRAP_H_
#define TAL_TRAP_H_

#include <gthread_cpu.h>

#include <cstdio>

namespace tal {

// What an operation does when its result does not fit. It is the optional last argument of each
// one that can overflow:
//
//   $FIXI(f)             traps, and names the caller's line
//   $FIXI(f, kWrap)      keeps the low bits
//   $FIXI(f, overflow)   the same, and sets or clears a bool, which stands for $OVERFLOW
struct OnOverflow {
  constexpr OnOverflow(const char* at_file = __builtin_FILE(), int at_line = __builtin_LINE())
      : file(at_file), line(at_line) {}
  constexpr OnOverflow(bool& overflow) : flag(&overflow) { overflow = false; }

  const char* file = nullptr;  // Null if it does not trap.
  int line = 0;
  bool* flag = nullptr;
};

inline constexpr OnOverflow kWrap{nullptr, 0};

// Like passing the flag, but never clears it: for a step that follows the one of interest.
constexpr OnOverflow also(bool& overflow) {
  OnOverflow result = kWrap;
  result.flag = &overflow;
  return result;
}

namespace internal {

// For an operator, which cannot know its caller's line.
inline constexpr OnOverflow kTrap{"", 0};

// `operation` is 0 if there is one value to show, and -1 if there is none.
[[noreturn, gnu::cold, gnu::noinline]] inline void report(const char* file, int line,
                                                          const char* cause, long long left = 0,
                                                          int operation = -1, long long right = 0) {
  char values[64] = "";
  if (operation == 0) std::snprintf(values, sizeof values, ": %lld", left);
  if (operation > 0) std::snprintf(values, sizeof values, ": %lld %c %lld", left, operation, right);
  if (line == 0) {
    std::fprintf(stderr, "TAL trap: %s%s\n", cause, values);
  } else {
    std::fprintf(stderr, "TAL trap: %s%s, at %s:%d\n", cause, values, file, line);
  }
  GTHREAD_TRAP_();
}

[[noreturn]] inline void trap(const char* cause, long long value) {
  report("", 0, cause, value, 0);
}

constexpr void overflowed(const OnOverflow& on, const char* cause, long long left,
                          int operation = 0, long long right = 0) {
  if (on.file != nullptr) report(on.file, on.line, cause, left, operation, right);
  if (on.flag != nullptr) *on.flag = true;
}

// Signed arithmetic in the width of T. Returns whether it overflowed. A division by zero gives the
// dividend.
template <char Operation, class T>
constexpr bool calculate(T left, T right, T& result, const OnOverflow& on) {
  bool overflow = false;
  if constexpr (Operation == '+') {
    overflow = __builtin_add_overflow(left, right, &result);
  } else if constexpr (Operation == '-') {
    overflow = __builtin_sub_overflow(left, right, &result);
  } else if constexpr (Operation == '*') {
    overflow = __builtin_mul_overflow(left, right, &result);
  } else if (right == 0) {
    overflowed(on, "division by zero", left, '/', right);
    result = left;
    return true;
  } else if (right == -1) {
    overflow = __builtin_sub_overflow(T{0}, left, &result);
  } else {
    result = static_cast<T>(left / right);
  }
  if (overflow) overflowed(on, "arithmetic overflow", left, Operation, right);
  return overflow;
}

template <char Operation, class T>
constexpr T calculated(T left, T right, const OnOverflow& on = kTrap) {
  T result{};
  calculate<Operation>(left, right, result, on);
  return result;
}

}  // namespace internal

// A trap that no operation causes, such as a CASE with no match.
[[noreturn]] inline void trap_here(const char* cause, const char* file = __builtin_FILE(),
                                   int line = __builtin_LINE()) {
  internal::report(file, line, cause);
}

}  // namespace tal

#endif  // TAL_TRAP_H_

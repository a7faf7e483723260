// How the kit stops a program: one line on stderr, then SIGILL. In a constant expression a trap is
// a compile error instead.

#ifndef TAL_TRAP_H_
#define TAL_TRAP_H_

#include <cstdio>

namespace tal::internal {

[[noreturn, gnu::cold]] inline void trap(const char* cause, long long value) {
  std::fprintf(stderr, "TAL trap: %s: %lld\n", cause, value);
  __builtin_trap();
}

[[noreturn, gnu::cold]] inline void trap(const char* cause, long long left, char operation,
                                         long long right) {
  std::fprintf(stderr, "TAL trap: %s: %lld %c %lld\n", cause, left, operation, right);
  __builtin_trap();
}

// Signed arithmetic in the width of T, which traps as TAL's does.
template <char Operation, class T>
constexpr T checked(T left, T right) {
  T result{};
  bool overflow = false;
  if constexpr (Operation == '+') {
    overflow = __builtin_add_overflow(left, right, &result);
  } else if constexpr (Operation == '-') {
    overflow = __builtin_sub_overflow(left, right, &result);
  } else if constexpr (Operation == '*') {
    overflow = __builtin_mul_overflow(left, right, &result);
  } else if (right == 0) {
    trap("division by zero", left, '/', right);
  } else if (right == -1) {
    overflow = __builtin_sub_overflow(T{0}, left, &result);
  } else {
    result = static_cast<T>(left / right);
  }
  if (overflow) trap("arithmetic overflow", left, Operation, right);
  return result;
}

}  // namespace tal::internal

#endif  // TAL_TRAP_H_

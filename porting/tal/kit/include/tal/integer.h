// STRING, INT, INT(32) and UNSIGNED(n), and their operators.
//
//   a + b                 a + b, which traps on overflow; likewise - * /
//   as_unsigned(a) + b    a '+' b; likewise - * / % (for '\') << >> and the comparisons
//   untrapped(a) + b      a + b under NOOVERFLOW_TRAPS; untrapped(a, flag) also sets $OVERFLOW
//
// A result has the width of its operands, and sizes do not mix: Int + Int32 does not compile. A
// C++ integer beside a TAL one takes its size, and a bool becomes -1 or 0. There is no signed `%`,
// as in TAL, and no `^`, so that a name such as `next^free` cannot slip through as an expression.

#ifndef TAL_INTEGER_H_
#define TAL_INTEGER_H_

#include <tal/trap.h>

#include <compare>
#include <concepts>
#include <cstdint>
#include <limits>
#include <type_traits>

namespace tal {

using String = std::uint8_t;

// Has the size and byte order of the C++ integer, to which it converts.
template <class Signed>
class Integer {
 public:
  using Value = Integer;
  using Pattern = std::make_unsigned_t<Signed>;
  static constexpr int kBits = std::numeric_limits<Pattern>::digits;

  Integer() = default;

  // Takes a signed value or a bit pattern, so -1 and 0xFFFF are the same Int. Anything wider traps.
  template <std::integral T>
  constexpr Integer(T value) : value_(static_cast<Signed>(value)) {
    if constexpr (std::same_as<T, bool>) {
      value_ = value ? -1 : 0;
    } else if constexpr (sizeof(T) > sizeof(Signed)) {
      if (value > T{std::numeric_limits<Pattern>::max()} ||
          (std::is_signed_v<T> && static_cast<long long>(value) < kLowest)) {
        internal::trap("value does not fit", static_cast<long long>(value));
      }
    }
  }

  // LITERALs are often enumerators.
  template <class T>
    requires std::is_enum_v<T> && std::convertible_to<T, long long>
  constexpr Integer(T value) : Integer(static_cast<long long>(value)) {}

  constexpr operator Signed() const { return value_; }
  constexpr Signed value() const { return value_; }
  constexpr Pattern pattern() const { return static_cast<Pattern>(value_); }

  // For a call that fills in a `short*` or an `int*`.
  constexpr Signed* out() { return &value_; }

 private:
  static constexpr long long kLowest = std::numeric_limits<Signed>::min();

  Signed value_;
};

using Int = Integer<std::int16_t>;
using Int32 = Integer<std::int32_t>;

namespace internal {

// Fields and results name the type that they act as in `Value`.
template <class T>
concept TalInteger = std::same_as<typename T::Value, Int> || std::same_as<typename T::Value, Int32>;

template <class T>
concept PlainInteger = std::integral<T> || (std::is_enum_v<T> && std::convertible_to<T, long long>);

template <class A, class B>
concept SameSize = (TalInteger<A> && PlainInteger<B>) || (PlainInteger<A> && TalInteger<B>) ||
                   (TalInteger<A> && std::same_as<typename A::Value, typename B::Value>);

template <class A, class B>
concept MixedSizes = TalInteger<A> && TalInteger<B> && !SameSize<A, B>;

// The TAL type of an operand. A C++ integer counts as `Default`.
template <class Default, class T>
constexpr auto operand(const T& value) {
  if constexpr (requires { typename T::Value; }) {
    typename T::Value result = value;
    return result;
  } else {
    return Default(value);
  }
}

// The operand `value`, as the TAL type that it has beside an `Other`.
template <class Other, class T>
constexpr auto beside(const T& value) {
  if constexpr (TalInteger<Other>) {
    return operand<typename Other::Value>(value);
  } else {
    return operand<Int>(value);
  }
}

template <class T>
constexpr T wrapped(std::uint64_t pattern) {
  return T(static_cast<typename T::Pattern>(pattern));
}

constexpr int shift_count(long long count) {
  if (count < 0 || count > 31) trap("shift count outside 0 to 31", count);
  return static_cast<int>(count);
}

// The right operand of a signed operator. Its conversion notes the caller's line, for a trap.
template <class T>
struct Located {
  template <class B>
    requires std::same_as<typename B::Value, T>
  constexpr Located(const B& right, const char* file = __builtin_FILE(),
                    int line = __builtin_LINE())
      : value(right.value()), on(file, line) {}

  decltype(T().value()) value;
  OnOverflow on;
};

}  // namespace internal

#define TAL_INTEGER_OPERATOR_(symbol, result)              \
  template <class A, class B>                              \
    requires internal::SameSize<A, B>                      \
  constexpr auto operator symbol(const A& a, const B& b) { \
    const auto left = internal::beside<B>(a);              \
    const auto right = internal::beside<A>(b);             \
    return result;                                         \
  }                                                        \
  template <class A, class B>                              \
    requires internal::MixedSizes<A, B>                    \
  void operator symbol(const A&, const B&) = delete;

#define TAL_ARITHMETIC_(symbol, character)                                                       \
  template <internal::TalInteger A>                                                              \
  constexpr typename A::Value operator symbol(const A& a,                                        \
                                              const internal::Located<typename A::Value>& b) {   \
    return internal::calculated<character>(a.value(), b.value, b.on);                            \
  }                                                                                              \
  template <class A, class B>                                                                    \
    requires(internal::PlainInteger<A> || internal::PlainInteger<B>) && internal::SameSize<A, B> \
  constexpr auto operator symbol(const A& a, const B& b) {                                       \
    const auto left = internal::beside<B>(a);                                                    \
    return decltype(left)(                                                                       \
        internal::calculated<character>(left.value(), internal::beside<A>(b).value()));          \
  }                                                                                              \
  template <class A, class B>                                                                    \
    requires internal::MixedSizes<A, B>                                                          \
  void operator symbol(const A&, const B&) = delete;

TAL_ARITHMETIC_(+, '+')
TAL_ARITHMETIC_(-, '-')
TAL_ARITHMETIC_(*, '*')
TAL_ARITHMETIC_(/, '/')
TAL_INTEGER_OPERATOR_(&, decltype(left)(left.pattern() & right.pattern()))
TAL_INTEGER_OPERATOR_(|, decltype(left)(left.pattern() | right.pattern()))
TAL_INTEGER_OPERATOR_(==, left.value() == right.value())
TAL_INTEGER_OPERATOR_(!=, left.value() != right.value())
TAL_INTEGER_OPERATOR_(<, left.value() < right.value())
TAL_INTEGER_OPERATOR_(<=, left.value() <= right.value())
TAL_INTEGER_OPERATOR_(>, left.value() > right.value())
TAL_INTEGER_OPERATOR_(>=, left.value() >= right.value())

#undef TAL_ARITHMETIC_
#undef TAL_INTEGER_OPERATOR_

template <class A, class B>
  requires internal::TalInteger<A> || internal::TalInteger<B>
void operator%(const A&, const B&) = delete;

template <class A, class B>
  requires internal::TalInteger<A> || internal::TalInteger<B>
void operator^(const A&, const B&) = delete;

template <internal::TalInteger A>
constexpr auto operator-(const A& a) {
  return 0 - a;
}

namespace internal {

// TAL's `NOT a = b` is `!(a == b)`, so `!a == b` is a mistranslation, and does not compile.
struct Negation {
  bool holds;

  constexpr operator bool() const { return holds; }
  constexpr operator Int() const { return holds; }

  template <class T>
  void operator==(const T&) const = delete;
  template <class T>
  void operator<=>(const T&) const = delete;
};

}  // namespace internal

template <internal::TalInteger A>
constexpr internal::Negation operator!(const A& a) {
  return {a == 0};
}

// A logical shift, as on the native machines. On TNS it kept the sign bit.
template <internal::TalInteger A, std::convertible_to<long long> B>
constexpr auto operator<<(const A& a, const B& count) {
  const std::uint64_t pattern = internal::beside<A>(a).pattern();
  return internal::wrapped<typename A::Value>(pattern << internal::shift_count(count));
}

// An arithmetic shift.
template <internal::TalInteger A, std::convertible_to<long long> B>
constexpr auto operator>>(const A& a, const B& count) {
  return typename A::Value(internal::beside<A>(a).value() >> internal::shift_count(count));
}

// `<<` on TNS.
template <class T>
constexpr T shift_keeping_sign(T value, int count) {
  constexpr std::uint32_t kSign = std::uint32_t{1} << (T::kBits - 1);
  return internal::wrapped<T>(((value << count).pattern() & ~kSign) | (value.pattern() & kSign));
}

// A shift count that TAL leaves undefined, as one that shifts out all that it can.
constexpr int any_count(Int count) { return count.pattern() < 31 ? count.pattern() : 31; }

// A shift count under ?CHECKSHIFTCOUNT.
template <class T>
constexpr int checked_count(Int count, const OnOverflow& on = {}) {
  if (count.pattern() >= T::kBits) internal::overflowed(on, "bad shift count", count.value());
  return count.value();
}

// XOR.
template <class T>
constexpr T exclusive_or(T a, T b) {
  return internal::wrapped<T>(a.pattern() ^ b.pattern());
}

// For every assignable kit type, FIXED included.
template <class A, class B>
  requires requires { typename A::Value; }
constexpr A& operator+=(A& a, const B& b) {
  return a = a + b;
}

template <class A, class B>
  requires requires { typename A::Value; }
constexpr A& operator-=(A& a, const B& b) {
  return a = a - b;
}

template <internal::TalInteger A>
constexpr A& operator++(A& a) {
  return a += 1;
}

template <internal::TalInteger A>
constexpr A& operator--(A& a) {
  return a -= 1;
}

// A result with the indicators that TAL reads from $CARRY and $OVERFLOW. They travel with the
// value, so a thread switch cannot change them.
template <class T>
struct Flagged : T {
  bool carry = false;  // A carry out of the top bit; after a subtraction, no borrow.
  bool overflow = false;
};

namespace internal {

template <class T>
constexpr auto signed_of(const T& number) {
  if constexpr (TalInteger<T>) {
    return number.value();
  } else {
    return number.stored();
  }
}

// Result, A and B are INT, INT(32) or FIXED types of one width.
template <char Operation, class Result, class A, class B>
constexpr Flagged<Result> flagged(A left, B right, const OnOverflow& on) {
  using Signed = decltype(signed_of(left));
  using Pattern = std::make_unsigned_t<Signed>;
  const Signed a = signed_of(left);
  const Signed b = signed_of(right);
  Signed result = 0;
  const bool overflow = calculate<Operation>(a, b, result, on);
  // The plain operators give the same bits, and leave the optimiser free if no flag is read.
  if constexpr (Operation == '+') result = Signed(Pattern(a) + Pattern(b));
  if constexpr (Operation == '-') result = Signed(Pattern(a) - Pattern(b));
  if constexpr (Operation == '*') result = Signed(Pattern(a) * 1U * Pattern(b));
  const bool carry = Operation == '+' ? Pattern(result) < Pattern(a)
                                      : Operation == '-' && Pattern(a) >= Pattern(b);
  return {__builtin_bit_cast(Result, result), carry, overflow};
}

// An unsigned quotient or remainder. Either overflows if the quotient does not fit a T.
template <char Operation, class T>
constexpr T divide_unsigned(std::uint64_t dividend, T divisor, const OnOverflow& on) {
  if (divisor.pattern() == 0) {
    overflowed(on, "division by zero", dividend, Operation, 0);
    return wrapped<T>(dividend);
  }
  const std::uint64_t quotient = dividend / divisor.pattern();
  if (quotient >> T::kBits != 0) {
    overflowed(on, "arithmetic overflow", dividend, Operation, divisor.pattern());
  }
  return wrapped<T>(Operation == '/' ? quotient : dividend % divisor.pattern());
}

}  // namespace internal

// The left operand of a quoted operator. <tal/fixed.h> has the forms that involve FIXED.
template <class T>
struct AsUnsigned {
  T left;
  OnOverflow on = internal::kTrap;  // Of a division.

  constexpr Flagged<T> operator+(T right) const {
    return internal::flagged<'+', T>(left, right, kWrap);
  }
  constexpr Flagged<T> operator-(T right) const {
    return internal::flagged<'-', T>(left, right, kWrap);
  }
  constexpr T operator<<(int count) const { return left << count; }
  constexpr T operator>>(int count) const {
    return internal::wrapped<T>(std::uint32_t{left.pattern()} >> internal::shift_count(count));
  }
  constexpr bool operator==(T right) const { return left.pattern() == right.pattern(); }
  constexpr auto operator<=>(T right) const { return left.pattern() <=> right.pattern(); }
};

constexpr Int32 operator*(const AsUnsigned<Int>& a, Int b) {
  return std::uint32_t{a.left.pattern()} * b.pattern();
}
constexpr Int operator/(const AsUnsigned<Int32>& a, Int b) {
  return internal::divide_unsigned<'/'>(a.left.pattern(), b, a.on);
}
constexpr Int operator%(const AsUnsigned<Int32>& a, Int b) {
  return internal::divide_unsigned<'\\'>(a.left.pattern(), b, a.on);
}

template <class T>
constexpr auto as_unsigned(const T& value, const OnOverflow& on = {}) {
  const auto left = internal::operand<Int>(value);
  return AsUnsigned<std::remove_const_t<decltype(left)>>{left, on};
}

// The left operand of a signed operator, with what to do on overflow.
template <class T>
struct AsSigned {
  T left;
  OnOverflow on = kWrap;

  constexpr Flagged<T> operator+(T right) const {
    return internal::flagged<'+', T>(left, right, on);
  }
  constexpr Flagged<T> operator-(T right) const {
    return internal::flagged<'-', T>(left, right, on);
  }
  constexpr Flagged<T> operator*(T right) const {
    return internal::flagged<'*', T>(left, right, on);
  }
  constexpr Flagged<T> operator/(T right) const {
    return internal::flagged<'/', T>(left, right, on);
  }
};

template <class T>
using Untrapped = AsSigned<T>;

template <class T>
constexpr auto untrapped(const T& value, const OnOverflow& on = kWrap) {
  const auto left = internal::operand<Int>(value);
  return AsSigned<std::remove_const_t<decltype(left)>>{left, on};
}

// `checked(a) * b` is `a * b`, with the carry, and with the caller's line in a FIXED's trap.
template <class T>
constexpr auto checked(const T& value, const OnOverflow& on = {}) {
  return untrapped(value, on);
}

// An UNSIGNED(n) variable: storing drops the high bits. In a record, use `bits` on a BigEndian.
template <int Bits>
  requires(Bits >= 1 && Bits <= 31)
class Unsigned {
 public:
  using Value = std::conditional_t<(Bits <= 16), Int, Int32>;

  Unsigned() = default;

  template <std::convertible_to<Value> T>
  constexpr Unsigned(const T& value)
      : value_(internal::operand<Value>(value).pattern() & ((1U << Bits) - 1)) {}

  constexpr operator Value() const { return value_; }
  constexpr auto value() const { return value_.value(); }

 private:
  Value value_;
};

}  // namespace tal

#endif  // TAL_INTEGER_H_

// TAL's standard functions, under their own names: GCC and Clang accept `$` in an identifier.
// A count that decides the type of the result is a template argument: `$DFIX<2>(d)`.
// $XADR is in <tal/address.h>, $FILL8/16/32 in <tal/statements.h>.

#ifndef TAL_FUNCTIONS_H_
#define TAL_FUNCTIONS_H_

#include <tal/array.h>
#include <tal/fixed.h>
#include <tal/integer.h>
#include <tal/trap.h>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <type_traits>

// Bytes, and bits, from the start of the structure: `$OFFSET(Account, balance)`.
#define $OFFSET(structure, field) (::tal::Int(offsetof(structure, field)))
#define $BITOFFSET(structure, field) (::tal::Int32(offsetof(structure, field) * 8))

namespace tal {

// Sizes. $LEN is of one element, not of the whole array.

template <class T>
constexpr Int $LEN(const T& /*variable*/) {
  if constexpr (requires { T::kCount; }) {
    return sizeof(typename T::Element);
  } else {
    return sizeof(std::remove_extent_t<T>);
  }
}

template <class T>
constexpr Int $OCCURS(const T& /*variable*/) {
  if constexpr (requires { T::kCount; }) {
    return T::kCount;
  } else {
    return std::is_array_v<T> ? std::extent_v<T> : 1;
  }
}

template <class T>
constexpr Int32 $BITLENGTH(const T& variable) {
  return $LEN(variable).pattern() * 8;
}

template <int Bits>
constexpr Int32 $BITLENGTH(const Unsigned<Bits>& /*variable*/) {
  return Bits;
}

// Between INT and INT(32).

constexpr Int32 $DBL(Int value) { return value.value(); }
constexpr Int32 $UDBL(Int value) { return value.pattern(); }
constexpr Int32 $DBLL(Int high, Int low) {
  return std::uint32_t{high.pattern()} << 16 | low.pattern();
}
constexpr Int $INT(Int32 value) { return internal::wrapped<Int>(value.pattern()); }
constexpr Int $HIGH(Int32 value) { return value.value() >> 16; }

namespace internal {

template <class Narrow>
constexpr Narrow narrowed(std::int64_t value) {
  Narrow result{};
  if (__builtin_add_overflow(value, 0, &result)) trap("conversion overflow", value);
  return result;
}

constexpr std::int64_t truncated(double value) {
  // Written so that a NaN traps too.
  if (!(value >= -0x1p63 && value < 0x1p63)) trap("conversion overflow", INT64_MAX);
  return static_cast<std::int64_t>(value);
}

constexpr std::int64_t nearest(double value) {
  const std::int64_t whole = truncated(value);
  return whole + truncated((value - static_cast<double>(whole)) * 2);
}

}  // namespace internal

constexpr Int $INT_OV(Int32 value) { return internal::narrowed<std::int16_t>(value); }

// To FIXED. The first three do not scale: $DFIX<2>(250) is 2.50.

template <int Places>
constexpr Fixed<Places> $IFIX(Int value) {
  return Fixed<Places>::from_stored(value.value());
}
template <int Places>
constexpr Fixed<Places> $LFIX(Int value) {
  return Fixed<Places>::from_stored(value.pattern());
}
template <int Places>
constexpr Fixed<Places> $DFIX(Int32 value) {
  return Fixed<Places>::from_stored(value.value());
}
template <internal::TalInteger T>
constexpr Fixed<0> $FIX(const T& value) {
  return value.value();
}
constexpr Fixed<0> $FIX(std::floating_point auto value) { return internal::truncated(value); }
constexpr Fixed<0> $FIXR(std::floating_point auto value) { return internal::nearest(value); }

// The same value with more decimal places, or fewer.
template <int More, internal::TalFixed T>
constexpr Fixed<internal::kPlacesOf<T> + More> $SCALE(const T& value) {
  return value;
}

// From FIXED, the inverses of $DFIX, $IFIX and $LFIX: the stored integer, which must fit.

constexpr Int32 $FIXD(const internal::TalFixed auto& value) {
  return internal::narrowed<std::int32_t>(value.stored());
}
constexpr Int $FIXI(const internal::TalFixed auto& value) {
  return internal::narrowed<std::int16_t>(value.stored());
}
constexpr Int $FIXL(const internal::TalFixed auto& value) {
  return internal::narrowed<std::uint16_t>(value.stored());
}

// From FIXED and REAL by value. They truncate, those ending in R round, and all trap on overflow.

constexpr Int $INT(const internal::TalFixed auto& value) { return $FIXI(Fixed<0>(value)); }
constexpr Int $INTR(const internal::TalFixed auto& value) { return $FIXI(rounded<0>(value)); }
constexpr Int32 $DBL(const internal::TalFixed auto& value) { return $FIXD(Fixed<0>(value)); }
constexpr Int32 $DBLR(const internal::TalFixed auto& value) { return $FIXD(rounded<0>(value)); }
constexpr Int $INT(std::floating_point auto value) { return $FIXI($FIX(value)); }
constexpr Int $INTR(std::floating_point auto value) { return $FIXI($FIXR(value)); }
constexpr Int32 $DBL(std::floating_point auto value) { return $FIXD($FIX(value)); }
constexpr Int32 $DBLR(std::floating_point auto value) { return $FIXD($FIXR(value)); }

// To REAL(64) and REAL, which are IEEE here.

template <class T>
constexpr double $EFLT(const T& value) {
  if constexpr (internal::TalFixed<T>) {
    constexpr int kPlaces = internal::kPlacesOf<T>;
    double power = 1;
    for (int left = kPlaces < 0 ? -kPlaces : kPlaces; left > 0; --left) power *= 10;
    const auto stored = static_cast<double>(value.stored());
    return kPlaces < 0 ? stored * power : stored / power;
  } else if constexpr (internal::TalInteger<T>) {
    return value.value();
  } else {
    return value;
  }
}

template <class T>
constexpr float $FLT(const T& value) {
  return static_cast<float>($EFLT(value));
}

// Arithmetic. Each argument is evaluated once.

template <class A, class B>
constexpr auto $MIN(const A& a, const B& b) -> decltype(a + b) {
  if (b < a) return b;
  return a;
}
template <class A, class B>
constexpr auto $MAX(const A& a, const B& b) -> decltype(a + b) {
  if (a < b) return b;
  return a;
}
constexpr Int $LMIN(Int a, Int b) { return b.pattern() < a.pattern() ? b : a; }
constexpr Int $LMAX(Int a, Int b) { return a.pattern() < b.pattern() ? b : a; }

template <class T>
constexpr auto $ABS(const T& value) -> decltype(-value) {
  if (value < 0) return -value;
  return value;
}
constexpr Int $COMP(Int value) { return ~value.value(); }

// Tests of the low byte, which give -1 or 0 in any locale.

constexpr Int $ALPHA(Int value) {
  const int lower = (value.pattern() & 0xFF) | ' ';
  return lower >= 'a' && lower <= 'z';
}
constexpr Int $NUMERIC(Int value) {
  const int byte = value.pattern() & 0xFF;
  return byte >= '0' && byte <= '9';
}

// A parameter of a VARIABLE or EXTENSIBLE procedure is a `std::optional<T> x = {}`, and the caller
// writes `{}` for an empty place. The Guardian calls take the result of $OPTIONAL too.

template <class T>
constexpr Int $PARAM(const std::optional<T>& parameter) {
  return parameter.has_value();
}
template <class T>
constexpr std::optional<T> $OPTIONAL(bool passed, T value) {
  return passed ? std::optional<T>(value) : std::nullopt;
}

}  // namespace tal

#endif  // TAL_FUNCTIONS_H_

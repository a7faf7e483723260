// TAL's standard functions on numbers. A count that decides the type of the result is a template
// argument: `$DFIX<2>(d)`. Those that can overflow trap, unless a last argument says otherwise.

#ifndef TAL_CONVERSIONS_H_
#define TAL_CONVERSIONS_H_

#include <tal/fixed.h>
#include <tal/integer.h>
#include <tal/trap.h>

#include <concepts>
#include <cstdint>

namespace tal {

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
constexpr Narrow narrowed(std::int64_t value, const OnOverflow& on) {
  Narrow result{};
  if (__builtin_add_overflow(value, 0, &result)) overflowed(on, "conversion overflow", value);
  return result;
}

constexpr std::int64_t truncated(double value, const OnOverflow& on) {
  // Written so that a NaN overflows too.
  if (value >= -0x1p63 && value < 0x1p63) return static_cast<std::int64_t>(value);
  overflowed(on, "conversion overflow", INT64_MAX);
  return 0;
}

constexpr std::int64_t nearest(double value, const OnOverflow& on) {
  const std::int64_t whole = truncated(value, on);
  return whole + truncated((value - static_cast<double>(whole)) * 2, on);
}

}  // namespace internal

constexpr Int $INT_OV(Int32 value, const OnOverflow& on = {}) {
  return internal::narrowed<std::int16_t>(value, on);
}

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
constexpr Fixed<0> $FIX(std::floating_point auto value, const OnOverflow& on = {}) {
  return internal::truncated(value, on);
}
constexpr Fixed<0> $FIXR(std::floating_point auto value, const OnOverflow& on = {}) {
  return internal::nearest(value, on);
}

// The same value with more decimal places, or fewer.
template <int More, internal::TalFixed T>
constexpr auto $SCALE(const T& value, const OnOverflow& on = {}) {
  return rescale<internal::kPlacesOf<T> + More>(value, on);
}

// The same stored integer with another point, as assignment to FIXED(*) takes it.
template <int Places, internal::TalFixed T>
constexpr Fixed<Places> unscaled(const T& value) {
  return Fixed<Places>::from_stored(value.stored());
}

// From FIXED, the inverses of $DFIX, $IFIX and $LFIX: the stored integer, which must fit.

constexpr Int32 $FIXD(const internal::TalFixed auto& value, const OnOverflow& on = {}) {
  return internal::narrowed<std::int32_t>(value.stored(), on);
}
constexpr Int $FIXI(const internal::TalFixed auto& value, const OnOverflow& on = {}) {
  return internal::narrowed<std::int16_t>(value.stored(), on);
}
constexpr Int $FIXL(const internal::TalFixed auto& value, const OnOverflow& on = {}) {
  return internal::narrowed<std::uint16_t>(value.stored(), on);
}

// From FIXED and REAL by value. They truncate, and those ending in R round.

constexpr Int $INT(const internal::TalFixed auto& value, const OnOverflow& on = {}) {
  return $FIXI(rescale<0>(value, on), on);
}
constexpr Int $INTR(const internal::TalFixed auto& value, const OnOverflow& on = {}) {
  return $FIXI(rounded<0>(value, on), on);
}
constexpr Int32 $DBL(const internal::TalFixed auto& value, const OnOverflow& on = {}) {
  return $FIXD(rescale<0>(value, on), on);
}
constexpr Int32 $DBLR(const internal::TalFixed auto& value, const OnOverflow& on = {}) {
  return $FIXD(rounded<0>(value, on), on);
}
constexpr Int $INT(std::floating_point auto value, const OnOverflow& on = {}) {
  return $FIXI($FIX(value, on), on);
}
constexpr Int $INTR(std::floating_point auto value, const OnOverflow& on = {}) {
  return $FIXI($FIXR(value, on), on);
}
constexpr Int32 $DBL(std::floating_point auto value, const OnOverflow& on = {}) {
  return $FIXD($FIX(value, on), on);
}
constexpr Int32 $DBLR(std::floating_point auto value, const OnOverflow& on = {}) {
  return $FIXD($FIXR(value, on), on);
}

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

// The result of REAL arithmetic. Overflow and division by zero leave it infinite, or no number.
template <std::floating_point T>
constexpr T finite(T result, const OnOverflow& on = {}) {
  if (!__builtin_isfinite(result)) internal::overflowed(on, "REAL overflow", 0, -1);
  return result;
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
constexpr auto $ABS(const T& value, const OnOverflow& on = {}) -> decltype(-value) {
  if (!(value < 0)) return value;
  if constexpr (requires { typename T::Value; }) {
    return untrapped(typename T::Value(0), on) - value;
  } else {
    return -value;
  }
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
constexpr Int $SPECIAL(Int value) { return $ALPHA(value) == 0 && $NUMERIC(value) == 0; }

}  // namespace tal

#endif  // TAL_CONVERSIONS_H_

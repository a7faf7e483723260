// TAL's standard functions, under their own names: GCC and Clang accept `$` in an identifier.
// Those on numbers are in <tal/conversions.h>, $XADR in <tal/address.h>, and
// $FILL8/16/32 in <tal/statements.h>.

#ifndef TAL_FUNCTIONS_H_
#define TAL_FUNCTIONS_H_

#include <tal/array.h>
#include <tal/conversions.h>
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

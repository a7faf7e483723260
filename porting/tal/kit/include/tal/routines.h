// pTAL's built-in routines that store their results, on big-endian memory.

#ifndef TAL_ROUTINES_H_
#define TAL_ROUTINES_H_

#include <tal/big_endian.h>
#include <tal/condition.h>
#include <tal/fixed.h>
#include <tal/integer.h>
#include <tal/moves.h>
#include <tal/storage.h>
#include <tal/trap.h>

#include <cstddef>
#include <cstdint>

namespace tal {

// $FILL8, $FILL16 and $FILL32.
template <class T, class Value>
void fill_with(T* area, Quantity repetitions, Value value) {
  for (std::ptrdiff_t done = 0; done < repetitions.number; ++done) area[done] = value;
}

template <class T>
void $EXCHANGE(T* a, T* b) {
  const T held = *a;
  *a = *b;
  *b = held;
}

// The magnitude as exactly so many digits.
inline void $FIXEDTOASCII(Fixed<0> value, String* text, Quantity digits,
                          const OnOverflow& on = {}) {
  const auto pattern = static_cast<std::uint64_t>(value.stored());
  std::uint64_t rest = value.stored() < 0 ? -pattern : pattern;
  for (std::ptrdiff_t at = digits.number; at-- > 0; rest /= 10) text[at] = '0' + rest % 10;
  if (rest != 0) internal::overflowed(on, "too many digits", value.stored());
}

// Appends digits to `start`. CCG if something else comes first; `left` is how many were not read.
inline ConditionCode $ASCIITOFIXED(const String* text, Int digits, BigEndian<Int>* left,
                                   Fixed<0> start, BigEndian<Fixed<0>>* result,
                                   const OnOverflow& on = {}) {
  std::int64_t value = start.stored();
  std::uint16_t unread = digits.pattern();
  for (; unread > 0 && *text >= '0' && *text <= '9'; --unread, ++text) {
    value = internal::calculated<'*', std::int64_t>(value, 10, on);
    value = internal::calculated<'+', std::int64_t>(value, *text - '0', on);
  }
  *left = Int(unread);
  *result = Fixed<0>::from_stored(value);
  return unread == 0 ? 0 : 1;
}

inline void $UDIVREM16(Int32 dividend, Int divisor, BigEndian<Int>* quotient,
                       BigEndian<Int>* remainder, const OnOverflow& on = {}) {
  *quotient = as_unsigned(dividend, on) / divisor;
  *remainder = as_unsigned(dividend, kWrap) % divisor;
}

inline void $UDIVREM32(Int32 dividend, Int divisor, BigEndian<Int32>* quotient,
                       BigEndian<Int>* remainder, const OnOverflow& on = {}) {
  *quotient = internal::divide_unsigned<'/'>(dividend.pattern(), Int32(divisor.pattern()), on);
  *remainder = as_unsigned(dividend, kWrap) % divisor;
}

// Microseconds, as JULIANTIMESTAMP gives them. Link nonstop-gthread-tal.
Fixed<0> $READCLOCK();

}  // namespace tal

#endif  // TAL_ROUTINES_H_

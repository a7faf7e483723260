// Bit fields, numbered from the top.
//
//   bits<0, 7>(word)         word.<0:7>, the high byte
//   bit<15>(word) = 1;       word.<15> := 1, the lowest bit
//
// An INT has bits 0 to 15, an INT(32) 0 to 31, and a STRING 8 to 15; others do not compile. The
// operand may also be a BigEndian field, or a C++ integer of one of those sizes.

#ifndef TAL_BITS_H_
#define TAL_BITS_H_

#include <tal/integer.h>

#include <cstdint>
#include <type_traits>

namespace tal {

namespace internal {

template <class T>
using BitsValue = std::conditional_t<sizeof(T) == 4, Int32, Int>;

template <int Left, int Right, class T>
concept HasBits = (TalInteger<T> || std::integral<T>) && sizeof(T) <= 4 &&
                  Left >= (sizeof(T) == 1 ? 8 : 0) && Left <= Right && Right < BitsValue<T>::kBits;

}  // namespace internal

// Part of a variable. Assigning to it changes those bits only, and drops what does not fit.
template <int Left, int Right, class T>
class BitField {
 public:
  using Value = internal::BitsValue<T>;

  constexpr explicit BitField(T& whole) : whole_(whole) {}
  BitField(const BitField&) = default;

  constexpr operator Value() const { return (pattern() & kMask) >> kShift; }
  constexpr explicit operator bool() const { return (pattern() & kMask) != 0; }
  constexpr auto value() const { return operator Value().value(); }

  constexpr BitField& operator=(const BitField& other) { return *this = other.operator Value(); }

  template <class Source>
  constexpr BitField& operator=(const Source& source) {
    const std::uint32_t field = internal::operand<Value>(source).pattern();
    whole_ = Value((pattern() & ~kMask) | (field << kShift & kMask));
    return *this;
  }

 private:
  static constexpr int kShift = Value::kBits - 1 - Right;
  static constexpr std::uint32_t kMask = ((std::uint64_t{2} << (Right - Left)) - 1) << kShift;

  constexpr std::uint32_t pattern() const { return internal::operand<Value>(whole_).pattern(); }

  T& whole_;
};

template <int Left, int Right, class T>
  requires internal::HasBits<Left, Right, T> && (!std::is_const_v<T>)
constexpr auto bits(T& variable) {
  return BitField<Left, Right, T>(variable);
}

template <int Left, int Right, class T>
  requires internal::TalInteger<T> && internal::HasBits<Left, Right, typename T::Value>
constexpr auto bits(const T& expression) {
  typename T::Value copy = expression;
  return typename T::Value(BitField<Left, Right, typename T::Value>(copy).value());
}

template <int Left, int Right, std::integral T>
  requires internal::HasBits<Left, Right, T>
constexpr auto bits(const T& expression) {
  return bits<Left, Right>(internal::BitsValue<T>(expression));
}

template <int Number, class T>
constexpr auto bit(T&& operand) -> decltype(bits<Number, Number>(static_cast<T&&>(operand))) {
  return bits<Number, Number>(static_cast<T&&>(operand));
}

}  // namespace tal

#endif  // TAL_BITS_H_

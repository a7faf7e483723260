// Constants as TAL spells them, read at compile time. A malformed one does not compile.
//
//   "010"_tal     Int 10: a leading zero is not octal
//   "%17"_tal     Int 15; also %B101 and %H1F
//   "70000D"_tal  Int32; after hex digits the suffix is %D
//   "7.50F"_tal   Fixed<2>; after hex digits the suffix is %F
//
// Numbers as C++ spells them have shorter forms: 1_i is an Int, 0_d an Int32, 7.50_f a Fixed<2>.

#ifndef TAL_CONSTANT_H_
#define TAL_CONSTANT_H_

#include <tal/fixed.h>
#include <tal/integer.h>
#include <tal/trap.h>

#include <cstddef>
#include <cstdint>

namespace tal {

namespace internal {

struct Constant {
  std::uint64_t digits = 0;
  bool negative = false;
  int places = 0;
  char suffix = 0;

  consteval Constant(const char* text) {
    negative = *text == '-';
    if (negative) ++text;
    const unsigned base = take_base(text);
    const char* const first = text;
    bool fraction = false;
    for (; digit(*text) < base || (*text == '.' && base == 10 && !fraction); ++text) {
      if (*text == '.') {
        fraction = true;
        continue;
      }
      if (__builtin_mul_overflow(digits, base, &digits) ||
          __builtin_add_overflow(digits, digit(*text), &digits)) {
        trap("constant is too large", 0);
      }
      places += fraction;
    }
    if (text == first) trap("constant has no digits", 0);
    if (base == 16 && *text == '%' && text[1] != 0) ++text;
    if (upper(*text) == 'D' || upper(*text) == 'F') suffix = upper(*text++);
    if (*text != 0 || (fraction && suffix != 'F')) trap("malformed constant", *text);
    // Only the other bases may spell the sign bit of a FIXED.
    if (digits > (base == 10 || suffix != 'F' ? INT64_MAX : UINT64_MAX)) {
      trap("constant is too large", 0);
    }
  }

  static constexpr char upper(char c) { return c >= 'a' ? static_cast<char>(c - 'a' + 'A') : c; }

  static constexpr unsigned digit(char c) {
    if (c >= '0' && c <= '9') return c - '0';
    return upper(c) >= 'A' ? upper(c) - 'A' + 10 : 16;
  }

  static constexpr unsigned take_base(const char*& text) {
    if (*text != '%') return 10;
    const char letter = upper(*++text);
    if (letter != 'B' && letter != 'H') return 8;
    ++text;
    return letter == 'B' ? 2 : 16;
  }
};

}  // namespace internal

inline namespace literals {

template <internal::Constant Text>
consteval auto operator""_tal() {
  constexpr auto kValue = static_cast<std::int64_t>(Text.negative ? -Text.digits : Text.digits);
  if constexpr (Text.suffix == 'F') {
    return Fixed<Text.places>::from_stored(kValue);
  } else if constexpr (Text.suffix == 'D') {
    return Int32(kValue);
  } else {
    return Int(kValue);
  }
}

consteval Int operator""_i(unsigned long long number) { return number; }
consteval Int32 operator""_d(unsigned long long number) { return number; }

template <char... Digits>
consteval auto operator""_f() {
  constexpr char kText[] = {Digits..., 'F', 0};
  constexpr internal::Constant kConstant(kText);
  return Fixed<kConstant.places>::from_stored(kConstant.digits);
}

}  // namespace literals

// A string constant assigned to an INT: "AB" is 0x4142, and "A" is 0x0041.
template <std::size_t Size>
  requires(Size == 2 || Size == 3)
constexpr Int assigned(const char (&text)[Size]) {
  const auto first = static_cast<String>(text[0]);
  return Size == 2 ? first : first << 8 | static_cast<String>(text[1]);
}

// The same in a declaration, where "A" fills the left byte: 0x4100.
template <std::size_t Size>
constexpr Int initialized(const char (&text)[Size]) {
  return assigned(text) << (Size == 2 ? 8 : 0);
}

}  // namespace tal

#endif  // TAL_CONSTANT_H_

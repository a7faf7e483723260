// Numbers to text and back, and letter case.

#include <algorithm>
#include <span>

#include "porting/guardian/calls/arguments.h"
#include "porting/guardian/protocol/ascii.h"

namespace guardian {

using ascii::upper;

namespace {

constexpr int kMaxBase = 36;

char lower(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c; }

std::span<char> field_of(Guardian_Address text, long long width) {
  if (text.address == nullptr || width < 0 || width > UINT16_MAX) return {};
  return {static_cast<char*>(text.address), static_cast<std::size_t>(width)};
}

void write_digits(std::span<char> field, std::uint32_t value, unsigned base, char fill) {
  for (auto place = field.rbegin(); place != field.rend(); ++place, value /= base) {
    const bool is_leading = value == 0 && place != field.rbegin();
    *place = is_leading ? fill : "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"[value % base];
  }
}

// kMaxBase for what is no digit in any base.
int digit_of(char c) {
  if (c >= '0' && c <= '9') return c - '0';
  return upper(c) >= 'A' && upper(c) <= 'Z' ? upper(c) - 'A' + 10 : kMaxBase;
}

enum NumberStatus : short { kBadNumber = -1, kGoodNumber = 0, kNoNumber = 1 };

struct Syntax {
  int bits;
  int base;
  bool has_sign = true;
  bool has_prefix = true;
  bool is_unsigned = false;  // A decimal number may fill the bits, as those of other bases may.
};

int take_prefix(char*& next, const Syntax& syntax) {
  if (*next == '#' && syntax.bits == 32) return ++next, 10;
  if (*next != '%') return syntax.base;
  const char letter = upper(*++next);
  if (letter != 'B' && letter != 'H') return 8;
  ++next;
  return letter == 'B' ? 2 : 16;
}

// With no number, `next` stays where it was.
NumberStatus read_number(char*& next, const Syntax& syntax, std::int64_t& value) {
  char* const start = next;
  const bool is_negative = syntax.has_sign && *next == '-';
  if (syntax.has_sign && (*next == '-' || *next == '+')) ++next;
  const int base = syntax.has_prefix ? take_prefix(next, syntax) : syntax.base;
  // A decimal digit always belongs to the number, so that %19 is bad and not 1.
  const int digits = std::max(base, 10);
  if (digit_of(*next) >= digits) return next = start, kNoNumber;
  const std::int64_t range = std::int64_t{1} << syntax.bits;
  const std::int64_t most = base != 10 || (syntax.is_unsigned && !is_negative)
                                ? range - 1
                                : (range / 2) - (is_negative ? 0 : 1);
  bool is_bad = false;
  for (; digit_of(*next) < digits; ++next) {
    if (!is_bad) value = (value * base) + digit_of(*next);
    is_bad |= digit_of(*next) >= base || value > most;
  }
  value = is_negative ? -value : value;
  // The top bit is the sign, even in a wider variable.
  if (!syntax.is_unsigned) value = value << (64 - syntax.bits) >> (64 - syntax.bits);
  return is_bad ? kBadNumber : kGoodNumber;
}

char* number_in(Guardian_Address text, Guardian_Address result, const Syntax& syntax,
                Guardian_Address status) {
  auto* next = static_cast<char*>(text.address);
  std::int64_t value = 0;
  const NumberStatus outcome =
      next == nullptr || syntax.base == 0 ? kBadNumber : read_number(next, syntax, value);
  Result(result, syntax.bits / 8).set(outcome == kGoodNumber ? value : 0);
  set_word(status, outcome);
  return next;
}

}  // namespace

}  // namespace guardian

using namespace guardian;

void Guardian_NUMOUT(Guardian_Address text, Guardian_Value value, Guardian_Value base,
                     Guardian_Value width) {
  const std::span<char> field = field_of(text, width.value);
  if (!within(base, 2, 10)) return std::fill(field.begin(), field.end(), '*');
  write_digits(field, static_cast<std::uint16_t>(value.value), base.value, '0');
}

short Guardian_DNUMOUT(Guardian_Address text, Guardian_Value value, Guardian_Value base,
                       Guardian_Value width, Guardian_Value flags) {
  if (!within(base, 2, kMaxBase)) return 0;
  const auto number = static_cast<std::uint32_t>(value.value);
  int needed = 1;
  for (long long rest = number; rest >= base.value; rest /= base.value) ++needed;
  const std::span<char> field = field_of(text, value_or(width, needed));
  write_digits(field, number, base.value, (flags.value & 1) != 0 ? ' ' : '0');
  return static_cast<short>(field.size());
}

char* Guardian_NUMIN(Guardian_Address text, Guardian_Address value, Guardian_Value base,
                     Guardian_Address status) {
  const bool is_base = within(base, 2, 10) || base.value == 16;
  return number_in(text, value, {16, is_base ? static_cast<int>(base.value) : 0}, status);
}

char* Guardian_DNUMIN(Guardian_Address text, Guardian_Address value, Guardian_Value base,
                      Guardian_Address status, Guardian_Value flags) {
  const Syntax syntax{.bits = 32,
                      .base = within(base, 2, kMaxBase) ? static_cast<int>(base.value) : 0,
                      .has_sign = (flags.value & 4) == 0,
                      .has_prefix = (flags.value & 2) == 0,
                      .is_unsigned = (flags.value & 1) != 0};
  return number_in(text, value, syntax, status);
}

void Guardian_SHIFTSTRING(Guardian_Address text, Guardian_Value count, Guardian_Value case_bit) {
  for (char& c : field_of(text, count.value)) c = (case_bit.value & 1) == 0 ? upper(c) : lower(c);
}

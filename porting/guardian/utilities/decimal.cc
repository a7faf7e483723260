#include "porting/guardian/utilities/decimal.h"

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <cstdlib>

#include "porting/guardian/protocol/ascii.h"

namespace guardian {

namespace {

using Field = std::optional<std::string>;

std::string filled(std::string text, int width, char fill) {
  return text.insert(0, std::max<long>(width - std::ssize(text), 0), fill);
}

template <class Number>
bool parse_all(std::string_view text, Number& number, int base = 10) {
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number, base);
  return error == std::errc() && end == text.data() + text.size();
}

// Takes the blanks and a sign out of `text`, and returns whether that was a minus.
bool take_sign(std::string& text) {
  std::erase(text, ' ');
  const bool is_negative = text.starts_with('-');
  if (is_negative || text.starts_with('+')) text.erase(0, 1);
  return is_negative;
}

// A number that rounds to 0 has no sign.
std::string sign_of(const Decimal& number, const std::string& rounded) {
  return number.is_negative && !rounded.empty() ? "-" : "";
}

// The 0 before a point is left out if there is no room for it.
std::string with_point(std::string sign, std::string digits, int decimals, int width) {
  digits = filled(digits, decimals, '0');
  if (std::ssize(digits) == decimals && (decimals == 0 || std::ssize(sign) + decimals + 1 < width))
    sign += '0';
  return sign + digits.insert(digits.size() - decimals, 1, '.');
}

Field integer(const Decimal& number, const EditDescriptor& descriptor) {
  std::string digits = number.rounded(0);
  const std::string sign = sign_of(number, digits);
  if (descriptor.base != 10 && !digits.empty()) {
    std::uint64_t value = 0;
    char text[64];
    if (!parse_all(digits, value)) return std::nullopt;
    digits =
        ascii::upshifted({text, std::to_chars(text, std::end(text), value, descriptor.base).ptr});
  }
  return sign + filled(digits, descriptor.least, '0');
}

Field fixed(const Decimal& number, int decimals, int width) {
  const std::string digits = number.rounded(decimals);
  return with_point(sign_of(number, digits), digits, decimals, width);
}

// The power of ten by which 0.DDD, rounded to so many digits, must be multiplied.
int magnitude(const Decimal& number, int significant) {
  const std::size_t zeros = number.digits.find_first_not_of('0');
  if (zeros == std::string::npos) return 0;
  const int power = static_cast<int>(number.digits.size() - zeros) + number.exponent;
  return std::ssize(number.rounded(significant - power)) > significant ? power + 1 : power;
}

constexpr int kExponentWidth = 4;

Field exponential(const Decimal& number, int decimals, int width) {
  const int power = magnitude(number, decimals);
  const std::string digits = number.rounded(decimals - power);
  // A third digit takes the place of the E.
  const std::string exponent =
      (power < 0 ? '-' : '+') + filled(std::to_string(std::abs(power)), 2, '0');
  return with_point(sign_of(number, digits), digits, decimals, width - kExponentWidth) +
         filled(exponent, kExponentWidth, 'E');
}

Field general(const Decimal& number, int decimals, int width) {
  const int power =
      number.digits.find_first_not_of('0') == std::string::npos ? 1 : magnitude(number, decimals);
  if (power < 0 || power > decimals) return exponential(number, decimals, width);
  return *fixed(number, decimals - power, width - kExponentWidth) +
         std::string(kExponentWidth, ' ');
}

Field masked(const Decimal& number, const EditDescriptor& descriptor) {
  const std::string& mask = descriptor.text;
  const std::string rounded = number.rounded(descriptor.decimals);
  const int places = std::ranges::count(mask, '9') + std::ranges::count(mask, 'Z');
  if (std::ssize(rounded) > places) return std::nullopt;
  const std::string digits = filled(rounded, places, '0');
  const int whole = places - descriptor.decimals;
  std::string field;
  std::optional<std::size_t> place_of_sign;
  bool has_begun = false;
  int next = 0;
  for (const char c : mask) {
    has_begun |= c == '9' || c == '.' || c == 'V' || (c == 'Z' && digits[next] != '0');
    if (c == 'V') continue;
    const bool is_digit = c == '9' || c == 'Z';
    const bool is_leading = !has_begun && (is_digit || (next > 0 && next < places));
    const bool is_trailing =
        c == 'Z' && next >= whole && digits.find_first_not_of('0', next) == std::string::npos;
    if (is_leading) place_of_sign = field.size();
    field += is_leading || is_trailing ? ' ' : is_digit ? digits[next] : c;
    next += is_digit ? 1 : 0;
  }
  if (sign_of(number, rounded).empty()) return field;
  if (!place_of_sign) return std::nullopt;
  field[*place_of_sign] = '-';
  return field;
}

Field edited(const Decimal& number, const EditDescriptor& descriptor) {
  switch (descriptor.kind) {
    case EditDescriptor::kInteger:
      return integer(number, descriptor);
    case EditDescriptor::kFixed:
      return fixed(number, descriptor.decimals, descriptor.width);
    case EditDescriptor::kExponent:
      return exponential(number, descriptor.decimals, descriptor.width);
    case EditDescriptor::kGeneral:
      return general(number, descriptor.decimals, descriptor.width);
    default:
      return masked(number, descriptor);
  }
}

}  // namespace

std::string Decimal::rounded(int decimals) const {
  const long kept = std::ssize(digits) + exponent + decimals;
  if (kept < 0) return "";
  std::string result = '0' + digits;
  result.resize(kept + 1, '0');
  if (kept < std::ssize(digits) && digits[kept] >= '5') {
    const std::size_t last = result.find_last_not_of('9');
    ++result[last];
    std::fill(result.begin() + last + 1, result.end(), '0');
  }
  return result.erase(0, result.find_first_not_of('0'));
}

std::optional<Decimal> parse_decimal(std::string_view field, int decimals) {
  std::string text = ascii::upshifted(field);
  Decimal number;
  number.is_negative = take_sign(text);
  const std::size_t end = std::min(text.find_first_not_of(".0123456789"), text.size());
  number.digits = text.substr(0, end);
  const std::size_t point = number.digits.find('.');
  if (point != std::string::npos) decimals = static_cast<int>(end - point - 1);
  if (std::erase(number.digits, '.') > 1) return std::nullopt;
  if (number.digits.empty() && field.find_first_not_of(' ') != std::string_view::npos)
    return std::nullopt;
  number.exponent = -decimals;
  if (end == text.size()) return number;

  text.erase(0, text[end] == 'E' || text[end] == 'D' ? end + 1 : end);
  const bool is_small = take_sign(text);
  std::uint16_t power = 0;
  if (!parse_all(text, power)) return std::nullopt;
  number.exponent += is_small ? -power : power;
  return number;
}

std::optional<Decimal> read_number(std::string_view field, const EditDescriptor& descriptor) {
  if (descriptor.kind != EditDescriptor::kInteger) return parse_decimal(field, descriptor.decimals);
  std::string text(field);
  const bool is_negative = take_sign(text);
  if (descriptor.base == 10 || text.empty()) {
    return std::ranges::all_of(text, ascii::is_digit) ? parse_decimal(field, 0) : std::nullopt;
  }
  std::uint64_t value = 0;
  if (!parse_all(text, value, descriptor.base)) return std::nullopt;
  return Decimal{is_negative, std::to_string(value)};
}

std::string edit_number(const Decimal& number, const EditDescriptor& descriptor) {
  const Field field = edited(number, descriptor);
  const bool fits = field && std::ssize(*field) <= descriptor.width;
  return fits ? filled(*field, descriptor.width, ' ') : std::string(descriptor.width, '*');
}

}  // namespace guardian

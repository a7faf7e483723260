#include "porting/guardian/utilities/format_element.h"

#include <algorithm>
#include <bit>
#include <charconv>
#include <cstdint>

namespace guardian {

namespace {

// The element's bytes, from the least significant.
char& byte_of(const FormatElement& element, int index) {
  const bool is_big = element.is_big_endian || std::endian::native == std::endian::big;
  return element.address[is_big ? element.size - 1 - index : index];
}

std::uint64_t load_bits(const FormatElement& element) {
  std::uint64_t bits = 0;
  for (int i = element.size - 1; i >= 0; --i)
    bits = bits << 8 | static_cast<unsigned char>(byte_of(element, i));
  return bits;
}

void store_bits(const FormatElement& element, std::uint64_t bits) {
  for (int i = 0; i < element.size; ++i, bits >>= 8) byte_of(element, i) = static_cast<char>(bits);
}

std::uint64_t all_bits(const FormatElement& element) {
  return ~std::uint64_t{0} >> (64 - (8 * element.size));
}

// Nothing for an infinity, a NaN, or digits that are not.
std::optional<Decimal> load(const FormatElement& element) {
  if (element.kind == FormatElement::kDigits) {
    return read_number({element.address, static_cast<std::size_t>(element.size)},
                       {EditDescriptor::kInteger});
  }
  const std::uint64_t bits = load_bits(element);
  if (element.kind == FormatElement::kReal) {
    char text[32];
    const auto result =
        element.size == 4
            ? std::to_chars(text, std::end(text), std::bit_cast<float>(std::uint32_t(bits)))
            : std::to_chars(text, std::end(text), std::bit_cast<double>(bits));
    return parse_decimal({text, result.ptr}, 0);
  }
  const bool is_negative = element.kind == FormatElement::kSigned && bits > all_bits(element) / 2;
  return Decimal{is_negative, std::to_string(is_negative ? -bits & all_bits(element) : bits)};
}

template <class Real, class Bits>
bool store_real(const FormatElement& element, const Decimal& number) {
  const std::string text = '0' + number.digits + 'e' + std::to_string(number.exponent);
  Real value = 0;
  // One that is too small to hold becomes 0.
  if (std::from_chars(text.data(), text.data() + text.size(), value).ec != std::errc() &&
      !number.rounded(0).empty()) {
    return false;
  }
  store_bits(element, std::bit_cast<Bits>(number.is_negative ? -value : value));
  return true;
}

// False if it does not fit.
bool store(const FormatElement& element, const Decimal& number) {
  if (element.kind == FormatElement::kReal) {
    return element.size == 4 ? store_real<float, std::uint32_t>(element, number)
                             : store_real<double, std::uint64_t>(element, number);
  }
  const std::string digits = number.rounded(0);
  const bool is_negative = number.is_negative && !digits.empty();
  if (is_negative && element.kind != FormatElement::kSigned) return false;
  if (element.kind == FormatElement::kDigits) {
    if (std::ssize(digits) > element.size) return false;
    std::ranges::copy(digits, std::fill_n(element.address, element.size - digits.size(), '0'));
    return true;
  }
  std::uint64_t value = 0;
  const auto error = std::from_chars(digits.data(), digits.data() + digits.size(), value).ec;
  const std::uint64_t most = element.kind == FormatElement::kSigned
                                 ? (all_bits(element) / 2) + (is_negative ? 1 : 0)
                                 : all_bits(element);
  if (error == std::errc::result_out_of_range || value > most) return false;
  store_bits(element, is_negative ? -value : value);
  return true;
}

bool suits(const FormatElement& element, const EditDescriptor& descriptor) {
  return element.kind == FormatElement::kDigits ||
         (element.kind == FormatElement::kText) == (descriptor.kind == EditDescriptor::kText);
}

// The two may overlap.
void copy_padded(std::string_view from, std::span<char> to) {
  std::string text(from);
  text.resize(to.size(), ' ');
  std::ranges::copy(text, to.begin());
}

}  // namespace

FormatElement::FormatElement(int scale_and_type, int bytes, bool is_big_endian)
    : size(bytes),
      scale(static_cast<std::int8_t>(scale_and_type >> 8)),
      is_big_endian(is_big_endian) {
  struct Type {
    int code;
    Kind kind;
    int size;
  };
  constexpr Type kTypes[] = {{0, kText, 0},     {1, kDigits, 0},   {2, kSigned, 2},
                             {3, kUnsigned, 2}, {4, kSigned, 4},   {5, kUnsigned, 4},
                             {6, kSigned, 8},   {8, kReal, 4},     {10, kReal, 8},
                             {22, kSigned, 1},  {23, kUnsigned, 1}};
  const Type* type = std::ranges::find(kTypes, scale_and_type & 0xFF, &Type::code);
  if (type == std::end(kTypes) || bytes < 0) return;
  if (bytes == 0) size = type->size;
  const bool is_long = type->size == 4 && type->kind != kReal && size == 8;
  if (type->size == 0 || size == type->size || is_long) kind = type->kind;
}

FormatError FormatElement::write(const EditDescriptor& descriptor, std::span<char> field) const {
  if (!suits(*this, descriptor)) return kWrongType;
  if (descriptor.kind == EditDescriptor::kText) {
    copy_padded({address, static_cast<std::size_t>(size)}, field);
  } else if (std::optional<Decimal> number = load(*this)) {
    number->exponent -= scale;
    copy_padded(edit_number(*number, descriptor), field);
  } else if (kind == kReal) {
    std::ranges::fill(field, '*');
  } else {
    return kBadInput;
  }
  return kFormatted;
}

FormatError FormatElement::read(const EditDescriptor& descriptor, std::string_view field) const {
  if (descriptor.kind == EditDescriptor::kMask) return kBadFormat;
  if (!suits(*this, descriptor)) return kWrongType;
  if (descriptor.kind == EditDescriptor::kText) {
    copy_padded(field, {address, static_cast<std::size_t>(size)});
    return kFormatted;
  }
  std::optional<Decimal> number = read_number(field, descriptor);
  if (!number) return kBadInput;
  number->exponent += scale;
  return store(*this, *number) ? kFormatted : kNumberOverflow;
}

}  // namespace guardian

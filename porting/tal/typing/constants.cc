// Numbers and strings as they are written, and as bytes.

#include <bit>
#include <charconv>
#include <cmath>

#include "porting/tal/source/limits.h"
#include "porting/tal/source/text.h"
#include "porting/tal/typing/builder.h"

namespace talc {

namespace {

[[noreturn]] void malformed(const Token& token) {
  fail(token.where, token.text, " is not a well-formed number");
}

template <class T>
double real_value(const Token& token, const std::string& digits) {
  T value = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), value);
  if (*end != 0) malformed(token);
  if (error != std::errc())
    fail(token.where, token.text, " is outside the range of IEEE numbers of its size");
  return value;
}

int take_radix(std::string_view& digits) {
  if (!digits.starts_with('%')) return 10;
  const int radix = digits.starts_with("%H") ? 16 : digits.starts_with("%B") ? 2 : 8;
  digits.remove_prefix(radix == 8 ? 1 : 2);
  return radix;
}

// Only %D and %F end a hexadecimal number.
Kind take_suffix(std::string_view& digits, int radix) {
  for (const std::string_view suffix : {"%D", "%F", "D", "F"}) {
    if (!digits.ends_with(suffix) || (radix == 16 && suffix.size() == 1)) continue;
    digits.remove_suffix(suffix.size());
    return suffix.ends_with('D') ? Kind::kInt32 : Kind::kFixed;
  }
  return Kind::kInt;
}

std::string big_endian(std::uint64_t pattern, long size) {
  std::string bytes;
  while (size-- > 0) bytes += static_cast<char>(pattern >> (size * 8));
  return bytes;
}

}  // namespace

Expr* Builder::number(std::int64_t number, const Type& type, const Location& where) {
  Expr* expr = node(Op::kNumber, where, type);
  expr->is_constant = true;
  expr->integer = type.kind == Kind::kInt     ? static_cast<std::int16_t>(number)
                  : type.kind == Kind::kInt32 ? static_cast<std::int32_t>(number)
                                              : number;
  return expr;
}

Expr* Builder::number(const Token& token) {
  std::string_view written = token.key;
  const int radix = take_radix(written);
  const std::size_t point = written.find('.');
  const std::size_t exponent = written.find_first_of("EL");
  if (point != written.npos && exponent != written.npos) {
    const bool is_long = written[exponent] == 'L';
    std::string digits(written);
    digits[exponent] = 'E';
    Expr* expr = number(0, {is_long ? Kind::kReal64 : Kind::kReal}, token.where);
    expr->real = is_long ? real_value<double>(token, digits) : real_value<float>(token, digits);
    return expr;
  }

  Type type{take_suffix(written, radix)};
  std::string digits(written);
  if (point != written.npos) {
    if (type.kind != Kind::kFixed) {
      fail(token.where,
           "a number with a point ends in F, for FIXED, or in an exponent such as E0, for REAL");
    }
    digits.erase(point, 1);
    type.places = static_cast<int>(digits.size() - point);
    if (type.places > limits::kPlaces)
      fail(token.where, "a FIXED has at most ", limits::kPlaces, " decimal places");
  }
  std::uint64_t pattern = 0;
  const auto [end, error] =
      std::from_chars(digits.data(), digits.data() + digits.size(), pattern, radix);
  if (error == std::errc::invalid_argument || *end != 0) malformed(token);
  const std::uint64_t most = type.kind == Kind::kInt     ? UINT16_MAX
                             : type.kind == Kind::kInt32 ? UINT32_MAX
                             : radix == 10               ? INT64_MAX
                                                         : UINT64_MAX;
  if (error != std::errc() || pattern > most) {
    fail(token.where, token.text, " is too large for ", describe(type),
         type.kind == Kind::kInt ? join("; an INT(32) constant ends in ", radix == 16 ? "%D" : "D")
                                 : "");
  }
  Expr* expr = number(static_cast<std::int64_t>(pattern), type, token.where);
  expr->radix = radix;
  return expr;
}

// One of up to four characters is also a number, justified to the right.
Expr* Builder::text(std::string bytes, const Location& where) {
  std::int64_t pattern = 0;
  const bool is_number = !bytes.empty() && bytes.size() <= 4;
  for (const char byte : is_number ? bytes : "")
    pattern = pattern << 8 | static_cast<unsigned char>(byte);
  Expr* expr = number(pattern, !is_number ? Type{} : bytes.size() <= 2 ? kInt : kInt32, where);
  expr->op = Op::kText;
  expr->is_constant = is_number;
  expr->text = std::move(bytes);
  return expr;
}

Expr* Builder::literal(const Literal& literal, const Location& where) {
  Expr* expr = number(literal.value->integer, literal.value->type, where);
  expr->op = Op::kLiteral;
  expr->real = literal.value->real;
  expr->literal = &literal;
  return expr;
}

long Builder::constant(Expr* expr, std::string_view role, long low, long high) {
  expr = integer(expr, role);
  if (!expr->is_constant) fail(expr->where, role, " must be a constant, and must not overflow");
  if (expr->integer < low || expr->integer > high) {
    fail(expr->where, role, " must be from ", low, " to ", high, ", not ", expr->integer);
  }
  return expr->integer;
}

std::string Builder::bytes_of(Expr* item, const Expr& target, bool in_list) {
  const bool by_bytes = target.shape->by_bytes;
  const long element = by_bytes                                       ? 1
                       : in_list && target.type.kind != Kind::kStruct ? size_of(target.type)
                                                                      : 2;
  std::string bytes = item->text;
  if (item->op != Op::kText) {
    item = value(item);
    if (item->is_constant && item->type.kind == Kind::kFixed && target.type.kind == Kind::kFixed) {
      item = convert(item, target.type, "this list");
    }
    if (!item->is_constant) fail(item->where, "this must be a constant, and must not overflow");
    const Kind kind = item->type.kind;
    const std::uint64_t pattern = kind == Kind::kReal
                                      ? std::bit_cast<std::uint32_t>(static_cast<float>(item->real))
                                  : kind == Kind::kReal64 ? std::bit_cast<std::uint64_t>(item->real)
                                                          : item->integer;
    const bool is_byte = by_bytes && in_list && kind == Kind::kInt;
    bytes = big_endian(pattern, is_byte ? 1 : size_of(item->type));
    if (is_byte && (item->integer < INT8_MIN || item->integer > UINT8_MAX)) {
      diagnostics_.warning(item->where, "only the low byte of this number is kept");
    } else if (std::ssize(bytes) < element) {
      diagnostics_.warning(item->where,
                           join("this ", describe(item->type), " fills only the left of its ",
                                describe(target.type), " element"));
    }
  }
  bytes.resize((bytes.size() + element - 1) / element * element);
  return bytes;
}

}  // namespace talc

// Constants, as near as C++ lets them be to what was written.

#include <algorithm>
#include <array>
#include <charconv>

#include "porting/tal/emit/emitter.h"
#include "porting/tal/source/text.h"

namespace talc {

namespace {

template <class... Arguments>
std::string digits(Arguments... arguments) {
  std::array<char, 72> buffer{};
  return {buffer.data(),
          std::to_chars(buffer.data(), buffer.data() + buffer.size(), arguments...).ptr};
}

Code real(const Expr& expr) {
  const bool is_short = expr.type.kind == Kind::kReal;
  std::string text = is_short ? digits(static_cast<float>(expr.real)) : digits(expr.real);
  if (text.find_first_of(".e") == text.npos) text += ".0";
  return {is_short ? text + 'F' : text, Binding::kUnary};
}

}  // namespace

// A suffix would swallow a dot that followed, so such a number is not postfix.
Code Emitter::number(const Type& type, std::int64_t value, int radix) {
  if (type.kind == Kind::kFixed) {
    if (value < 0 || type.places < 0)
      return applied(native_type(type) + "::from_stored",
                     value == INT64_MIN ? "INT64_MIN" : join(value));
    std::string text = join(value);
    const std::size_t places = type.places;
    if (text.size() <= places) text.insert(0, places + 1 - text.size(), '0');
    if (places > 0) text.insert(text.size() - places, ".");
    return {text + "_f", Binding::kUnary};
  }
  if (radix == 10) return {join(value), Binding::kUnary, Form::kPlain};
  const bool is_short = type.kind == Kind::kInt;
  const std::uint32_t pattern =
      is_short ? static_cast<std::uint16_t>(value) : static_cast<std::uint32_t>(value);
  const std::string text = (radix == 16  ? "0x"
                            : radix == 2 ? "0b"
                                         : "0") +
                           upper(digits(pattern, radix));
  if (value >= 0) return {text, Binding::kUnary, Form::kPlain};
  return {text + (is_short ? "_i" : "_d"), Binding::kUnary};
}

Code Emitter::constant(const Expr& expr) {
  if (is_real(expr.type)) return real(expr);
  if (expr.op == Op::kText) {
    const char first = expr.text[0];
    if (expr.text.size() == 2) return applied("assigned", string_literal(expr.text));
    if (expr.text.size() > 2 || first < ' ' || first > '~')
      return number(expr.type, expr.integer, 16);
    return {join('\'', first == '\'' || first == '\\' ? "\\" : "", first, '\''), Binding::kPostfix,
            Form::kPlain};
  }
  if (expr.op == Op::kNumber && expr.item_type.layout != nullptr &&
      expr.item_type.layout->complete) {
    return {join("size_of<", structure(*expr.item_type.layout), '>'), Binding::kUnary};
  }
  Code result = number(expr.type, expr.integer, expr.radix);
  if (expr.op == Op::kNumber && !expr.text.empty())
    result.text = join("/* ", expr.text, " */ ", result.text);
  return result;
}

// A constant is printed as the operation that gave it if that names a LITERAL or a length, or if
// an indicator is wanted of it.
bool Emitter::shows_its_work(const Expr& expr) {
  if (expr.op == Op::kLiteral || expr.effects != 0) return true;
  if (expr.op == Op::kNumber) return !expr.text.empty();
  const bool is_simple =
      (expr.op == Op::kBinary || expr.op == Op::kFunction) && !is_real(expr.type);
  return is_simple && std::ranges::any_of(expr.operands, [](const Expr* operand) {
           return shows_its_work(*operand);
         });
}

}  // namespace talc

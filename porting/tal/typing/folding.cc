#include "porting/tal/typing/folding.h"

#include <tal/conversions.h>
#include <tal/fixed.h>
#include <tal/integer.h>

#include <algorithm>
#include <cmath>
#include <optional>

#include "porting/tal/source/text.h"

namespace talc {

namespace {

using Number = std::optional<std::int64_t>;
using tal::Int;
using tal::Int32;
using Stored = tal::Fixed<0>;

template <class T>
T operand(const Expr& expr, std::size_t index) {
  return static_cast<T>(expr.operand(index).integer);
}

template <class T>
std::int64_t signed_operation(char op, T a, T b, bool& overflow) {
  const auto left = tal::untrapped(a, overflow);
  return tal::internal::signed_of(op == '+'   ? left + b
                                  : op == '-' ? left - b
                                  : op == '*' ? left * b
                                              : left / b);
}

template <class T>
Number integer_operation(const Expr& expr, bool& overflow) {
  const std::string& op = expr.text;
  const T a = operand<T>(expr, 0);
  const T b = operand<T>(expr, 1);
  const int count = tal::any_count(tal::$INT(b.value()));
  if (op.size() == 1) return signed_operation(op[0], a, b, overflow);
  if (op == "'+'") return (tal::as_unsigned(a) + b).value();
  if (op == "'-'") return (tal::as_unsigned(a) - b).value();
  if (op == "'*'") return tal::internal::signed_of(tal::as_unsigned(a) * b);
  if (op == "LAND") return (a & b).value();
  if (op == "LOR") return (a | b).value();
  if (op == "XOR") return tal::exclusive_or(a, b).value();
  if (op == "<<") return tal::shift_keeping_sign(a, count).value();
  if (op == ">>") return (a >> count).value();
  if (op == "'<<'") return (a << count).value();
  if (op == "'>>'") return (tal::as_unsigned(a) >> count).value();
  return std::nullopt;
}

template <class Dividend, class Divisor>
Number unsigned_division(const Expr& expr, bool& overflow) {
  const auto dividend = tal::as_unsigned(operand<Dividend>(expr, 0), overflow);
  const auto divisor = operand<Divisor>(expr, 1);
  return (expr.text == "'/'" ? dividend / divisor : dividend % divisor).value();
}

Number binary(const Expr& expr, bool& overflow) {
  const Kind kind = expr.operand(0).type.kind;
  if (expr.text == "'/'" || expr.text == "'\\'") {
    return kind == Kind::kFixed ? unsigned_division<Stored, Int32>(expr, overflow)
                                : unsigned_division<Int32, Int>(expr, overflow);
  }
  if (kind == Kind::kFixed) {
    return signed_operation(expr.text[0], operand<Stored>(expr, 0), operand<Stored>(expr, 1),
                            overflow);
  }
  return kind == Kind::kInt ? integer_operation<Int>(expr, overflow)
                            : integer_operation<Int32>(expr, overflow);
}

std::int64_t rescaled(std::int64_t stored, int by, bool round, bool& overflow) {
  for (; by > 0; --by) stored = tal::rescale<1>(Stored(stored), tal::also(overflow)).stored();
  for (; by < 0; ++by) {
    const auto tenths = tal::Fixed<1>::from_stored(stored);
    stored = (round && by == -1 ? tal::rounded<0>(tenths) : tal::rescale<0>(tenths)).stored();
  }
  return stored;
}

Number function(const Expr& expr, bool& overflow) {
  const std::string name = expr.text.substr(0, expr.text.find('<'));
  if (expr.operands.empty() || is_real(expr.operand(0).type)) return std::nullopt;
  const Type& from = expr.operand(0).type;
  const std::int64_t a = expr.operand(0).integer;
  const std::int64_t b = expr.operands.back()->integer;
  const tal::OnOverflow on = tal::also(overflow);
  if (is_among(name, " rescale rounded $SCALE ")) {
    return rescaled(a, expr.type.places - from.places, name == "rounded", overflow);
  }
  if (from.kind == Kind::kFixed && is_among(name, " $INT $INTR $DBL $DBLR ")) {
    const Stored whole = rescaled(a, -from.places, name.ends_with('R'), overflow);
    return expr.type.kind == Kind::kInt ? tal::$FIXI(whole, on).value()
                                        : tal::$FIXD(whole, on).value();
  }
  if (is_among(name, " $DBL $FIX $IFIX $DFIX ")) return a;
  if (is_among(name, " $UDBL $LFIX ")) return tal::$UDBL(a).value();
  if (is_among(name, " $FIXI $INT_OV ")) return tal::$FIXI(Stored(a), on).value();
  if (name == "$FIXL") return tal::$FIXL(Stored(a), on).value();
  if (name == "$FIXD") return tal::$FIXD(Stored(a), on).value();
  if (name == "$INT") return tal::$INT(Int32(a)).value();
  if (name == "$HIGH") return tal::$HIGH(a).value();
  if (name == "$DBLL") return tal::$DBLL(a, b).value();
  if (name == "$COMP") return tal::$COMP(a).value();
  if (name == "$MIN") return std::min(a, b);
  if (name == "$MAX") return std::max(a, b);
  if (name == "$LMIN") return tal::$LMIN(a, b).value();
  if (name == "$LMAX") return tal::$LMAX(a, b).value();
  if (name != "$ABS") return std::nullopt;
  if (from.kind == Kind::kFixed) return tal::$ABS(Stored(a), on).stored();
  return from.kind == Kind::kInt ? tal::$ABS(Int(a), on).value() : tal::$ABS(Int32(a), on).value();
}

Number comparison(const Expr& expr) {
  std::string_view op = expr.text;
  auto order = expr.operand(0).integer <=> expr.operand(1).integer;
  if (op.starts_with('\'')) {
    op = op.substr(1, op.size() - 2);
    order = operand<std::uint64_t>(expr, 0) <=> operand<std::uint64_t>(expr, 1);
  }
  const char sign = std::is_lt(order) ? '<' : std::is_gt(order) ? '>' : '=';
  return op.find(sign) == op.npos ? 0 : -1;
}

Number integer_value(const Expr& expr, bool& overflow) {
  const std::int64_t a = expr.operands.empty() ? 0 : expr.operand(0).integer;
  switch (expr.op) {
    case Op::kBinary:
      return binary(expr, overflow);
    case Op::kFunction:
      return function(expr, overflow);
    case Op::kCompare:
      return is_real(expr.operand(0).type) ? std::nullopt : comparison(expr);
    case Op::kAnd:
      return a != 0 && expr.operand(1).integer != 0 ? -1 : 0;
    case Op::kOr:
      return a != 0 || expr.operand(1).integer != 0 ? -1 : 0;
    case Op::kNot:
      return a == 0 ? -1 : 0;
    case Op::kChoice:
      return expr.operand(a != 0 ? 1 : 2).integer;
    case Op::kBits: {
      const int width = expr.type.kind == Kind::kInt ? 16 : 32;
      const std::int64_t field =
          a >> (width - 1 - expr.right_bit) & ((2L << (expr.right_bit - expr.left_bit)) - 1);
      return width == 16 ? Int(field).value() : Int32(field).value();
    }
    default:
      return std::nullopt;
  }
}

void fold_real(Expr& expr) {
  if (expr.op != Op::kBinary) return;
  const double a = expr.operand(0).real;
  const double b = expr.operand(1).real;
  const char op = expr.text[0];
  if (op == '/' && b == 0) return;
  expr.real = op == '+' ? a + b : op == '-' ? a - b : op == '*' ? a * b : a / b;
  const bool is_short = expr.type.kind == Kind::kReal;
  expr.is_constant = std::abs(expr.real) <= (is_short ? std::numeric_limits<float>::max()
                                                      : std::numeric_limits<double>::max());
  if (is_short && expr.is_constant) expr.real = static_cast<float>(expr.real);
}

}  // namespace

void fold(Expr& expr) {
  if (!std::ranges::all_of(expr.operands, &Expr::is_constant) || expr.type.kind == Kind::kNone)
    return;
  if (is_real(expr.type)) return fold_real(expr);
  bool overflow = false;
  const Number result = integer_value(expr, overflow);
  expr.is_constant = result.has_value() && !overflow;
  expr.integer = result.value_or(0);
}

}  // namespace talc

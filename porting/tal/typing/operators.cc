// Arithmetic, comparisons, logic and bit fields.

#include <algorithm>

#include "porting/tal/source/limits.h"
#include "porting/tal/source/text.h"
#include "porting/tal/typing/builder.h"
#include "porting/tal/typing/folding.h"

namespace talc {

namespace {

Kind kind_of(const Expr* expr) { return value_type(expr->type).kind; }

}  // namespace

void Builder::bad_operands(const std::string& op, const Expr& left, const Expr& right,
                           const Location& where) const {
  fail(where, "type mismatch: ", op, " cannot take ", describe(value_type(left.type)), " and ",
       describe(value_type(right.type)));
}

Expr* Builder::operation(const std::string& op, const Type& type, Expr* left, Expr* right,
                         const Location& where) {
  Expr* expr = node(Op::kBinary, where, type, {left, right});
  expr->text = op;
  expr->type.address = address_after(op, *left, *right);
  if (!program_.is_old() && expr->type.address != Address::kExtended)
    expr->type.address = Address::kNone;
  expr->may_set = kCode;
  if (is_among(op, " + - '+' '-' ") && !is_real(type)) expr->may_set |= kCarry;
  if (is_among(op, R"( + - * / '/' '\' )")) expr->may_set |= kOverflow;
  fold(*expr);
  return expr;
}

Expr* Builder::binary(const std::string& op, Expr* left, Expr* right, const Location& where) {
  left = value(left);
  right = value(right);
  if (Expr* special = address_operation(op, left, right, where)) return special;
  if (is_among(op, " << >> '<<' '>>' ")) return shift(op, left, right, where);
  if (is_among(op, R"( '/' '\' )")) return unsigned_division(op, left, right, where);
  const Kind kind = kind_of(left);
  if (kind != kind_of(right)) bad_operands(op, *left, *right, where);
  if (op.size() == 1) return arithmetic(op, left, right, where);
  if (!is_integer({kind})) bad_operands(op, *left, *right, where);
  return operation(op,
                   {op != "'*'"          ? kind
                    : kind == Kind::kInt ? Kind::kInt32
                                         : Kind::kFixed},
                   left, right, where);
}

Expr* Builder::arithmetic(const std::string& op, Expr* left, Expr* right, const Location& where) {
  Type type{kind_of(left)};
  if (type.kind != Kind::kFixed) return operation(op, type, left, right, where);
  const int a = left->type.places;
  const int b = right->type.places;
  type.places = op == "*" ? a + b : op == "/" ? a - b : std::max(a, b);
  if (std::abs(type.places) > limits::kPlaces) {
    fail(where, "the result would be FIXED(", type.places, "), but the limit is ", limits::kPlaces,
         " places either way; use $SCALE");
  }
  if (op == "*" || op == "/") return operation(op, type, left, right, where);
  Expr* sum = operation(op, type, rescale(left, type.places, false),
                        rescale(right, type.places, false), where);
  if (a == b) return sum;
  // The sum and its rescaling are one operation to $OVERFLOW.
  Expr& scaled = sum->operand(a < b ? 0 : 1);
  if (!scaled.is_constant) {
    scaled.adds_to_overflow = false;
    sum->adds_to_overflow = true;
  }
  return sum;
}

// A dividend that is no wider than its divisor is widened with zeros.
Expr* Builder::unsigned_division(const std::string& op, Expr* left, Expr* right,
                                 const Location& where) {
  const Kind divisor = kind_of(right);
  if (kind_of(left) == Kind::kInt && divisor == Kind::kInt) {
    left = function("$UDBL", kInt32, {left}, where);
  } else if (kind_of(left) == Kind::kInt32 && divisor == Kind::kInt32) {
    left = operation("'*'", fixed_type(0), left, number(1, kInt32, where), where);
  }
  if (!is_integer({divisor}) ||
      kind_of(left) != (divisor == Kind::kInt ? Kind::kInt32 : Kind::kFixed)) {
    bad_operands(op, *left, *right, where);
  }
  return operation(op, {divisor}, left, right, where);
}

Expr* Builder::shift(std::string op, Expr* left, Expr* right, const Location& where) {
  const Type type{kind_of(left)};
  if (!is_integer(type) || kind_of(right) != Kind::kInt) bad_operands(op, *left, *right, where);
  if (op == "<<" && switches_->native_rules) op = "'<<'";
  const bool checks = switches_->check_shift_count;
  if (!right->is_constant || right->integer < 0 ||
      right->integer >= (checks ? size_of(type) * 8 : 32)) {
    right = function(!checks                   ? "any_count"
                     : type.kind == Kind::kInt ? "checked_count<Int>"
                                               : "checked_count<Int32>",
                     kInt, {right}, where);
  }
  return operation(op, type, left, right, where);
}

Expr* Builder::negate(Expr* expr, const Location& where) {
  expr = value(expr);
  // As a number it may be the lowest, whose magnitude does not fit.
  if (expr->op != Op::kNumber)
    return binary("-", number(0, {kind_of(expr), expr->type.places}, where), expr, where);
  Expr* result = number(static_cast<std::int64_t>(-static_cast<std::uint64_t>(expr->integer)),
                        expr->type, where);
  result->real = -expr->real;
  return result;
}

Expr* Builder::compare(const std::string& op, Expr* left, Expr* right, const Location& where) {
  left = value(left);
  right = value(right);
  std::string relation = op;
  match_addresses(relation, left, right, where);
  const Kind kind = kind_of(left);
  if (kind != kind_of(right) || (op.starts_with('\'') && !is_integer({kind})))
    bad_operands(op, *left, *right, where);
  if (kind == Kind::kFixed) {
    const int places = std::max(left->type.places, right->type.places);
    left = rescale(left, places, false);
    right = rescale(right, places, false);
  }
  Expr* expr = node(Op::kCompare, where, kInt, {left, right});
  expr->text = relation;
  expr->may_set = kCode;
  fold(*expr);
  return expr;
}

Expr* Builder::logical(Op op, std::vector<Expr*> operands, const Location& where) {
  for (Expr*& operand : operands) operand = condition(operand);
  Expr* expr = node(op, where, kInt, std::move(operands));
  fold(*expr);
  return expr;
}

Expr* Builder::bits(Expr* expr, Expr* left, Expr* right, const Location& where) {
  expr = value(expr);
  // In pTAL a byte address is wider than it looks, but its low bits are the ones that TAL had.
  if (is_checked_address(*expr) && expr->type.address == Address::kByte)
    expr = function("$INT", kInt, {expr}, where);
  expr = integer(expr, "the operand of a bit field");
  const Type type{kind_of(expr)};
  const long last = size_of(type) * 8 - 1;
  Expr* result = node(Op::kBits, where, type, {expr});
  result->left_bit = static_cast<int>(constant(left, "a bit number", 0, last));
  result->right_bit =
      static_cast<int>(constant(right, "the right bit number", result->left_bit, last));
  fold(*result);
  return result;
}

// A function of a narrow type returns a whole word, or two.
Expr* Builder::result_of(Expr* expr, const Type& declared) {
  expr = convert(expr, declared, "the result of this function");
  const int width = declared.kind == Kind::kString ? 8 : declared.bits;
  if (width == 0 || width == 16 || (expr->type.kind == Kind::kString && width >= 8)) return expr;
  Expr* mask = number((1L << width) - 1, value_type(declared), expr->where);
  mask->radix = 16;
  return binary("LAND", expr, mask, expr->where);
}

}  // namespace talc

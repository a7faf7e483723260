// Values, conversions and assignment.

#include "porting/tal/typing/builder.h"

#include <algorithm>

#include "porting/tal/source/limits.h"
#include "porting/tal/typing/folding.h"

namespace talc {

Expr* Builder::node(Op op, const Location& where, Type type, std::vector<Expr*> operands) {
  Expr& expr = program_.all_exprs.emplace_back();
  expr.op = op;
  expr.where = where;
  expr.type = type;
  expr.traps = traps_;
  expr.operands = std::move(operands);
  for (const Expr* operand : expr.operands) {
    if (operand == nullptr) continue;
    expr.effects |= operand->effects;
    expr.depth = std::max(expr.depth, operand->depth + 1);
  }
  if (expr.depth > limits::kChainLength || std::ssize(expr.operands) > limits::kChainLength) {
    fail(where, "an expression may chain at most ", limits::kChainLength, " operations");
  }
  return &expr;
}

std::string Builder::describe(const Type& type) const {
  return talc::describe(type, !program_.is_old());
}

Expr* Builder::value(Expr* expr) {
  if (expr->type.kind == Kind::kStruct) {
    fail(
        expr->where,
        "a structure has no value; name one of its fields, or use a move or a comparison with FOR");
  }
  if (expr->type.kind == Kind::kProcedure) return procedure_address(expr);
  if (expr->type.kind != Kind::kNone) return expr;
  if (expr->op == Op::kText)
    fail(expr->where,
         "a string in an expression has 1 to 4 characters; a longer one takes a move, ':='");
  fail(expr->where,
       expr->op == Op::kCall && expr->routine != nullptr ? expr->routine->name : "this procedure",
       " is not a function, and so has no value");
}

Expr* Builder::condition(Expr* expr) {
  expr = value(expr);
  if (is_real(expr->type))
    fail(expr->where, "a condition must be an integer, not ", describe(expr->type));
  return expr;
}

Expr* Builder::integer(Expr* expr, std::string_view role) {
  expr = value(expr);
  if (!is_integer(value_type(expr->type)) || is_checked_address(*expr)) {
    fail(expr->where, role, " must be an INT or INT(32), not ", describe(expr->type));
  }
  return expr;
}

void Builder::mismatch(const Expr& expr, const Type& wanted, std::string_view role) const {
  const Type from = value_type(expr.type);
  const Kind to = value_type(wanted).kind;
  std::string_view advice;
  if (from.address != Address::kNone || wanted.address != Address::kNone) {
    advice = wanted.address == Address::kExtended ? "; $XADR gives an extended address" : "";
  } else if (to == Kind::kInt) {
    advice = "; convert it with $INT";
  } else if (to == Kind::kInt32) {
    advice = expr.op == Op::kNumber && from.kind == Kind::kInt ? "; an INT(32) constant ends in D"
                                                               : "; convert it with $DBL";
  } else if (to == Kind::kFixed) {
    advice = expr.op == Op::kNumber && is_integer(from) ? "; a FIXED constant ends in F"
                                                        : "; convert it with $FIX";
  } else {
    advice = to == Kind::kReal ? "; convert it with $FLT" : "; convert it with $EFLT";
  }
  fail(expr.where, "type mismatch: ", role, " takes ", describe(wanted), ", not ", describe(from),
       advice);
}

Expr* Builder::convert(Expr* expr, const Type& to, std::string_view role) {
  if (to.kind == Kind::kProcedure) return convert_address(expr, to, role);
  expr = value(expr);
  if (to.address != Address::kNone || is_checked_address(*expr))
    return convert_address(expr, to, role);
  if (value_type(expr->type).kind != value_type(to).kind) mismatch(*expr, to, role);
  if (to.kind != Kind::kFixed) return expr;
  return to.unscaled ? unscale(expr, 0) : rescale(expr, to.places, switches_->round);
}

Expr* Builder::function(std::string name, const Type& type, std::vector<Expr*> arguments,
                        const Location& where, bool can_overflow) {
  Expr* expr = node(Op::kFunction, where, type, std::move(arguments));
  expr->text = std::move(name);
  if (can_overflow) expr->may_set = kOverflow;
  fold(*expr);
  return expr;
}

Expr* Builder::retype(Expr* expr, const Type& type) {
  if (expr->is_constant) return number(expr->integer, type, expr->where);
  return node(Op::kRetype, expr->where, type, {expr});
}

Expr* Builder::rescale(Expr* expr, int places, bool round) {
  const int from = expr->type.places;
  if (from == places) return expr;
  Expr* result = function(join(round && places < from ? "rounded<" : "rescale<", places, '>'),
                          fixed_type(places), {expr}, expr->where, places > from);
  result->adds_to_overflow = true;
  return result->is_constant ? number(result->integer, result->type, expr->where) : result;
}

Expr* Builder::unscale(Expr* expr, int places) {
  if (expr->type.places == places) return expr;
  if (expr->is_constant) return number(expr->integer, fixed_type(places), expr->where);
  return function(join("unscaled<", places, '>'), fixed_type(places), {expr}, expr->where);
}

// For `@p` the pointer itself, and else what was written.
Expr* Builder::target_of(Expr* target) {
  if (target->op == Op::kAddress && target->text == "@") {
    const Expr& place = target->operand(0);
    if (place.op != Op::kDereference) {
      fail(target->where, "only a pointer's address can be assigned, and it takes no index",
           program_.is_old() ? "" : "; in pTAL an indirect array or structure is not a pointer");
    }
    return place.operands[0];
  }
  const Expr& place = target->op == Op::kBits ? target->operand(0) : *target;
  if (place.op == Op::kLiteral)
    fail(target->where, place.literal->name, " is a LITERAL, and cannot be assigned");
  if (!is_place(place)) fail(target->where, "only a variable can be assigned");
  if (place.shape->read_only) fail(target->where, "a read-only array cannot be changed");
  if (place.type.kind == Kind::kStruct)
    fail(target->where, "a structure cannot be assigned; use a move, ':='");
  if (target->op == Op::kBits) {
    if (place.type.kind == Kind::kUnsigned)
      fail(target->where, "bits cannot be deposited in an UNSIGNED");
    if (place.type.kind == Kind::kString && target->left_bit < 8) {
      fail(target->where, "a STRING has only the bits 8 to 15");
    }
  }
  return target;
}

Expr* Builder::assign(Expr* target, Expr* expr, const Location& where) {
  target = target_of(target);
  expr = convert(expr, target->type, "the target of this assignment");
  Expr* result = node(Op::kAssign, where, value_type(expr->type), {target, expr});
  result->effects = kOnMemory | kOnLocals;
  result->may_set = kCode;
  return result;
}

// Brings FIXED values to the largest scale among them. Null ones are passed over.
Type Builder::common_type(std::vector<Expr*>& values, std::string_view role) {
  Type common;
  for (Expr*& expr : values) {
    if (expr == nullptr) continue;
    expr = value(expr);
    const Type type = value_type(expr->type);
    const int places =
        common.kind == Kind::kNone ? type.places : std::max(common.places, type.places);
    if (common.kind == Kind::kNone || is_checked_address(*expr)) common = type;
    if (program_.is_old() && type.address != common.address) common.address = Address::kNone;
    common.places = places;
  }
  for (Expr*& expr : values) {
    if (expr != nullptr) expr = convert(expr, common, role);
  }
  return common;
}

Expr* Builder::choice(Expr* test, Expr* yes, Expr* no, const Location& where) {
  std::vector<Expr*> arms = {yes, no};
  const Type type = common_type(arms, "this IF expression");
  Expr* result = node(Op::kChoice, where, type, {condition(test), arms[0], arms[1]});
  fold(*result);
  return result;
}

Expr* Builder::selection(std::vector<Expr*> operands, const Location& where) {
  std::vector<Expr*> arms(operands.begin() + 1, operands.end());
  const Type type = common_type(arms, "this CASE expression");
  if (type.kind == Kind::kNone) fail(where, "a CASE expression needs at least one value");
  operands[0] = integer(operands[0], "the selector of a CASE");
  std::ranges::copy(arms, operands.begin() + 1);
  return node(Op::kSelection, where, type, std::move(operands));
}

}  // namespace talc

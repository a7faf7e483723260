// Keeps operands in their order.

#include "porting/tal/emit/emitter.h"

namespace talc {

namespace {

unsigned reads(const Expr& expr);

// To find a place, as against reading it.
unsigned reads_to_locate(const Expr& place) {
  if (place.op == Op::kVariable) return 0;
  if (place.op == Op::kDereference || place.op == Op::kPlaceOf) return reads(place.operand(0));
  return reads_to_locate(place.operand(0)) |
         (place.operands.size() > 1 ? reads(place.operand(1)) : 0);
}

// The effects that could change its value.
unsigned reads(const Expr& expr) {
  if (expr.op == Op::kAddress || expr.op == Op::kReference) return reads_to_locate(expr.operand(0));
  if (is_place(expr)) {
    return reads_to_locate(expr) |
           (expr.op == Op::kVariable && !expr.variable->addressed ? kOnLocals : kOnMemory);
  }
  unsigned all = expr.op == Op::kTestCode || expr.op == Op::kCarry || expr.op == Op::kOverflow
                     ? unsigned{kOnLocals}
                     : expr.effects;
  for (const Expr* operand : expr.operands) all |= operand == nullptr ? 0 : reads(*operand);
  return all;
}

}  // namespace

Emitter::Sequence::Sequence(Emitter& emitter, const std::vector<const Expr*>& operands)
    : emitter_(emitter) {
  unsigned any_effects = 0;
  for (const Expr* operand : operands) any_effects |= operand == nullptr ? 0 : operand->effects;
  unsigned later_effects = 0;
  unsigned later_reads = 0;
  for (auto operand = operands.rbegin(); any_effects != 0 && operand != operands.rend();
       ++operand) {
    if (*operand == nullptr) continue;
    const unsigned effects = (*operand)->effects;
    const unsigned own_reads = reads(**operand) | effects;
    if ((own_reads & later_effects) != 0 || (effects & later_reads) != 0) held_.insert(*operand);
    later_effects |= effects;
    later_reads |= own_reads;
  }
}

Expr Emitter::Sequence::locating(const Expr& place) {
  Expr located;
  located.op = Op::kAddress;
  located.operands = {const_cast<Expr*>(&place)};
  located.effects = place.effects;
  return located;
}

Code Emitter::Sequence::hold(const Code& code, std::string_view declaration) {
  const std::string name = emitter_.locals_.claim("held", &emitter_.globals_);
  before_ += join(declaration, ' ', name, " = ", code.argument(), "; ");
  return {name, Binding::kPostfix, code.form};
}

Code Emitter::Sequence::value(const Expr& operand, Code code) {
  return is_needed(operand) ? hold(exact(operand, std::move(code))) : code;
}

Code Emitter::Sequence::pointer(const Expr& operand, Code code) {
  return is_needed(operand) ? hold(code) : code;
}

Code Emitter::Sequence::finish(Code result) const {
  if (before_.empty()) return result;
  return {before_ + result.text, Binding::kStatements, result.form};
}

}  // namespace talc

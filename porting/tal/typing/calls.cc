// Matches arguments to formals.

#include "porting/tal/source/limits.h"
#include "porting/tal/typing/builder.h"

namespace talc {

Expr* Builder::reference(Expr* actual, const Shape& formal, std::string_view role) {
  const bool is_pointer = actual->op == Op::kAddress && actual->text == "@" &&
                          actual->operand(0).op == Op::kDereference;
  // In pTAL `@p` is the pointer itself only for a formal that holds an address.
  const bool holds_address =
      formal.type.address != Address::kNone || (is_pointer && formal.type.kind == Kind::kInt32 &&
                                                actual->operand(0).type.kind != Kind::kInt32);
  if (is_pointer && (program_.is_old() || holds_address)) {
    actual = actual->operand(0).operands[0];
  } else if (!is_place(*actual)) {
    const Address kind = actual->type.address;
    const bool is_number =
        actual->type.kind == Kind::kInt32 && actual->op != Op::kText && formal.extended;
    if ((kind == Address::kNone && !is_number) || kind == Address::kProcedure ||
        kind == Address::kWidenedWord) {
      fail(actual->where, role, " is a reference, so its argument must be a variable");
    }
    actual = place_of(actual, kind == Address::kByte ? kString : kInt);
  }
  Expr* expr = node(Op::kReference, actual->where, {},
                    {addressable(actual, join("the argument for ", role))});
  const bool from_bytes = actual->shape->by_bytes && actual->addressing != Address::kWord &&
                          !(actual->shape->is_pointer() && actual->op != Op::kDereference &&
                            actual->op != Op::kElement);
  if (from_bytes && formal.address() == Address::kWord) {
    diagnostics_.warning(
        actual->where,
        join(role, " takes a word address, so an odd byte address loses its last bit"));
    expr->text = "word_holding";
  }
  return expr;
}

Expr* Builder::argument(Expr* actual, const Formal& formal, const Signature& signature,
                        std::string_view role) {
  if (formal.shape.is_pointer()) return reference(actual, formal.shape, role);
  const Type& type = formal.shape.type;
  // The system's calls take a number of any width.
  if (signature.language == Language::kGuardian && type.kind != Kind::kProcedure &&
      type.address == Address::kNone) {
    actual = value(actual);
    if (is_integer(value_type(actual->type)) && !is_checked_address(*actual))
      return real_address(actual);
  }
  actual = convert(actual, type, role);
  if (actual->op == Op::kProcedure && actual->routine->signature->is_variable &&
      type.signature->is_unchecked && signature.language != Language::kGuardian) {
    fail(
        actual->where, actual->routine->name,
        " is VARIABLE or EXTENSIBLE, and a parameter mask built by hand is not supported; declare ",
        role, " as a PROCPTR");
  }
  return actual;
}

Expr* Builder::call(Routine* routine, Expr* target, std::string_view name,
                    const std::vector<Actual>& actuals, const Location& where) {
  const Signature& signature = *(routine != nullptr ? routine->signature : target->type.signature);
  const std::vector<Formal>& formals = signature.formals;
  std::vector<Expr*> operands = {target == nullptr ? nullptr
                                                   : convert(target, {Kind::kProcedure}, name)};
  const auto pass = [&](Expr* actual, const Actual& written) {
    const std::size_t position = operands.size() - 1;
    if (position == (signature.is_unchecked ? limits::kFormals : formals.size())) {
      fail(written.where, "too many arguments: ", name, " has ", position,
           position == 1 ? " parameter" : " parameters");
    }
    if (signature.is_unchecked) {
      if (actual == nullptr || written.condition != nullptr) {
        fail(written.where, "a call through a PROC parameter cannot omit an argument");
      }
      const bool is_procedure =
          actual->type.kind == Kind::kProcedure || actual->type.address == Address::kProcedure;
      operands.push_back(is_procedure ? convert(actual, {Kind::kProcedure}, name)
                                      : real_address(value(actual)));
      return;
    }
    const Formal& formal = formals[position];
    const std::string role = join("parameter ", formal.name, " of ", name);
    if ((actual == nullptr || written.condition != nullptr) && !signature.is_variable) {
      fail(written.where, role, " must be given, since ", name, " is not VARIABLE or EXTENSIBLE");
    }
    if (actual != nullptr) actual = argument(actual, formal, signature, role);
    if (written.condition != nullptr) {
      const bool is_second = position > 0 && formals[position - 1].begins_pair;
      actual = node(Op::kOptional, written.where, {},
                    {is_second ? nullptr : condition(written.condition), actual});
    }
    operands.push_back(actual);
  };

  for (const Actual& actual : actuals) {
    const std::size_t position = operands.size() - 1;
    const bool has_formal = position < formals.size();
    const bool is_pair = has_formal ? formals[position].begins_pair : actual.length != nullptr;
    if (has_formal && actual.value != nullptr && is_pair != (actual.length != nullptr)) {
      fail(actual.where, "parameter ", formals[position].name, " of ", name,
           is_pair ? " is a pair: write text:length" : " is not a pair");
    }
    pass(actual.value, actual);
    if (is_pair) pass(actual.length, actual);
  }
  while (operands.size() <= formals.size()) pass(nullptr, {where});

  Expr* expr = node(Op::kCall, where, value_type(signature.result), std::move(operands));
  expr->routine = routine;
  expr->signature = &signature;
  expr->effects |=
      routine != nullptr && routine->parent != nullptr ? kOnMemory | kOnLocals : kOnMemory;
  if (signature.returns_code || signature.result.kind != Kind::kNone) expr->may_set = kCode;
  if (routine != nullptr) {
    routine->is_used = true;
    routine->is_used_early |= !routine->is_finished;
  }
  return expr;
}

}  // namespace talc

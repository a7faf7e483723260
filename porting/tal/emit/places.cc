// Variables, pointers, addresses and assignment. An address stays a C++ pointer for as long as the
// program does not need its number.

#include "porting/tal/emit/emitter.h"

namespace talc {

namespace {

bool is_pointer_cell(const Expr& expr) {
  if (expr.op == Op::kDisplaced) return is_pointer_cell(expr.operand(0));
  return (expr.op == Op::kVariable || expr.op == Op::kMember) && expr.shape->is_pointer();
}

bool is_array_cell(const Expr& expr) {
  return (expr.op == Op::kVariable || expr.op == Op::kMember) && expr.shape->is_array &&
         !expr.shape->is_pointer();
}

bool is_native(const Expr& expr) { return expr.op == Op::kVariable && !expr.variable->addressed; }

}  // namespace

Code Emitter::Pointer::to(const std::string& type) const {
  return type == target || type == "void" ? code : applied(join("as<", type, '>'), code);
}

std::string Emitter::cell(const Variable& variable) {
  if (const Area* area = variable.area) {
    const std::string holder = variable.owner == nullptr           ? names_.at(area)
                               : variable.owner->parent == nullptr ? "local"
                                                                   : "sublocal";
    return join(holder, '.', names_.at(variable.field));
  }
  if (variable.owner == nullptr) return global_name(&variable, variable.name);
  return local_name(&variable, variable.is_body ? join(variable.name, "_data") : variable.name);
}

Code Emitter::place(const Expr& expr) {
  Code result;
  if (expr.op == Op::kVariable) {
    result = {cell(*expr.variable)};
  } else if (expr.op == Op::kMember) {
    const Expr& whole = expr.operand(0);
    structure(*whole.type.layout);
    result = {(whole.op == Op::kDereference ? pointer_to(whole).code.postfix() + "->"
                                            : place(whole).postfix() + '.') +
              names_.at(expr.field)};
  } else if (expr.op == Op::kElement) {
    result = element(expr);
  } else if (expr.op == Op::kDisplaced) {
    result = applied(join("overlay<", pointer_to(expr.operand(0)).target, '>'),
                     place(expr.operand(0)), count(expr.operand(1)));
  } else {
    result = {'*' + pointer_to(expr).code.within(Binding::kUnary), Binding::kUnary};
  }
  const Kind kind = expr.type.kind;
  if (expr.shape->is_volatile && kind != Kind::kUnsigned && !is_array_cell(expr))
    result = applied("fresh", result);
  result.form = kind == Kind::kString ? Form::kPlain
                : is_native(expr)     ? Form::kExact
                                      : Form::kField;
  return result;
}

Code Emitter::element(const Expr& expr) {
  const Expr& base = expr.operand(0);
  const Expr& index = expr.operand(1);
  const bool is_array = is_array_cell(base);
  // Only an index that may leave the data segment needs to wrap.
  const bool is_near = index.is_constant && index.integer >= (is_array ? base.shape->low : 0) &&
                       index.integer <= (is_array ? base.shape->high : 0);
  if (program_.is_old() && expr.addressing != Address::kExtended && !is_near &&
      expr.type.kind != Kind::kUnsigned) {
    const Code first =
        is_array ? Code{join('&', place(base).postfix(), "[0]")} : pointer_to(base).raw();
    return applied(expr.addressing == Address::kByte ? "byte_element" : "word_element", first,
                   count(index));
  }
  const std::string whole = (is_array ? place(base) : pointer_to(base).code).postfix();
  return {join(whole, '[', count(index).argument(), ']')};
}

Emitter::Pointer Emitter::pointer_to(const Expr& expr) {
  const bool is_whole = is_pointer_cell(expr) || is_array_cell(expr);
  const std::string target = expr.op == Op::kDisplaced && is_whole
                                 ? pointer_to(expr.operand(0)).target
                             : is_whole ? cell_type(*expr.shape, true)
                                        : stored_type(expr.type);
  if (expr.op == Op::kDereference)
    return {place(expr.operand(0)), target, !is_native(expr.operand(0))};
  if (expr.op != Op::kPlaceOf)
    return {{'&' + place(expr).within(Binding::kUnary), Binding::kUnary}, target};
  const Pointer from = pointer_from(expr.operand(0), expr.addressing, target);
  if (!expr.text.empty()) return {applied(join(expr.text, '<', target, '>'), from.code), target};
  return {from.to(target), target, from.is_stored && from.target == target};
}

// `kind` is how the pointer reads an address. `target` is used if the pointer must be made.
Emitter::Pointer Emitter::pointer_from(const Expr& address, Address kind,
                                       const std::string& target) {
  const bool is_old = program_.is_old();
  if (address.op == Op::kAddress) {
    const Address given = address.type.address;
    if (!is_old ||
        (given == kind && (kind == Address::kExtended || address.operand(0).addressing == kind))) {
      return pointer_to(address.operand(0));
    }
  }
  if (address.op == Op::kRetype && !is_old) return pointer_from(address.operand(0), kind, target);
  if (address.op == Op::kAddressStep) {
    Sequence sequence(*this, {&address.operand(0), &address.operand(1)});
    const Code from =
        sequence.pointer(address.operand(0), pointer_from(address.operand(0), kind, "void").code);
    const Code steps = count(address.operand(1));
    const std::string signed_steps =
        address.text == "+" ? steps.argument() : join("-long{", steps.argument(), '}');
    return {sequence.finish(
                applied(address.type.address == Address::kWord ? "plus_words" : "plus_bytes", from,
                        signed_steps)),
            "String"};
  }
  const std::string_view maker = !is_old                                           ? "at"
                                 : address.type.address == Address::kSegmentOffset ? "at_offset"
                                 : value_type(address.type).kind == Kind::kInt32   ? "at_extended"
                                 : kind == Address::kByte                          ? "at_byte"
                                                                                   : "at_word";
  return {applied(join(maker, '<', target, '>'), code(address)), target};
}

Code Emitter::address_value(const Code& pointer, Address kind) const {
  if (!program_.is_old() || kind == Address::kExtended) return applied("address_of", pointer);
  return applied(kind == Address::kByte ? "byte_number" : "word_number", pointer);
}

Code Emitter::address_arithmetic(const Expr& expr) {
  const Expr& left = expr.operand(0);
  const Expr& right = expr.operand(1);
  const Address kind = left.type.address;
  if (expr.op == Op::kAddressStep)
    return address_value(pointer_from(expr, kind, "void").code, kind);
  Sequence sequence(*this, {&left, &right});
  const Code high = sequence.pointer(left, pointer_from(left, kind, "void").code);
  const Code span = applied(kind == Address::kWord ? "words_between" : "bytes_between", high,
                            pointer_from(right, kind, "void").code);
  return sequence.finish(expr.must_set != 0 ? applied("note_sign", "cc", span) : span);
}

// What to store in `target`, which is no pointer.
Code Emitter::stored(const Expr& target, const Expr& value, Code code) {
  const bool is_byte = value.type.kind == Kind::kString ||
                       (value.is_constant && value.integer >= 0 && value.integer <= UINT8_MAX);
  if (target.type.kind != Kind::kString || (is_byte && code.form == Form::kPlain)) return code;
  return applied("String", exact(value, std::move(code)));
}

Code Emitter::assignment(const Expr& expr, bool has_value) {
  const Expr& target = expr.operand(0);
  const Expr& value = expr.operand(1);
  const bool sets_code = expr.must_set != 0;
  const bool is_pointer = is_pointer_cell(target);
  const bool is_bits = target.op == Op::kBits;
  const Expr located = Sequence::locating(is_bits ? target.operand(0) : target);
  Sequence sequence(*this, {&located, &value});
  Code to = is_bits ? bit_field(target) : place(target);
  const bool is_read_again = is_pointer && (has_value || sets_code) && target.op != Op::kVariable;
  if (sequence.is_needed(located) || is_read_again) to = sequence.hold(to, "auto&&");
  const auto store = [&](const Code& from) {
    return Code{join(to.within(Binding::kUnary), " = ", from.argument()), Binding::kAssignment};
  };

  if (is_pointer) {
    const Address kind = target.shape->address();
    const std::string type = stored_type(target.shape->type);
    const Pointer from = pointer_from(value, kind, type);
    const Code done = store(from.to(type));
    if (!has_value && !sets_code) return sequence.finish(done);
    const Code address = address_value(to, kind);
    return sequence.finish(
        {join(done.text, "; ", sets_code ? applied("note_sign", "cc", address).text : address.text),
         Binding::kStatements});
  }
  Code from = sets_code ? applied("note_sign", "cc", exact(value)) : code(value);
  const bool keeps_all =
      !is_bits && target.type.kind != Kind::kString && target.type.kind != Kind::kUnsigned;
  if (!has_value || keeps_all)
    return sequence.finish(with_form(store(stored(target, value, from)), to.form));
  from = sequence.hold(exact(value, from));
  return sequence.finish(
      {join(store(stored(target, value, from)).text, "; ", from.text), Binding::kStatements});
}

}  // namespace talc

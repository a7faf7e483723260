// Calls in the three conventions: TAL's, C's and Guardian's.

#include <algorithm>

#include "porting/tal/emit/emitter.h"

namespace talc {

namespace {

bool has_mask(const Signature& signature) {
  return signature.is_variable && signature.language == Language::kTal;
}

// Guardian has 32-bit extended addresses, and C has pointers.
bool is_pointer(const Signature& signature, const Type& type) {
  if (type.address == Address::kNone || type.address == Address::kProcedure) return false;
  return signature.language == Language::kC || type.address != Address::kExtended;
}

std::string linker_name(const Routine& routine) {
  const std::string& name = routine.public_name;
  if (name.find('^') == name.npos) return applied("TAL_NAME", string_literal(name)).text;
  std::string plain = name;
  std::ranges::replace(plain, '^', '.');
  if (!routine.is_defined) return applied("TAL_QUOTED_NAME", string_literal(name)).text;
  return applied("TAL_ALIASED_NAME", string_literal(name),
                 string_literal(plain.starts_with('.') ? "tal" + plain : plain))
      .text;
}

std::string c_type(const Signature& signature, const Type& type) {
  if (is_pointer(signature, type)) return "void*";
  switch (type.kind == Kind::kString ? type.kind : value_type(type).kind) {
    case Kind::kString:
      return "unsigned char";
    case Kind::kInt:
      return "short";
    case Kind::kInt32:
      return "int";
    case Kind::kFixed:
      return "long long";
    case Kind::kReal:
      return "float";
    case Kind::kReal64:
      return "double";
    case Kind::kProcedure:
      return "Procedure";
    default:
      return "void";
  }
}

}  // namespace

std::string Emitter::result_type(const Signature& signature) {
  if (signature.language == Language::kTal) return native_type(signature.result);
  if (!signature.returns_code) return c_type(signature, signature.result);
  return signature.result.kind == Kind::kNone ? "int" : "SystemResult";
}

std::string Emitter::formal_type(const Signature& signature, const Formal& formal) {
  const Shape& shape = formal.shape;
  switch (signature.language) {
    case Language::kTal:
      return shape.is_pointer() ? cell_type(shape, false) : native_type(shape.type);
    case Language::kC:
      return shape.is_pointer() ? "void*" : c_type(signature, shape.type);
    case Language::kGuardian:
      break;
  }
  if (!shape.is_pointer() && shape.type.kind != Kind::kProcedure) return "SystemValue";
  const bool is_bytes = shape.by_bytes || shape.type.kind == Kind::kProcedure;
  return join("SystemReference<",
              is_bytes                           ? "String"
              : shape.type.kind == Kind::kStruct ? "Int"
                                                 : native_type(shape.type),
              '>');
}

// A procedure is declared when it is first named, so an EXTERNAL that is not used needs no symbol.
const std::string& Emitter::name_of(const Routine& routine) {
  if (routine.parent != nullptr) return local_name(&routine, routine.name);
  if (names_.contains(&routine)) return names_.at(&routine);
  const std::string& name = global_name(&routine, routine.name);
  const Signature& signature = *routine.signature;
  std::vector<std::string> formals;
  if (has_mask(signature)) formals.emplace_back("Given");
  Names formal_names;
  for (const Formal& formal : signature.formals) {
    const std::string type = formal_type(signature, formal);
    formals.push_back(join(type, ' ', formal_names.claim(formal.name, &types_),
                           signature.language == Language::kGuardian ? " = {}" : ""));
  }
  (routine.is_defined ? prototypes_ : externals_)
      .declaration(routine.is_defined ? Location{} : routine.where,
                   join(routine.public_name == kSetjmp ? "[[gnu::returns_twice]] " : "",
                        result_type(signature), ' ', name, '(', listed(formals), ") ",
                        linker_name(routine), ';'));
  return name;
}

// `formal` is null in a call that is not checked. An indirect call deduces each argument's type.
Code Emitter::argument(const Expr& actual, const Signature& signature, const Formal* formal,
                       bool is_indirect, Sequence& sequence) {
  const Language language = signature.language;
  if (actual.op == Op::kReference) {
    Pointer place = pointer_to(actual.operand(0));
    if (is_indirect || language == Language::kGuardian) place = {place.raw(), place.target};
    const std::string wanted =
        language == Language::kTal ? stored_type(formal->shape.type) : "void";
    return sequence.pointer(actual, actual.text.empty()
                                        ? place.to(wanted)
                                        : applied(join(actual.text, '<', wanted, '>'), place.code));
  }
  if (language == Language::kC && is_pointer(signature, formal->shape.type)) {
    return sequence.pointer(actual, pointer_from(actual, formal->shape.type.address, "void").raw());
  }
  Code value = sequence.value(actual, code(actual));
  const bool is_small = value.form == Form::kPlain && value_type(actual.type).kind == Kind::kInt;
  if (is_indirect || value.form == Form::kBool) return exact(actual, value);
  if (language == Language::kGuardian) return is_small ? value : operand(actual, value);
  if (language == Language::kTal || value.form == Form::kPlain) return value;
  return actual.type.kind == Kind::kFixed ? Code{value.postfix() + ".stored()"}
                                          : exact(actual, value);
}

std::vector<std::string> Emitter::arguments(const Expr& expr, Sequence& sequence) {
  const Signature& signature = expr.routine != nullptr ? *expr.routine->signature : *expr.signature;
  const bool is_indirect = expr.routine == nullptr;
  const bool is_system = signature.language == Language::kGuardian;
  std::vector<std::string> texts;
  std::string bits;
  std::string optional_bits;
  std::string condition;
  std::size_t given = 0;
  for (std::size_t index = 0; index + 1 < expr.operands.size(); ++index) {
    const Expr* actual = expr.operands[index + 1];
    const Formal* formal = signature.is_unchecked ? nullptr : &signature.formals[index];
    const bool is_optional = actual != nullptr && actual->op == Op::kOptional;
    bits.insert(bits.begin(), actual != nullptr && !is_optional ? '1' : '0');
    if (actual != nullptr) given = index + 1;
    if (actual != nullptr && !is_optional) {
      texts.push_back(argument(*actual, signature, formal, is_indirect, sequence).argument());
      continue;
    }
    const std::string type = formal_type(signature, *formal);
    const std::string nothing = type.ends_with('*') ? "nullptr" : type + "()";
    if (!is_optional) {
      texts.push_back(is_indirect ? nothing : "{}");
      continue;
    }
    // The argument is evaluated only if it is passed: it may be a parameter that was not.
    if (actual->operands[0] != nullptr) condition = sequence.hold(truth(actual->operand(0))).text;
    Sequence alone(*this, {});
    const Code value = argument(actual->operand(1), signature, formal, is_indirect, alone);
    const Code either{join(condition, " ? ", applied(join("static_cast<", type, '>'), value).text,
                           " : ", nothing),
                      Binding::kAssignment};
    texts.push_back(sequence.pointer(*actual, either).argument());
    optional_bits += applied(".with", index, condition).text;
  }
  if (is_system && !is_indirect) texts.resize(given);
  if (has_mask(signature))
    texts.insert(texts.begin(), join("Given{0b", bits.empty() ? "0" : bits, '}', optional_bits));
  return texts;
}

Code Emitter::call_result(const Expr& expr, Code raw, bool has_value) {
  const Signature& signature = *expr.signature;
  const Type& type = signature.result;
  const bool sets_code = expr.must_set != 0;
  const bool is_tal = signature.language == Language::kTal;
  if (!sets_code && !has_value) return raw;
  if (type.kind == Kind::kNone) {
    return is_tal ? Code{raw.text + "; cc = returned_cc", Binding::kStatements}
                  : Code{"cc = " + raw.text, Binding::kAssignment};
  }
  if (signature.returns_code && is_tal)
    return sets_code ? applied("note_returned", "cc", raw) : raw;
  if (signature.returns_code)
    raw = sets_code ? applied("note_status", "cc", raw) : Code{raw.text + ".value"};
  if (!is_tal) {
    raw = is_pointer(signature, type) && !signature.returns_code ? address_value(raw, type.address)
          : type.kind == Kind::kFixed ? applied(native_type(type) + "::from_stored", raw)
                                      : applied(native_type(type), raw);
  }
  return sets_code && !signature.returns_code ? applied("note_sign", "cc", raw) : raw;
}

Code Emitter::call(const Expr& expr, bool has_value) {
  const Routine* routine = expr.routine;
  Sequence sequence(*this, {expr.operands.begin(), expr.operands.end()});
  // With parentheses, a statement that is only the call would declare a variable.
  const std::string callee =
      routine != nullptr
          ? name_of(*routine)
          : join("Indirect<", result_type(*expr.signature), ">{",
                 sequence.pointer(expr.operand(0), code(expr.operand(0))).argument(), '}');
  std::vector<std::string> texts = arguments(expr, sequence);
  if (routine != nullptr && routine->public_name == kSetjmp && program_.is_old() &&
      !texts.empty() && expr.signature->language == Language::kC) {
    texts[0] = applied("save_data_stack", texts[0]).text;
  }
  Code result = call_result(expr, applied(callee, listed(texts)), has_value);
  if (routine != nullptr && routine->parent != nullptr && !routine->parent->escapes.empty()) {
    const std::string check =
        join("if (escape != 0) ", routine_->parent == nullptr ? "goto escaped" : abandon());
    const std::string held = has_value ? sequence.hold(result).text : "";
    result = {has_value ? join(check, "; ", held) : join(result.text, "; ", check),
              Binding::kStatements};
  }
  return sequence.finish(result);
}

}  // namespace talc

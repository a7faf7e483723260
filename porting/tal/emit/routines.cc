// Procedures become functions, and subprocedures lambdas inside them.

#include "porting/tal/emit/emitter.h"

namespace talc {

namespace {

bool is_reference(const Variable& formal) { return formal.shape.is_pointer(); }

}  // namespace

void Emitter::procedure(const Routine& routine) {
  name_of(routine);
  for (const Label* entry : routine.entries) name_of(*entry->entry);
  out_.gap();
  definition(routine);
  locals_ = {};
}

// A formal that needs an address is copied to a variable of the same name.
std::vector<std::string> Emitter::parameters(const Routine& routine, bool with_types) {
  std::vector<std::string> list;
  const Signature& signature = *routine.signature;
  if (signature.is_variable)
    list.push_back(
        join(with_types ? "Given " : "", routine.parent == nullptr ? "given" : "sub_given"));
  for (std::size_t index = 0; index < signature.formals.size(); ++index) {
    const Variable& formal = *routine.variables[index];
    const std::string type = formal_type(signature, signature.formals[index]);
    const std::string name =
        formal.addressed
            ? local_name(&formal.formal, join(formal.name, formal.area == nullptr ? "_in" : ""))
            : cell(formal);
    list.push_back(with_types ? join(type, ' ', name) : name);
  }
  return list;
}

void Emitter::open_function(const Routine& routine, const std::string& name,
                            const std::string& parameters, const Location& where) {
  const std::string result = result_type(*routine.signature);
  if (routine.parent == nullptr) {
    put(where,
        join(name == name_of(routine) ? "" : "static ", result, ' ', name, '(', parameters, ") {"));
  } else {
    const bool is_declared = routine.is_used_early && name == name_of(routine);
    put(where,
        join("auto ", is_declared ? local_name(&routine.is_used_early, name + "_body") : name,
             " = [&](", parameters, ") ", result == "void" ? "" : join("-> ", result, ' '), '{'));
  }
  out_.indent(1);
}

void Emitter::close_function(const Routine& routine, const Location& where, bool is_callable) {
  out_.indent(-1);
  put(where, routine.parent == nullptr ? "}" : "};");
  if (routine.parent != nullptr && routine.is_used_early && is_callable) {
    put(routine.where, join(name_of(routine), ".define(", names_.at(&routine.is_used_early), ");"));
  }
}

// With entry points the body takes their number, and each name is a function that passes its own.
void Emitter::definition(const Routine& routine) {
  const Routine* const outer = routine_;
  routine_ = &routine;
  const bool has_entries = !routine.entries.empty();
  const std::string shared = !has_entries ? name_of(routine)
                             : routine.parent == nullptr
                                 ? global_name(&routine.entries, join(routine.name, "_entries"))
                                 : local_name(&routine.entries, join(routine.name, "_entries"));
  const std::string formals = listed(parameters(routine, true));
  open_function(routine, shared,
                !has_entries      ? formals
                : formals.empty() ? "int entry"
                                  : "int entry, " + formals,
                routine.where);
  body(routine);
  close_function(routine, routine.body->end, !has_entries);
  for (std::size_t number = 0; has_entries && number <= routine.entries.size(); ++number) {
    const Routine& entered = number == 0 ? routine : *routine.entries[number - 1]->entry;
    open_function(entered, name_of(entered), formals, entered.where);
    put(entered.where,
        join("return ", applied(shared, number, listed(parameters(routine, false))).text, ';'));
    close_function(entered, entered.where, true);
  }
  routine_ = outer;
}

void Emitter::subprocedures(const Routine& routine) {
  for (const Routine* subproc : routine.subprocs) {
    if (!subproc->is_used_early) continue;
    const Signature& signature = *subproc->signature;
    std::vector<std::string> types;
    if (signature.is_variable) types.emplace_back("Given");
    for (const Formal& formal : signature.formals) types.push_back(formal_type(signature, formal));
    put(routine.body->where, join("Subproc<", result_type(signature), '(', listed(types), ")> ",
                                  name_of(*subproc), ';'));
  }
  for (const Routine* subproc : routine.defined_subprocs) definition(*subproc);
}

void Emitter::take_formal(const Variable& formal) {
  const Shape& shape = formal.shape;
  const std::string given = formal.addressed ? names_.at(&formal.formal) : cell(formal);
  std::string value = given;
  if (program_.is_old() && is_reference(formal)) {
    value = applied(shape.extended   ? "extended_parameter"
                    : shape.by_bytes ? "byte_parameter"
                                     : "word_parameter",
                    given)
                .text;
  }
  const Location& where = formal.owner->where;
  if (!formal.addressed) {
    if (value != given) put(where, join(given, " = ", value, ';'));
  } else if (formal.area == nullptr) {
    put(where, join(cell_type(shape, true), ' ', cell(formal), " = ", value, ';'));
  } else if (!is_reference(formal) && shape.type.kind == Kind::kString) {
    put(where, join("overlay<BigEndian<Int>>(", cell(formal), ") = ", value,
                    ';'));  // The name is the left byte.
  } else {
    put(where, join(cell(formal), " = ", value, ';'));
  }
}

// Scalars start as zero, since C++ would take reading an unset one as leave to do anything.
void Emitter::declare_local(const Variable& variable, const Expr* initial) {
  if (variable.is_equivalence) return put(variable.where, equivalence(variable));
  if (variable.area != nullptr) return;
  const Shape& shape = variable.shape;
  const std::string declaration = join(cell_type(shape, variable.addressed), ' ', cell(variable));
  if (!shape.is_pointer() && (shape.is_array || shape.type.kind == Kind::kStruct)) {
    // MAIN's would use up the room that the master has above the swapped threads.
    const int alignment = shape.type.layout != nullptr ? shape.type.layout->alignment : 2;
    const bool is_aligned = alignment <= alignment_of(shape);
    return out_.declaration(variable.where,
                            join(is_aligned ? "" : join("alignas(", alignment, ") "),
                                 routine_->is_main ? "static " : "", declaration, ';'));
  }
  const std::string_view prefix =
      variable.addressed && shape.type.kind == Kind::kString && !shape.is_pointer() ? "alignas(2) "
                                                                                    : "";
  if (initial == nullptr) return put(variable.where, join(prefix, declaration, "{};"));
  const Code done = effect(*initial);
  const std::string start = cell(variable) + " = ";
  if (done.binding == Binding::kAssignment && done.text.starts_with(start) && !variable.addressed) {
    return put(variable.where, join(declaration, " = ", done.text.substr(start.size()), ';'));
  }
  put(variable.where, join(prefix, declaration, "{}; ", done.argument(), ';'));
}

// In the order of their declarations, each with its initial value.
void Emitter::locals(const Routine& routine) {
  auto next = routine.initializers.begin();
  std::vector<const Stmt*> waiting;
  const auto& variables = routine.variables;
  for (std::size_t index = routine.signature->formals.size(); index < variables.size(); ++index) {
    const Variable& variable = *variables[index];
    for (; next != routine.initializers.end() && (*next)->initializes == &variable; ++next)
      waiting.push_back(*next);
    const bool has_body = index + 1 < variables.size() && variables[index + 1]->is_body;
    const bool is_inline = waiting.size() == 1 && !has_body && !variable.is_body &&
                           variable.area == nullptr && waiting[0]->value->op == Op::kAssign;
    declare_local(variable, is_inline ? waiting[0]->value : nullptr);
    if (has_body) continue;
    for (const Stmt* stmt : is_inline ? std::vector<const Stmt*>() : waiting) statement(*stmt);
    waiting.clear();
  }
}

void Emitter::body(const Routine& routine) {
  const Location& begin = routine.where;
  for (const Literal* literal : routine.literals)
    out_.declaration(literal->where, literal_definition(*literal));
  if ((routine.indicators & kCode) != 0) put(begin, "ConditionCode cc = 0;");
  if ((routine.indicators & kCarry) != 0) put(begin, "bool carry = false;");
  if ((routine.indicators & kOverflow) != 0) put(begin, "bool overflow = false;");
  if (!routine.escapes.empty())
    put(begin, "int escape = 0;  // The label that a subprocedure has jumped to.");
  if (const Area* frame = routine.frame) {
    const std::string& type = structure(*frame->layout);
    const std::string_view name = routine.parent == nullptr ? "local" : "sublocal";
    put(begin, frame->in_segment
                   ? join("const Frame<", type, "> frame{OnOverflow()}; auto& ", name, " = *frame;")
                   : join("alignas(2) ", type, ' ', name, "{};"));
  }
  for (std::size_t index = 0; index < routine.signature->formals.size(); ++index)
    take_formal(*routine.variables[index]);
  locals(routine);
  // When the call returns again, each local must be where it was left and not in a register.
  for (const Variable* variable :
       routine.calls_setjmp ? routine.variables : std::vector<Variable*>()) {
    if (variable->area == nullptr) put(begin, join("fresh(", cell(*variable), ");"));
  }
  subprocedures(routine);
  for (std::size_t index = 0; index < routine.entries.size(); ++index) {
    const Label* entry = routine.entries[index];
    put(entry->where, join("if (entry == ", index + 1, ") goto ",
                           local_name(entry, join("at_", entry->name)), ';'));
  }
  statement(*routine.body);

  const Location& end = routine.body->end;
  const Signature& signature = *routine.signature;
  if (ends_in_jump(*routine.body)) {
  } else if (signature.result.kind == Kind::kNone || routine.is_main) {
    if (routine.is_main || signature.returns_code || !routine.escapes.empty()) leave(end);
  } else if (routine.traps_at_end) {
    put(end, applied("trap_here", string_literal(join("function ", routine.name,
                                                      " reached its END with no RETURN")))
                     .text +
                 ';');
  } else {
    put(end, join("return with_sign(", native_type(signature.result), "(0));"));
  }
  if (routine.escapes.empty()) return;
  out_.line("escaped:");
  for (const Label* label : routine.escapes) {
    const std::string jump = join("escape = 0; goto ", local_name(label, label->name), ';');
    put(end, label == routine.escapes.back()
                 ? jump
                 : join("if (escape == ", label->escape, ") { ", jump, " }"));
  }
}

}  // namespace talc

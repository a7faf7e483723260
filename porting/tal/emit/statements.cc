// Statements.

#include <algorithm>

#include "porting/tal/emit/emitter.h"
#include "porting/tal/source/limits.h"

namespace talc {

namespace {

int bracket_depth(std::string_view text) {
  int depth = 0;
  int deepest = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    if (c == '"' || c == '\'') {
      while (++at < text.size() && text[at] != c) at += text[at] == '\\' ? 1 : 0;
    }
    depth += c == '(' || c == '[' ? 1 : c == ')' || c == ']' ? -1 : 0;
    deepest = std::max(deepest, depth);
  }
  return deepest;
}

}  // namespace

void Emitter::put(const Location& where, const std::string& text) {
  if (bracket_depth(text) > limits::kOutputNesting) {
    diagnostics_.error(where, "this statement has too many operations in one expression; split it");
  }
  out_.code(where, text);
}

Code Emitter::effect(const Expr& expr) {
  return expr.op == Op::kAssign ? assignment(expr, false)
         : expr.op == Op::kCall ? call(expr, false)
                                : code(expr);
}

bool Emitter::ends_in_jump(const Stmt& stmt) {
  if (stmt.kind == StmtKind::kBlock) return !stmt.body.empty() && ends_in_jump(*stmt.body.back());
  return stmt.kind == StmtKind::kReturn || stmt.kind == StmtKind::kGoto;
}

void Emitter::nested(const Stmt& stmt) {
  out_.indent(1);
  statement(stmt);
  out_.indent(-1);
}

// What a subprocedure does once a GOTO has left it.
std::string Emitter::abandon() const {
  return routine_->signature->result.kind == Kind::kNone ? "return" : "return {}";
}

void Emitter::statement(const Stmt& stmt) {
  switch (stmt.kind) {
    case StmtKind::kBlock:
      for (const Stmt* inner : stmt.body) statement(*inner);
      return;
    case StmtKind::kEvaluate: {
      // Braces keep a GOTO from crossing the constants that it may declare.
      const Code done = effect(*stmt.value);
      const bool declares = done.binding == Binding::kStatements &&
                            (done.text.starts_with("const ") || done.text.starts_with("auto"));
      return put(stmt.where, declares ? join("{ ", done.text, "; }") : done.text + ';');
    }
    case StmtKind::kIf:
      return if_statement(stmt);
    case StmtKind::kCase:
      return case_statement(stmt);
    case StmtKind::kWhile:
    case StmtKind::kDoUntil:
    case StmtKind::kFor:
      return loop(stmt);
    case StmtKind::kReturn:
      return return_statement(stmt);
    case StmtKind::kLabel:
      if (!stmt.label->used && stmt.label->entry == nullptr)
        return out_.declaration(stmt.where, join("// ", stmt.label->name, ':'));
      return out_.declaration(stmt.where, local_name(stmt.label, stmt.label->name) + ":;");
    case StmtKind::kGoto:
      if (stmt.label->owner == routine_)
        return put(stmt.where, join("goto ", local_name(stmt.label, stmt.label->name), ';'));
      return put(stmt.where, join("escape = ", stmt.label->escape, "; ", abandon(), ";  // To ",
                                  stmt.label->name));
  }
}

void Emitter::if_statement(const Stmt& stmt) {
  for (const Arm& arm : stmt.arms) {
    if (arm.condition == nullptr) {
      out_.declaration(arm.where, "} else {");
    } else {
      put(arm.where, join(&arm == stmt.arms.data() ? "if (" : "} else if (",
                          truth(*arm.condition).within(Binding::kOr), ") {"));
    }
    nested(*arm.body);
  }
  out_.declaration(stmt.arms.back().body->end, "}");
}

void Emitter::case_statement(const Stmt& stmt) {
  put(stmt.where, join("switch (", exact(*stmt.value).within(Binding::kOr), ") {"));
  out_.indent(1);
  for (const Arm& arm : stmt.arms) {
    for (const Range& range : arm.choices) {
      const Expr* written = range.written;
      const bool is_named =
          written != nullptr &&
          (written->op == Op::kLiteral || (written->op == Op::kText && written->text.size() <= 2));
      out_.declaration(arm.where,
                       join("case ", is_named ? code(*written).text : join(range.first),
                            range.last != range.first ? join(" ... ", range.last) : "", ':'));
    }
    if (arm.choices.empty()) out_.declaration(arm.where, "default:");
    nested(*arm.body);
    if (!ends_in_jump(*arm.body)) out_.line("  break;");
  }
  if (stmt.traps_unmatched) put(stmt.where, "default: trap_here(\"no arm of the CASE matches\");");
  out_.indent(-1);
  out_.declaration(stmt.end, "}");
}

void Emitter::loop(const Stmt& stmt) {
  const Stmt& body = *stmt.body[0];
  if (stmt.kind == StmtKind::kDoUntil) {
    out_.declaration(stmt.where, "do {");
    nested(body);
    return put(stmt.end, join("} while (", truth(*stmt.value, false).within(Binding::kOr), ");"));
  }
  const std::string start = stmt.start == nullptr ? "" : effect(*stmt.start).argument();
  const std::string test = truth(*stmt.value).within(Binding::kOr);
  put(stmt.where, stmt.kind == StmtKind::kWhile ? join("while (", test, ") {")
                                                : join("for (", start, "; ", test, "; ",
                                                       effect(*stmt.step).argument(), ") {"));
  nested(body);
  out_.declaration(body.end, "}");
}

// A RETURN with nothing after it, or the END of a procedure that is no function.
void Emitter::leave(const Location& where) {
  put(where, routine_->is_main                   ? "stop_process();"
             : routine_->signature->returns_code ? "returned_cc = cc; return;"
                                                 : "return;");
}

void Emitter::return_statement(const Stmt& stmt) {
  const Expr* const value = stmt.value;
  if (value == nullptr && stmt.code == nullptr) return leave(stmt.where);
  Sequence sequence(*this, {value, stmt.code});
  Code result = value == nullptr ? Code{} : code(*value);
  const bool is_handed_on = value != nullptr && value->op == Op::kCall &&
                            value->signature->returns_code &&
                            value->signature->language == Language::kTal;
  if (stmt.code != nullptr) {
    if (value != nullptr) result = sequence.value(*value, exact(*value, result));
    const Code sign = count(*stmt.code);
    if (value == nullptr)
      return put(stmt.where, join("returned_cc = ", sign.argument(),
                                  routine_->is_main ? "; stop_process();" : "; return;"));
    result = sequence.finish(applied("with_cc", result, sign));
  } else if (routine_->signature->returns_code && program_.is_old() &&
             value->type.kind == Kind::kString) {
    result = sequence.hold(result);
    result = sequence.finish(
        applied("with_cc", exact(*value, result), applied("ConditionCode::of_byte", result)));
  } else if (routine_->signature->returns_code && !is_handed_on) {
    result = applied("with_sign", exact(*value, result));
  }
  put(stmt.where, routine_->is_main
                      ? join("static_cast<void>(", result.argument(), "); stop_process();")
                      : join("return ", result.argument(), ';'));
}

}  // namespace talc

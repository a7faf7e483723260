// The statements that steer control.

#include "porting/tal/parse/parser.h"
#include "porting/tal/source/limits.h"

namespace talc {

// IF expr THEN statement [ ELSE statement ]. A chain of ELSE IFs is one node, and does not nest.
Stmt* Parser::if_statement() {
  Stmt* stmt = new_stmt(StmtKind::kIf, peek().where);
  for (;;) {
    const Location where = take().where;
    if (std::ssize(stmt->arms) == limits::kChainLength) {
      diagnostics_.fatal(where, join("an IF may have at most ", limits::kChainLength, " ELSE IFs"));
    }
    Expr* condition = build_.condition(expression());
    expect("THEN", "after the condition");
    stmt->arms.push_back({.where = where, .condition = condition, .body = statement()});
    if (!at("ELSE")) return stmt;
    const Location otherwise = take().where;
    if (!peek_statement().is("IF")) {
      stmt->arms.push_back({.where = otherwise, .body = statement()});
      return stmt;
    }
    use_switches();
  }
}

// No statement begins as a constant does.
bool Parser::at_choice() {
  const Token& token = tokens_.peek_raw();
  if (token.kind == TokenKind::kBuiltin) return !Builder::is_standard_routine(token.key);
  if (token.kind == TokenKind::kName) {
    const Symbol* symbol = scopes_.find(token.key);
    const Token& after = tokens_.peek_raw(1);
    return (symbol != nullptr && symbol->as<const Literal>() != nullptr && !after.is(":") &&
            !after.is(":=")) ||
           after.is("->") || after.is("..") || after.is(",");
  }
  return token.kind == TokenKind::kNumber || token.kind == TokenKind::kString || token.is("-") ||
         token.is("+") || token.is("(") || token.is("OTHERWISE");
}

// choice { "," choice } "->", where choice = const [ ".." const ]
std::vector<Range> Parser::choices(const Type& selector,
                                   std::map<std::int64_t, std::int64_t>& taken) {
  std::vector<Range> ranges;
  do {
    const auto bound = [&](Expr* written, long least) {
      if (selector.kind == Kind::kInt)
        written = build_.convert(written, kInt, "a choice of this CASE");
      return build_.constant(written, "a choice of a CASE", least, INT32_MAX);
    };
    Expr* first = sum();
    Range range{bound(first, INT32_MIN), first->integer, first};
    if (accept("..")) range = {range.first, bound(sum(), range.first), nullptr};
    const auto after = taken.upper_bound(range.last);
    if (after != taken.begin() && std::prev(after)->second >= range.first) {
      diagnostics_.error(first->where, join("this CASE already has the choice ",
                                            std::max(range.first, std::prev(after)->first)));
    } else {
      taken.emplace(range.first, range.last);
    }
    ranges.push_back(range);
  } while (accept(","));
  expect("->", "after the choices");
  return ranges;
}

// CASE expr OF BEGIN ( numbered | labeled ) END
// numbered = { statement ";" } [ OTHERWISE statement [ ";" ] ]
// labeled = { choices statements } [ OTHERWISE "->" statements ]
Stmt* Parser::case_statement() {
  const Token word = take();
  Stmt* stmt = new_stmt(StmtKind::kCase, word.where);
  stmt->value = build_.integer(expression(), "the selector of a CASE");
  expect("OF", "after the selector");
  expect("BEGIN", "after OF");
  peek_statement();
  const bool is_labeled = at_choice() && (!at("OTHERWISE") || tokens_.peek_raw(1).is("->"));
  bool has_otherwise = false;
  std::map<std::int64_t, std::int64_t> taken;
  while (!peek_statement().is("END")) {
    Arm arm{.where = tokens_.peek_raw().where};
    arm.body = new_stmt(StmtKind::kBlock, arm.where);
    if (has_otherwise && accept(";")) continue;
    const bool parsed = attempt(false, [&] {
      if (has_otherwise) fail(arm.where, "OTHERWISE must be the last arm of its CASE");
      use_switches();
      has_otherwise = tokens_.peek_raw().is("OTHERWISE") && accept("OTHERWISE");
      if (is_labeled && has_otherwise) expect("->", "after OTHERWISE in a labeled CASE");
      if (is_labeled && !has_otherwise) arm.choices = choices(value_type(stmt->value->type), taken);
      if (is_labeled) return;
      if (!has_otherwise) arm.choices = {{std::ssize(stmt->arms), std::ssize(stmt->arms), nullptr}};
      arm.body = statement();
      if (!at("END")) expect(";", "after an arm of the CASE");
    });
    if (!parsed) accept(";");
    if (is_labeled) statements(*arm.body, true);
    stmt->arms.push_back(std::move(arm));
  }
  stmt->end = take().where;
  if (stmt->arms.empty() && !program_.is_old()) fail(word.where, "pTAL has no empty CASE");
  stmt->traps_unmatched =
      !has_otherwise && (is_labeled || !program_.is_old() || word.switches->check);
  return stmt;
}

// WHILE expr DO statement
Stmt* Parser::while_statement() {
  Stmt* stmt = new_stmt(StmtKind::kWhile, take().where);
  stmt->value = build_.condition(expression());
  expect("DO", "after the condition");
  stmt->body = {statement()};
  return stmt;
}

// DO statement UNTIL expr
Stmt* Parser::do_statement() {
  Stmt* stmt = new_stmt(StmtKind::kDoUntil, take().where);
  stmt->body = {statement()};
  if (at(";") && tokens_.peek_raw(1).is("UNTIL"))
    diagnostics_.error(take().where, "no semicolon may stand before UNTIL");
  stmt->end = expect("UNTIL", "after the body of DO").where;
  stmt->value = build_.condition(expression());
  return stmt;
}

// FOR ref ":=" expr ( TO | DOWNTO ) expr [ BY expr ] DO statement
Stmt* Parser::for_statement() {
  const Location where = take().where;
  Stmt* stmt = new_stmt(StmtKind::kFor, where);
  // The variable is named five times, and the analyses annotate each node, so each use is a copy.
  const Expr* const variable = build_.integer(primary(), "the variable of a FOR");
  const auto use = [&] { return &program_.all_exprs.emplace_back(*variable); };
  if (!is_place(*variable) || variable->effects != 0)
    fail(variable->where, "the variable of a FOR must be a plain variable");
  const Type type{value_type(variable->type).kind};
  expect(":=", "after the variable");
  stmt->start = build_.assign(use(), expression(), where);
  if (!at("TO") && !at("DOWNTO")) unexpected("TO or DOWNTO");
  const bool upward = take().is("TO");
  Expr* limit = build_.convert(expression(), type, "the limit of this FOR");
  Expr* step = accept("BY") ? build_.convert(expression(), type, "the step of this FOR")
                            : build_.number(1, type, where);
  expect("DO", "before the body of the FOR");

  Stmt* whole = stmt;
  if (variable->op == Op::kVariable && variable->variable->is_register && !limit->is_constant) {
    Variable& held = new_variable({TokenKind::kName, "limit", "", where, nullptr}, {.type = type});
    held.is_register = true;
    give_home(held);
    whole = new_stmt(StmtKind::kBlock, where);
    whole->body = {evaluation(stmt->start),
                   evaluation(build_.assign(build_.cell(held, where), limit, where)), stmt};
    stmt->start = nullptr;
    limit = build_.cell(held, where);
  }
  stmt->value = build_.compare(upward ? "<=" : ">=", use(), limit, where);
  stmt->step = build_.assign(use(), build_.binary(upward ? "+" : "-", use(), step, where), where);
  stmt->body = {statement()};
  return whole;
}

// RETURN [ expr ] [ "," expr ]
Stmt* Parser::return_statement() {
  Stmt* stmt = new_stmt(StmtKind::kReturn, take().where);
  const Routine& routine = *body_->routine;
  const Signature& signature = *routine.signature;
  const bool is_function = signature.result.kind != Kind::kNone;
  if (!at(";") && !at("END") && !at("ELSE") && !at("UNTIL") && !at(",")) {
    if (!is_function)
      fail(peek().where, routine.name,
           " is not a function, so it returns no value; a condition code follows a comma");
    stmt->value = build_.result_of(expression(), signature.result);
  } else if (is_function) {
    if (!program_.is_old())
      fail(stmt->where, routine.name, " is a function, so RETURN needs a value");
    diagnostics_.warning(stmt->where, join(routine.name, " is a function, so this returns 0"));
    stmt->value = build_.number(0, value_type(signature.result), stmt->where);
  }
  if (accept(",")) {
    if (!signature.returns_code)
      fail(stmt->where, routine.name, " needs the attribute RETURNSCC to return a condition code");
    stmt->code = build_.integer(expression(), "a condition code");
  }
  return stmt;
}

Label& Parser::new_label(const Token& name) {
  Label& label = program_.all_labels.emplace_back();
  label.name = name.text;
  label.where = name.where;
  label.owner = body_->routine;
  declare(name, {&label, {}});
  body_->labels.push_back(&label);
  return label;
}

// id ":"
Stmt* Parser::label() {
  const Token name = take_raw();
  take_raw();
  Stmt* stmt = new_stmt(StmtKind::kLabel, name.where);
  if (const Symbol* symbol = Scopes::find_in(scopes_.innermost(), name.key)) {
    stmt->label = symbol->as<Label>();
    for (Label* entry : body_->routine->entries) {
      if (entry->entry == symbol->as<Routine>()) stmt->label = entry;
    }
  }
  if (stmt->label == nullptr) stmt->label = &new_label(name);
  if (stmt->label->placed)
    diagnostics_.error(name.where, join("the label ", name.text, " is placed twice"));
  stmt->label->placed = true;
  return stmt;
}

// GOTO id
Stmt* Parser::goto_statement() {
  Stmt* stmt = new_stmt(StmtKind::kGoto, take().where);
  if (peek().kind != TokenKind::kName) unexpected("the name of a label");
  const Token name = take();
  const Symbol* symbol = scopes_.find(name.key);
  stmt->label = symbol == nullptr ? nullptr : symbol->as<Label>();
  const Routine* routine = symbol == nullptr ? nullptr : symbol->as<Routine>();
  if (routine != nullptr && routine->entry_of == body_->routine)
    fail(name.where, "GOTO cannot name an entry point");
  if (stmt->label == nullptr) stmt->label = &new_label(name);
  stmt->label->used = true;
  return stmt;
}

}  // namespace talc

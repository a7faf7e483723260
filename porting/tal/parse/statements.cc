// Lists of statements, and the statements that do not steer control.

#include "porting/tal/parse/parser.h"
#include "porting/tal/source/text.h"

namespace talc {

Stmt* Parser::new_stmt(StmtKind kind, const Location& where) {
  Stmt& stmt = program_.all_stmts.emplace_back();
  stmt.kind = kind;
  stmt.where = where;
  stmt.end = where;
  return &stmt;
}

Stmt* Parser::evaluation(Expr* expr) {
  Stmt* stmt = new_stmt(StmtKind::kEvaluate, expr->where);
  stmt->value = expr;
  return stmt;
}

// statements = statement { ";" statement }
// Stops before the END; in a labeled CASE also before the next arm.
void Parser::statements(Stmt& block, bool in_case) {
  for (bool more = true; more;) {
    attempt(false, [&] {
      peek_statement();
      more = !tokens_.peek_raw().is("END") && !(in_case && at_choice());
      if (!more) return;
      block.body.push_back(statement());
      if (at("ELSE") || at("UNTIL")) {
        fail(peek().where, "this ", peek().key, " has no ", at("ELSE") ? "IF" : "DO",
             "; no semicolon may stand before it");
      }
      if (!at(";") && !at("END")) unexpected("';' or END after the statement");
    });
    if (more && tokens_.peek_raw().is(";")) take_raw();
  }
}

// statement = { id ":" } [ action ]
Stmt* Parser::statement() {
  const Nested nested(*this);
  const auto at_label = [&] {
    return peek_statement().kind == TokenKind::kName && tokens_.peek_raw(1).is(":");
  };
  if (!at_label()) return action();
  Stmt* block = new_stmt(StmtKind::kBlock, tokens_.peek_raw().where);
  while (at_label()) block->body.push_back(label());
  block->body.push_back(action());
  block->end = block->body.back()->end;
  return block;
}

Stmt* Parser::action() {
  const Token token = peek();
  use_switches();
  if (token.is(";") || token.is("END") || token.is("ELSE") || token.is("UNTIL"))
    return new_stmt(StmtKind::kBlock, previous_end_);
  if (token.is("BEGIN")) return compound();
  if (token.is("IF")) return if_statement();
  if (token.is("CASE")) return case_statement();
  if (token.is("WHILE")) return while_statement();
  if (token.is("DO")) return do_statement();
  if (token.is("FOR")) return for_statement();
  if (token.is("GOTO")) return goto_statement();
  if (token.is("RETURN")) return return_statement();
  if (token.is("SCAN") || token.is("RSCAN")) return scan();
  if (token.is("ASSERT")) return assertion();
  if (token.is("USE") || token.is("DROP")) return use_or_drop();
  if (token.is("CODE") || token.is("STACK") || token.is("STORE")) {
    // The instructions of a CODE statement have semicolons between them.
    if (token.is("CODE") && tokens_.peek_raw(1).is("(")) {
      while (!tokens_.peek_raw().is(")") && tokens_.peek_raw().kind != TokenKind::kEnd) take_raw();
    }
    fail(token.where, "the ", token.key,
         " statement is not supported: it belongs to machine-level TAL");
  }
  if (at_word("EXEC") && tokens_.peek_raw(1).is("SQL"))
    fail(token.where, "EXEC SQL is not supported: there is no embedded SQL");
  if (token.is("PROC") ||
      (at_type() && tokens_.peek_raw(tokens_.peek_raw(1).is("(") ? 4 : 1).is("PROC"))) {
    diagnostics_.fatal(token.where,
                       join("an END is missing in ", body_->routine->name, ", before this PROC"));
  }
  if (at_data() || token.is("LABEL") || token.is("ENTRY") || token.is("SUBPROC")) {
    diagnostics_.error(token.where,
                       "a declaration must come before the first statement of its routine");
    local_declaration();
    tokens_.put_back({TokenKind::kSymbol, ";", ";", previous_end_, token.switches});
    return new_stmt(StmtKind::kBlock, token.where);
  }
  Stmt* stmt = simple_statement();
  stmt->where = token.where;
  return stmt;
}

// BEGIN [ traps ] statements END
Stmt* Parser::compound() {
  Stmt* block = new_stmt(StmtKind::kBlock, take().where);
  const std::optional<bool> outer = traps_;
  trap_attribute();
  statements(*block, false);
  traps_ = outer;
  block->end = take_raw().where;
  use_switches();
  return block;
}

// traps = ":" ( ENABLE_OVERFLOW_TRAPS | DISABLE_OVERFLOW_TRAPS )
void Parser::trap_attribute() {
  if (!peek_statement().is(":")) return;
  take();
  if (!at("ENABLE_OVERFLOW_TRAPS") && !at("DISABLE_OVERFLOW_TRAPS"))
    unexpected("ENABLE_OVERFLOW_TRAPS or DISABLE_OVERFLOW_TRAPS");
  traps_ = take().is("ENABLE_OVERFLOW_TRAPS");
}

// target ":=" expr | move | [ CALL ] ( ref | builtin ) [ actuals ]
Stmt* Parser::simple_statement() {
  const bool is_call = accept("CALL");
  const Token first = peek();
  if (first.kind != TokenKind::kName && first.kind != TokenKind::kBuiltin && !first.is("@") &&
      !first.is(".")) {
    unexpected(is_call ? "the name of a procedure" : "a statement");
  }
  Expr* expr = bit_field(primary());
  const bool is_routine =
      expr->op == Op::kCall || (expr->op == Op::kFunction && expr->type.kind == Kind::kNone);
  if (is_routine && at(":="))
    fail(first.where, first.text,
         " is a procedure, and cannot be assigned; a function's value goes in RETURN");
  if (is_routine) return evaluation(expr);
  if (is_call) fail(first.where, first.text, " is not a procedure");
  if (at("':='") || at("'=:'")) return evaluation(move(expr));
  const Location where = expect(":=", at("=") ? "to assign" : "or a move after the variable").where;
  return evaluation(build_.assign(expr, expression(), where));
}

// move = ref ( "':='" | "'=:'" ) source { "&" source } [ next ]
Expr* Parser::move(Expr* destination) {
  build_.addressable(destination, "the destination of a move", true);
  const std::string op = take().key;
  std::vector<Expr*> pieces;
  do {
    pieces.push_back(move_source(*destination));
  } while (accept("&"));
  return build_.move(op, destination, pieces, next());
}

// source = ref [ FOR sum [ BYTES | WORDS | ELEMENTS ] ] | initial
Expr* Parser::move_source(const Expr& destination) {
  Expr* first = at("[") || at_word("FIELDALIGN") ? nullptr : sum();
  if (first == nullptr || (!is_place(*first) && !at("FOR")))
    return constant_list(destination, first, false);
  Expr* count = accept("FOR") ? sum() : nullptr;
  return build_.piece(first, count, count != nullptr ? unit_word() : UnitWord::kNone, destination);
}

UnitWord Parser::unit_word() {
  if (accept("BYTES")) return UnitWord::kBytes;
  if (accept("WORDS")) return UnitWord::kWords;
  return accept("ELEMENTS") ? UnitWord::kElements : UnitWord::kNone;
}

// next = "->" target
Expr* Parser::next() { return accept("->") ? target() : nullptr; }

// ( SCAN | RSCAN ) ref ( WHILE | UNTIL ) expr [ next ]
Stmt* Parser::scan() {
  const Token word = take();
  Expr* start = primary();
  if (!at("WHILE") && !at("UNTIL")) unexpected("WHILE or UNTIL");
  const std::string function =
      join(word.is("RSCAN") ? "r" : "", take().is("WHILE") ? "find_while" : "find_until");
  Expr* test = expression();
  Stmt* stmt = evaluation(build_.scan(function, start, test, next()));
  stmt->where = word.where;
  return stmt;
}

// ASSERT const ":" expr
Stmt* Parser::assertion() {
  const Token word = take();
  const long level = build_.constant(sum(), "the level of an ASSERT", 0, INT16_MAX);
  expect(":", "after the level");
  Expr* failed = build_.condition(expression());
  const Switches& switches = *word.switches;
  if (switches.assertion_procedure.empty() || level < switches.assertion_level)
    return new_stmt(StmtKind::kBlock, word.where);
  const Symbol* symbol = scopes_.find(switches.assertion_procedure);
  Routine* routine = symbol == nullptr ? nullptr : symbol->as<Routine>();
  if (routine == nullptr)
    fail(word.where, "?ASSERTION names ", switches.assertion_procedure,
         ", which is not a procedure here");
  Stmt* stmt = new_stmt(StmtKind::kIf, word.where);
  stmt->arms.push_back(
      {.where = word.where,
       .condition = failed,
       .body = evaluation(build_.call(routine, nullptr, routine->name, {}, word.where))});
  return stmt;
}

// ( USE | DROP ) id { "," id }
Stmt* Parser::use_or_drop() {
  const Token word = take();
  do {
    const Token name = take_name("the name of an index register");
    if (word.is("USE")) {
      Variable& variable = new_variable(name, {.type = kInt});
      variable.is_register = true;
      declare(name, {&variable, {}});
      give_home(variable);
      continue;
    }
    const Symbol& symbol = look_up(name);
    const bool is_register = symbol.as<Variable>() != nullptr && symbol.as<Variable>()->is_register;
    if ((!is_register && symbol.as<Label>() == nullptr) ||
        scopes_.innermost().erase(name.key) == 0) {
      fail(name.where, "DROP takes a label of this routine, or a name from USE");
    }
  } while (accept(","));
  return new_stmt(StmtKind::kBlock, word.where);
}

}  // namespace talc

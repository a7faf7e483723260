// Procedures and subprocedures: declaring them, and their bodies.

#include <algorithm>

#include "porting/tal/parse/parser.h"
#include "porting/tal/source/text.h"

namespace talc {

namespace {

bool travel_alike(const Type& a, const Type& b) {
  return value_type(a).kind == value_type(b).kind && a.places == b.places &&
         a.unscaled == b.unscaled;
}

bool agree(const Signature& a, const Signature& b) {
  return travel_alike(a.result, b.result) && a.is_variable == b.is_variable &&
         a.language == b.language && a.returns_code == b.returns_code &&
         std::ranges::equal(a.formals, b.formals, [](const Formal& x, const Formal& y) {
           if (x.shape.is_pointer() || y.shape.is_pointer())
             return x.shape.pointer_size == y.shape.pointer_size;
           return travel_alike(x.shape.type, y.shape.type);
         });
}

}  // namespace

// procedure = [ type ] PROC id [ "=" string ] heading ( body | FORWARD | EXTERNAL ) ";"
// subproc = [ type ] SUBPROC id heading ( body | FORWARD ) ";"
void Parser::routine(const Type& result) {
  const bool is_subproc = take().is("SUBPROC");
  Scopes::Level& level = scopes_.innermost();
  std::optional<Token> name;
  try {
    name = take_name("the name of a procedure");
    std::optional<Token> public_name;
    if (!is_subproc && accept("=")) {
      if (peek().kind != TokenKind::kString) unexpected("a public name between quotation marks");
      public_name = take();
    }
    const Scopes::Opened formals(scopes_);
    Heading head = heading(result, is_subproc);
    const bool has_body = at("BEGIN");
    if (!has_body && !at("FORWARD") && (is_subproc || !at("EXTERNAL"))) {
      unexpected(is_subproc ? "BEGIN or FORWARD" : "BEGIN, FORWARD or EXTERNAL");
    }
    if (has_body && head.signature->language == Language::kGuardian)
      fail(name->where, "a Guardian procedure must be EXTERNAL");
    const bool keeps_case = head.signature->language == Language::kC;
    // C can call any procedure, so a body needs nothing of LANGUAGE C but its name.
    if (has_body) head.signature->language = Language::kTal;
    Routine& routine = declare_routine(*name, *head.signature, level);
    if (keeps_case && !public_name)
      public_name = Token{TokenKind::kString, "", std::string(name->text), name->where, nullptr};
    if (!is_subproc) set_public_name(routine, public_name);
    if (has_body) {
      define(routine, *name);
      body(routine, head);
    } else if (take().is("EXTERNAL")) {
      routine.is_external = true;
    }
  } catch (const SourceError& error) {
    diagnostics_.error(error.where, error.message);
    if (name) declare_broken(*name);
    being_declared_.reset();
    return skip_routine();
  }
  expect(";", "at the end of the procedure");
}

// Passes over what is left of one whose heading has a mistake.
void Parser::skip_routine() {
  const int depth = open_blocks_;
  for (;;) {
    const Token token = take_raw();
    if (token.kind == TokenKind::kEnd) throw Abandoned{};
    if (token.is("END") && tokens_.peek_raw().is("PROCPTR")) {
      ++open_blocks_;
    } else if (open_blocks_ <= depth &&
               (token.is("END") || token.is("FORWARD") || token.is("EXTERNAL"))) {
      break;
    }
  }
  if (tokens_.peek_raw().is(";")) take_raw();
}

// A second declaration must agree with the first.
Routine& Parser::declare_routine(const Token& name, const Signature& signature,
                                 Scopes::Level& level) {
  const Symbol* earlier = Scopes::find_in(level, name.key);
  Routine* routine = earlier == nullptr ? nullptr : earlier->as<Routine>();
  if (routine != nullptr && earlier->where.file->is_system == name.where.file->is_system) {
    if (!agree(*routine->signature, signature)) {
      const Location first = outside_defines(routine->where);
      fail(name.where, "the heading of ", name.text, " differs from its declaration at ",
           first.file->path, ':', first.line);
    }
    if (!routine->is_defined) routine->signature = &signature;
    return *routine;
  }
  routine = &program_.all_routines.emplace_back();
  routine->name = name.text;
  routine->where = name.where;
  routine->signature = &signature;
  declare(name, {routine, {}}, &level);
  if (&level != &scopes_.global())
    routine->parent = (body_->outer != nullptr ? body_->outer : body_)->routine;
  (routine->parent == nullptr ? program_.declared : routine->parent->subprocs).push_back(routine);
  return *routine;
}

void Parser::set_public_name(Routine& routine, const std::optional<Token>& written) {
  if (routine.public_name.empty()) routine.public_name = upper(routine.name);
  if (!written) return;
  const std::string& name = written->key;
  if (name.empty() || is_digit(name[0]) || !std::ranges::all_of(name, continues_name)) {
    diagnostics_.error(
        written->where,
        "a public name has letters, digits, ^ and _, and does not begin with a digit");
  } else {
    routine.public_name = name;
  }
}

void Parser::define(Routine& routine, const Token& name) {
  if (routine.is_defined) {
    const Location first = outside_defines(routine.where);
    fail(name.where, name.text, " already has a body, at ", first.file->path, ':', first.line);
  }
  if (routine.parent == nullptr &&
      !public_names_.try_emplace(routine.public_name, &routine).second) {
    diagnostics_.error(name.where, join(name.text, " has the same public name as ",
                                        public_names_[routine.public_name]->name));
  }
  if (routine.public_name == "main")
    diagnostics_.error(name.where, "the public name main belongs to C; use the MAIN attribute");
  routine.is_defined = true;
  routine.where = name.where;
}

// body = BEGIN [ traps ] { local } { subproc } statements END
void Parser::body(Routine& routine, const Heading& heading) {
  if (heading.privilege) {
    diagnostics_.error(heading.privilege->where,
                       join("a procedure that is ", heading.privilege->key,
                            " is not supported: there is no privileged mode"));
  }
  if (heading.is_main && !heading.names.empty())
    diagnostics_.error(routine.where, "a MAIN procedure has no parameters");
  routine.is_main = heading.is_main && program_.main == nullptr && routine.parent == nullptr;
  if (routine.is_main) program_.main = &routine;
  for (const Token& name : heading.names) {
    if (Variable* formal = scopes_.find(name.key)->as<Variable>()) {
      formal->owner = &routine;
      routine.variables.push_back(formal);
    }
  }

  Body current{.routine = &routine, .outer = body_};
  const std::optional<bool> outer_traps = traps_;
  const Token begin = take();
  body_ = &current;
  traps_ = heading.traps.value_or(traps_.value_or(begin.switches->overflow_traps));
  routine.traps_at_end = begin.switches->native_rules;
  routine.body = new_stmt(StmtKind::kBlock, begin.where);
  attempt(false, [&] { trap_attribute(); });
  for (bool more = true; more;) {
    const bool parsed = attempt(true, [&] {
      const Token token = peek_statement();
      if (token.kind == TokenKind::kName && at_word(token.key) && !at_data() && !token.is("EXEC") &&
          tokens_.peek_raw(1).kind == TokenKind::kName) {
        unexpected("a declaration or a statement");
      }
      more = at_data() || token.is("LABEL") || token.is("ENTRY") || token.is("SUBPROC") ||
             token.is(";");
      if (more && !accept(";")) local_declaration();
    });
    more = more && (parsed || !tokens_.peek_raw().is("END"));
  }
  statements(*routine.body, false);
  routine.body->end = take_raw().where;
  check_labels();
  check_forwards(routine.subprocs);
  body_ = current.outer;
  traps_ = outer_traps;

  routine.is_finished = true;
  for (const Label* entry : routine.entries) entry->entry->is_finished = true;
  (routine.parent == nullptr ? program_.defined : routine.parent->defined_subprocs)
      .push_back(&routine);
}

// local = data | ( LABEL | ENTRY ) id { "," id } ";" | subproc
void Parser::local_declaration() {
  use_switches();
  if (at("LABEL") || at("ENTRY")) {
    const bool is_entry = take().is("ENTRY");
    do {
      if (is_entry) {
        entry();
      } else {
        new_label(take_name("the name of a label")).declared = true;
      }
    } while (accept(","));
    expect(";", "at the end of the declaration");
    return;
  }
  const std::optional<Type> result = at_type() ? std::optional(type()) : std::nullopt;
  const Token& word = tokens_.peek_raw();
  if (word.is("PROC"))
    diagnostics_.fatal(word.where,
                       join("the END of ", body_->routine->name, " is missing before this PROC"));
  if (!word.is("SUBPROC")) return data(result);
  if (body_->outer == nullptr) return routine(result.value_or(Type{}));
  diagnostics_.error(word.where, "a subprocedure cannot contain another");
  skip_routine();
}

void Parser::entry() {
  const Token name = take_name("the name of an entry point");
  Routine& host = *body_->routine;
  Routine& entry = declare_routine(name, *host.signature, scopes_.enclosing());
  if (entry.parent == nullptr) set_public_name(entry, {});
  define(entry, name);
  entry.entry_of = &host;
  Label& label = program_.all_labels.emplace_back();
  label.name = name.text;
  label.where = name.where;
  label.owner = &host;
  label.entry = &entry;
  host.entries.push_back(&label);
  declare(name, {&entry, {}});
}

// A label that a subprocedure names but does not place must be its procedure's.
void Parser::check_labels() {
  for (const Label* entry : body_->routine->entries) {
    if (!entry->placed)
      diagnostics_.error(entry->where,
                         join("the entry point ", entry->name, " is never placed; write ",
                              entry->name, ": before a statement"));
  }
  for (Label* label : body_->labels) {
    if (label->placed || !label->used) continue;
    const Symbol symbol{label, label->where};
    if (body_->outer == nullptr || label->declared) {
      diagnostics_.error(label->where, join("the label ", label->name, " is never placed"));
    } else if (!program_.is_old()) {
      diagnostics_.error(
          label->where,
          join("the label ", label->name,
               " is not in this subprocedure; in pTAL its procedure must declare it with LABEL"));
    } else if (scopes_.enclosing().try_emplace(upper(label->name), symbol).second) {
      label->owner = body_->outer->routine;
      body_->outer->labels.push_back(label);
    } else {
      diagnostics_.error(label->where, join(label->name, " is not a label"));
    }
  }
}

void Parser::check_forwards(const std::vector<Routine*>& routines) {
  for (const Routine* routine : routines) {
    if (!routine->is_defined && !routine->is_external && routine->is_used) {
      diagnostics_.error(routine->where,
                         join(routine->name, " is declared FORWARD, but has no body"));
    }
  }
}

}  // namespace talc

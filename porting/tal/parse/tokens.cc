// Taking tokens, declaring and finding names, and going on after a mistake.

#include "porting/tal/parse/parser.h"
#include "porting/tal/source/limits.h"
#include "porting/tal/source/text.h"

namespace talc {

Parser::Nested::Nested(Parser& parser) : depth_(parser.nesting_) {
  if (depth_ == limits::kNesting) {
    parser.diagnostics_.fatal(
        parser.tokens_.peek_raw().where,
        join("statements, parentheses and lists nest at most ", limits::kNesting, " deep"));
  }
  ++depth_;
}

// Where a declaration introduces a name, that name hides a DEFINE from further out. One of this
// level could only clash, so it is expanded.
const Token& Parser::peek_name() {
  const Token& raw = tokens_.peek_raw();
  if (raw.kind != TokenKind::kName) return raw;
  const Symbol* symbol = Scopes::find_in(scopes_.innermost(), raw.key);
  return symbol != nullptr && symbol->as<const Define>() != nullptr ? peek() : raw;
}

// A label is declared by its placement.
const Token& Parser::peek_statement() {
  return tokens_.peek_raw().kind == TokenKind::kName && tokens_.peek_raw(1).is(":") ? peek_name()
                                                                                    : peek();
}

// A word that is a keyword only where it has no other meaning.
bool Parser::at_word(std::string_view word) {
  return tokens_.peek_raw().is(word) && scopes_.find(tokens_.peek_raw().key) == nullptr;
}

Token Parser::take_raw() {
  Token token = tokens_.take_raw();
  if (token.is("BEGIN")) ++open_blocks_;
  if (token.is("END")) --open_blocks_;
  previous_end_ = token.where;
  previous_end_.column += static_cast<int>(token.text.size());
  return token;
}

Token Parser::take() {
  peek();
  return take_raw();
}

bool Parser::accept(std::string_view word) {
  if (!at(word)) return false;
  take_raw();
  return true;
}

void Parser::unexpected(std::string_view wanted) {
  const Token& token = tokens_.peek_raw();
  if (token.kind == TokenKind::kInvalid) fail(token.where, token.key);
  if (token.kind == TokenKind::kEnd)
    diagnostics_.fatal(token.where, join("expected ", wanted, ", but the source ends here"));
  const bool is_semicolon = wanted.starts_with("';'") && previous_end_.line != token.where.line;
  fail(is_semicolon ? previous_end_ : token.where, "expected ", wanted, ", but found ",
       token.kind == TokenKind::kSymbol && token.text[0] != '\'' ? join('\'', token.text, '\'')
                                                                 : token.text);
}

Token Parser::expect(std::string_view word, std::string_view context) {
  if (at(word)) return take_raw();
  const Token next = tokens_.peek_raw();
  try {
    unexpected(join(is_letter(word[0]) ? word : join('\'', word, '\''), context.empty() ? "" : " ",
                    context));
  } catch (const SourceError& error) {
    // Where the next declaration plainly begins, nothing but the semicolon is missing.
    if (word != ";" || !(at_data() || next.is("PROC") || next.is("SUBPROC") || next.is("BEGIN")))
      throw;
    diagnostics_.error(error.where, error.message);
    return {TokenKind::kSymbol, ";", ";", previous_end_, next.switches};
  }
}

Token Parser::take_name(std::string_view what) {
  const Token& token = peek_name();
  if (token.kind == TokenKind::kKeyword)
    fail(token.where, token.text, " is a reserved word, and cannot be ", what);
  if (token.kind != TokenKind::kName) unexpected(what);
  return take_raw();
}

void Parser::use_switches() {
  const Switches& switches = *tokens_.peek_raw().switches;
  build_.set_context(switches, traps_.value_or(switches.overflow_traps));
}

// Stops before the semicolon or the END. The other names of a declaration count as broken.
void Parser::skip_to_semicolon(int depth, bool declares) {
  for (int parentheses = 0;;) {
    const Token& token = tokens_.peek_raw();
    if (token.kind == TokenKind::kEnd) throw Abandoned{};
    if (open_blocks_ <= depth && token.is("END")) return;
    // A structure's fields follow the semicolon of its heading.
    if (open_blocks_ <= depth && token.is(";") && !(declares && tokens_.peek_raw(1).is("BEGIN")))
      return;
    const Token skipped = take_raw();
    if (declares && open_blocks_ == depth && skipped.kind == TokenKind::kName &&
        scopes_.find(skipped.key) == nullptr) {
      declare_broken(skipped);
    }
    if (skipped.is("(") || skipped.is("[")) ++parentheses;
    if (skipped.is(")") || skipped.is("]")) --parentheses;
    if (declares && open_blocks_ == depth && parentheses <= 0 &&
        (skipped.is(",") || skipped.is(".")) && tokens_.peek_raw().kind == TokenKind::kName) {
      declare_broken(tokens_.peek_raw());
    }
  }
}

const Symbol& Parser::look_up(const Token& name) {
  const Symbol* symbol = scopes_.find(name.key);
  if (symbol != nullptr && symbol->is_broken()) fail(name.where);
  if (symbol != nullptr) return *symbol;
  if (name.is("ARMTRAP")) fail(name.where, "ARMTRAP is not supported: a trap ends the process");
  declare_broken(name);
  fail(name.where, name.text, " is not declared");
}

void Parser::declare_broken(const Token& name) {
  scopes_.innermost().try_emplace(name.key, Symbol{Broken{}, name.where});
}

// The program's own names win over the system's, of which it may know only some.
void Parser::declare(const Token& name, Symbol symbol, Scopes::Level* level) {
  being_declared_.reset();
  symbol.where = name.where;
  const auto [entry, is_new] =
      (level != nullptr ? *level : scopes_.innermost()).try_emplace(name.key, symbol);
  const Symbol& old = entry->second;
  if (is_new || (name.where.file->is_system && !old.where.file->is_system)) return;
  const Routine* routine = old.as<Routine>();
  if (!old.is_broken() &&
      (!old.where.file->is_system || (routine != nullptr && routine->is_used))) {
    const Location first = outside_defines(old.where);
    fail(name.where, name.text, " is already declared, at ", first.file->path, ':', first.line);
  }
  entry->second = symbol;
}

}  // namespace talc

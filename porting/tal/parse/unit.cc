// A unit, and its blocks of global data.

#include "porting/tal/parse/parse.h"
#include "porting/tal/parse/parser.h"

namespace talc {

void parse(Reader& reader, Program& program, Diagnostics& diagnostics) {
  Parser(reader, program, diagnostics).unit();
}

Parser::Parser(Reader& reader, Program& program, Diagnostics& diagnostics)
    : program_(program),
      diagnostics_(diagnostics),
      tokens_(
          reader,
          [this](const std::string& key) -> const Define* {
            const Symbol* symbol = scopes_.find(key);
            return symbol == nullptr ? nullptr : symbol->as<const Define>();
          },
          diagnostics),
      build_(program, diagnostics) {}

// unit = [ NAME id ";" ] { data | block | procedure }
void Parser::unit() {
  for (bool is_lost = false; tokens_.peek_raw().kind != TokenKind::kEnd;) {
    open_blocks_ = 0;
    is_lost = !attempt(true, [&] {
      // After an END too many, the rest of the procedure is one mistake and not many.
      const Token token = peek();
      if (is_lost && !block_ && !at_data() && !token.is("PROC") && !token.is("BLOCK"))
        fail(token.where);
      global_declaration();
    });
    if (is_lost) take_raw();
  }
  if (block_) diagnostics_.error(tokens_.peek_raw().where, "END BLOCK is missing");
  check_forwards(program_.declared);
}

void Parser::global_declaration() {
  if (peek().kind == TokenKind::kEnd || accept(";")) return;
  use_switches();
  if (at("NAME")) {
    take();
    take_name("the name of a unit");
    expect(";");
  } else if (at("BLOCK")) {
    block();
  } else if (block_ && accept("END")) {
    block_.reset();
    expect("BLOCK", "after END");
    expect(";");
  } else if (at("EXEC")) {
    fail(peek().where, "EXEC SQL is not supported: there is no embedded SQL");
  } else {
    const std::optional<Type> result = at_type() ? std::optional(type()) : std::nullopt;
    if (tokens_.peek_raw().is("SUBPROC")) {
      diagnostics_.error(peek().where,
                         "a SUBPROC must stand inside a procedure, before its statements");
      skip_routine();
    } else if (tokens_.peek_raw().is("PROC")) {
      if (block_) diagnostics_.error(peek().where, "END BLOCK is missing before this procedure");
      block_.reset();
      routine(result.value_or(Type{}));
    } else if (result || at_data()) {
      data(result);
    } else {
      unexpected("a declaration or a procedure");
    }
  }
}

// block = BLOCK ( id | PRIVATE ) [ AT "(" 0 ")" | BELOW "(" const ")" ] ";" { data } END BLOCK ";"
void Parser::block() {
  const Token word = take();
  if (block_) diagnostics_.error(word.where, "END BLOCK is missing before this BLOCK");
  block_ = "";
  const Token name = take_name("the name of a block");
  if (!name.is("PRIVATE")) {
    block_ = name.key;
    area_named(name.key, name.text, program_.is_old());
  }
  if (accept("AT") || accept("BELOW")) {
    expect("(");
    build_.constant(expression(), "a block's position", 0, INT16_MAX);
    expect(")");
  }
  expect(";");
}

// An empty name is private, and is told from other private ones by its hint.
Area& Parser::area_named(const std::string& name, std::string_view hint, bool in_segment) {
  Area*& area = areas_[name.empty() ? join(' ', hint) : name];
  if (area == nullptr) {
    Layout& layout = program_.all_layouts.emplace_back();
    layout.name = hint;
    layout.where = previous_end_;
    area = &program_.all_areas.emplace_back(Area{name, in_segment, &layout});
    program_.blocks.push_back(area);
  }
  return *area;
}

Area& Parser::current_block(bool extended_part) {
  const std::string name = block_.value_or(std::string(kGlobalBlock));
  Area& area = area_named(name, block_ ? "private_block" : "global", program_.is_old());
  if (!extended_part) return area;
  return area_named(name.empty() ? name : join(name, kExtendedPart),
                    area.layout->name + "_extended", false);
}

}  // namespace talc

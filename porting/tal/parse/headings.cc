// The headings of procedures, subprocedures and PROCPTRs.

#include <algorithm>

#include "porting/tal/parse/parser.h"
#include "porting/tal/source/limits.h"
#include "porting/tal/source/text.h"

namespace talc {

// heading = [ "(" formal { "," formal } ")" ] { attribute | "," } ";" { spec }
// formal = id [ ":" id ]
// The caller has opened the scope of the formals.
Parser::Heading Parser::heading(const Type& result, bool is_subproc) {
  Heading heading;
  Signature& signature = program_.all_signatures.emplace_back();
  heading.signature = &signature;
  signature.result = result;
  if (accept("(")) {
    do {
      const Token name = take_name("the name of a parameter");
      if (std::ssize(heading.names) == limits::kFormals)
        fail(name.where, "a procedure has at most ", limits::kFormals, " parameters");
      if (!scopes_.innermost().try_emplace(name.key, Symbol{Broken{}, name.where}).second) {
        fail(name.where, "there is already a parameter ", name.text);
      }
      const bool ends_pair = !signature.formals.empty() && signature.formals.back().begins_pair;
      heading.names.push_back(name);
      signature.formals.push_back({name.text, name.where, {}, !ends_pair && at(":")});
    } while (accept(signature.formals.back().begins_pair ? ":" : ","));
    expect(")", "after the parameters");
  }
  const Location attributes = peek().where;
  while (accept(",") || attribute(heading)) {
  }
  if (is_subproc &&
      (signature.is_extensible || heading.is_main || signature.language != Language::kTal)) {
    diagnostics_.error(attributes,
                       "a subprocedure cannot be MAIN or EXTENSIBLE, or have a LANGUAGE");
  }
  if (signature.language == Language::kC) signature.returns_code = false;
  if (signature.language == Language::kTal && program_.is_old()) signature.returns_code = true;
  expect(";", "or an attribute at the end of the heading");
  specifications(heading);
  return heading;
}

// attribute = MAIN | INTERRUPT | RESIDENT | CALLABLE | PRIV | VARIABLE | EXTENSIBLE [ "(" const ")"
// ]
//           | LANGUAGE id | RETURNSCC | OVERFLOW_TRAPS | NOOVERFLOW_TRAPS
bool Parser::attribute(Heading& heading) {
  if (peek().kind == TokenKind::kString ||
      !is_among(peek().key,
                " MAIN INTERRUPT RESIDENT CALLABLE PRIV VARIABLE EXTENSIBLE LANGUAGE RETURNSCC"
                " OVERFLOW_TRAPS NOOVERFLOW_TRAPS ")) {
    return false;
  }
  Signature& signature = *heading.signature;
  const Token word = take();
  heading.is_main |= word.is("MAIN");
  signature.is_variable |= word.is("VARIABLE") || word.is("EXTENSIBLE");
  signature.is_extensible |= word.is("EXTENSIBLE");
  signature.returns_code |= word.is("RETURNSCC");
  if (word.key.ends_with("_TRAPS")) heading.traps = word.is("OVERFLOW_TRAPS");
  if (is_among(word.key, " INTERRUPT CALLABLE PRIV ")) heading.privilege = word;
  if (word.is("EXTENSIBLE") && accept("(")) {
    build_.constant(expression(), "the count of EXTENSIBLE", 0, limits::kFormals);
    expect(")");
  }
  if (word.is("LANGUAGE")) {
    const Token language = take_name("the name of a language");
    if (is_among(language.key, " COBOL FORTRAN PASCAL ")) {
      diagnostics_.error(language.where,
                         join("LANGUAGE ", language.key, " is not supported; only C is"));
    } else if (language.is("C") || language.is("GUARDIAN")) {
      signature.language = language.is("C") ? Language::kC : Language::kGuardian;
    } else if (!language.is("UNSPECIFIED")) {
      fail(language.where, language.text, " is not a LANGUAGE that TAL knows");
    }
  }
  return true;
}

void Parser::specifications(Heading& heading) {
  std::vector<Formal>& formals = heading.signature->formals;
  const auto is_open = [](const Formal& formal) { return formal.shape.type.kind == Kind::kNone; };
  bool all_parsed = true;
  // Once all have their types, the next declaration is not part of the heading.
  while (std::ranges::any_of(formals, is_open) &&
         (at("STRUCT") || at("PROC") || at("PROCPTR") || at_word("VOLATILE") || at_type())) {
    if (attempt(false, [&] { specification(heading); })) continue;
    all_parsed = false;
    if (!accept(";")) break;
  }
  for (std::size_t index = 0; index < formals.size(); ++index) {
    Formal& formal = formals[index];
    if (is_open(formal)) {
      if (all_parsed)
        diagnostics_.error(formal.where, join("parameter ", formal.name,
                                              " has no type; declare it after the heading"));
      formal.shape.type = kInt;
    } else if (formal.begins_pair && !is_open(formals[index + 1]) &&
               (!formal.shape.is_pointer() || formals[index + 1].shape.is_pointer() ||
                !is_integer(formals[index + 1].shape.type))) {
      diagnostics_.error(formal.where, "a pair is a STRING reference and an INT value");
    }
  }
}

// spec = ( type | STRUCT ) param { "," param } ";" | STRUCT ind id ";" layout ";"
//      | [ type ] PROC [ "(" const ")" ] id { "," id } ";" | procptr ";"
void Parser::specification(Heading& heading) {
  if (at_word("VOLATILE")) take();
  const bool is_structure = accept("STRUCT");
  const Type declared = is_structure ? Type{Kind::kStruct} : at_type() ? type() : Type{};
  if (!is_structure && at_word("PROCPTR")) {
    const Declarator pointer = procptr(declared, true);
    specify(heading, pointer.name, pointer.shape);
  } else if (!is_structure && accept("PROC")) {
    if (accept("(")) {
      build_.constant(expression(), "the width of a PROC parameter", 16, 32);
      expect(")");
    }
    Signature& signature = program_.all_signatures.emplace_back();
    signature.result = declared;
    signature.is_unchecked = true;
    signature.returns_code = program_.is_old();
    do {
      specify(heading, take_name("the name of a parameter"),
              {.type = {.kind = Kind::kProcedure, .signature = &signature}});
    } while (accept(","));
  } else {
    if (declared.kind == Kind::kNone) unexpected("a type");
    do {
      Declarator item = declarator(declared, false, "the name of a parameter");
      if (item.shape.is_array)
        fail(item.name.where,
             "an array is passed by reference: declare it with a dot and no bounds");
      if (is_structure && !item.shape.is_pointer())
        fail(item.name.where, "a structure is passed by reference: declare it with a dot");
      if (declared.kind == Kind::kString && !item.shape.is_pointer() && !program_.is_old()) {
        diagnostics_.error(item.name.where, "pTAL has no STRING value parameters; declare it INT");
      }
      if (is_structure && item.shape.type.layout == nullptr) {
        expect(";", "and a layout, or the name of one in parentheses");
        Layout& own = new_layout(item.name, FieldAlign::kShared2);
        layout(own);
        finish_layout(own);
        item.shape.type.layout = &own;
      }
      specify(heading, item.name, item.shape);
    } while (accept(","));
  }
  expect(";", "after the declaration of a parameter");
}

void Parser::specify(Heading& heading, const Token& name, const Shape& shape) {
  const auto found = std::ranges::find(heading.names, name.key, &Token::key);
  if (found == heading.names.end())
    fail(name.where, name.text, " is not in the list of parameters");
  const auto position = found - heading.names.begin();
  Formal& formal = heading.signature->formals[position];
  if (formal.shape.type.kind != Kind::kNone)
    fail(name.where, "parameter ", name.text, " already has a type");
  formal.shape = shape;
  Variable& variable = new_variable(*found, shape);
  variable.formal = static_cast<int>(position);
  variable.where = name.where;
  declare(name, {&variable, {}});
}

// procptr = [ type ] PROCPTR id heading END PROCPTR
Parser::Declarator Parser::procptr(const Type& result, bool is_formal) {
  const Nested nested(*this);
  take();
  Declarator item;
  item.name = take_name("the name of a PROCPTR");
  item.shape.type = is_formal ? Type{Kind::kProcedure} : build_.address_type(Address::kProcedure);
  {
    const Scopes::Opened formals(scopes_);
    item.shape.type.signature = heading(result, false).signature;
  }
  being_declared_ = item.name;
  expect("END", "PROCPTR");
  ++open_blocks_;  // That END had no BEGIN.
  expect("PROCPTR", "after END");
  return item;
}

}  // namespace talc

// Structures and their fields.

#include "porting/tal/parse/parser.h"
#include "porting/tal/source/limits.h"
#include "porting/tal/tree/layout.h"

namespace talc {

// structure = STRUCT id "(" "*" ")" [ fieldalign ] ";" layout
//           | STRUCT [ ind ] id [ bounds ] [ fieldalign ] [ "=" place ] ";" layout
//           | STRUCT [ ind ] id referral [ bounds ] [ "=" place ] ";"
void Parser::structure() {
  take();
  Declarator item;
  item.indirection = indirection();
  item.name = take_name("the name of a structure");
  being_declared_ = item.name;
  item.shape.type.kind = Kind::kStruct;
  const bool is_template = at("(") && tokens_.peek_raw(1).is("*");
  if (is_template) {
    take();
    take();
    expect(")");
  } else if (at("(")) {
    item.shape.type.layout = referral();
  }
  if (!is_template) bounds(item);

  Layout* own = nullptr;
  if (item.shape.type.layout == nullptr) {
    own = &new_layout(item.name, field_align({}));
    own->is_template = is_template;
    item.shape.type.layout = own;
  }
  // The layout comes last, but an equivalence needs its size.
  std::vector<Token> place;
  if (!is_template && accept("=")) {
    while (!at(";") && peek().kind != TokenKind::kEnd && peek().kind != TokenKind::kKeyword)
      place.push_back(take());
    if (place.empty()) unexpected("the name of a variable");
  }
  Token end = expect(";", "after the heading of the structure");
  if (own != nullptr) {
    // For now the name stands for the layout, so that a pointer inside can refer to it.
    declare(item.name, {own, {}});
    const bool is_sound = attempt(false, [&] {
      layout(*own);
      finish_layout(*own);
    });
    if (!is_sound) scopes_.innermost().insert_or_assign(item.name.key, Symbol{Broken{}, end.where});
    end = expect(";", "after the END of the structure");
    if (!is_sound) return;
    if (is_template) return;
    scopes_.innermost().erase(item.name.key);
  }
  tokens_.put_back(std::move(end));
  being_declared_ = item.name;
  for (auto token = place.rbegin(); token != place.rend(); ++token) tokens_.put_back(*token);
  if (place.empty()) {
    allocate(std::move(item));
  } else {
    equivalence(std::move(item));
  }
  expect(";");
}

// fieldalign = FIELDALIGN "(" ( SHARED2 | SHARED8 | AUTO | PLATFORM ) ")"
FieldAlign Parser::field_align(std::optional<FieldAlign> inherited) {
  FieldAlign mode = inherited.value_or(peek().switches->field_align);
  if (accept("FIELDALIGN")) {
    expect("(");
    if (!at("SHARED2") && !at("SHARED8") && !at("AUTO") && !at("PLATFORM"))
      unexpected("SHARED2, SHARED8, AUTO or PLATFORM");
    const Token word = take();
    mode = word.is("SHARED2")   ? FieldAlign::kShared2
           : word.is("SHARED8") ? FieldAlign::kShared8
           : word.is("AUTO")    ? FieldAlign::kAuto
                                : FieldAlign::kPlatform;
    expect(")");
  }
  if (mode == FieldAlign::kNoDefault) {
    diagnostics_.error(peek().where,
                       "under ?FIELDALIGN(NODEFAULT) each structure must state its own FIELDALIGN");
  }
  return program_.is_old() ? FieldAlign::kShared2 : mode;
}

Layout& Parser::new_layout(const Token& name, FieldAlign mode) {
  Layout& layout = program_.all_layouts.emplace_back();
  layout.name = name.text;
  layout.where = name.where;
  layout.mode = mode;
  return layout;
}

// layout = BEGIN { field } END
void Parser::layout(Layout& layout) {
  const Nested nested(*this);
  expect("BEGIN", "and the fields of the structure");
  bool is_sound = true;
  while (!tokens_.peek_raw().is("END")) {
    const bool parsed = attempt(false, [&] {
      if (at("PROC") || at("SUBPROC")) {
        diagnostics_.fatal(
            peek().where, join("the END of ", layout.name, " is missing before this ", peek().key));
      }
      if (!is_sound && at("BEGIN")) fail(peek().where);  // Of a substructure with a bad heading.
      if (!at("END") && !accept(";")) field(layout);
    });
    if (!parsed && tokens_.peek_raw().is(";")) take_raw();
    is_sound = is_sound && parsed;
  }
  // With a field missing, whatever else is said of the structure would mislead.
  const Location end = take().where;
  if (!is_sound) fail(end);
}

void Parser::finish_layout(Layout& layout) {
  lay_out(layout, program_.all_layouts);
  check_redefinitions(layout);
  program_.structures.push_back(&layout);
}

void Parser::check_redefinitions(const Layout& layout) {
  for (const Field& field : layout.fields) {
    if (field.substructure != nullptr) check_redefinitions(*field.substructure);
    if (field.redefines < 0) continue;
    const Field& old = layout.fields[field.redefines];
    if (field.shape.size() > old.shape.size() && old.shape.size() > 0) {
      diagnostics_.warning(field.where,
                           join(field.name, " is longer than ", old.name, ", which it redefines"));
    }
  }
}

// field = [ VOLATILE ] type member { "," member } ";" | substructure
//       | FILLER const ";" | BIT_FILLER const ";" | procptr ";"
// member = ( id [ bounds ] | ind id [ referral ] [ refalign ] ) [ "=" id ]
void Parser::field(Layout& layout) {
  if (at("STRUCT")) return substructure(layout);
  if (at("FILLER") || at("BIT_FILLER")) {
    const Token word = take();
    const long count = build_.constant(expression(), join("the size of a ", word.key), 0,
                                       word.is("FILLER") ? limits::kStructureBytes : UINT8_MAX);
    Field& filler = layout.fields.emplace_back();
    filler.where = word.where;
    filler.filler_bytes = word.is("FILLER") ? count : 0;
    filler.filler_bits = word.is("FILLER") ? 0 : static_cast<int>(count);
  } else {
    const bool is_volatile = at_word("VOLATILE") && accept("VOLATILE");
    peek();
    if (!at_type() && !at("PROCPTR")) unexpected("a field, or END");
    const Type field_type = at_type() ? type() : Type{};
    // A field's name is the structure's own, whatever DEFINEs there are.
    const Scopes::Opened own_names(scopes_);
    if (tokens_.peek_raw().is("PROCPTR") &&
        (field_type.kind == Kind::kNone || tokens_.peek_raw(1).kind == TokenKind::kName)) {
      add_field(layout, procptr(field_type, false), nullptr);
    } else {
      do {
        add_field(layout, declarator(field_type, is_volatile, "the name of a field"), nullptr);
      } while (accept(","));
    }
  }
  if (at(":=")) fail(peek().where, "a field takes no initial value");
  if (!at("END")) expect(";", "after the field");
}

// substructure = STRUCT id [ bounds ] [ fieldalign ] [ "=" id ] ";" layout ";"
//              | STRUCT id referral [ bounds ] [ "=" id ] ";"
void Parser::substructure(Layout& layout) {
  take();
  if (tokens_.peek_raw().is("."))
    fail(peek().where, "a substructure cannot be indirect; declare a structure pointer");
  Declarator item;
  item.name = tokens_.peek_raw().kind == TokenKind::kName ? take_raw()
                                                          : take_name("the name of a substructure");
  item.shape.by_bytes = true;
  item.shape.type = {.kind = Kind::kStruct, .layout = at("(") ? referral() : nullptr};
  bounds(item);
  Layout* own = nullptr;
  if (item.shape.type.layout == nullptr) {
    own = &new_layout(item.name, field_align(layout.mode));
    item.shape.type.layout = own;
  } else if (!item.shape.type.layout->complete) {
    fail(item.name.where, "a structure cannot contain itself; declare a structure pointer");
  }
  add_field(layout, item, own);
  if (own != nullptr) {
    expect(";", "after the heading of the substructure");
    this->layout(*own);
  }
  if (!at("END")) expect(";", "after the substructure");
}

int Parser::redefinition(const Layout& layout) {
  if (!accept("=")) return -1;
  const bool is_field = tokens_.peek_raw().kind == TokenKind::kName &&
                        layout.by_name.contains(tokens_.peek_raw().key);
  const Token name = is_field ? take_raw() : take();
  if (name.kind != TokenKind::kName || !layout.by_name.contains(name.key)) {
    fail(name.where, name.text, " is not an earlier field at this level of the structure");
  }
  if (at("[")) fail(peek().where, "a redefinition takes no index");
  return layout.by_name.at(name.key);
}

void Parser::add_field(Layout& layout, const Declarator& declarator, Layout* substructure) {
  being_declared_.reset();
  const Token& name = declarator.name;
  const Shape& shape = declarator.shape;
  if (declarator.indirection != Indirection::kNone && shape.is_array)
    fail(name.where, "an array in a structure cannot be indirect");
  const Address held = shape.is_pointer() ? shape.address() : shape.type.address;
  const bool is_shared = layout.mode == FieldAlign::kShared2 || layout.mode == FieldAlign::kShared8;
  if (is_shared && !program_.is_old() && (held == Address::kByte || held == Address::kWord)) {
    diagnostics_.error(name.where,
                       "in pTAL a SHARED2 or SHARED8 structure cannot hold a standard pointer, "
                       "BADDR or WADDR; use .EXT or EXTADDR");
  }
  const int redefines = redefinition(layout);
  if (!layout.by_name.try_emplace(name.key, layout.fields.size()).second) {
    diagnostics_.error(name.where,
                       join("this level of the structure already has a field ", name.text));
  }
  layout.fields.push_back({.name = name.text,
                           .where = name.where,
                           .shape = shape,
                           .redefines = redefines,
                           .substructure = substructure});
}

}  // namespace talc

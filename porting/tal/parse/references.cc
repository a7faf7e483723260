// Names in expressions: variables with their indexes and fields, addresses, and calls.

#include <utility>

#include "porting/tal/parse/parser.h"
#include "porting/tal/source/text.h"

namespace talc {

// After `@`, a procedure's name is the procedure and not a call.
Expr* Parser::named(bool after_at) {
  const Token name = take();
  const Symbol& symbol = look_up(name);
  if (const Literal* literal = symbol.as<const Literal>())
    return build_.literal(*literal, name.where);
  if (Routine* routine = symbol.as<Routine>())
    return after_at ? build_.procedure(*routine, name.where) : call(routine, nullptr, name);
  if (symbol.as<Label>() != nullptr) {
    fail(name.where, after_at ? "@ of a label is not supported"
                              : join(name.text, " is a label, and has no value"));
  }
  Expr* cell = nullptr;
  if (Variable* variable = symbol.as<Variable>()) {
    cell = build_.cell(*variable, name.where);
  } else if (measuring_ > 0) {
    cell = build_.measured(*symbol.as<const Layout>(), name.where);
  } else {
    fail(name.where, name.text,
         " is a template, and has no storage; declare a structure or a pointer of it");
  }
  Expr* place = reference(cell);
  return place->type.signature != nullptr && !after_at && measuring_ == 0
             ? call(nullptr, place, name)
             : place;
}

Expr* Parser::index() {
  if (!accept("[")) return nullptr;
  const int measuring = std::exchange(measuring_, 0);
  Expr* index = expression();
  measuring_ = measuring;
  expect("]", "after the index");
  return index;
}

// The field after a dot; null if no dot follows, or if it begins a bit field.
const Field* Parser::take_field(const Expr& place) {
  if (!at(".")) return nullptr;
  Token dot = take();
  const Layout* layout = place.type.layout;
  const auto is_field = [&](const Token& token) {
    return token.kind == TokenKind::kName && layout != nullptr &&
           layout->by_name.contains(token.key);
  };
  if (is_field(tokens_.peek_raw())) {
    const Symbol* symbol = scopes_.find(tokens_.peek_raw().key);
    if (symbol != nullptr && symbol->as<const Define>() != nullptr) {
      diagnostics_.warning(
          tokens_.peek_raw().where,
          join(tokens_.peek_raw().text, " is both a field and a DEFINE; here it is the field"));
    }
  } else if (peek().kind != TokenKind::kName) {
    tokens_.put_back(std::move(dot));
    return nullptr;
  }
  const Token name = take_raw();
  if (place.type.kind != Kind::kStruct)
    fail(name.where, "this is not a structure, so it has no field ", name.text);
  if (!is_field(name))
    fail(name.where, layout == nullptr ? "this structure" : layout->name, " has no field ",
         name.text);
  return &layout->fields[layout->by_name.at(name.key)];
}

// ref = id [ "[" expr "]" ] { "." id [ "[" expr "]" ] }
// The first occurrence of some substructures is padded otherwise than the rest. The path is typed
// as one into the rest, and the place it leads to is then displaced.
Expr* Parser::reference(Expr* cell) {
  const Layout* first = nullptr;
  const Layout* rest = nullptr;
  Expr* is_first = nullptr;
  long shift = 0;
  const auto settled = [&](Expr* place) {
    if (first == nullptr || shift == 0) return place;
    const Location& where = place->where;
    return build_.displaced(place, build_.choice(is_first, build_.number(shift, kInt, where),
                                                 build_.number(0, kInt, where), where));
  };
  for (;;) {
    if (cell->shape->is_pointer()) {
      cell = settled(cell);
      first = nullptr;
    }
    Expr* place = build_.denoted(cell, index());
    if (cell->op == Op::kMember && cell->field->first_layout != nullptr) {
      Expr* position = &program_.all_exprs.emplace_back(place->operand(1));
      if (position->effects != 0)
        fail(position->where, "the occurrences of ", cell->field->name,
             " differ in padding, so this index may have no side effects");
      is_first = build_.compare(
          "=", position,
          build_.number(cell->shape->low, {value_type(position->type).kind}, position->where),
          position->where);
      first = cell->field->first_layout;
      rest = cell->type.layout;
      shift = cell->field->first_shift;
    }
    const Field* field = take_field(*place);
    if (field == nullptr) return settled(place);
    if (first != nullptr && place->type.layout == rest) {
      shift += first->fields[first->by_name.at(upper(field->name))].offset - field->offset;
    }
    cell = build_.member(place, *field, place->where);
  }
}

// "@" ref
Expr* Parser::address() {
  const Nested nested(*this);
  const Location where = take().where;
  if (peek().kind != TokenKind::kName && !at(".")) unexpected("a name after @");
  Expr* place = at(".") ? primary() : named(true);
  // A PROCPTR is its own address.
  return place->op == Op::kProcedure || place->type.signature != nullptr
             ? place
             : build_.address_of(place, where);
}

// target = ref [ bits ] | "@" ref
Expr* Parser::target() { return bit_field(primary()); }

// actuals = "(" [ actual ] { "," [ actual ] } ")"
Expr* Parser::call(Routine* routine, Expr* through, const Token& name) {
  const std::vector<Formal>& formals =
      (routine != nullptr ? routine->signature : through->type.signature)->formals;
  std::vector<Actual> actuals;
  if (accept("(") && !accept(")")) {
    const int measuring = std::exchange(measuring_, 0);
    std::size_t position = 0;
    do {
      const Formal* formal = position < formals.size() ? &formals[position] : nullptr;
      actuals.push_back(actual(formal));
      position += formal != nullptr && formal->begins_pair ? 2 : 1;
    } while (accept(","));
    expect(")", "or ',' after an argument");
    measuring_ = measuring;
  }
  return build_.call(routine, through, name.text, actuals, name.where);
}

// actual = expr [ ":" expr ] | "$OPTIONAL" "(" expr "," actual ")"
Actual Parser::actual(const Formal* formal) {
  const Nested nested(*this);
  Actual result{peek().where};
  if (at(",") || at(")")) return result;
  if (accept("$OPTIONAL")) {
    expect("(");
    Expr* condition = expression();
    expect(",", "after the condition of $OPTIONAL");
    result = actual(formal);
    if (result.value == nullptr || result.condition != nullptr)
      fail(result.where, "$OPTIONAL takes a condition and one argument");
    result.condition = condition;
    expect(")");
    return result;
  }
  const bool takes_procedure = formal != nullptr && formal->shape.type.kind == Kind::kProcedure;
  result.value = takes_procedure && peek().kind == TokenKind::kName ? named(true) : expression();
  if (accept(":")) result.length = expression();
  return result;
}

// builtin [ "(" expr { "," expr } ")" ]
Expr* Parser::builtin() {
  const Token name = take();
  if (name.is("$PARAM")) {
    expect("(");
    if (peek().kind != TokenKind::kName) unexpected("the name of a parameter");
    const Token formal = take();
    Expr* given = build_.node(Op::kGiven, name.where, kInt);
    given->variable = look_up(formal).as<Variable>();
    if (given->variable == nullptr || given->variable->formal < 0 ||
        given->variable->owner == nullptr) {
      fail(formal.where, "$PARAM takes a parameter, and ", formal.text, " is none");
    }
    expect(")");
    return given->variable->owner->signature->is_variable ? given
                                                          : build_.number(1, kInt, name.where);
  }
  const bool measures = Builder::is_measure(name.key);
  std::vector<Expr*> arguments;
  const int measuring = std::exchange(measuring_, measures ? 1 : 0);
  if (accept("(") && !accept(")")) {
    do {
      arguments.push_back(expression());
    } while (accept(","));
    expect(")", "or ',' after an argument");
  }
  measuring_ = measuring;
  if (!measures) return build_.standard_function(name.key, std::move(arguments), name.where);
  if (arguments.size() != 1) fail(name.where, name.key, " takes 1 argument");
  return build_.measure(name.key, arguments[0], name.where);
}

}  // namespace talc

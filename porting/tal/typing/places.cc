// Variables, fields and elements.

#include "porting/tal/typing/builder.h"

namespace talc {

namespace {

void place_as(Expr& expr, const Shape& shape, bool extended, const Type& pointer_type) {
  expr.shape = &shape;
  expr.type = shape.is_pointer() ? pointer_type : shape.type;
  const bool by_bytes = shape.by_bytes && !shape.is_pointer();
  expr.addressing = extended ? Address::kExtended : by_bytes ? Address::kByte : Address::kWord;
}

}  // namespace

Expr* Builder::cell(Variable& variable, const Location& where) {
  const Shape& shape = variable.shape;
  Expr* expr = node(Op::kVariable, where, {});
  expr->variable = &variable;
  place_as(*expr, shape, shape.extended && !shape.is_pointer(), address_type(shape.address()));
  return expr;
}

Expr* Builder::member(Expr* structure, const Field& field, const Location& where) {
  Expr* expr = node(Op::kMember, where, {}, {structure});
  expr->field = &field;
  place_as(*expr, field.shape, structure->addressing == Address::kExtended,
           address_type(field.shape.address()));
  return expr;
}

Expr* Builder::measured(const Layout& layout, const Location& where) {
  Shape& shape = program_.all_shapes.emplace_back();
  shape.type = {.kind = Kind::kStruct, .layout = &layout};
  Expr* expr = node(Op::kTemplate, where, {});
  place_as(*expr, shape, false, {});
  return expr;
}

Expr* Builder::denoted(Expr* cell, Expr* index) {
  const Shape& shape = *cell->shape;
  Expr* place = cell;
  if (shape.is_pointer()) {
    place = node(Op::kDereference, cell->where, shape.type, {cell});
    place->shape = &shape;
    place->addressing = shape.address();
  }
  const bool is_bare = index == nullptr;
  if (is_bare && (shape.is_pointer() || !shape.is_array)) return place;
  if (shape.type.kind == Kind::kProcedure) fail(cell->where, "a PROC parameter takes no index");
  if (shape.type.kind == Kind::kUnsigned && !shape.is_array)
    fail(cell->where, "an UNSIGNED that is no array takes no index");
  index = is_bare ? number(0, kInt, cell->where) : integer(index, "an index");
  Expr* element = node(Op::kElement, cell->where, shape.type, {place, index});
  element->shape = &shape;
  element->addressing = place->addressing;
  if (!is_bare) element->text = "[]";
  return element;
}

Expr* Builder::displaced(Expr* place, Expr* bytes) {
  Expr* expr = node(Op::kDisplaced, place->where, place->type, {place, bytes});
  expr->shape = place->shape;
  expr->addressing = place->addressing;
  return expr;
}

// `.n`
Expr* Builder::word_at(Expr* variable, const Location& where) {
  if (!program_.is_old()) fail(where, "pTAL has no dereferencing operator; declare a pointer");
  if (variable->type.kind != Kind::kInt) fail(where, "only an INT variable can follow this dot");
  return place_of(retype(variable, address_type(Address::kWord)), kInt);
}

Expr* Builder::addressable(Expr* expr, std::string_view role, bool written) {
  if (!is_place(*expr) || expr->type.kind == Kind::kProcedure)
    fail(expr->where, role, " must be a variable");
  if (expr->type.kind == Kind::kUnsigned)
    fail(expr->where, role, " cannot be UNSIGNED, which has no address");
  if (written && expr->shape->read_only) fail(expr->where, "a read-only array cannot be changed");
  return expr;
}

}  // namespace talc

// The standard functions that look at a declaration, and do not evaluate their argument.

#include "porting/tal/source/text.h"
#include "porting/tal/typing/builder.h"

namespace talc {

namespace {

// From the start of the outermost structure; a pointer begins a new one.
long bit_offset(const Expr& place) {
  if (place.op == Op::kMember) {
    const bool is_bits = place.type.kind == Kind::kUnsigned;
    const Shape& shape = place.field->shape;
    const long below = shape.is_pointer() ? 0 : shape.low * size_of(shape.type);
    return bit_offset(place.operand(0)) +
           (is_bits ? place.field->bit_offset : (place.field->offset - below) * 8);
  }
  if (place.op != Op::kElement && place.op != Op::kDisplaced) return 0;
  const Expr& count = place.operand(1);
  if (!count.is_constant) fail(count.where, "an index in $OFFSET or $BITOFFSET must be a constant");
  const long unit = place.op == Op::kDisplaced           ? 8
                    : place.type.kind == Kind::kUnsigned ? place.type.bits
                                                         : size_of(place.type) * 8;
  return bit_offset(place.operand(0)) + count.integer * unit;
}

// The offset of a pointer field is that of the pointer.
const Expr& stored_part(const Expr& place) {
  const bool is_field = place.op == Op::kDereference && place.operand(0).op != Op::kVariable;
  return is_field ? place.operand(0) : place;
}

int type_code(const Expr& place) {
  switch (place.type.kind) {
    case Kind::kString:
      return 1;
    case Kind::kInt:
      return 2;
    case Kind::kInt32:
      return 3;
    case Kind::kFixed:
      return 4;
    case Kind::kReal:
      return 5;
    case Kind::kReal64:
      return 6;
    case Kind::kStruct:
      return place.shape->by_bytes && !place.shape->is_pointer() ? 7 : 8;
    case Kind::kUnsigned:
      return 9;
    default:
      return 0;
  }
}

std::string_view last_name(const Expr& place) {
  if (place.op == Op::kVariable) return place.variable->name;
  if (place.op == Op::kMember) return place.field->name;
  return place.op == Op::kTemplate ? place.shape->type.layout->name : last_name(place.operand(0));
}

}  // namespace

bool Builder::is_measure(std::string_view name) {
  return is_among(name, " $LEN $BITLENGTH $OCCURS $OFFSET $BITOFFSET $TYPE $POINT ");
}

Expr* Builder::measure(const std::string& name, Expr* argument, const Location& where) {
  if (name == "$POINT") {
    if (value(argument)->type.kind != Kind::kFixed) mismatch(*argument, fixed_type(0), name);
    return number(argument->type.places, kInt, where);
  }
  if (!is_place(*argument)) {
    if (name == "$TYPE") return number(0, kInt, where);
    fail(argument->where, "the argument of ", name,
         " must be a variable, a template, or a field of one");
  }
  const Type& type = argument->type;
  const Layout* const layout = type.layout;
  long result = 0;
  if (name == "$TYPE") {
    result = type_code(*argument);
  } else if (name == "$OCCURS") {
    result = argument->text == "[]" && !program_.is_old() ? 1 : argument->shape->count();
  } else if (name == "$OFFSET" || name == "$BITOFFSET") {
    result = bit_offset(stored_part(*argument));
    if (name == "$OFFSET") result = type.kind == Kind::kUnsigned ? result / 16 * 2 : result / 8;
  } else {
    if (type.kind == Kind::kStruct && (layout == nullptr || !layout->complete)) {
      fail(argument->where, "the length of this structure is not known here");
    }
    // TAL leaves out the pad byte of a whole structure.
    const bool is_whole = layout != nullptr && type_code(*argument) == 8;
    result = is_whole && program_.is_old() ? layout->length : size_of(type);
    if (name == "$BITLENGTH") result = type.kind == Kind::kUnsigned ? type.bits : result * 8;
  }
  if (result < INT16_MIN || result > INT32_MAX)
    fail(where, "the result of ", name, " is out of range: ", result);
  Expr* expr = number(result, result > UINT16_MAX ? kInt32 : kInt, where);
  expr->text = join(name, '(', last_name(*argument), ')');
  if (name == "$LEN" && layout != nullptr && result == layout->size) expr->item_type = type;
  return expr;
}

}  // namespace talc

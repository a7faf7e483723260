// C++ types for TAL's, and a struct for each structure, block and frame.

#include <algorithm>

#include "porting/tal/emit/emitter.h"

namespace talc {

namespace {

// Whether it can be written where only the global LITERALs are known.
bool is_global_constant(const Expr& expr) {
  if (expr.op == Op::kLiteral) return expr.literal->is_global;
  if (expr.op == Op::kNumber) return expr.text.empty();
  return expr.op == Op::kBinary && expr.traps && expr.text.size() == 1 &&
         is_global_constant(expr.operand(0)) && is_global_constant(expr.operand(1));
}

}  // namespace

std::string Emitter::native_type(const Type& type) {
  switch (value_type(type).kind) {
    case Kind::kInt:
      return "Int";
    case Kind::kInt32:
      return "Int32";
    case Kind::kFixed:
      return join("Fixed<", type.places, '>');
    case Kind::kReal:
      return "float";
    case Kind::kReal64:
      return "double";
    case Kind::kProcedure:
      return "Procedure";
    default:
      return "void";
  }
}

std::string Emitter::stored_type(const Type& type) {
  if (type.kind == Kind::kString) return "String";
  if (type.kind == Kind::kStruct) return structure(*type.layout);
  if (type.kind == Kind::kUnsigned) return join("PackedBits<", type.bits, '>');
  return join(is_real(type) ? "BigEndianReal<" : "BigEndian<", native_type(type), '>');
}

std::string Emitter::bound(long value, const Expr* written) {
  return written != nullptr && is_global_constant(*written) ? code(*written).within(Binding::kSum)
                                                            : join(value);
}

std::string Emitter::cell_type(const Shape& shape, bool is_stored) {
  const Type& type = shape.type;
  if (shape.is_pointer()) {
    if (!is_stored) return stored_type(type) + '*';
    const std::string_view kind = !program_.is_old() ? "Stored"
                                  : shape.extended   ? "Extended"
                                  : shape.by_bytes   ? "Byte"
                                                     : "Word";
    return join(kind, "Pointer<", stored_type(type), '>');
  }
  if (!is_stored && type.kind != Kind::kString) return native_type(type);
  if (!shape.is_array || type.kind == Kind::kUnsigned) return stored_type(type);
  const std::string element = stored_type(type);
  const std::string low = bound(shape.low, shape.low_written);
  return join("RawArray<", element, ", ", low, ", ", bound(shape.high, shape.high_written), '>');
}

int Emitter::alignment_of(const Shape& shape) {
  if (shape.is_pointer()) return 2;
  return shape.type.kind == Kind::kStruct   ? alignments_.at(shape.type.layout)
         : shape.type.kind == Kind::kString ? 1
                                            : 2;
}

const std::string& Emitter::structure(const Layout& layout) {
  std::string& name = names_[&layout];
  if (name.empty()) {
    name = claim_type_name(layout.is_template ? layout.name : layout.name + "_type");
    define_structure(layout, name);
  }
  return name;
}

// For a field that cannot be a member: it overlaps another, is packed, or is not aligned in C++.
std::string Emitter::accessor(const Layout& layout, const Field& field, const std::string& name,
                              const std::string& type) {
  names_[&field] = name + "()";
  if (field.shape.type.kind != Kind::kUnsigned)
    return join("auto& ", name, "() { return overlay<", type, ">(*this, ", field.offset, "); }");
  return join(type, ' ', name, "() { return {",
              layout.starts_odd ? join("plus_bytes(this, -1), ", field.bit_offset + 8)
                                : join("this, ", field.bit_offset),
              "}; }");
}

void Emitter::define_structure(const Layout& layout, const std::string& name) {
  // A pointer in a substructure may refer to the whole.
  if (std::ranges::any_of(layout.fields, [](const Field& field) {
        return field.substructure != nullptr &&
               std::ranges::any_of(field.substructure->fields, [](const Field& inner) {
                 return inner.shape.is_pointer() || inner.substructure != nullptr;
               });
      })) {
    structures_.gap();
    structures_.line(join("struct ", name, ';'));
  }
  std::vector<std::string> types;
  types.reserve(layout.fields.size());
  for (const Field& field : layout.fields)
    types.push_back(field.name.empty() ? "" : cell_type(field.shape, true));

  structures_.gap();
  structures_.declaration(layout.is_area ? Location{} : layout.where, join("struct ", name, " {"));
  structures_.indent(1);
  Names members;
  int widest = 1;
  long end = 0;
  const auto pad = [&](long to, int alignment) {
    if ((end + alignment - 1) / alignment * alignment != to)
      structures_.line(join("String ", members.claim("filler", &types_), '[', to - end, "];"));
  };
  for (std::size_t index = 0; index < layout.fields.size(); ++index) {
    const Field& field = layout.fields[index];
    if (field.name.empty()) continue;
    const std::string member =
        members.claim(field.is_body ? join(field.name, "_data") : field.name, &types_);
    const int alignment = alignment_of(field.shape);
    const bool is_aligned =
        alignment == 1 || (!layout.starts_odd && layout.size % 2 == 0 && field.offset % 2 == 0);
    if (field.redefines >= 0 || field.shape.type.kind == Kind::kUnsigned ||
        field.shape.size() == 0 || field.first_layout != nullptr || !is_aligned) {
      structures_.declaration(field.where, accessor(layout, field, member, types[index]));
      continue;
    }
    pad(field.offset, alignment);
    structures_.declaration(field.where, join(types[index], ' ', member, ';'));
    names_[&field] = member;
    widest = std::max(widest, alignment);
    end = field.offset + field.shape.size();
  }
  pad(layout.size, widest);
  if (layout.size == 0) structures_.line(join("String ", members.claim("filler", &types_), "[0];"));
  structures_.indent(-1);
  structures_.line("};");
  structures_.line(join("static_assert(sizeof(", name, ") == ", layout.size, ");"));
  alignments_[&layout] = widest;
}

}  // namespace talc

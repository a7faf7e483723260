#include "porting/tal/tree/types.h"

#include "porting/tal/source/diagnostics.h"

namespace talc {

Type value_type(const Type& type) {
  if (type.kind == Kind::kString) return kInt;
  if (type.kind == Kind::kUnsigned) return type.bits <= 16 ? kInt : kInt32;
  Type result = type;
  result.unscaled = false;
  return result;
}

long size_of(const Type& type) {
  switch (type.kind) {
    case Kind::kNone:
      return 0;
    case Kind::kString:
      return 1;
    case Kind::kInt:
      return 2;
    case Kind::kInt32:
    case Kind::kReal:
    case Kind::kProcedure:
      return 4;
    case Kind::kFixed:
    case Kind::kReal64:
      return 8;
    case Kind::kUnsigned:
      return type.bits <= 16 ? 2 : 4;
    case Kind::kStruct:
      return type.layout == nullptr ? 2 : type.layout->size;
  }
  return 0;
}

long Shape::size() const {
  if (is_pointer()) return pointer_size;
  if (type.kind == Kind::kUnsigned) return (count() * type.bits + 15) / 16 * 2;
  return count() * size_of(type);
}

std::string describe(const Type& type, bool with_address_types) {
  if (with_address_types) {
    if (type.address == Address::kByte) return "BADDR";
    if (type.address == Address::kWord) return "WADDR";
    if (type.address == Address::kExtended) return "EXTADDR";
    if (type.address == Address::kProcedure) return "PROCADDR";
  }
  switch (type.kind) {
    case Kind::kNone:
      return "no value";
    case Kind::kString:
      return "STRING";
    case Kind::kInt:
      return "INT";
    case Kind::kInt32:
      return "INT(32)";
    case Kind::kFixed:
      return type.places == 0 ? "FIXED" : join("FIXED(", type.places, ')');
    case Kind::kReal:
      return "REAL";
    case Kind::kReal64:
      return "REAL(64)";
    case Kind::kUnsigned:
      return join("UNSIGNED(", type.bits, ')');
    case Kind::kStruct:
      return "STRUCT";
    case Kind::kProcedure:
      return "PROC";
  }
  return "";
}

}  // namespace talc

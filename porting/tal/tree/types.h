// Types, and how declarations lay them out.

#ifndef PORTING_TAL_TREE_TYPES_H_
#define PORTING_TAL_TREE_TYPES_H_

#include <deque>
#include <string>
#include <string_view>
#include <unordered_map>

#include "porting/tal/source/location.h"
#include "porting/tal/source/token.h"

namespace talc {

struct Expr;
struct Layout;
struct Signature;

enum class Kind {
  kNone,
  kString,
  kInt,
  kInt32,
  kFixed,
  kReal,
  kReal64,
  kUnsigned,
  kStruct,
  kProcedure
};

// What an integer is the address of. pTAL checks these, and holds each in an INT(32). TAL has plain
// integers, and the compiler uses what it knows of them only to convert.
enum class Address {
  kNone,
  kByte,
  kWord,
  kExtended,
  kProcedure,
  kWidenedWord,    // TAL: $UDBL of a word address.
  kSegmentOffset,  // TAL: $UDBL of a byte address, which is an extended one into the data segment.
};

struct Type {
  Kind kind = Kind::kNone;
  int places = 0;         // FIXED(places)
  bool unscaled = false;  // FIXED(*)
  int bits = 0;           // UNSIGNED(bits)
  Address address = Address::kNone;
  const Layout* layout = nullptr;        // Of a structure.
  const Signature* signature = nullptr;  // Of a PROC parameter or a PROCPTR.
};

constexpr Type kInt{Kind::kInt};
constexpr Type kInt32{Kind::kInt32};
constexpr Type kString{Kind::kString};
constexpr Type fixed_type(int places) { return {Kind::kFixed, places}; }

constexpr bool is_integer(const Type& type) {
  return type.kind == Kind::kInt || type.kind == Kind::kInt32;
}
constexpr bool is_real(const Type& type) {
  return type.kind == Kind::kReal || type.kind == Kind::kReal64;
}

// The type that a variable of this one has in an expression.
Type value_type(const Type& type);

// Of one element or occurrence.
long size_of(const Type& type);

// All that a declaration says of a variable, field or parameter.
struct Shape {
  Type type;             // Of the data, even behind a pointer.
  int pointer_size = 0;  // 2 or 4 if the item itself is a pointer.
  bool extended = false;
  bool by_bytes = false;  // A STRING, a substructure, or a structure behind a STRING pointer.
  bool is_array = false;
  bool is_volatile = false;
  bool read_only = false;
  long low = 0;
  long high = 0;
  const Expr* low_written = nullptr;  // The bounds as the source has them.
  const Expr* high_written = nullptr;

  [[nodiscard]] bool is_pointer() const { return pointer_size != 0; }
  [[nodiscard]] long count() const { return high - low + 1; }
  [[nodiscard]] Address address() const {
    return extended ? Address::kExtended : by_bytes ? Address::kByte : Address::kWord;
  }
  // The bytes that the item itself takes: the pointer, or all the elements.
  [[nodiscard]] long size() const;
};

struct Field {
  std::string_view name;  // Empty for a filler.
  Location where;
  Shape shape;
  long filler_bytes = 0;
  int filler_bits = 0;
  bool is_body = false;            // In an area: the data behind a hidden pointer of the same name.
  int redefines = -1;              // The index of that field.
  Layout* substructure = nullptr;  // If its layout is written in place.

  long offset = 0;      // Of its first element.
  long bit_offset = 0;  // Of an UNSIGNED one's element 0.
  // The first occurrence of a substructure, where that is padded otherwise than the rest. `offset`
  // is then where it would begin if it were not.
  const Layout* first_layout = nullptr;
  long first_shift = 0;
};

// A structure; or an area, which holds the variables of a block or a frame.
struct Layout {
  std::string name;
  Location where;
  FieldAlign mode = FieldAlign::kShared2;
  bool is_template = false;
  bool is_area = false;
  std::deque<Field> fields;
  std::unordered_map<std::string, int> by_name;

  bool complete = false;
  long length = 0;  // Without the padding at its end.
  long size = 0;
  int alignment = 2;
  bool starts_odd = false;
};

// As TAL writes it, for a message.
std::string describe(const Type& type, bool with_address_types);

}  // namespace talc

#endif  // PORTING_TAL_TREE_TYPES_H_

// Reads as much of a unit's declarations as layout needs: its structures, each with the fieldalign
// mode in force, and the places where one is initialized. What is wrong is left to the compiler.

#ifndef PORTING_CC_DECLARATIONS_H_
#define PORTING_CC_DECLARATIONS_H_

#include <deque>
#include <string_view>
#include <vector>

#include "porting/cc/unit.h"

namespace cc {

enum class Mode { kAuto, kShared2, kCshared2, kShared8 };

struct Record;

// Of an array, the type of its elements.
struct Type {
  enum Kind { kUnknown, kByte, kWide, kRecord };

  Kind kind = kUnknown;
  const Record* record = nullptr;
  int dimensions = 0;
  bool is_wider_here = false;  // A long or a pointer: 32 bits on NonStop.
};

struct Member {
  Type type;
  Range specifiers;  // Shared by all the members of one declaration.
  Range declarator;
  Index name = 0;             // 0 if it has none.
  Range width;                // Of a bit-field.
  Index end = 0;              // Its comma or semicolon.
  Record* defined = nullptr;  // What the specifiers define.
  int word = 0;               // Layout numbers the words that hold bit-fields, from 1.

  [[nodiscard]] bool is_first() const { return declarator.begin == specifiers.end; }
};

// A struct, union or class.
struct Record {
  std::string_view tag;
  Index keyword = 0;
  Range body;  // With its braces; empty until it is defined.
  Mode mode = Mode::kAuto;
  bool is_union = false;
  bool has_base = false;
  bool is_foreign = false;  // From a system header, or under #pragma pack.
  std::vector<Member> members;
};

struct Initializer {
  Type type;
  Index brace;
};

struct Declarations {
  std::deque<Record> records;
  std::vector<Initializer> initializers;
};

// Takes the fieldalign pragmas out of the unit.
Declarations read_declarations(Unit& unit);

}  // namespace cc

#endif  // PORTING_CC_DECLARATIONS_H_

// The formatter's language.

#ifndef PORTING_GUARDIAN_UTILITIES_FORMAT_H_
#define PORTING_GUARDIAN_UTILITIES_FORMAT_H_

#include <string>
#include <string_view>
#include <vector>

namespace guardian {

struct EditDescriptor {
  enum Kind : char {
    kText = 'A',
    kExponent = 'E',
    kFixed = 'F',
    kGeneral = 'G',
    kInteger = 'I',
    kMask = 'M',
    kLiteral = '\'',
    kSkip = 'X',
    kTab = 'T',
    kNextBuffer = '/',
    kGroup = '(',
  };

  [[nodiscard]] bool takes_data() const {
    return std::string_view("AEFGIM").find(kind) != std::string_view::npos;
  }

  Kind kind = kGroup;
  int repeat = 1;
  int width = 0;     // 0 in an A that takes its element's.
  int decimals = 0;  // The digits after the point.
  int least = 1;     // The least digits before it.
  int base = 10;
  std::string text = "";  // A literal or a mask.
  std::vector<EditDescriptor> group = {};
};

struct Format {
  std::vector<EditDescriptor> descriptors;
  int error_position = 0;  // From 1; 0 if the format is sound.
};

// Modifiers, in square brackets, are errors unless they are to be skipped.
Format parse_format(std::string_view text, bool skips_modifiers);

// Calls `visit` for each descriptor but the groups, as often as it is repeated. Returns false as
// soon as `visit` does.
template <class Visit>
bool visit_each(const EditDescriptor& descriptor, Visit& visit) {
  for (int turn = 0; turn < descriptor.repeat; ++turn) {
    if (descriptor.kind != EditDescriptor::kGroup && !visit(descriptor)) return false;
    for (const EditDescriptor& inner : descriptor.group) {
      if (!visit_each(inner, visit)) return false;
    }
  }
  return true;
}

}  // namespace guardian

#endif  // PORTING_GUARDIAN_UTILITIES_FORMAT_H_

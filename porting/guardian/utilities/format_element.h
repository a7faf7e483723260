// One of the caller's variables, as the formatter's list describes it.

#ifndef PORTING_GUARDIAN_UTILITIES_FORMAT_ELEMENT_H_
#define PORTING_GUARDIAN_UTILITIES_FORMAT_ELEMENT_H_

#include <span>

#include "porting/guardian/utilities/decimal.h"
#include "porting/guardian/utilities/format.h"

namespace guardian {

enum FormatError : short {
  kFormatted = 0,
  kPastBuffer = 267,
  kOutOfBuffers = 268,
  kNoDescriptor = 270,
  kWrongType = 271,
  kBadInput = 272,
  kBadFormat = 273,
  kNumberOverflow = 274,
};

struct FormatElement {
  enum Kind { kUnknown, kText, kDigits, kSigned, kUnsigned, kReal };

  // From a list entry's words. A C `long` has 8 bytes where its type's code says 4.
  FormatElement(int scale_and_type, int bytes, bool is_big_endian);

  FormatError write(const EditDescriptor& descriptor, std::span<char> field) const;
  [[nodiscard]] FormatError read(const EditDescriptor& descriptor, std::string_view field) const;

  char* address = nullptr;
  Kind kind = kUnknown;
  int size;
  int scale;
  bool is_big_endian;
};

}  // namespace guardian

#endif  // PORTING_GUARDIAN_UTILITIES_FORMAT_ELEMENT_H_

// Numbers in the formatter's fields. They pass through decimal digits, so that a scaled integer is
// edited exactly.

#ifndef PORTING_GUARDIAN_UTILITIES_DECIMAL_H_
#define PORTING_GUARDIAN_UTILITIES_DECIMAL_H_

#include <optional>
#include <string>
#include <string_view>

#include "porting/guardian/utilities/format.h"

namespace guardian {

// digits * 10^exponent
struct Decimal {
  // The magnitude times 10^decimals, rounded half up, with no leading zero: empty for 0.
  [[nodiscard]] std::string rounded(int decimals) const;

  bool is_negative = false;
  std::string digits;
  int exponent = 0;
};

// A sign, digits with perhaps a point, and perhaps an exponent. Blanks are ignored, so a blank
// field is 0. With no point, the last `decimals` digits are the fraction.
std::optional<Decimal> parse_decimal(std::string_view text, int decimals);

// The same for a field of a numeric descriptor, which may have another base.
std::optional<Decimal> read_number(std::string_view field, const EditDescriptor& descriptor);

// Exactly the descriptor's width: asterisks if the number does not fit.
std::string edit_number(const Decimal& number, const EditDescriptor& descriptor);

}  // namespace guardian

#endif  // PORTING_GUARDIAN_UTILITIES_DECIMAL_H_

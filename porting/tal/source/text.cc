#include "porting/tal/source/text.h"

#include <bit>

namespace talc {

std::string printable(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    const auto byte = static_cast<unsigned char>(text[0]);
    const std::size_t length = std::countl_one(byte);
    const std::string_view sequence = text.substr(0, length);
    if (length >= 2 && length <= 4 && sequence.size() == length &&
        std::all_of(sequence.begin() + 1, sequence.end(), is_continuation_byte)) {
      result += sequence;
      text.remove_prefix(length);
      continue;
    }
    if (byte >= 0xA0) {
      result += {static_cast<char>(0xC0 | byte >> 6), static_cast<char>(0x80 | (byte & 0x3F))};
    } else {
      result += byte == '\t' || (byte >= ' ' && byte < 0x7F) ? text[0] : ' ';
    }
    text.remove_prefix(1);
  }
  return result;
}

}  // namespace talc

// TAL's data is big-endian, and C's is the machine's.

#ifndef PORTING_GUARDIAN_PROTOCOL_BYTE_ORDER_H_
#define PORTING_GUARDIAN_PROTOCOL_BYTE_ORDER_H_

#include <algorithm>
#include <bit>
#include <cstddef>
#include <string_view>

namespace guardian {

// Where a structure's numbers are: a digit for each member, which is its width in bytes. Whatever
// follows the last is text.
using Layout = std::string_view;

// These two go from the machine's order to big-endian, or back.
inline void reorder_number(void* number, std::size_t size) {
  auto* bytes = static_cast<char*>(number);
  if constexpr (std::endian::native == std::endian::little) std::reverse(bytes, bytes + size);
}

inline void reorder(void* structure, std::size_t size, Layout layout) {
  std::size_t offset = 0;
  for (const char digit : layout) {
    const std::size_t width = digit - '0';
    if (offset + width > size) return;
    reorder_number(static_cast<char*>(structure) + offset, width);
    offset += width;
  }
}

inline void reorder_words(void* words, std::size_t size) {
  for (std::size_t offset = 0; offset + 2 <= size; offset += 2) {
    reorder_number(static_cast<char*>(words) + offset, 2);
  }
}

}  // namespace guardian

#endif  // PORTING_GUARDIAN_PROTOCOL_BYTE_ORDER_H_

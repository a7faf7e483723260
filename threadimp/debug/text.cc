#include "threadimp/debug/text.h"

#include <algorithm>
#include <bit>
#include <cstdio>

namespace threadimp::debug {
namespace {

struct Character {
  char32_t code;
  size_t bytes;
};

// The first of a text that is not empty; no bytes if it is malformed.
Character decode(std::string_view text) {
  constexpr std::array<char32_t, 5> kLeastOfLength{0, 0, 0x80, 0x800, 0x10000};
  const auto lead = static_cast<unsigned char>(text[0]);
  const size_t bytes = std::countl_one(lead);
  if (bytes == 0) return {lead, 1};
  if (bytes == 1 || bytes > 4 || bytes > text.size()) return {};
  char32_t code = lead & (0x7F >> bytes);
  for (const char byte : text.substr(1, bytes - 1)) {
    if ((byte & 0xC0) != 0x80) return {};
    code = (code << 6) | (byte & 0x3F);
  }
  const bool is_surrogate = code >= 0xD800 && code <= 0xDFFF;
  if (code < kLeastOfLength[bytes] || code > 0x10FFFF || is_surrogate) return {};
  return {code, bytes};
}

}  // namespace

std::string_view quote(std::string_view name, QuotedName& quoted) {
  char* end = quoted.data();
  *end++ = '"';
  for (name = name.substr(0, THREAD_NAME_MAX); !name.empty();) {
    const auto [code, bytes] = decode(name);
    if (code < ' ' || (code >= 0x7F && code < 0xA0)) {
      end += std::snprintf(end, sizeof "\\uffff", "\\u%04x", bytes == 0 ? 0xFFFD : code & 0xFF);
    } else {
      if (code == '"' || code == '\\') *end++ = '\\';
      end = std::copy_n(name.begin(), bytes, end);
    }
    name.remove_prefix(std::max<size_t>(bytes, 1));
  }
  *end++ = '"';
  return {quoted.data(), end};
}

}  // namespace threadimp::debug

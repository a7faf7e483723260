// Characters of source text, whatever the locale.

#ifndef PORTING_TAL_SOURCE_TEXT_H_
#define PORTING_TAL_SOURCE_TEXT_H_

#include <algorithm>
#include <string>
#include <string_view>

namespace talc {

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
constexpr bool is_letter(char c) { return (c | ' ') >= 'a' && (c | ' ') <= 'z'; }
constexpr bool starts_name(char c) { return is_letter(c) || c == '^' || c == '_'; }
constexpr bool continues_name(char c) { return starts_name(c) || is_digit(c); }
// Control-Z ends some files from Windows.
constexpr bool is_blank(char c) {
  return c == ' ' || c == '\t' || c == '\f' || c == '\v' || c == '\x1A';
}
constexpr bool is_continuation_byte(char c) { return (c & 0xC0) == 0x80; }
constexpr char upper(char c) { return is_letter(c) ? static_cast<char>(c & ~' ') : c; }

inline std::string upper(std::string_view text) {
  std::string result(text);
  for (char& c : result) c = upper(c);
  return result;
}

inline std::string_view trimmed(std::string_view text) {
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
  return text;
}

// Whether `word` is one of `words`, which has a blank on each side of each.
inline bool is_among(std::string_view word, std::string_view words) {
  if (word.empty()) return false;
  for (std::size_t at = words.find(word); at != words.npos; at = words.find(word, at + 1)) {
    if (at > 0 && words[at - 1] == ' ' && words.substr(at + word.size()).starts_with(' '))
      return true;
  }
  return false;
}

// As UTF-8 with no control character but tabs. A byte that is not part of UTF-8 counts as Latin-1.
std::string printable(std::string_view text);

}  // namespace talc

#endif  // PORTING_TAL_SOURCE_TEXT_H_

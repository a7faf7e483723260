// Letters and digits, whatever the locale.

#ifndef PORTING_GUARDIAN_PROTOCOL_ASCII_H_
#define PORTING_GUARDIAN_PROTOCOL_ASCII_H_

#include <string>
#include <string_view>

namespace guardian::ascii {

inline bool is_letter(char c) { return (c >= 'A' && c <= 'Z') || (c >= 'a' && c <= 'z'); }
inline bool is_digit(char c) { return c >= '0' && c <= '9'; }
inline bool is_alphanumeric(char c) { return is_letter(c) || is_digit(c); }
inline char upper(char c) { return c >= 'a' && c <= 'z' ? static_cast<char>(c - 'a' + 'A') : c; }

inline std::string upshifted(std::string_view text) {
  std::string result(text);
  for (char& c : result) c = upper(c);
  return result;
}

}  // namespace guardian::ascii

#endif  // PORTING_GUARDIAN_PROTOCOL_ASCII_H_

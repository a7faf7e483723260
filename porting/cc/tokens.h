// Splits C or C++ text into tokens, before or after preprocessing.

#ifndef PORTING_CC_TOKENS_H_
#define PORTING_CC_TOKENS_H_

#include <algorithm>
#include <initializer_list>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace cc {

struct Token {
  // A directive is one token, from its # to the end of its last line.
  enum Kind { kWord, kNumber, kString, kMark, kDirective };

  Kind kind = kMark;
  std::string_view text;
  int line = 0;
};

// Takes any bytes. The tokens point into `text`.
std::vector<Token> tokenize(std::string_view text);

// What follows a directive's #.
std::vector<Token> parts_of(const Token& directive);

// On one line, with a blank wherever the source had anything between two.
std::string join(std::span<const Token> tokens);

inline bool adjacent(const Token& left, const Token& right) {
  return left.text.data() + left.text.size() == right.text.data();
}

inline bool is_one_of(std::string_view text, std::initializer_list<std::string_view> choices) {
  return std::ranges::find(choices, text) != choices.end();
}

// Whether an expression may follow this word, where a name after any other is being declared.
inline bool precedes_expression(std::string_view word) {
  return is_one_of(word, {"return", "else", "do", "case", "sizeof", "throw", "co_return", "and",
                          "or", "not", "__extension__"});
}

std::string lower_case(std::string_view text);
std::string upper_case(std::string_view text);

// As a string literal.
std::string quote(std::string_view text);

}  // namespace cc

#endif  // PORTING_CC_TOKENS_H_

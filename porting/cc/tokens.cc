#include "porting/cc/tokens.h"

#include <cctype>

namespace cc {

namespace {

bool is_digit(char c) { return c >= '0' && c <= '9'; }

bool is_in_word(char c) {
  const auto byte = static_cast<unsigned char>(c);
  return std::isalnum(byte) != 0 || c == '_' || c == '$' || byte >= 0x80;
}

class Lexer {
 public:
  explicit Lexer(std::string_view text) : text_(text) {}

  std::vector<Token> tokens(bool has_directives) {
    std::vector<Token> result;
    bool starts_line = true;
    int line = 1;
    std::size_t counted = 0;
    while (skip_blanks(), at_ < text_.size()) {
      if (peek() == '\n') {
        ++at_;
        starts_line = true;
        continue;
      }
      const std::size_t start = at_;
      const Token::Kind kind =
          has_directives && starts_line && peek() == '#' ? directive() : token();
      line += std::count(text_.begin() + counted, text_.begin() + start, '\n');
      counted = start;
      result.push_back({kind, text_.substr(start, at_ - start), line});
      starts_line = false;
    }
    return result;
  }

 private:
  [[nodiscard]] char peek(std::size_t ahead = 0) const {
    return at_ + ahead < text_.size() ? text_[at_ + ahead] : '\0';
  }

  [[nodiscard]] bool at_end_of_line() const { return at_ >= text_.size() || peek() == '\n'; }

  void skip_past(std::string_view end, std::size_t from) {
    const std::size_t found = text_.find(end, from);
    at_ = found == std::string_view::npos ? text_.size() : found + end.size();
  }

  // The compilers allow blanks between the backslash and the end of the line.
  bool skip_continuation() {
    if (peek() != '\\') return false;
    const std::size_t end = text_.find_first_not_of(" \t\r", at_ + 1);
    if (end == std::string_view::npos || text_[end] != '\n') return false;
    at_ = end + 1;
    return true;
  }

  void skip_blanks() {
    while (!at_end_of_line()) {
      if (std::isspace(static_cast<unsigned char>(peek())) != 0 || peek() == '\0') {
        ++at_;
      } else if (peek() == '/' && peek(1) == '*') {
        skip_past("*/", at_ + 2);
      } else if (peek() == '/' && peek(1) == '/') {
        while (!at_end_of_line()) at_ += skip_continuation() ? 0 : 1;
      } else if (!skip_continuation()) {
        return;
      }
    }
  }

  Token::Kind directive() {
    while (skip_blanks(), !at_end_of_line()) token();
    return Token::kDirective;
  }

  // An apostrophe in skipped text has no partner, so the end of the line ends a literal too.
  Token::Kind literal() {
    const char mark = text_[at_++];
    while (!at_end_of_line()) {
      if (skip_continuation()) continue;
      const char c = text_[at_++];
      if (c == mark) break;
      if (c == '\\' && !at_end_of_line()) ++at_;
    }
    return Token::kString;
  }

  Token::Kind word() {
    const std::size_t start = at_;
    while (is_in_word(peek())) ++at_;
    if (peek() != '"' ||
        !is_one_of(text_.substr(start, at_ - start), {"R", "LR", "uR", "UR", "u8R"})) {
      return Token::kWord;
    }
    const std::size_t open = text_.find_first_of("( \n\"", at_ + 1);
    if (open == std::string_view::npos || text_[open] != '(') return Token::kWord;
    skip_past(std::string(")").append(text_.substr(at_ + 1, open - at_ - 1)) + '"', open);
    return Token::kString;
  }

  Token::Kind token() {
    if (peek() == '"' || peek() == '\'') return literal();
    if (is_digit(peek())) {
      while (is_in_word(peek()) || peek() == '.' || (peek() == '\'' && is_digit(peek(1)))) ++at_;
      return Token::kNumber;
    }
    if (is_in_word(peek())) return word();
    at_ += is_one_of(text_.substr(at_, 2), {"::", "->", "==", "<<", ">>"}) ? 2 : 1;
    return Token::kMark;
  }

  std::string_view text_;
  std::size_t at_ = 0;
};

std::string converted(std::string_view text, int (*convert)(int)) {
  std::string result;
  for (const unsigned char c : text) result += static_cast<char>(convert(c));
  return result;
}

}  // namespace

std::vector<Token> tokenize(std::string_view text) { return Lexer(text).tokens(true); }

std::vector<Token> parts_of(const Token& directive) {
  return Lexer(directive.text.substr(1)).tokens(false);
}

std::string join(std::span<const Token> tokens) {
  std::string text;
  for (std::size_t i = 0; i < tokens.size(); ++i) {
    if (i > 0 && !adjacent(tokens[i - 1], tokens[i])) text += ' ';
    text += tokens[i].text;
  }
  return text;
}

std::string lower_case(std::string_view text) { return converted(text, tolower); }

std::string upper_case(std::string_view text) { return converted(text, toupper); }

std::string quote(std::string_view text) {
  std::string literal = "\"";
  for (const char c : text) {
    if (c == '"' || c == '\\' || c == '\n') literal += '\\';
    literal += c == '\n' ? 'n' : c;
  }
  return literal + '"';
}

}  // namespace cc

// A preprocessed translation unit: its tokens, where each came from, and the changes made to them.

#ifndef PORTING_CC_UNIT_H_
#define PORTING_CC_UNIT_H_

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "porting/cc/tokens.h"

namespace cc {

using Index = std::size_t;

// The tokens from `begin` up to `end`.
struct Range {
  Index begin = 0;
  Index end = 0;

  [[nodiscard]] bool empty() const { return begin >= end; }
};

struct Message {
  bool is_error;
  std::string text;  // FILE:LINE: error: ...
};

class Unit {
 public:
  // The only directives among its tokens are the pragmas. `text` must outlive it.
  Unit(std::string_view text, bool is_cxx);

  [[nodiscard]] bool is_cxx() const { return is_cxx_; }
  [[nodiscard]] Index size() const { return tokens_.size(); }

  // An index out of range gives an empty token.
  [[nodiscard]] const Token& token(Index index) const { return entry(index).token; }
  [[nodiscard]] std::string_view operator[](Index index) const { return token(index).text; }
  [[nodiscard]] bool is_word(Index index) const { return token(index).kind == Token::kWord; }
  [[nodiscard]] bool is_pragma(Index index) const { return token(index).kind == Token::kDirective; }
  [[nodiscard]] bool is_in_system_header(Index index) const { return entry(index).is_system; }

  // The next token; for an opening bracket, the one after its partner.
  [[nodiscard]] Index after(Index index) const { return std::max(index, entry(index).partner) + 1; }

  // The parts, between commas, of what an opening bracket holds.
  [[nodiscard]] std::vector<Range> items(Index open) const;

  // The declaration or statement that holds a token, to its semicolon or the brace of its body.
  [[nodiscard]] Range statement(Index index) const;

  // On one line: as the tokens came, and as they have been changed.
  [[nodiscard]] std::string original(Range range) const;
  [[nodiscard]] std::string current(Range range) const;

  void replace(Index index, std::string text);
  void erase(Range range);
  void insert_before(Index index, const std::string& text);
  void insert_after(Index index, const std::string& text);

  // Directives, and a marker that leads back to a token's line, as text to insert beside it.
  [[nodiscard]] std::string as_lines(const std::string& directives, Index index) const;

  void error(Index index, const std::string& text) { report(true, index, text); }
  void warn(Index index, const std::string& text) { report(false, index, text); }
  [[nodiscard]] const std::vector<Message>& messages() const { return messages_; }

  [[nodiscard]] std::string render() const;

 private:
  struct Entry {
    Token token;            // Its line is that of the original file.
    std::string_view file;  // In quotes.
    bool is_system = false;
    Index partner = 0;
  };

  struct Edit {
    std::string before;
    std::string text;
    std::string after;
  };

  [[nodiscard]] const Entry& entry(Index index) const;
  Edit& edit(Index index);
  [[nodiscard]] std::string text_of(Range range, bool with_edits) const;
  void report(bool is_error, Index index, const std::string& text);

  std::string_view text_;
  bool is_cxx_;
  std::vector<Entry> tokens_;
  std::map<Index, Edit> edits_;
  std::vector<Message> messages_;
};

}  // namespace cc

#endif  // PORTING_CC_UNIT_H_

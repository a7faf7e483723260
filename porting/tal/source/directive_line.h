// The text of a directive line, which has its own rules: file names are single words.

#ifndef PORTING_TAL_SOURCE_DIRECTIVE_LINE_H_
#define PORTING_TAL_SOURCE_DIRECTIVE_LINE_H_

#include <string>
#include <string_view>

#include "porting/tal/source/location.h"
#include "porting/tal/source/text.h"

namespace talc {

class DirectiveLine {
 public:
  // `line` begins with its question mark.
  DirectiveLine(std::string_view line, Location start) : line_(line), start_(start) {}

  bool at_end() {
    skip_blanks();
    return position_ == line_.size();
  }

  bool take(char symbol) {
    if (!is_next(symbol)) return false;
    ++position_;
    return true;
  }

  bool is_next(char symbol) { return !at_end() && line_[position_] == symbol; }

  // A name or a number, in upper case; empty if neither is next.
  std::string name() { return upper(take_while(continues_name)); }

  // Anything up to a separator, such as a file name; or what stands between quotation marks.
  std::string_view argument() {
    if (!take('"')) return take_while([](char c) { return !is_blank(c) && !is_separator(c); });
    const std::size_t first = position_;
    const std::size_t close = std::min(line_.find('"', first), line_.size());
    position_ = std::min(close + 1, line_.size());
    return line_.substr(first, close - first);
  }

  // Drops what lies past a column, such as a sequence number.
  void cut(std::size_t columns) { line_ = line_.substr(0, std::max(columns, position_)); }

  Location where() {
    skip_blanks();
    Location result = start_;
    result.column = static_cast<int>(position_) + 1;
    return result;
  }

 private:
  static bool is_separator(char c) {
    return std::string_view(",();!\"").find(c) != std::string_view::npos;
  }

  template <class Test>
  std::string_view take_while(Test test) {
    skip_blanks();
    const std::size_t first = position_;
    while (position_ < line_.size() && test(line_[position_]) && !at_dashes()) ++position_;
    return line_.substr(first, position_ - first);
  }

  [[nodiscard]] bool at_dashes() const { return line_.substr(position_).starts_with("--"); }

  void skip_blanks() {
    while (position_ < line_.size()) {
      if (at_dashes()) {
        position_ = line_.size();
      } else if (line_[position_] == '!') {
        position_ = std::min(line_.find('!', position_ + 1), line_.size() - 1) + 1;
      } else if (is_blank(line_[position_])) {
        ++position_;
      } else {
        return;
      }
    }
  }

  std::string_view line_;
  Location start_;
  std::size_t position_ = 1;
};

}  // namespace talc

#endif  // PORTING_TAL_SOURCE_DIRECTIVE_LINE_H_

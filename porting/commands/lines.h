// The lines of a text file, however it was saved: they end in LF, CR LF or CR, the last need not
// end, and a UTF-8 byte-order mark is dropped.

#ifndef PORTING_COMMANDS_LINES_H_
#define PORTING_COMMANDS_LINES_H_

#include <istream>
#include <optional>
#include <string>
#include <string_view>

namespace commands {

constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

class Lines {
 public:
  static constexpr std::size_t kLongest = 65536;

  explicit Lines(std::istream& input) : input_(input) {}

  // Nothing at the end. Gives up if the input is not text, or a line is too long.
  std::optional<std::string> next();

  // Throws, and there are no more lines.
  [[noreturn]] void give_up(const std::string& cause);

  // Of the latest line, from 1.
  [[nodiscard]] int number() const { return number_; }

 private:
  std::istream& input_;
  int number_ = 0;
  bool follows_return_ = false;
  bool has_given_up_ = false;
};

}  // namespace commands

#endif  // PORTING_COMMANDS_LINES_H_

// Splits the text of a command file into commands.
//
// A command ends at ; or with its line, unless the line ends in &.
// In a string, "" stands for one quote.

#ifndef PORTING_COMMANDS_READER_H_
#define PORTING_COMMANDS_READER_H_

#include <deque>
#include <istream>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "porting/commands/command.h"
#include "porting/commands/lines.h"

namespace commands {

enum class Comments : char {
  kFup,      // From -- or < to the end of the line. A Linux path may hold --.
  kPathcom,  // From [ to ], or to the end of the line.
};

class Reader {
 public:
  // A prompt goes to stdout before each line is read.
  Reader(std::istream& input, Comments comments, std::string prompt = "")
      : lines_(input), comments_(comments), prompt_(std::move(prompt)) {}

  // Nothing at the end of the input. Throws for a malformed line, and none of that line is run.
  // Input that is not text has ended once it has thrown.
  std::optional<Command> next();

  [[nodiscard]] int line() const { return lines_.number(); }

 private:
  std::optional<std::string> read_line();
  bool read_commands();
  void scan(std::string_view rest, std::vector<Token>& tokens);
  std::string scan_string(std::string_view& rest);
  std::size_t word_length(std::string_view rest) const;
  bool starts_comment(std::string_view rest) const;

  Lines lines_;
  Comments comments_;
  std::string prompt_;
  std::deque<Command> ready_;
  std::string text_;       // The line being scanned.
  std::size_t bytes_ = 0;  // In it, and in those that it continues.
};

}  // namespace commands

#endif  // PORTING_COMMANDS_READER_H_

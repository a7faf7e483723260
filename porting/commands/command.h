// One command of FUP or PATHCOM, taken apart from left to right.
//
//   if (command.accept("EXT")) pages = command.number("a number of pages", 1, 65535);

#ifndef PORTING_COMMANDS_COMMAND_H_
#define PORTING_COMMANDS_COMMAND_H_

#include <cstdint>
#include <functional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace commands {

// Why a command failed. The interpreter adds the file and the line.
using Error = std::runtime_error;

// Gives every item its turn, and then throws what went wrong with any.
void try_each(const auto& items, const auto& action) {
  std::string failures;
  for (const auto& item : items) {
    try {
      action(item);
    } catch (const Error& error) {
      failures.append(failures.empty() ? "" : "; ").append(error.what());
    }
  }
  if (!failures.empty()) throw Error(failures);
}

struct Token {
  // A mark is one of , ( ) !
  enum Kind : char { kWord, kString, kMark };

  Kind kind = kWord;
  std::string text;  // As typed; a string's has lost its quotes.
  int line = 0;
};

// The text in quotes, cut short if it is long, with \xNN for each byte that might not show.
std::string quote(std::string_view text);

// Whatever takes a token throws if there is none, or one of the wrong kind. `what` names what was
// wanted, as in "a file name".
class Command {
 public:
  explicit Command(std::vector<Token> tokens) : tokens_(std::move(tokens)) {}

  [[nodiscard]] bool at_end() const { return next_ == tokens_.size(); }

  // A token that has not been taken yet, or null.
  [[nodiscard]] const Token* peek(std::size_t ahead = 0) const;

  // `expected` is a mark, or a keyword in upper case. A string matches neither.
  [[nodiscard]] bool next_is(std::string_view expected, std::size_t ahead = 0) const;
  bool accept(std::string_view expected);
  void expect(std::string_view expected);
  void expect_end() const;

  // A word, in upper case.
  std::string keyword(std::string_view what);

  // A word or a string, as it was typed.
  std::string text(std::string_view what);

  // Decimal, or octal after %, or hexadecimal after %H.
  std::int64_t number(std::string_view what, std::int64_t least, std::int64_t most);

  // Calls `item` for each of "(a, b, c)", or once if there is no parenthesis.
  void one_or_list(const std::function<void()>& item);

  // Throws "expected WHAT, not NEXT".
  [[noreturn]] void fail_expecting(std::string_view what) const;

  // The line that reading has reached.
  [[nodiscard]] int line() const { return tokens_.at(furthest_).line; }

 private:
  std::vector<Token> tokens_;
  std::size_t next_ = 0;
  mutable std::size_t furthest_ = 0;  // The token last taken or complained of.
};

}  // namespace commands

#endif  // PORTING_COMMANDS_COMMAND_H_

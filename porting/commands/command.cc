#include "porting/commands/command.h"

#include <charconv>

#include "porting/guardian/protocol/ascii.h"

namespace commands {

using guardian::ascii::upshifted;

std::string quote(std::string_view text) {
  constexpr std::size_t kLongest = 200;
  constexpr std::string_view kDigits = "0123456789ABCDEF";
  std::string shown = "'";
  for (const unsigned char c : text.substr(0, kLongest)) {
    if (c >= ' ' && c <= '~') {
      shown += static_cast<char>(c);
    } else {
      shown += {'\\', 'x', kDigits[c / 16], kDigits[c % 16]};
    }
  }
  return shown + (text.size() > kLongest ? "...'" : "'");
}

const Token* Command::peek(std::size_t ahead) const {
  return next_ + ahead < tokens_.size() ? &tokens_[next_ + ahead] : nullptr;
}

bool Command::next_is(std::string_view expected, std::size_t ahead) const {
  const Token* token = peek(ahead);
  return token != nullptr && token->kind != Token::kString && upshifted(token->text) == expected;
}

bool Command::accept(std::string_view expected) {
  if (!next_is(expected)) return false;
  furthest_ = next_++;
  return true;
}

void Command::expect(std::string_view expected) {
  if (!accept(expected)) fail_expecting(quote(expected));
}

void Command::expect_end() const {
  if (!at_end()) fail_expecting("the end of the command");
}

std::string Command::keyword(std::string_view what) {
  if (at_end() || peek()->kind != Token::kWord) fail_expecting(what);
  return upshifted(text(what));
}

std::string Command::text(std::string_view what) {
  if (at_end() || peek()->kind == Token::kMark) fail_expecting(what);
  furthest_ = next_++;
  return tokens_[furthest_].text;
}

std::int64_t Command::number(std::string_view what, std::int64_t least, std::int64_t most) {
  const std::string word = !at_end() && peek()->kind == Token::kWord ? upshifted(peek()->text) : "";
  const auto [prefix, base] = word.starts_with("%H")  ? std::pair(2, 16)
                              : word.starts_with('%') ? std::pair(1, 8)
                                                      : std::pair(0, 10);
  const char* end = word.data() + word.size();
  std::int64_t value = 0;
  const auto [stop, error] = std::from_chars(word.data() + prefix, end, value, base);
  if (error != std::errc() || stop != end || value < least || value > most) {
    fail_expecting(std::string(what) + " from " + std::to_string(least) + " to " +
                   std::to_string(most));
  }
  furthest_ = next_++;
  return value;
}

void Command::one_or_list(const std::function<void()>& item) {
  const bool is_list = accept("(");
  item();
  if (!is_list) return;
  while (accept(",")) item();
  expect(")");
}

void Command::fail_expecting(std::string_view what) const {
  if (!at_end()) furthest_ = next_;
  throw Error(std::string("expected ").append(what) + ", not " +
              (at_end() ? "the end of the command" : quote(peek()->text)));
}

}  // namespace commands

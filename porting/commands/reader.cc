#include "porting/commands/reader.h"

#include <algorithm>
#include <iostream>
#include <utility>

namespace commands {

namespace {

constexpr std::string_view kBlanks = " \t\f\v\x1A";  // The last ends a file from DOS.
constexpr std::string_view kMarks = ",()!;";

bool is_in(std::string_view set, char c) { return set.find(c) != std::string_view::npos; }

bool is_blank(std::string_view text) {
  return text.find_first_not_of(kBlanks) == std::string_view::npos;
}

// Takes a final & from the line's last word, or the word itself if it is no more than that.
bool take_continuation(std::vector<Token>& tokens) {
  Token& last = tokens.back();
  if (last.kind != Token::kWord || !last.text.ends_with('&')) return false;
  last.text.pop_back();
  if (last.text.empty()) tokens.pop_back();
  return true;
}

}  // namespace

std::optional<Command> Reader::next() {
  while (ready_.empty()) {
    if (!read_commands()) return std::nullopt;
  }
  Command command = std::move(ready_.front());
  ready_.pop_front();
  return command;
}

std::optional<std::string> Reader::read_line() {
  std::optional<std::string> text = lines_.next();
  bytes_ += text ? text->size() : 0;
  if (bytes_ > Lines::kLongest) lines_.give_up("the command is longer than 65,536 bytes");
  return text;
}

// Reads a line and those that continue it. Blank lines and comments may stand between them.
bool Reader::read_commands() {
  std::vector<Token> tokens;
  bytes_ = 0;
  for (bool is_continued = false;;) {
    if (!prompt_.empty()) std::cout << prompt_ << std::flush;
    std::optional<std::string> text = read_line();
    if (!text && is_continued) lines_.give_up("the last line ends in &, but nothing follows");
    if (!text) return false;
    text_ = std::move(*text);
    const std::size_t before = tokens.size();
    scan(text_, tokens);
    if (tokens.size() > before) is_continued = take_continuation(tokens);
    if (!is_continued) break;
  }
  for (auto start = tokens.begin(); start != tokens.end();) {
    const auto end = std::find_if(start, tokens.end(), [](const Token& token) {
      return token.kind == Token::kMark && token.text == ";";
    });
    if (start != end) ready_.emplace_back(std::vector<Token>(start, end));
    start = end == tokens.end() ? end : end + 1;
  }
  return true;
}

void Reader::scan(std::string_view rest, std::vector<Token>& tokens) {
  while (!rest.empty()) {
    const int line = lines_.number();
    if (is_in(kBlanks, rest[0])) {
      rest.remove_prefix(1);
    } else if (starts_comment(rest)) {
      const std::size_t end = rest[0] == '[' ? rest.find(']') : std::string_view::npos;
      if (end == std::string_view::npos) return;
      rest.remove_prefix(end + 1);
    } else if (rest[0] == '"') {
      tokens.push_back({Token::kString, scan_string(rest), line});
    } else {
      const bool is_mark = is_in(kMarks, rest[0]);
      const std::string_view text = rest.substr(0, is_mark ? 1 : word_length(rest));
      tokens.push_back({is_mark ? Token::kMark : Token::kWord, std::string(text), line});
      rest.remove_prefix(text.size());
    }
  }
}

// A string that is still open at a final & goes on at the start of the next line.
std::string Reader::scan_string(std::string_view& rest) {
  std::string text;
  for (rest.remove_prefix(1);;) {
    const std::size_t end = rest.find('"');
    if (end != std::string_view::npos) {
      text += rest.substr(0, end);
      rest.remove_prefix(end + 1);
      if (!rest.starts_with('"')) return text;
      text += '"';
      rest.remove_prefix(1);
      continue;
    }
    const std::size_t last = rest.rfind('&');
    const bool is_continued = last != std::string_view::npos && is_blank(rest.substr(last + 1));
    std::optional<std::string> more = is_continued ? read_line() : std::nullopt;
    if (!more) throw Error("a string has no closing quote");
    text += rest.substr(0, last);
    text_ = std::move(*more);
    rest = text_;
  }
}

std::size_t Reader::word_length(std::string_view rest) const {
  bool is_path = false;
  for (std::size_t length = 0; length < rest.size(); ++length) {
    const char c = rest[length];
    if (is_in(kBlanks, c) || is_in(kMarks, c) || c == '"') return length;
    if (starts_comment(rest.substr(length)) && !(is_path && c == '-')) return length;
    is_path = is_path || c == '/';
  }
  return rest.size();
}

bool Reader::starts_comment(std::string_view rest) const {
  if (comments_ == Comments::kPathcom) return rest.starts_with('[');
  return rest.starts_with("--") || rest.starts_with('<');
}

}  // namespace commands

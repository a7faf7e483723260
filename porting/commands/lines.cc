#include "porting/commands/lines.h"

#include <stdexcept>
#include <utility>

namespace commands {

std::optional<std::string> Lines::next() {
  if (has_given_up_) return std::nullopt;
  std::string text;
  ++number_;
  for (char c = 0; input_.get(c);) {
    // Looking ahead for the LF of a CR LF would wait for input that may not come.
    if (std::exchange(follows_return_, c == '\r') && c == '\n') continue;
    if (c == '\n' || c == '\r') break;
    if (c == '\0') give_up("this is not plain text: it has a NUL byte, as UTF-16 and binary do");
    if (text.size() == kLongest) give_up("the line is longer than 65,536 bytes");
    text += c;
  }
  if (input_.bad()) give_up("the file cannot be read");
  // Files that were joined have a mark on later lines too.
  if (text.starts_with(kByteOrderMark)) text.erase(0, kByteOrderMark.size());
  if (input_ || !text.empty()) return text;
  --number_;
  return std::nullopt;
}

void Lines::give_up(const std::string& cause) {
  has_given_up_ = true;
  throw std::runtime_error(cause);
}

}  // namespace commands

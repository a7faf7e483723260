#include "porting/guardian/utilities/format.h"

#include <algorithm>
#include <cstdint>

#include "porting/guardian/protocol/ascii.h"

namespace guardian {

namespace {

constexpr int kMaxDepth = 16;
constexpr int kMaxWidth = 255;
// With repeats multiplied out. Nested groups of T could otherwise keep a call busy for years.
constexpr long long kMaxSteps = 1 << 20;

class FormatParser {
 public:
  FormatParser(std::string_view text, bool skips_modifiers)
      : text_(text), upper_(ascii::upshifted(text)), skips_modifiers_(skips_modifiers) {}

  Format parse() {
    std::vector<EditDescriptor> descriptors = list(0, 1);
    if (peek(); at_ < text_.size()) fail();
    if (error_position_ != 0) return {{}, error_position_};
    // FORTRAN has parentheses round the whole.
    if (descriptors.size() == 1 && !descriptors[0].group.empty() && descriptors[0].repeat == 1) {
      return {std::move(descriptors[0].group)};
    }
    return {std::move(descriptors)};
  }

 private:
  // Blanks mean nothing outside quotes.
  char peek() {
    while (at_ < text_.size() && text_[at_] == ' ') ++at_;
    return at_ < text_.size() && error_position_ == 0 ? upper_[at_] : '\0';
  }

  bool skip(char c) {
    if (peek() != c) return false;
    ++at_;
    return true;
  }

  void fail() {
    if (error_position_ == 0) error_position_ = static_cast<int>(at_) + 1;
  }

  int number(int least, int most) {
    if (!ascii::is_digit(peek())) fail();
    const std::size_t start = at_;
    int value = 0;
    while (ascii::is_digit(peek()) && value <= most) value = (value * 10) + (text_[at_++] - '0');
    if (value >= least && value <= most) return value;
    at_ = start;
    fail();
    return least;
  }

  // A doubled closing mark stands for one.
  std::string quoted() {
    const char open = peek();
    std::string text;
    if (open != '\'' && open != '"' && open != '<') return fail(), text;
    const char close = open == '<' ? '>' : open;
    for (++at_; at_ < text_.size(); text += text_[at_++]) {
      if (text_[at_] == close && (++at_ == text_.size() || text_[at_] != close)) return text;
    }
    return fail(), text;
  }

  // list = item { [","] item }, where only a "/" may do without the comma
  std::vector<EditDescriptor> list(int depth, long long times) {
    std::vector<EditDescriptor> items;
    do {
      items.push_back(item(depth, times));
    } while (skip(',') || peek() == '/' ||
             (items.back().kind == EditDescriptor::kNextBuffer && peek() != ')' && peek() != '\0'));
    return items;
  }

  void skip_modifiers() {
    if (!skips_modifiers_ || !skip('[')) return;
    while (peek() != ']' && peek() != '\0') {
      peek() == '\'' || peek() == '"' ? void(quoted()) : void(++at_);
    }
    if (!skip(']')) fail();
  }

  // item = [modifiers] [count] [modifiers] ( "(" list ")" | descriptor )
  EditDescriptor item(int depth, long long times) {
    EditDescriptor result;
    skip_modifiers();
    if (ascii::is_digit(peek())) result.repeat = number(1, INT16_MAX);
    skip_modifiers();
    if (skip('X')) result = {.kind = EditDescriptor::kSkip, .width = result.repeat};
    times *= result.repeat;
    if ((steps_ += times) > kMaxSteps) fail();
    if (result.kind == EditDescriptor::kSkip) return result;
    if (peek() == '\'' || peek() == '"') {
      result.kind = EditDescriptor::kLiteral;
      result.text = quoted();
    } else if (depth < kMaxDepth && skip('(')) {
      result.group = list(depth + 1, times);
      if (!skip(')')) fail();
    } else if (std::string_view("AEFGIMT/").find(peek()) != std::string_view::npos) {
      result.kind = static_cast<EditDescriptor::Kind>(upper_[at_++]);
      operands(result);
    } else {
      fail();
    }
    return result;
  }

  void operands(EditDescriptor& result) {
    if (result.kind == EditDescriptor::kNextBuffer) return;
    if (result.kind == EditDescriptor::kMask) return mask(result);
    if (result.kind == EditDescriptor::kText && !ascii::is_digit(peek())) return;
    const bool is_number = result.takes_data() && result.kind != EditDescriptor::kText;
    result.width = number(1, is_number ? kMaxWidth : INT16_MAX);
    if (result.kind == EditDescriptor::kInteger) {
      if (skip('.')) result.least = number(0, result.width);
      if (skip('.')) result.base = number(2, 16);
    } else if (is_number) {
      if (!skip('.')) fail();
      result.decimals = number(result.kind == EditDescriptor::kFixed ? 0 : 1, result.width);
    }
  }

  void mask(EditDescriptor& result) {
    peek();
    const std::size_t start = at_;
    const std::string& text = result.text = quoted();
    const std::size_t point = std::min(text.find_first_of(".V"), text.size());
    result.width = static_cast<int>(text.size() - std::ranges::count(text, 'V'));
    result.decimals = std::count_if(text.begin() + point, text.end(),
                                    [](char c) { return c == '9' || c == 'Z'; });
    if (result.width > kMaxWidth || text.find_first_of("9Z") == std::string::npos) {
      at_ = start;
      fail();
    }
  }

  std::string_view text_;
  std::string upper_;
  bool skips_modifiers_;
  std::size_t at_ = 0;
  long long steps_ = 0;
  int error_position_ = 0;
};

}  // namespace

Format parse_format(std::string_view text, bool skips_modifiers) {
  return FormatParser(text, skips_modifiers).parse();
}

}  // namespace guardian

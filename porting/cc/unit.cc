#include "porting/cc/unit.h"

#include <charconv>
#include <iomanip>
#include <sstream>

namespace cc {

Unit::Unit(std::string_view text, bool is_cxx) : text_(text), is_cxx_(is_cxx) {
  Entry place = {.token = {}, .file = "\"<stdin>\""};
  int line_offset = 0;
  std::vector<Index> open;
  for (const Token& token : tokenize(text)) {
    if (token.kind == Token::kDirective) {
      // # LINE "FILE" FLAG...
      const std::vector<Token> parts = parts_of(token);
      if (parts.size() >= 2 && parts[0].kind == Token::kNumber) {
        std::from_chars(parts[0].text.begin(), parts[0].text.end(), line_offset);
        line_offset -= token.line + 1;
        place.file = parts[1].text;
        place.is_system = std::any_of(parts.begin() + 2, parts.end(),
                                      [](const Token& flag) { return flag.text == "3"; });
      }
      if (parts.empty() || parts[0].text != "pragma") continue;
    }
    place.token = token;
    place.token.line += line_offset;
    place.partner = size();
    if (is_one_of(token.text, {"(", "[", "{"})) open.push_back(size());
    if (is_one_of(token.text, {")", "]", "}"}) && !open.empty()) {
      place.partner = open.back();
      tokens_[open.back()].partner = size();
      open.pop_back();
    }
    tokens_.push_back(place);
  }
}

const Unit::Entry& Unit::entry(Index index) const {
  static const Entry kNone;
  return index < size() ? tokens_[index] : kNone;
}

std::vector<Range> Unit::items(Index open) const {
  const Index close = after(open) - 1;
  std::vector<Range> items;
  if (close <= open + 1) return items;
  Index begin = open + 1;
  for (Index i = begin; i < close; i = after(i)) {
    if ((*this)[i] != ",") continue;
    items.push_back({begin, i});
    begin = i + 1;
  }
  items.push_back({begin, close});
  return items;
}

Range Unit::statement(Index index) const {
  Range range = {index, index};
  while (range.begin > 0 && !is_one_of((*this)[range.begin - 1], {";", "{", "}"}) &&
         !is_pragma(range.begin - 1)) {
    range.begin = std::min(range.begin - 1, entry(range.begin - 1).partner);
  }
  // Before that closes, `) {` is an attribute and the type's own body.
  bool may_have_body = false;
  for (Index& i = range.end; i + 1 < size() && (*this)[i] != ";"; i = after(i)) {
    if ((*this)[i] == "{" && (*this)[i - 1] == ")" && may_have_body) break;
    may_have_body |= (*this)[i] == "{";
  }
  ++range.end;
  return range;
}

std::string Unit::text_of(Range range, bool with_edits) const {
  std::string text;
  for (Index i = range.begin; i < range.end; ++i) {
    if (is_pragma(i)) continue;
    if (i > range.begin && !adjacent(token(i - 1), token(i))) text += ' ';
    const auto found = with_edits ? edits_.find(i) : edits_.end();
    text += found == edits_.end() ? std::string((*this)[i])
                                  : found->second.before + found->second.text + found->second.after;
  }
  return text;
}

std::string Unit::original(Range range) const { return text_of(range, false); }

std::string Unit::current(Range range) const { return text_of(range, true); }

Unit::Edit& Unit::edit(Index index) {
  return edits_.try_emplace(index, Edit{"", std::string((*this)[index]), ""}).first->second;
}

void Unit::replace(Index index, std::string text) { edit(index).text = std::move(text); }

void Unit::erase(Range range) {
  for (Index i = range.begin; i < range.end; ++i) {
    if (!is_pragma(i)) replace(i, "");
  }
}

void Unit::insert_before(Index index, const std::string& text) {
  if (index >= size()) return;
  // After whole lines the token goes back to its column, where a message's caret will point.
  const std::string_view ahead = text_.substr(0, token(index).text.data() - text_.data());
  const std::size_t column = ahead.size() - (ahead.rfind('\n') + 1);
  edit(index).before += text + std::string(text.ends_with('\n') ? column : 1, ' ');
}

void Unit::insert_after(Index index, const std::string& text) { edit(index).after += ' ' + text; }

std::string Unit::as_lines(const std::string& directives, Index index) const {
  const Entry& place = entry(index);
  return '\n' + directives + "\n# " + std::to_string(place.token.line) + ' ' +
         std::string(place.file) + (place.is_system ? " 3\n" : "\n");
}

void Unit::report(bool is_error, Index index, const std::string& text) {
  std::string file;
  std::istringstream(std::string(entry(index).file)) >> std::quoted(file);
  messages_.push_back({is_error, file + ':' + std::to_string(token(index).line) +
                                     (is_error ? ": error: " : ": warning: ") + text});
}

std::string Unit::render() const {
  std::string text;
  const char* from = text_.data();
  for (const auto& [index, change] : edits_) {
    if (index >= size()) break;
    const std::string_view old = (*this)[index];
    text.append(from, old.data() - from).append(change.before + change.text + change.after);
    from = old.data() + old.size();
  }
  return text.append(from, text_.data() + text_.size());
}

}  // namespace cc

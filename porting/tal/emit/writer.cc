#include "porting/tal/emit/writer.h"

#include <iterator>
#include <map>
#include <utility>

#include "porting/tal/emit/code.h"
#include "porting/tal/source/text.h"

namespace talc {

namespace {

// A backslash at its end would join the next line to it.
std::string comment(const std::string& text) {
  const std::string clean(trimmed(printable(text)));
  return join("// ", clean, clean.ends_with('\\') || clean.ends_with("?\?/") ? "." : "");
}

}  // namespace

std::string string_literal(std::string_view bytes) {
  std::string text = "\"";
  for (const char c : bytes) {
    const auto byte = static_cast<unsigned char>(c);
    if (byte < ' ' || byte > '~') {
      text += join('\\', byte >> 6, byte >> 3 & 7, byte & 7);
    } else {
      if (c == '"' || c == '\\' || (c == '?' && text.back() == '?')) text += '\\';
      text += c;
    }
  }
  return text + '"';
}

void Writer::add(const Location& where, std::string text, bool makes_code) {
  const Location outer = outside_defines(where);
  lines_.push_back(
      {outer.file, outer.line, depth_, makes_code && outer.file != nullptr, std::move(text)});
}

void Writer::append(Writer other) { std::ranges::move(other.lines_, std::back_inserter(lines_)); }

// A comment goes with the first line that comes from its own line of source, or else from the next.
std::vector<Writer::Notes> Writer::notes() const {
  std::map<const SourceFile*, std::map<int, std::size_t>> first_from;
  for (std::size_t index = 0; index < lines_.size(); ++index) {
    const Line& line = lines_[index];
    if (line.file != nullptr && !line.file->is_system)
      first_from[line.file].try_emplace(line.number, index);
  }
  std::vector<Notes> notes(lines_.size());
  for (const auto& [file, firsts] : first_from) {
    const auto add_blank_before = [&, source = file](int number, Notes& note) {
      if (number > 1 && trimmed(source->lines[number - 2]).empty()) note.above.emplace_back();
    };
    auto next = file->comments.begin();
    for (const auto& [number, index] : firsts) {
      for (; next != file->comments.end() && next->first < number; ++next) {
        add_blank_before(next->first, notes[index]);
        notes[index].above.push_back(comment(next->second));
      }
      add_blank_before(number, notes[index]);
      if (next != file->comments.end() && next->first == number)
        notes[index].beside = "  " + comment(next++->second);
    }
  }
  return notes;
}

std::string Writer::print(bool line_directives) const {
  std::string out;
  const SourceFile* file = nullptr;
  int number = 0;  // What the C++ compiler takes the next line to be.
  const auto put = [&](int depth, const std::string& text) {
    if (text.empty() &&
        (out.empty() || out.ends_with("\n\n") || (depth > 0 && out.ends_with("{\n"))))
      return;
    out.append(text.empty() ? 0 : 2 * depth, ' ');
    out += text;
    out += '\n';
    ++number;
  };
  const std::vector<Notes> all_notes = notes();
  for (std::size_t index = 0; index < lines_.size(); ++index) {
    const Line& line = lines_[index];
    for (const std::string& text : all_notes[index].above)
      put(line.depth + (line.text.starts_with('}') ? 1 : 0), text);
    if (line_directives && line.makes_code && (line.file != file || line.number != number)) {
      out += join("#line ", line.number,
                  line.file != file ? ' ' + string_literal(line.file->path) : "", '\n');
      file = line.file;
      number = line.number;
    }
    put(line.depth, line.text + all_notes[index].beside);
  }
  return out;
}

}  // namespace talc

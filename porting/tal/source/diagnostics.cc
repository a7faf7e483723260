#include "porting/tal/source/diagnostics.h"

#include <algorithm>
#include <vector>

#include "porting/tal/source/limits.h"
#include "porting/tal/source/text.h"

namespace talc {

namespace {

constexpr std::size_t kMostDefinesShown = 8;

std::string heading(const Location& where, std::string_view kind, std::string_view message) {
  return join(where.file->path, ':', where.line, ':', where.column, ": ", kind, ": ",
              printable(message), '\n');
}

std::string excerpt(const Location& where) {
  if (where.line > std::ssize(where.file->lines)) return "";
  std::string_view line = where.file->lines[where.line - 1].substr(0, 2 * limits::kColumns);
  line = line.substr(0, line.find_last_not_of(' ') + 1);
  std::string margin;
  for (const char c : printable(line.substr(0, where.column - 1))) {
    if (!is_continuation_byte(c)) margin += c == '\t' ? '\t' : ' ';
  }
  return join("  ", printable(line), "\n  ", margin, "^\n");
}

}  // namespace

void Diagnostics::report(const Location& where, std::string_view kind, std::string_view message) {
  const Location outer = outside_defines(where);
  std::string text = heading(outer, kind, message) + excerpt(outer);
  std::vector<Location> in_defines;
  for (Location at = where; at.origin != outer.origin; at = at.origin->from) {
    in_defines.push_back(at);
  }
  in_defines.resize(std::min(in_defines.size(), kMostDefinesShown));
  for (auto at = in_defines.rbegin(); at != in_defines.rend(); ++at) {
    text += heading(*at, "note", join("in DEFINE ", at->origin->define)) + excerpt(*at);
  }
  for (Location at = outer; at.origin != nullptr; at = at.origin->from) {
    text += heading(at.origin->from, "note", join(at.file->path, " is read by this ?SOURCE"));
  }
  out_ << text;
}

void Diagnostics::error(const Location& where, std::string_view message) {
  if (message.empty()) return;
  report(where, "error", message);
  if (++errors_ == limits::kErrors) {
    out_ << heading(outside_defines(where), "note", join("stopping after ", errors_, " errors"));
    throw Abandoned{};
  }
}

void Diagnostics::warning(const Location& where, std::string_view message) {
  if (++warnings_ <= limits::kWarnings) report(where, "warning", message);
}

void Diagnostics::fatal(const Location& where, std::string_view message) {
  error(where, message);
  throw Abandoned{};
}

}  // namespace talc

#include "porting/cc/pragmas.h"

namespace cc {

namespace {

bool is_ignorable(std::string name) {
  if (name.starts_with("no")) name.erase(0, 2);
  return is_one_of(name,
                   {"list",    "page",    "columns",   "warn",     "section",   "extensions",
                    "lines",   "map",     "lmap",      "icode",    "innerlist", "suppress",
                    "symbols", "inspect", "saveabend", "runnable", "highpin",   "highrequesters",
                    "xmem",    "xvar",    "wide",      "heap",     "inline",    "errors"});
}

}  // namespace

bool is_ignorable_pragma(std::span<const Token> parts) {
  if (parts.size() < 2 || parts[0].text != "pragma") return false;
  int depth = 0;
  bool expects_name = true;
  for (const Token& part : parts.subspan(1)) {
    const std::string word = lower_case(part.text);
    if (expects_name && is_one_of(word, {"push", "pop"})) continue;
    if (expects_name && !is_ignorable(word)) return false;
    depth += static_cast<int>(word == "(") - static_cast<int>(word == ")");
    expects_name = word == "," && depth == 0;
  }
  return true;
}

}  // namespace cc

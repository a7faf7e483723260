// C++ names for TAL's: the same spelling, with _ for ^, and a suffix where that is taken.

#ifndef PORTING_TAL_EMIT_NAMES_H_
#define PORTING_TAL_EMIT_NAMES_H_

#include <string>
#include <string_view>
#include <unordered_map>
#include <unordered_set>

namespace talc {

// One scope. Callers let no name hide another, so that declarations may move.
class Names {
 public:
  // A new name, which is also none of those in `others`.
  std::string claim(std::string_view spelling, const Names* others = nullptr);

 private:
  std::unordered_set<std::string> taken_;
  std::unordered_map<std::string, int> suffixes_;  // The last that each name was given.
};

}  // namespace talc

#endif  // PORTING_TAL_EMIT_NAMES_H_

// The compiler's passes, one after another: from a unit of TAL to C++.

#ifndef PORTING_TAL_TRANSLATE_H_
#define PORTING_TAL_TRANSLATE_H_

#include <map>
#include <optional>
#include <ostream>
#include <string>
#include <vector>

#include "porting/tal/source/options.h"

namespace talc {

struct Translation {
  bool is_sound = false;
  bool checks_only = false;  // ?SYNTAX
  std::string cpp;
  std::vector<std::string> files;  // All that were read.

  // What a link of several units can get wrong, each with the error to give then.
  bool has_main = false;
  std::map<std::string, std::string> defines;  // By public name.
  std::map<std::string, std::string> needs;
  std::map<std::string, std::pair<long, std::string>> blocks;  // By name, with their lengths.
};

// `text` stands in for the file's contents. Throws std::runtime_error if the file cannot be read.
Translation translate(const std::string& path, const Options& options, std::ostream& messages,
                      std::optional<std::string> text = {});

}  // namespace talc

#endif  // PORTING_TAL_TRANSLATE_H_

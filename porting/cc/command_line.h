// What nonstop-cc must understand of cc's arguments. The rest goes to the compiler as it is.

#ifndef PORTING_CC_COMMAND_LINE_H_
#define PORTING_CC_COMMAND_LINE_H_

#include <string>
#include <vector>

#include "porting/driver/subprocess.h"

namespace cc {

using driver::Words;

struct Argument {
  enum Kind { kOption, kSource, kOtherFile };

  Kind kind;
  Words words;                // An option may have its value in a second.
  std::string language = "";  // Of a file, as -x names it.

  [[nodiscard]] bool is_cxx() const { return language.starts_with("c++"); }
};

// The -M options.
struct Dependencies {
  std::string kind;  // "-M" or "-MM"; empty if none are wanted.
  bool is_all_that_is_wanted = false;
  std::string file;
  Words options;
  bool has_target = false;
};

struct CommandLine {
  // In their order, less those that have a member below.
  std::vector<Argument> arguments;
  std::string output;
  Words stage;  // -c, -S or -fsyntax-only
  bool only_preprocesses = false;
  Dependencies dependencies;

  // Throws driver::UsageError.
  static CommandLine parse(const Words& words);

  [[nodiscard]] Words options() const;
  [[nodiscard]] bool has(std::string_view option) const;
  // The values of an option such as -I, whether joined to it or not.
  [[nodiscard]] Words values(std::string_view option) const;
};

}  // namespace cc

#endif  // PORTING_CC_COMMAND_LINE_H_

// Takes one source file as far as the system's compiler needs it taken.

#ifndef PORTING_CC_TRANSLATION_H_
#define PORTING_CC_TRANSLATION_H_

#include <filesystem>
#include <optional>
#include <string>

#include "porting/cc/command_line.h"
#include "porting/cc/compiler.h"
#include "porting/cc/sources.h"

namespace cc {

// Each function returns nothing if the source has errors, which have then been printed.
class Translation {
 public:
  // `folder` is its own, for the files that it makes.
  Translation(const CommandLine& line, const Argument& source, const Compiler& compiler,
              std::filesystem::path folder);

  // The rule for make, in terms of the original files.
  std::optional<std::string> dependencies();

  // The output of -E.
  std::optional<std::string> preprocessed();

  // What stands for the source in the compiler's command.
  std::optional<Words> arguments();

 private:
  std::optional<std::string> run_preprocessor(const Words& options);
  // Lays out structures and applies functions' attributes, which takes preprocessed text.
  std::optional<std::string> second_step(const std::string& text);
  [[nodiscard]] bool is_preprocessed() const { return source_.language.ends_with("cpp-output"); }

  const CommandLine& line_;
  const Argument& source_;
  const Compiler& compiler_;
  std::filesystem::path folder_;
  std::string name_;
  Rewritten rewritten_;
};

}  // namespace cc

#endif  // PORTING_CC_TRANSLATION_H_

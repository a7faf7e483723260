// Gives a program the Guardian procedures that it asks for, and leaves it the names that it uses
// for itself.

#ifndef PORTING_CC_PROCEDURE_NAMES_H_
#define PORTING_CC_PROCEDURE_NAMES_H_

#include <filesystem>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "porting/cc/tokens.h"

namespace cc {

class ProcedureNames {
 public:
  // Reads the names from <cextdecs.h>.
  explicit ProcedureNames(const std::filesystem::path& cextdecs);

  // A list may name procedures that are unknown here, which the program may then supply.
  void add(const std::vector<std::string>& sections);

  // If the token defines or declares a procedure's name as the program's own, returns the lines
  // that must go before it. They are directives, so that a claim in skipped text has no effect.
  std::string claim(std::span<const Token> tokens, std::size_t index);

  [[nodiscard]] bool has_claims() const { return !claimed_.empty(); }

  // What stands for an #include of <cextdecs.h> with these sections, or with no list.
  [[nodiscard]] std::string inclusion(const std::vector<std::string>& sections) const;

 private:
  std::set<std::string, std::less<>> names_;
  std::set<std::string> sections_;
  std::set<std::string> claimed_;
  std::set<std::string, std::less<>> macros_;  // The program's.
};

}  // namespace cc

#endif  // PORTING_CC_PROCEDURE_NAMES_H_

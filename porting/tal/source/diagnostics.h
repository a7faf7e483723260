// Errors and warnings, each with its line, a caret, and the ?SOURCEs and DEFINEs that led there.

#ifndef PORTING_TAL_SOURCE_DIAGNOSTICS_H_
#define PORTING_TAL_SOURCE_DIAGNOSTICS_H_

#include <ostream>
#include <string>
#include <string_view>
#include <type_traits>

#include "porting/tal/source/location.h"

namespace talc {

template <class... Parts>
std::string join(const Parts&... parts) {
  std::string text;
  [[maybe_unused]] const auto add = [&]<class Part>(const Part& part) {
    if constexpr (std::is_arithmetic_v<Part> && !std::is_same_v<Part, char>) {
      text += std::to_string(part);
    } else {
      text += part;
    }
  };
  (add(parts), ...);
  return text;
}

// Abandons one statement or declaration. An empty message has been given already.
struct SourceError {
  Location where;
  std::string message;
};

// Abandons the unit. Its message has been given.
struct Abandoned {};

template <class... Parts>
[[noreturn]] void fail(const Location& where, const Parts&... parts) {
  throw SourceError{where, join(parts...)};
}

class Diagnostics {
 public:
  explicit Diagnostics(std::ostream& out) : out_(out) {}

  // Throws Abandoned after too many.
  void error(const Location& where, std::string_view message);
  void warning(const Location& where, std::string_view message);
  [[noreturn]] void fatal(const Location& where, std::string_view message);

  [[nodiscard]] bool failed() const { return errors_ > 0; }

 private:
  void report(const Location& where, std::string_view kind, std::string_view message);

  std::ostream& out_;
  int errors_ = 0;
  int warnings_ = 0;
};

}  // namespace talc

#endif  // PORTING_TAL_SOURCE_DIAGNOSTICS_H_

// MAP DEFINEs: other names for files, such as =ORDERS.
//
// They are kept in an environment variable, so every child inherits them. It has a line
// =NAME=FILE for each.

#ifndef PORTING_GUARDIAN_DEVICES_DEFINES_H_
#define PORTING_GUARDIAN_DEVICES_DEFINES_H_

#include <algorithm>
#include <optional>
#include <string>
#include <string_view>

#include "porting/guardian/messaging/environment.h"
#include "porting/guardian/protocol/ascii.h"

namespace guardian {

constexpr const char* kDefinesVariable = "GUARDIAN_DEFINES";

// The file that a DEFINE stands for. The name has its =, and any case. The last of a name counts.
inline std::optional<std::string> find_define(std::string_view name) {
  const char* all = environment(kDefinesVariable);
  const std::string start = ascii::upshifted(name) + '=';
  std::optional<std::string> file;
  for (std::string_view rest = all != nullptr ? all : ""; !rest.empty();) {
    const std::string_view line = rest.substr(0, rest.find('\n'));
    rest.remove_prefix(std::min(line.size() + 1, rest.size()));
    if (ascii::upshifted(line).starts_with(start)) file = line.substr(start.size());
  }
  return file;
}

}  // namespace guardian

#endif  // PORTING_GUARDIAN_DEVICES_DEFINES_H_

// MAP DEFINEs: other names for files, such as =ORDERS.
//
// They are kept in an environment variable, so every child inherits them. It has a line
// =NAME=FILE for each.

#ifndef PORTING_GUARDIAN_DEVICES_DEFINES_H_
#define PORTING_GUARDIAN_DEVICES_DEFINES_H_

#include <strings.h>

#include <algorithm>
#include <optional>
#include <string>
#include <string_view>

#include "porting/guardian/messaging/environment.h"

namespace guardian {

constexpr const char* kDefinesVariable = "GUARDIAN_DEFINES";

// The file that a DEFINE stands for. The name has its =, and any case. The last of a name counts.
inline std::optional<std::string> find_define(std::string_view name) {
  const char* all = environment(kDefinesVariable);
  std::optional<std::string> file;
  for (std::string_view rest = all != nullptr ? all : ""; !rest.empty();) {
    const std::string_view line = rest.substr(0, rest.find('\n'));
    rest.remove_prefix(std::min(line.size() + 1, rest.size()));
    if (line.find('=', 1) == name.size() &&
        strncasecmp(line.data(), name.data(), name.size()) == 0) {
      file = line.substr(name.size() + 1);
    }
  }
  return file;
}

}  // namespace guardian

#endif  // PORTING_GUARDIAN_DEVICES_DEFINES_H_

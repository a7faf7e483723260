// The home terminal, which is standard input and output, and the operator log $0, which is standard
// error.

#ifndef PORTING_GUARDIAN_DEVICES_TERMINAL_H_
#define PORTING_GUARDIAN_DEVICES_TERMINAL_H_

#include <string_view>

#include "porting/guardian/messaging/file_kinds.h"

namespace guardian {

// A reserved name, so no process has it.
constexpr std::string_view kHomeTerminal = "$ZTTY";
constexpr std::string_view kOperatorLog = "$0";

FileKind::Open open_terminal;

}  // namespace guardian

#endif  // PORTING_GUARDIAN_DEVICES_TERMINAL_H_

// Which messages belong to the startup sequence, and where their numbers are.

#ifndef PORTING_GUARDIAN_PROTOCOL_STARTUP_ORDER_H_
#define PORTING_GUARDIAN_PROTOCOL_STARTUP_ORDER_H_

#include <cstddef>
#include <cstring>
#include <span>
#include <string_view>

#include "porting/guardian/protocol/byte_order.h"

namespace guardian {

enum StartupCode : short {
  kNotOfStartup = 0,
  kStartupCode = -1,
  kAssignCode = -2,
  kParamCode = -3
};

// Of a message in host order. It must have a length that its kind can have.
inline StartupCode startup_code(std::string_view message) {
  short code = 0;
  if (message.size() >= sizeof(code)) std::memcpy(&code, message.data(), sizeof(code));
  const auto has = [&](std::size_t least, std::size_t most) {
    return message.size() >= least && message.size() <= most;
  };
  const bool fits = (code == kStartupCode && has(66, 596)) ||
                    (code == kAssignCode && has(108, 108)) || (code == kParamCode && has(4, 1028));
  return fits ? static_cast<StartupCode>(code) : kNotOfStartup;
}

constexpr Layout startup_layout(StartupCode code) {
  constexpr Layout kAssignLayout =
      "2"
      "1111111111111111111111111111111111111111111111111111111111111111"
      "4"
      "111111111111111111111111"
      "2222222";
  return code == kAssignCode ? kAssignLayout : code == kParamCode ? "22" : "2";
}

// Puts an ASSIGN or PARAM message in host order; its first word tells which order it has. Returns
// its layout, or an empty one for any other message, which it leaves alone.
inline Layout adopt_assign_or_param(std::span<char> message) {
  const std::string_view text(message.data(), message.size());
  reorder(message.data(), message.size(), "2");
  const StartupCode if_big_endian = startup_code(text);
  reorder(message.data(), message.size(), "2");
  if (if_big_endian < kStartupCode) {
    reorder(message.data(), message.size(), startup_layout(if_big_endian));
  }
  const StartupCode code = startup_code(text);
  return code < kStartupCode ? startup_layout(code) : Layout();
}

}  // namespace guardian

#endif  // PORTING_GUARDIAN_PROTOCOL_STARTUP_ORDER_H_

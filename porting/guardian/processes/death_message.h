// The messages that report the end of a process: -101, and the C-series -5 and -6.

#ifndef PORTING_GUARDIAN_PROCESSES_DEATH_MESSAGE_H_
#define PORTING_GUARDIAN_PROCESSES_DEATH_MESSAGE_H_

#include <cstdint>
#include <optional>
#include <string>

#include "porting/guardian/messaging/message.h"
#include "porting/guardian/processes/keeper.h"

namespace guardian {

constexpr short kOldStopMessage = -5;
constexpr short kOldAbendMessage = -6;

struct Deceased {
  std::uint64_t sequence = 0;
  std::string name;
  short jobid = 0;
};

Notice death_notice(const Deceased& process, const Report& end,
                    const std::optional<Stop>& last_words);

}  // namespace guardian

#endif  // PORTING_GUARDIAN_PROCESSES_DEATH_MESSAGE_H_

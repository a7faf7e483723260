// This process's own startup sequence.

#ifndef PORTING_GUARDIAN_PROCESSES_STARTUP_H_
#define PORTING_GUARDIAN_PROCESSES_STARTUP_H_

#include <cstdint>
#include <string>
#include <string_view>

#include "porting/guardian/processes/startup_messages.h"

namespace guardian {

struct StartupWishes {
  bool wants_assigns_and_params = true;
  std::int32_t centiseconds = -1;  // For each message; or for as long as the creator lives.
};

// A process that Guardian created reads the sequence from $RECEIVE, at the first call. Any other
// makes one from its arguments and environment. If neither can be done, `problem` says why.
struct OwnStartup : Startup {
  std::string problem{};
};

const OwnStartup& own_startup(const StartupWishes& wishes = {});

// Sets an environment variable that the process's children are not to inherit.
void set_from_startup(std::string_view name, std::string_view value);
bool is_from_startup(std::string_view name);

}  // namespace guardian

#endif  // PORTING_GUARDIAN_PROCESSES_STARTUP_H_

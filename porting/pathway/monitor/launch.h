// Turning a class's definition into a process, and its end into words.

#ifndef PORTING_PATHWAY_MONITOR_LAUNCH_H_
#define PORTING_PATHWAY_MONITOR_LAUNCH_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "porting/guardian/processes/creation.h"
#include "porting/guardian/processes/startup_messages.h"
#include "porting/pathway/definition/definition.h"

namespace pathway {

// Creates the class's process with that index, which dies if the monitor does. Throws why it
// cannot.
guardian::Creation launch_server(guardian::Process& process, const Definition& definition,
                                 std::size_t index);

// What that process is to be sent. Nothing for PROCESSTYPE OSS.
std::optional<guardian::Startup> startup_of(const Definition& definition, std::size_t index);

struct Ending {
  std::uint64_t sequence;
  bool is_abnormal;
  std::string cause;
};

// From system message -101.
Ending ending_of(std::string_view message);

}  // namespace pathway

#endif  // PORTING_PATHWAY_MONITOR_LAUNCH_H_

// The monitor: PATHMON and its one link manager, in one process.

#ifndef PORTING_PATHWAY_MONITOR_MONITOR_H_
#define PORTING_PATHWAY_MONITOR_MONITOR_H_

#include <string>

namespace pathway {

// Takes the name, and serves until a shutdown ends the process. One that is `on_demand` also ends
// if it has been told nothing, and has no opener. Throws if it cannot start.
[[noreturn]] void run_monitor(const std::string& name, bool on_demand);

}  // namespace pathway

#endif  // PORTING_PATHWAY_MONITOR_MONITOR_H_

// What STATUS and INFO print.

#ifndef PORTING_PATHWAY_MONITOR_REPORTS_H_
#define PORTING_PATHWAY_MONITOR_REPORTS_H_

#include <memory>
#include <ostream>
#include <vector>

#include "porting/pathway/monitor/system.h"

namespace pathway {

using Selection = std::vector<std::shared_ptr<ServerClass>>;

// A row for each class, and with `detail` another table with a row for each process.
void print_status(std::ostream& out, const Selection& classes, bool detail);
void print_pathway_status(std::ostream& out, const System& system);
void print_monitor_status(std::ostream& out, const System& system);

void print_info(std::ostream& out, const Selection& classes, bool as_commands);
void print_pathway_info(std::ostream& out, const System& system, bool as_commands);

}  // namespace pathway

#endif  // PORTING_PATHWAY_MONITOR_REPORTS_H_

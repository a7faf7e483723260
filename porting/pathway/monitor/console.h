// The operator's commands, as the monitor runs them. Each has a thread, and may wait.

#ifndef PORTING_PATHWAY_MONITOR_CONSOLE_H_
#define PORTING_PATHWAY_MONITOR_CONSOLE_H_

#include <ostream>

#include "porting/commands/command.h"
#include "porting/pathway/monitor/link_manager.h"
#include "porting/pathway/monitor/reports.h"

namespace pathway {

class Console {
 public:
  Console(System& system, LinkManager& links) : system_(system), links_(links) {}

  // Throws why the command failed.
  void run(commands::Command& command, std::ostream& out);

  // Returns when the last server has ended.
  void shut_down(bool at_once);
  [[nodiscard]] bool has_shut_down() const { return has_shut_down_; }

 private:
  using Command = commands::Command;

  void set(Command& command, std::ostream& out);
  void add(Command& command, std::ostream& out);
  void alter(Command& command, std::ostream& out);
  void remove(Command& command, std::ostream& out);
  void start(Command& command, std::ostream& out);
  void freeze(Command& command, std::ostream& out);
  void thaw(Command& command, std::ostream& out);
  void stop(Command& command, std::ostream& out);
  void status(Command& command, std::ostream& out);
  void info(Command& command, std::ostream& out);
  void shutdown(Command& command, std::ostream& out);
  void shutdown2(Command& command, std::ostream& out);

  void start_pathway(Command& command);
  [[nodiscard]] std::shared_ptr<ServerClass> find(const std::string& name) const;
  [[nodiscard]] Selection all_classes() const;
  Selection select(Command& command) const;

  System& system_;
  LinkManager& links_;
  bool has_shut_down_ = false;
};

}  // namespace pathway

#endif  // PORTING_PATHWAY_MONITOR_CONSOLE_H_

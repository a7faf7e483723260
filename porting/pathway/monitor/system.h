// A Pathway as its operator has defined it: its limits, its server classes and its state.
//
// The definitions are kept in a control file, as the commands that would make them again.

#ifndef PORTING_PATHWAY_MONITOR_SYSTEM_H_
#define PORTING_PATHWAY_MONITOR_SYSTEM_H_

#include <map>
#include <memory>
#include <string>

#include "porting/pathway/monitor/server_class.h"

namespace pathway {

class System {
 public:
  enum class State { kStarting, kRunning, kShuttingDown };
  using Classes = std::map<std::string, std::shared_ptr<ServerClass>, std::less<>>;

  System(guardian::Process& process, std::string name);

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] const std::string& control_file() const { return control_file_; }
  [[nodiscard]] State state() const { return state_; }
  [[nodiscard]] const Definition& limits() const { return limits_; }
  [[nodiscard]] const Classes& classes() const { return classes_; }
  [[nodiscard]] bool admits_sends() const { return admits_sends_; }

  // These throw why they cannot, and then change nothing.
  void set_limits(commands::Command& attributes);
  void start_cold(bool overwrites);
  void start_cool();
  void define(const std::string& name, const Definition& definition);  // Or defines it anew.
  void remove(const std::string& name);
  void require_running() const;

  // Refuses new sends from now on.
  void begin_shutdown() { state_ = State::kShuttingDown; }

 private:
  void require_starting() const;
  void add(Classes& classes, const std::string& name, const Definition& definition) const;
  void save(const Classes& classes) const;
  void run();

  guardian::Process& process_;
  const std::string name_;
  const std::string control_file_;
  State state_ = State::kStarting;
  bool admits_sends_ = true;
  Definition limits_ = Definition::of_pathway();
  Classes classes_;
};

// The path of a monitor's "pathctl" or "pathlog", in the default subvolume's folder. It makes that
// folder, or throws.
std::string monitor_file(const std::string& kind, const std::string& monitor);

}  // namespace pathway

#endif  // PORTING_PATHWAY_MONITOR_SYSTEM_H_

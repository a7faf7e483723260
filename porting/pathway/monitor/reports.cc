#include "porting/pathway/monitor/reports.h"

#include <unistd.h>

#include <filesystem>

#include "porting/commands/table.h"

namespace pathway {

namespace {

using commands::print_table;
using commands::Table;
using std::to_string;

struct Totals {
  void add(const ServerClass& server_class) {
    busy += server_class.links_in_use();
    waiting += server_class.waiting();
    for (const ServerClass::Slot& slot : server_class.slots()) {
      if (!slot.server) continue;
      ++processes;
      links += slot.server->links;
    }
  }

  std::size_t processes = 0;
  std::size_t links = 0;
  std::size_t busy = 0;
  std::size_t waiting = 0;
};

const char* state_of(const ServerClass& server_class) {
  if (!server_class.is_frozen) return "THAWED";
  return server_class.is_in_use() ? "FREEZE-PENDING" : "FROZEN";
}

const char* state_of(const System& system) {
  constexpr const char* kNames[] = {"STARTING", "RUNNING", "SHUTTING-DOWN"};
  return kNames[static_cast<int>(system.state())];
}

void add_processes(Table& table, const ServerClass& server_class) {
  constexpr const char* kStates[] = {"STARTING", "RUNNING", "PENDING"};
  std::size_t index = 0;
  for (const ServerClass::Slot& slot : server_class.slots()) {
    const auto& server = slot.server;
    const bool is_static = index++ < server_class.static_count();
    if (!server && !is_static && slot.last_end.empty()) continue;
    table.push_back({server_class.name(), server ? server->name : "-",
                     server ? to_string(guardian::pid_in(server->sequence)) : "-",
                     is_static ? "STATIC" : "DYNAMIC", server ? kStates[server->state] : "STOPPED",
                     to_string(server ? server->links : 0),
                     to_string(server ? server->requests : 0), to_string(slot.restarts),
                     slot.last_end});
  }
}

void print_settings(std::ostream& out, const Definition& definition, const std::string& object,
                    bool as_commands) {
  Table table = definition.rows();
  if (as_commands) {
    for (const auto& row : table) out << "SET " << object << ' ' << row[0] << ' ' << row[1] << '\n';
    return;
  }
  for (auto& row : table) row[0] = std::string("  ").append(row[0]);
  print_table(out, table);
}

}  // namespace

void print_status(std::ostream& out, const Selection& classes, bool detail) {
  Table summary = {{"SERVER", "STATE", "RUNNING", "MAXSERVERS", "LINKS", "BUSY", "WAITING"}};
  Table processes = {
      {"SERVER", "PROCESS", "PID", "KIND", "STATE", "LINKS", "REQUESTS", "RESTARTS", "LAST END"}};
  for (const auto& each : classes) {
    Totals totals;
    totals.add(*each);
    summary.push_back({each->name(), state_of(*each), to_string(totals.processes),
                       to_string(each->slots().size()), to_string(totals.links),
                       to_string(totals.busy), to_string(totals.waiting)});
    add_processes(processes, *each);
  }
  print_table(out, summary);
  if (detail) print_table(out << '\n', processes);
}

void print_pathway_status(std::ostream& out, const System& system) {
  Totals totals;
  for (const auto& [name, each] : system.classes()) totals.add(*each);
  print_table(out, {{"PATHWAY", "STATE", "CLASSES", "PROCESSES", "LINKS", "BUSY", "WAITING"},
                    {system.name(), state_of(system), to_string(system.classes().size()),
                     to_string(totals.processes), to_string(totals.links), to_string(totals.busy),
                     to_string(totals.waiting)}});
}

void print_monitor_status(std::ostream& out, const System& system) {
  std::error_code unknown;
  print_table(out, {{"PATHMON", system.name()},
                    {"STATE", state_of(system)},
                    {"PID", to_string(getpid())},
                    {"PATHCTL", system.control_file()},
                    {"LOG", std::filesystem::read_symlink("/proc/self/fd/2", unknown).string()}});
}

void print_info(std::ostream& out, const Selection& classes, bool as_commands) {
  for (const auto& each : classes) {
    if (each != classes.front()) out << '\n';
    out << (as_commands ? "RESET SERVER" : "SERVER " + each->name()) << '\n';
    print_settings(out, each->definition(), "SERVER", as_commands);
    if (as_commands) out << "ADD SERVER " << each->name() << '\n';
  }
}

void print_pathway_info(std::ostream& out, const System& system, bool as_commands) {
  if (!as_commands) out << "PATHWAY " << system.name() << '\n';
  print_settings(out, system.limits(), "PATHWAY", as_commands);
}

}  // namespace pathway

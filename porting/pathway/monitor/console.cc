#include "porting/pathway/monitor/console.h"

#include <algorithm>

#include "porting/pathway/monitor/log.h"

namespace pathway {

using commands::Command;
using commands::Error;
using guardian::time_now;

namespace {

// How long START and STOP wait for the processes, before they leave them to it.
constexpr Time kPatience = 10 * kSecond;

bool accept_option(Command& command, std::string_view option) {
  if (!command.accept(",")) return false;
  command.expect(option);
  return true;
}

void require_stopped(const ServerClass& server_class) {
  if (server_class.has_servers() || server_class.is_in_use()) {
    throw Error(server_class.name() + " is running: FREEZE it and STOP it first");
  }
}

template <class Action>
void for_each(const Selection& classes, Action action) {
  commands::try_each(classes, [&](const auto& each) { action(*each); });
}

// Waits for a class's static servers to take their startup messages.
void await_start(ServerClass& server_class, Time deadline) {
  const auto is_in = [](const auto& slot, Server::State state) {
    return slot.server && slot.server->state == state;
  };
  const auto& slots = server_class.slots();
  const auto end = slots.begin() + static_cast<std::ptrdiff_t>(server_class.static_count());
  server_class.await(deadline, [&] {
    return std::none_of(slots.begin(), end, [&](const auto& slot) {
      return is_in(slot, Server::kStarting) || is_in(slot, Server::kPending);
    });
  });
  const auto failed =
      std::find_if(slots.begin(), end, [](const auto& slot) { return !slot.server; });
  if (failed != end) throw Error(server_class.name() + " did not start: " + failed->last_end);
}

}  // namespace

void Console::run(Command& command, std::ostream& out) {
  static constexpr struct {
    std::string_view verb;
    void (Console::*run)(Command&, std::ostream&);
  } kVerbs[] = {{"ADD", &Console::add},           {"ALTER", &Console::alter},
                {"DELETE", &Console::remove},     {"FREEZE", &Console::freeze},
                {"INFO", &Console::info},         {"SET", &Console::set},
                {"SHUTDOWN", &Console::shutdown}, {"SHUTDOWN2", &Console::shutdown2},
                {"START", &Console::start},       {"STATUS", &Console::status},
                {"STOP", &Console::stop},         {"THAW", &Console::thaw}};
  for (const auto& each : kVerbs) {
    if (command.accept(each.verb)) return (this->*each.run)(command, out);
  }
  command.fail_expecting("a PATHCOM command");
}

// ---- Naming classes ----

std::shared_ptr<ServerClass> Console::find(const std::string& name) const {
  const auto found = system_.classes().find(name);
  if (found == system_.classes().end()) throw Error("there is no server class " + name);
  return found->second;
}

Selection Console::all_classes() const {
  Selection classes;
  for (const auto& [name, each] : system_.classes()) classes.push_back(each);
  return classes;
}

// [SERVER] name, [SERVER] (name, ...) or SERVER *
Selection Console::select(Command& command) const {
  if (system_.state() == System::State::kStarting) system_.require_running();
  command.accept("SERVER");
  if (command.accept("*")) return all_classes();
  Selection classes;
  command.one_or_list([&] { classes.push_back(find(read_class_name(command))); });
  return classes;
}

// ---- Defining ----

void Console::set(Command& command, std::ostream& /*out*/) {
  command.expect("PATHWAY");
  system_.set_limits(command);
}

void Console::add(Command& command, std::ostream& /*out*/) {
  system_.require_running();
  command.expect("SERVER");
  const std::string name = read_class_name(command);
  if (system_.classes().contains(name)) throw Error("there is a server class " + name + " already");
  Definition definition = Definition::of_server();
  command.expect(",");
  definition.read(command);
  system_.define(name, definition);
}

void Console::alter(Command& command, std::ostream& /*out*/) {
  system_.require_running();
  command.expect("SERVER");
  const std::shared_ptr<ServerClass> server_class = find(read_class_name(command));
  command.expect(",");
  Definition definition = server_class->definition();
  definition.read(command);
  require_stopped(*server_class);
  system_.define(server_class->name(), definition);
}

void Console::remove(Command& command, std::ostream& /*out*/) {
  system_.require_running();
  const Selection classes = select(command);
  command.expect_end();
  for_each(classes, [&](const ServerClass& each) {
    require_stopped(each);
    system_.remove(each.name());
  });
}

// ---- Starting and stopping ----

void Console::start_pathway(Command& command) {
  const bool is_cool = command.accept("COOL");
  if (!is_cool && !command.accept("COLD")) command.fail_expecting("COLD or COOL");
  const bool overwrites = command.accept("!");
  command.expect_end();
  is_cool ? system_.start_cool() : system_.start_cold(overwrites);
}

void Console::start(Command& command, std::ostream& /*out*/) {
  if (command.accept("PATHWAY")) return start_pathway(command);
  const Selection classes = select(command);
  command.expect_end();
  for_each(classes, [&](ServerClass& each) {
    // Either may have changed during the wait for an earlier class.
    system_.require_running();
    if (find(each.name()).get() != &each) throw Error(each.name() + " has just been altered");
    if (each.is_frozen) throw Error(each.name() + " is frozen (1063)");
    each.start();
    await_start(each, time_now() + kPatience);
  });
}

void Console::freeze(Command& command, std::ostream& /*out*/) {
  const Selection classes = select(command);
  command.accept("!");
  const bool waits = accept_option(command, "WAIT");
  command.expect_end();
  for (const auto& each : classes) each->is_frozen = true;
  for (const auto& each : classes) {
    if (waits) each->await(kNever, [&] { return !each->is_frozen || !each->is_in_use(); });
  }
}

void Console::thaw(Command& command, std::ostream& /*out*/) {
  const bool is_all = command.next_is("*") || command.next_is("*", 1);
  const Selection classes = select(command);
  command.expect_end();
  for_each(classes, [&](ServerClass& each) {
    if (!std::exchange(each.is_frozen, false) && !is_all) {
      throw Error(each.name() + " is not frozen (1060)");
    }
  });
}

void Console::stop(Command& command, std::ostream& out) {
  const Selection classes = select(command);
  const bool waits = accept_option(command, "WAIT");
  const Time deadline = time_now() + (waits ? read_time(command).count() * kSecond : kPatience);
  command.expect_end();
  const auto may_stop = [](const ServerClass& each) { return each.is_frozen && !each.is_in_use(); };
  for (const auto& each : classes) {
    if (may_stop(*each)) each->stop();
  }
  for_each(classes, [&](ServerClass& each) {
    if (!each.is_frozen) throw Error(each.name() + " must be frozen first (1062)");
    if (each.is_in_use()) throw Error(each.name() + " is FREEZE-PENDING (1059)");
    if (each.await(deadline, [&] { return !each.has_servers(); })) return;
    const std::string news = each.name() + " has a server that has not stopped at its last close";
    if (waits) throw Error(news);
    out << news << '\n';
  });
}

void Console::shutdown(Command& command, std::ostream& /*out*/) {
  command.accept("!");
  accept_option(command, "WAIT");
  command.expect_end();
  shut_down(false);
}

void Console::shutdown2(Command& command, std::ostream& /*out*/) {
  const bool has_mode = accept_option(command, "MODE");
  const bool at_once = has_mode && command.accept("IMMEDIATE");
  if (has_mode && !at_once && !command.accept("ORDERLY") && !command.accept("ABORT")) {
    command.fail_expecting("ORDERLY, ABORT or IMMEDIATE");
  }
  command.expect_end();
  shut_down(at_once);
}

void Console::shut_down(bool at_once) {
  log_line(system_.name() + (at_once ? ": shutting down at once" : ": shutting down"));
  system_.begin_shutdown();
  links_.abort_all_dialogs();
  const Selection classes = all_classes();
  for (const auto& each : classes) {
    if (at_once) each->kill();
  }
  for (const auto& each : classes) each->await(kNever, [&] { return !each->is_in_use(); });
  for (const auto& each : classes) each->stop();
  for (const auto& each : classes) {
    const auto has_stopped = [&] { return !each->has_servers(); };
    if (each->await(time_now() + kPatience, has_stopped)) continue;
    log_line(each->name() + ": a server has not stopped at its last close; " +
             "SHUTDOWN2, MODE IMMEDIATE would kill it");
    each->await(kNever, has_stopped);
  }
  has_shut_down_ = true;
}

// ---- Reporting ----

void Console::status(Command& command, std::ostream& out) {
  if (command.accept("PATHWAY")) {
    print_pathway_status(out, system_);
  } else if (command.accept("PATHMON")) {
    print_monitor_status(out, system_);
  } else {
    const Selection classes = select(command);
    print_status(out, classes, accept_option(command, "DETAIL"));
  }
  command.expect_end();
}

void Console::info(Command& command, std::ostream& out) {
  if (command.accept("PATHWAY")) {
    print_pathway_info(out, system_, accept_option(command, "OBEYFORM"));
  } else {
    const Selection classes = select(command);
    print_info(out, classes, accept_option(command, "OBEYFORM"));
  }
  command.expect_end();
}

}  // namespace pathway

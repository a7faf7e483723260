// nonstop-pathcom. It keeps the working set of SET SERVER, and completes the names of files. Every
// other command is the monitor's to run.

#include <cstdlib>
#include <iostream>
#include <optional>
#include <sstream>

#include "porting/commands/interpreter.h"
#include "porting/driver/command.h"
#include "porting/guardian/messaging/process.h"
#include "porting/guardian/utilities/file_name.h"
#include "porting/pathway/definition/definition.h"
#include "porting/pathway/monitor/monitor.h"
#include "porting/pathway/pathcom/connection.h"

namespace pathway {

namespace {

using commands::Command;
using commands::Error;

constexpr std::string_view kHelp = R"(usage: nonstop-pathcom '$PM' [COMMAND]
       nonstop-pathcom --monitor '$PM'

Runs PATHCOM commands on the Pathway monitor $PM, and starts that if no process has the name.
With no COMMAND it reads standard input.

  SET PATHWAY attribute, ...          START PATHWAY COLD [!] | COOL
  SET SERVER attribute, ...           RESET SERVER [attribute, ...]
  ADD SERVER name [, attribute]...    ALTER SERVER name, attribute, ...
  START classes                       FREEZE classes [, WAIT]
  STOP classes [, WAIT time]          THAW classes
  DELETE classes                      SHUTDOWN2 [, MODE ORDERLY | ABORT | IMMEDIATE]
  STATUS classes [, DETAIL]           STATUS PATHWAY | PATHMON
  INFO classes [, OBEYFORM]           INFO PATHWAY
  ERRORS n    OBEY file    OPEN $PM    CMDVOL $VOL.SUB    EXIT

`classes` is a name, a list of names in parentheses, or SERVER *.

  --monitor   Be the monitor, in the foreground, with standard error as the log
  --help      Print this
  --version   Print the version

The exit status is 1 if a command failed, and 2 if the command line is wrong.
)";

// The rest of the command, as text that gives the same tokens again.
std::string take_rest(Command& command) {
  std::string text;
  while (const commands::Token* token = command.peek()) {
    const bool is_mark = token->kind == commands::Token::kMark;
    const std::string word = is_mark ? token->text : command.text("a word");
    if (is_mark) command.expect(word);
    text.append(" ").append(is_mark ? word : spelled(word));
  }
  return text;
}

class Pathcom {
 public:
  explicit Pathcom(std::string monitor) : monitor_(std::move(monitor)) {}

  int run(const driver::Words& words) { return interpreter_.run(words); }

 private:
  void handle(Command& command);
  void define(const std::string& verb, Definition definition, Command& command);
  Definition definition_of(const std::string& name);

  // The monitor is not started for a command that does not need it.
  Connection& connection() { return connection_ ? *connection_ : connection_.emplace(monitor_); }

  std::string monitor_;
  std::optional<Connection> connection_;
  Definition working_set_ = Definition::of_server();
  const Definition::Finder like_ = [this](const std::string& name) { return definition_of(name); };
  commands::Interpreter interpreter_{"nonstop-pathcom", commands::Comments::kPathcom, "=",
                                     [this](Command& command) { handle(command); }};
};

void Pathcom::handle(Command& command) {
  if (command.accept("ERRORS")) {
    const std::int64_t count = command.at_end() ? -1 : command.number("a number", -1, INT16_MAX);
    command.expect_end();
    interpreter_.allow_errors(count < 0 ? INT64_MAX : count);
  } else if (command.accept("OPEN")) {
    const std::string name = monitor_name(command.text("a monitor's name"));
    command.expect_end();
    monitor_ = name;
    connection_.reset();
  } else if (command.accept("CMDVOL")) {
    const std::string subvolume = command.text("a subvolume");
    command.expect_end();
    commands::set_default_subvolume(subvolume);
  } else if (command.accept("RESET")) {
    command.expect("SERVER");
    working_set_.reset(command);
  } else if (command.accept("SET")) {
    if (command.accept("SERVER")) return working_set_.read(command, like_);
    if (!command.accept("PATHWAY")) command.fail_expecting("SERVER or PATHWAY");
    Definition limits = Definition::of_pathway();
    limits.read(command);
    std::cout << connection().ask("SET PATHWAY " + limits.text());
  } else if (command.accept("ADD")) {
    define("ADD", working_set_, command);
  } else if (command.accept("ALTER")) {
    define("ALTER", Definition::of_server(), command);
  } else {
    const bool is_shutdown = command.next_is("SHUTDOWN") || command.next_is("SHUTDOWN2");
    std::cout << connection().ask(take_rest(command));
    if (!is_shutdown) return;
    connection().await_end();
    connection_.reset();
  }
}

void Pathcom::define(const std::string& verb, Definition definition, Command& command) {
  if (!command.accept("SERVER")) command.fail_expecting("SERVER, the only kind of object here");
  const std::string name = read_class_name(command);
  if (verb == "ALTER" || !command.at_end()) {
    command.expect(",");
    definition.read(command, like_);
  }
  if (verb == "ADD" && definition.word("VOLUME").empty()) {
    Command volume = command_of("VOLUME " + commands::default_subvolume().text());
    definition.read(volume);
  }
  std::cout << connection().ask(verb + " SERVER " + name + ", " + definition.text());
}

Definition Pathcom::definition_of(const std::string& name) {
  std::istringstream lines(connection().ask("INFO SERVER " + name + ", OBEYFORM"));
  commands::Reader reader(lines, commands::Comments::kPathcom);
  Definition definition = Definition::of_server();
  while (std::optional<Command> line = reader.next()) {
    if (line->accept("SET") && line->accept("SERVER")) definition.read(*line);
  }
  return definition;
}

int run(const driver::Words& words) {
  const bool on_demand = !words.empty() && words[0] == kOnDemandOption;
  const bool is_monitor = on_demand || (!words.empty() && words[0] == "--monitor");
  const auto name = words.begin() + (is_monitor ? 1 : 0);
  if (name == words.end()) throw driver::UsageError("no monitor is named");
  if (name->starts_with('-')) throw driver::UsageError("there is no option " + *name);
  if (is_monitor && name + 1 != words.end()) throw driver::UsageError("a monitor takes no command");
  std::string monitor;
  try {
    monitor = monitor_name(*name);
  } catch (const Error& error) {
    throw driver::UsageError(error.what());
  }
  // A name in the environment is some other program's.
  guardian::enter("PATHCOM").own_name.release();
  unsetenv("GUARDIAN_NAME");
  if (is_monitor) run_monitor(monitor, on_demand);
  return Pathcom(monitor).run({name + 1, words.end()});
}

}  // namespace

}  // namespace pathway

int main(int argc, char** argv) {
  return driver::run_command("nonstop-pathcom", pathway::kHelp, argc, argv, pathway::run);
}

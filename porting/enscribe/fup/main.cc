// nonstop-fup: NonStop's File Utility Program.

#include <iostream>
#include <limits>

#include "porting/driver/command.h"
#include "porting/enscribe/client/catalog.h"
#include "porting/enscribe/fup/commands.h"

namespace enscribe::fup {

namespace {

constexpr std::string_view kHelp = R"(usage: nonstop-fup [COMMAND]

Runs a command on the Enscribe files in GUARDIAN_ROOT. With none, it reads standard input.

  SET param, ...  RESET [name, ...]  SHOW    The parameters of later files
  CREATE file [, param]...                   Make a file and its key files
  ALTER file, param, ...                     Change its code, auditing or alternate keys
  PURGE [!] files [!]                        Remove files; with a ! it does not ask
  PURGEDATA files                            Empty them
  INFO [files] [, DETAIL]                    List them
  COPY in [, out [, option]...]              Add records to a file, or print them
  LOAD in, out [, option]...                 Replace a file's records
  LOADALTFILE n, file                        Rebuild a key file
  LISTLOCKS [files]                          Who holds locks, and who waits
  ABORT TRANSACTION id                       End a transaction that LISTLOCKS shows
  BACKUP folder                              Copy all files as of one moment, while servers run
  ALLOW n ERRORS  OBEY file  VOLUME $v.s  HELP  EXIT

  files   A name, a pattern with * and ?, or a list in parentheses
  in out  A Guardian name, or a Linux path, which needs a /
  param   TYPE U|R|E|K, CODE n, FORMAT n, LIKE file, REC n, BLOCK n, KEYLEN n, KEYOFF n,
          EXT (n, n), MAXEXTENTS n, [NO] AUDIT, ODDUNSTR, ALTFILE (n, file), [NO] ALTCREATE,
          ALTKEY ("cc", KEYLEN n, KEYOFF n, FILE n, UNIQUE, NULL c, INSERTIONORDER)
  option  FIRST n, COUNT n, RECIN n, RECOUT n, PAD c, TRIM c, VARIN, VAROUT, NO COMPACT, SHARE,
          HEX, SORTED, EMPTYOK

The exit status is 0, 1 if a command failed, or 2 for bad usage.
)";

constexpr std::int64_t kNoLimit = std::numeric_limits<std::int64_t>::max();

// The parameters change only if the whole command is right.
void change(Parameters& parameters, void (Parameters::*step)(Command&), Command& command) {
  Parameters changed = parameters;
  do {
    (changed.*step)(command);
  } while (command.accept(","));
  command.expect_end();
  parameters = changed;
}

void allow(Command& command, commands::Interpreter& interpreter) {
  std::optional<std::int64_t> errors;
  do {
    const bool is_counted =
        !command.next_is("ERRORS") && !command.next_is("SEVERE") && !command.next_is("WARNINGS");
    const std::int64_t count = is_counted ? command.number("a count", 0, 32767) : kNoLimit;
    if (command.accept("WARNINGS")) continue;  // None ends a run.
    command.accept("SEVERE");
    if (!command.accept("ERROR")) command.expect("ERRORS");
    errors = count;
  } while (command.accept(","));
  command.expect_end();
  if (errors) interpreter.allow_errors(*errors);
}

void abort_by_operator(Command& command) {
  command.expect("TRANSACTION");
  const std::int64_t id = command.number("a transaction's number", 1, kNoLimit);
  command.expect_end();
  check(abort_transaction(id), "abort transaction", std::to_string(id));
  std::cout << "Aborted " << id << '\n';
}

std::string take_last(Command& command, std::string_view what) {
  std::string text = command.text(what);
  command.expect_end();
  return text;
}

void backup(Command& command) {
  const std::string folder = take_last(command, "a Linux folder");
  if (folder.find('/') == std::string::npos) {
    throw Failure("a Linux folder needs a /, as in ./backup");
  }
  check(back_up(folder), "back up to", commands::quote(folder));
  std::cout << "Backed up to " << folder << '\n';
}

void execute(Command& command, Parameters& parameters, commands::Interpreter& interpreter) {
  if (command.accept("SET")) return change(parameters, &Parameters::set, command);
  if (command.accept("CREATE")) return create(command, parameters);
  if (command.accept("ALTER")) return alter(command);
  if (command.accept("PURGE")) return purge(command, interpreter);
  if (command.accept("PURGEDATA")) return purge_data(command);
  if (command.accept("INFO")) return info(command);
  if (command.accept("COPY")) return copy(command);
  if (command.accept("LOAD")) return load(command);
  if (command.accept("LOADALTFILE")) return load_alternate_file(command);
  if (command.accept("LISTLOCKS")) return show_locks(command);
  if (command.accept("ABORT")) return abort_by_operator(command);
  if (command.accept("BACKUP")) return backup(command);
  if (command.accept("ALLOW")) return allow(command, interpreter);
  if (command.accept("RESET")) {
    if (!command.at_end()) return change(parameters, &Parameters::reset, command);
    parameters = {};
  } else if (command.accept("SHOW")) {
    for (const std::string& text : parameters.texts()) std::cout << "SET " << text << '\n';
  } else if (command.accept("VOLUME")) {
    commands::set_default_subvolume(take_last(command, "a volume or subvolume"));
  } else if (command.accept("HELP")) {
    std::cout << kHelp;
  } else {
    throw Failure("there is no command " + commands::quote(command.peek()->text));
  }
}

int run(const driver::Words& words) {
  if (!words.empty() && words[0].starts_with('-')) {
    throw driver::UsageError("there is no option " + words[0]);
  }
  Parameters parameters;
  commands::Interpreter interpreter(
      "nonstop-fup", commands::Comments::kFup, "-",
      [&](Command& command) { execute(command, parameters, interpreter); });
  return interpreter.run(words);
}

}  // namespace

}  // namespace enscribe::fup

int main(int argc, char** argv) {
  return driver::run_command("nonstop-fup", enscribe::fup::kHelp, argc, argv, enscribe::fup::run);
}

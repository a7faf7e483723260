// Runs the commands of FUP or PATHCOM, from a command line, standard input and OBEY files.
//
//   Interpreter interpreter("nonstop-fup", Comments::kFup, "-", [&](Command& command) { ... });
//   return interpreter.run(arguments);
//
// It runs OBEY and EXIT itself. The handler gets every other command whole, and throws to fail
// it. The failure is reported as "NAME: FILE:LINE: error: CAUSE" and ends the run, unless
// allow_errors lets it pass or the command was typed at a terminal.

#ifndef PORTING_COMMANDS_INTERPRETER_H_
#define PORTING_COMMANDS_INTERPRETER_H_

#include <cstdint>
#include <functional>
#include <istream>
#include <string>
#include <vector>

#include "porting/commands/command.h"
#include "porting/commands/reader.h"
#include "porting/guardian/utilities/file_name.h"

namespace commands {

class Interpreter {
 public:
  using Handler = std::function<void(Command&)>;

  Interpreter(std::string name, Comments comments, std::string prompt, Handler handler);

  // Runs the words, joined by blanks, or standard input if there are none. The result is the exit
  // status: 1 if a command failed, other than at a terminal, or stdout could not be written.
  int run(const std::vector<std::string>& words);

  // From now on, the run goes on after so many failures.
  void allow_errors(std::int64_t count) { errors_allowed_ = count; }

  // Whether standard input is a terminal; and a question there, which Y or YES confirms.
  [[nodiscard]] bool can_ask() const;
  [[nodiscard]] bool confirm(const std::string& question) const;

 private:
  void run_all(std::istream& input, const std::string& source, bool is_typed);
  void run_one(Command& command);
  void obey(const std::string& file);

  std::string name_;
  Comments comments_;
  std::string prompt_;
  Handler handler_;
  std::int64_t errors_allowed_ = 0;
  int depth_ = 0;
  bool has_stopped_ = false;
  bool has_failed_ = false;
  bool has_passed_failure_ = false;
};

// The name itself, or what its MAP DEFINE stands for. Throws if there is no such DEFINE.
std::string resolve_define(const std::string& file);

// The Linux path of a text or program file. A name with a / is one already; any other is a Guardian
// name or a MAP DEFINE. Throws if it is malformed.
std::string linux_path(const std::string& file);

// Throws if GUARDIAN_VOLUME is malformed.
guardian::FileName default_subvolume();

// Makes "$VOL.SUB", "$VOL" or "SUB" the default of this process and its children.
void set_default_subvolume(const std::string& text);

}  // namespace commands

#endif  // PORTING_COMMANDS_INTERPRETER_H_

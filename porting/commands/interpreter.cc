#include "porting/commands/interpreter.h"

#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <fstream>
#include <iostream>
#include <sstream>
#include <system_error>
#include <utility>

#include "porting/guardian/devices/defines.h"
#include "porting/guardian/devices/volumes.h"

namespace commands {

using guardian::FileName;
using guardian::ascii::upshifted;

Interpreter::Interpreter(std::string name, Comments comments, std::string prompt, Handler handler)
    : name_(std::move(name)),
      comments_(comments),
      prompt_(std::move(prompt)),
      handler_(std::move(handler)) {}

int Interpreter::run(const std::vector<std::string>& words) {
  if (words.empty()) {
    run_all(std::cin, "standard input", can_ask());
  } else {
    std::stringstream line;
    for (const std::string& word : words) line << word << ' ';
    run_all(line, "command line", false);
  }
  if (std::cout.flush()) return has_failed_ || has_passed_failure_ ? 1 : 0;
  std::cerr << name_ << ": error: cannot write to standard output\n";
  return 1;
}

bool Interpreter::can_ask() const { return isatty(STDIN_FILENO) != 0; }

bool Interpreter::confirm(const std::string& question) const {
  std::cout << question << ' ' << std::flush;
  const std::string answer = upshifted(Lines(std::cin).next().value_or(""));
  return answer == "Y" || answer == "YES";
}

void Interpreter::run_all(std::istream& input, const std::string& source, bool is_typed) {
  Reader reader(input, comments_, is_typed ? prompt_ : "");
  while (!has_stopped_ && !has_failed_) {
    std::optional<Command> command;
    try {
      command = reader.next();
      if (!command) return;
      run_one(*command);
      std::cout.flush();
    } catch (const std::exception& error) {
      std::cout.flush();
      std::cerr << name_ << ": ";
      if (!is_typed)
        std::cerr << source << ':' << (command ? command->line() : reader.line()) << ": ";
      std::cerr << "error: " << error.what() << '\n';
      has_failed_ = is_typed || errors_allowed_ == 0;
      if (!has_failed_) {
        --errors_allowed_;
        has_passed_failure_ = true;
      }
    }
    // A failure ends the OBEY files, but not the session at a terminal.
    if (is_typed) has_failed_ = has_passed_failure_ = false;
  }
}

void Interpreter::run_one(Command& command) {
  if (command.accept("EXIT")) {
    command.expect_end();
    has_stopped_ = true;
  } else if (command.accept("OBEY")) {
    const std::string file = command.text("a file name");
    command.expect_end();
    obey(file);
  } else {
    handler_(command);
    command.expect_end();
  }
}

void Interpreter::obey(const std::string& file) {
  constexpr int kDeepest = 4;
  if (depth_ == kDeepest) throw Error("OBEY files nest only 4 deep");
  const std::string path = linux_path(file);
  std::ifstream input(path, std::ios::binary);
  if (!input) throw std::system_error(errno, std::generic_category(), "cannot open " + quote(path));
  ++depth_;
  run_all(input, file, false);
  --depth_;
}

std::string resolve_define(const std::string& file) {
  const std::optional<std::string> meant =
      file.starts_with('=') ? guardian::find_define(file) : file;
  if (!meant) throw Error("there is no DEFINE " + quote(file));
  return *meant;
}

std::string linux_path(const std::string& file) {
  std::string meant = resolve_define(file);
  if (meant.find('/') != std::string::npos) return meant;
  const std::optional<guardian::DiskName> name = guardian::resolve_disk_name(meant);
  if (!name) {
    throw Error(quote(meant) + " is not a Guardian file name; a Linux path needs a /, as in ./x");
  }
  return guardian::path_of(*name);
}

FileName default_subvolume() {
  const std::optional<FileName> subvolume = guardian::default_subvolume();
  if (!subvolume) throw Error("GUARDIAN_VOLUME is not $VOLUME.SUBVOL");
  return *subvolume;
}

void set_default_subvolume(const std::string& text) {
  std::optional<FileName> name = guardian::parse_subvolume(upshifted(text));
  const FileName defaults = default_subvolume();
  if (!name || name->kind != FileName::kName || !guardian::is_local(*name) ||
      name->last_level() > FileName::kSubvolume || (*name)[FileName::kSubvolume].starts_with('#')) {
    throw Error(quote(text) + " is not a volume or a subvolume of this node");
  }
  for (const int level : {FileName::kDevice, FileName::kSubvolume}) {
    if ((*name)[level].empty()) (*name)[level] = defaults[level];
  }
  setenv("GUARDIAN_VOLUME", name->text(FileName::kDevice, FileName::kSubvolume).c_str(), 1);
}

}  // namespace commands

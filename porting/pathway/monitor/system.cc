#include "porting/pathway/monitor/system.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <fstream>
#include <system_error>

#include "porting/commands/interpreter.h"
#include "porting/guardian/protocol/ascii.h"
#include "porting/pathway/monitor/log.h"

namespace pathway {

using commands::Command;
using commands::Error;

namespace {

// A reader sees the old text or the new, even after a crash.
void replace_file(const std::string& path, std::string_view text) {
  const std::string draft = path + ".new";
  unlink(draft.c_str());
  const guardian::Descriptor file(
      open(draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR));
  for (ssize_t count = 0; file && count >= 0 && !text.empty();) {
    count = write(file.get(), text.data(), text.size());
    text.remove_prefix(std::max<ssize_t>(count, 0));
  }
  if (text.empty() && fdatasync(file.get()) == 0 && rename(draft.c_str(), path.c_str()) == 0)
    return;
  const int error = errno;
  unlink(draft.c_str());
  throw std::system_error(error, std::generic_category(), "cannot write " + path);
}

}  // namespace

std::string monitor_file(const std::string& kind, const std::string& monitor) {
  // Its name is no Guardian file's, so each monitor can have its own.
  std::string suffix = monitor.substr(1);
  for (char& c : suffix) c = static_cast<char>(guardian::ascii::is_letter(c) ? c | ' ' : c);
  const std::filesystem::path path = commands::linux_path(kind) + '.' + suffix;
  std::filesystem::create_directories(path.parent_path());
  return path;
}

System::System(guardian::Process& process, std::string name)
    : process_(process), name_(std::move(name)), control_file_(monitor_file("pathctl", name_)) {}

void System::require_starting() const {
  if (state_ != State::kStarting) throw Error("START PATHWAY has been given already");
}

void System::require_running() const {
  if (state_ == State::kStarting) throw Error("START PATHWAY must come first");
  if (state_ == State::kShuttingDown) throw Error(name_ + " is shutting down");
}

void System::set_limits(Command& attributes) {
  require_starting();
  limits_.read(attributes);
}

void System::start_cold(bool overwrites) {
  require_starting();
  if (!overwrites && std::filesystem::exists(control_file_)) {
    throw Error(control_file_ + " holds an earlier configuration: " +
                "START PATHWAY COOL loads it, and COLD ! overwrites it");
  }
  save({});
  run();
}

void System::start_cool() {
  require_starting();
  std::ifstream input(control_file_);
  if (!input)
    throw std::system_error(errno, std::generic_category(), "cannot open " + control_file_);
  commands::Reader reader(input, commands::Comments::kPathcom);
  Definition limits = Definition::of_pathway();
  Classes classes;
  try {
    for (;;) {
      std::optional<Command> command = reader.next();
      if (!command) throw Error("the file is cut short");
      if (command->accept("EXIT")) break;
      if (command->accept("SET")) {
        command->expect("PATHWAY");
        limits.read(*command);
        continue;
      }
      command->expect("ADD");
      command->expect("SERVER");
      const std::string name = read_class_name(*command);
      command->expect(",");
      Definition definition = Definition::of_server();
      definition.read(*command);
      add(classes, name, definition);
    }
  } catch (const Error& error) {
    throw Error(control_file_ + ':' + std::to_string(reader.line()) + ": " + error.what());
  }
  // What has been SET since the monitor started counts above what was saved.
  if (!limits_.text().empty()) {
    Command newer = command_of(limits_.text());
    limits.read(newer);
  }
  limits_ = limits;
  classes_ = std::move(classes);
  run();
}

void System::run() {
  state_ = State::kRunning;
  admits_sends_ = limits_.number("MAXLINKMONS") != 0;
  log_line(name_ + " (pid " + std::to_string(getpid()) + "): started");
}

void System::add(Classes& classes, const std::string& name, const Definition& definition) const {
  definition.check_server();
  classes[name] = std::make_shared<ServerClass>(process_, name, definition);
}

void System::define(const std::string& name, const Definition& definition) {
  Classes classes = classes_;
  add(classes, name, definition);
  if (std::ssize(classes) > limits_.number("MAXSERVERCLASSES")) {
    throw Error("there would be more classes than MAXSERVERCLASSES");
  }
  std::ptrdiff_t processes = 0;
  for (const auto& [key, each] : classes) processes += std::ssize(each->slots());
  if (processes > limits_.number("MAXSERVERPROCESSES").value_or(INT32_MAX)) {
    throw Error("the classes' MAXSERVERS would add up to more than MAXSERVERPROCESSES");
  }
  save(classes);
  if (classes_.contains(name)) classes[name]->is_frozen = classes_[name]->is_frozen;
  classes_ = std::move(classes);
}

void System::remove(const std::string& name) {
  Classes classes = classes_;
  classes.erase(name);
  save(classes);
  classes_ = std::move(classes);
}

void System::save(const Classes& classes) const {
  std::string text = "[ Written by " + name_ + ", and read by START PATHWAY COOL ]\n";
  if (!limits_.text().empty()) text += "SET PATHWAY " + limits_.text() + '\n';
  for (const auto& [name, each] : classes) {
    text += "ADD SERVER " + name + ", " + each->definition().text() + '\n';
  }
  replace_file(control_file_, text + "EXIT\n");
}

}  // namespace pathway

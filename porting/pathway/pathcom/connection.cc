#include "porting/pathway/pathcom/connection.h"

#include <cextdecs.h>
#include <fcntl.h>
#include <guardian.h>
#include <spawn.h>
#include <sys/wait.h>

#include <cerrno>
#include <csignal>
#include <filesystem>
#include <system_error>

#include "porting/pathway/monitor/system.h"
#include "porting/pathway/protocol.h"

namespace pathway {

using commands::Error;

namespace {

constexpr int kPollMicroseconds = 2000;

// It keeps no terminal, pipe or other file of ours, so that nothing waits for its end.
pid_t spawn_monitor(const std::string& name, const std::string& log_path) {
  const guardian::Descriptor log(open(
      log_path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_NOFOLLOW | O_CLOEXEC, S_IRUSR | S_IWUSR));
  if (!log) throw std::system_error(errno, std::generic_category(), "cannot open " + log_path);
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_adddup2(&files, log.get(), STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&files, log.get(), STDERR_FILENO);
  posix_spawn_file_actions_addclosefrom_np(&files, STDERR_FILENO + 1);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);
  const std::string program = std::filesystem::read_symlink("/proc/self/exe");
  const char* const arguments[] = {"nonstop-pathcom", kOnDemandOption, name.c_str(), nullptr};
  pid_t pid = -1;
  const int error = posix_spawn(&pid, program.c_str(), &files, &attributes,
                                const_cast<char* const*>(arguments), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  if (error != 0) throw std::system_error(error, std::generic_category(), "cannot start " + name);
  return pid;
}

// A monitor that was needless may end just as it is opened.
bool is_absent(short error) {
  return error == guardian::kNoSuchProcess || error == guardian::kPathDown;
}

}  // namespace

std::string monitor_name(const std::string& text) {
  const std::optional<std::string> name = guardian::bare_process_name(text);
  if (!name) throw Error(commands::quote(text) + " is not a process name, such as '$PM' in quotes");
  if (guardian::is_reserved(*name))
    throw Error(*name + " is a name that the system keeps for itself");
  return *name;
}

Connection::Connection(std::string name) : name_(std::move(name)) {
  short error = open();
  if (is_absent(error)) error = start_and_open();
  if (error != 0) throw Error("cannot open " + name_ + ": " + Guardian_Error_Text(error));
  sequence_ = guardian::own_name().holder_of(name_);
}

Connection::~Connection() { FILE_CLOSE_(file_); }

short Connection::open() {
  const std::string file = name_ + '.' + std::string(kCommandQualifier);
  return FILE_OPEN_(file.data(), file.size(), &file_);
}

short Connection::start_and_open() {
  // Ours may lose the name to another PATHCOM's, or to one that is ending.
  constexpr int kAttempts = 3;
  const std::string log = monitor_file("pathlog", name_);
  for (int attempt = 0; attempt < kAttempts; ++attempt) {
    const pid_t monitor = spawn_monitor(name_, log);
    for (bool has_ended = false; !has_ended;) {
      PROCESS_DELAY_(kPollMicroseconds);
      has_ended = waitpid(monitor, nullptr, WNOHANG) != 0;
      if (const short error = open(); !is_absent(error)) return error;
    }
  }
  throw Error("the monitor " + name_ + " did not start; " + log + " says why");
}

std::string Connection::ask(const std::string& command) const {
  const std::string request =
      std::string(guardian::bytes_of(Envelope{.verb = Verb::kCommand})) + command;
  guardian::Bytes buffer(guardian::kMaxLargeCount);
  const auto [status, count] = guardian::enter("PATHCOM").files.find(file_)->perform(
      {.action = guardian::Action::kWriteRead,
       .source = request.data(),
       .buffer = buffer.data(),
       .write_count = static_cast<std::uint32_t>(request.size()),
       .read_count = guardian::kMaxLargeCount});
  if (status.error == guardian::kPathDown) throw Error("the monitor " + name_ + " has ended");
  std::string_view reply(buffer.data(), count);
  const std::optional<Verdict> verdict = take_header<Verdict>(reply);
  if (!verdict) throw Error(name_ + " is not a Pathway monitor of this release");
  if (verdict->error != 0) throw Error(std::string(reply));
  return std::string(reply);
}

void Connection::await_end() const {
  while (sequence_ != 0 && guardian::own_name().holder_of(name_) == sequence_) {
    PROCESS_DELAY_(kPollMicroseconds);
  }
}

}  // namespace pathway

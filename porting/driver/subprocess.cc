#include "porting/driver/subprocess.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <system_error>

namespace driver {

namespace {

constexpr int kEndingSignals[] = {SIGHUP, SIGINT, SIGPIPE, SIGTERM};

std::atomic<int> deferred_signal;
std::atomic<pid_t> child;

void defer(int signal) {
  const int saved = errno;
  deferred_signal = signal;
  if (const pid_t running = child) kill(running, signal);
  errno = saved;
}

// Leaves alone a signal that the command was started to ignore.
void replace_handlers(void (*from)(int), void (*to)(int)) {
  for (const int signal : kEndingSignals) {
    struct sigaction action = {};
    sigaction(signal, nullptr, &action);
    if (action.sa_handler != from) continue;
    action.sa_handler = to;
    sigaction(signal, &action, nullptr);
  }
}

[[noreturn]] void fail(int error, const std::string& what) {
  throw std::system_error(error, std::generic_category(), what);
}

pid_t start(const Words& command, const Redirection& redirection) {
  std::vector<char*> argv;
  for (const std::string& word : command) argv.push_back(const_cast<char*>(word.c_str()));
  argv.push_back(nullptr);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  const auto redirect = [&](int descriptor, const std::filesystem::path& path) {
    if (path.empty()) return;
    posix_spawn_file_actions_addopen(&actions, descriptor, path.c_str(),
                                     O_WRONLY | O_CREAT | O_TRUNC, 0666);
  };
  redirect(STDOUT_FILENO, redirection.out);
  redirect(STDERR_FILENO, redirection.err);
  pid_t started = 0;
  const int error = posix_spawnp(&started, argv[0], &actions, nullptr, argv.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) fail(error, "cannot run " + command[0]);
  return started;
}

struct Close {
  void operator()(std::FILE* file) const { std::fclose(file); }
};
using File = std::unique_ptr<std::FILE, Close>;

}  // namespace

int run(const Words& command, const Redirection& redirection) {
  std::signal(SIGCHLD, SIG_DFL);  // If it were ignored, the status would be lost.
  child = start(command, redirection);
  if (const int signal = deferred_signal) kill(child, signal);
  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  child = 0;
  if (WIFEXITED(status)) return WEXITSTATUS(status);
  throw std::runtime_error(command[0] + " ended with a signal: " + strsignal(WTERMSIG(status)));
}

std::string read_file(const std::filesystem::path& path) {
  const File file(std::fopen(path.c_str(), "rbe"));
  std::string text;
  char block[1 << 16];
  while (file && !std::feof(file.get()) && !std::ferror(file.get())) {
    text.append(block, std::fread(block, 1, sizeof block, file.get()));
  }
  if (const int error = errno; !file || std::ferror(file.get())) {
    fail(error, "cannot read " + path.string());
  }
  return text;
}

void write_file(const std::filesystem::path& path, std::string_view text) {
  const File file(std::fopen(path.c_str(), "wbe"));
  if (!file || (!text.empty() && std::fwrite(text.data(), text.size(), 1, file.get()) != 1) ||
      std::fflush(file.get()) != 0) {
    const int error = errno;
    fail(error, "cannot write " + path.string());
  }
}

TemporaryFolder::TemporaryFolder() {
  // Like the system's compiler, it passes over a TMPDIR that is not there.
  std::error_code unusable;
  const std::filesystem::path chosen = std::filesystem::temp_directory_path(unusable);
  std::string name = std::filesystem::absolute(unusable ? "/tmp" : chosen) / "nonstop-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) {
    const int error = errno;
    fail(error, "cannot make the folder " + name);
  }
  path_ = name;
  replace_handlers(SIG_DFL, defer);
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
  replace_handlers(defer, SIG_DFL);
  if (const int signal = deferred_signal) std::raise(signal);
}

}  // namespace driver

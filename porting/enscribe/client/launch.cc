#include "porting/enscribe/client/launch.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <filesystem>
#include <string_view>
#include <vector>

#include "porting/enscribe/protocol/messages.h"
#include "porting/guardian/messaging/descriptor.h"

extern "C" const char enscribe_disk_process[];
extern "C" const unsigned long enscribe_disk_process_size;

namespace enscribe {

using guardian::Descriptor;
namespace sys = threadimp::sys;

namespace {

constexpr unsigned kExecutable = 0x10;  // MFD_EXEC, which Linux has had since 6.3.
constexpr int kImageDescriptor = kReadyDescriptor + 1;

// Above the descriptors that the new process is given, so that none is overwritten on the way.
Descriptor raised(const Descriptor& file) {
  return Descriptor(fcntl(file.get(), F_DUPFD_CLOEXEC, kImageDescriptor + 1));
}

Descriptor image() {
  Descriptor file(memfd_create("nonstop-disk", MFD_CLOEXEC | kExecutable));
  if (!file) file = Descriptor(memfd_create("nonstop-disk", MFD_CLOEXEC));
  for (std::string_view rest(enscribe_disk_process, enscribe_disk_process_size); !rest.empty();) {
    const ssize_t written = sys::write(file.get(), rest.data(), rest.size());
    if (written <= 0) return Descriptor();
    rest.remove_prefix(written);
  }
  return raised(file);
}

// Without what names the client, or traces its threads.
std::vector<char*> environment() {
  std::vector<char*> variables;
  for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    if (text.starts_with("GUARDIAN_AUTOABORT=") ||
        !(text.starts_with("GUARDIAN_") || text.starts_with("GTHREAD_"))) {
      variables.push_back(*entry);
    }
  }
  variables.push_back(nullptr);
  return variables;
}

// In a session of its own, where the client's terminal cannot signal it. -1 if that fails.
pid_t spawn(const std::string& folder, const Descriptor& program, const Descriptor& ready) {
  const std::string path = std::string("/proc/self/fd/").append(std::to_string(kImageDescriptor));
  const std::vector<char*> variables = environment();
  char* const arguments[] = {const_cast<char*>("nonstop-disk"), const_cast<char*>(folder.c_str()),
                             nullptr};
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (const int fd : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    posix_spawn_file_actions_addopen(&actions, fd, "/dev/null", O_RDWR, 0);
  }
  posix_spawn_file_actions_adddup2(&actions, ready.get(), kReadyDescriptor);
  posix_spawn_file_actions_adddup2(&actions, program.get(), kImageDescriptor);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t signals;
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  sigfillset(&signals);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  posix_spawnattr_setflags(&attributes,
                           POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
  pid_t child = -1;
  const int error =
      posix_spawn(&child, path.c_str(), &actions, &attributes, arguments, variables.data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  return error == 0 ? child : -1;
}

}  // namespace

Error make_private_folder(const std::string& folder) {
  std::error_code error;
  std::filesystem::create_directories(std::filesystem::path(folder).parent_path(), error);
  if (!error && mkdir(folder.c_str(), S_IRWXU) != 0 && errno != EEXIST) {
    error.assign(errno, std::generic_category());
  }
  if (error) return error_of_errno(error.value());
  struct stat status{};
  if (stat(folder.c_str(), &status) != 0) return error_of_errno(errno);
  if (!S_ISDIR(status.st_mode)) return kBadFile;
  // A copy that has lost its mode is still the user's, unless others could have changed it.
  if (status.st_uid != geteuid() || (status.st_mode & (S_IWGRP | S_IWOTH)) != 0)
    return kSecurityViolation;
  const bool is_private = (status.st_mode & (S_IRWXG | S_IRWXO)) == 0;
  return is_private || chmod(folder.c_str(), S_IRWXU) == 0 ? kOk : kSecurityViolation;
}

Error start_disk_process(const std::string& folder) {
  // The limit on a file's size holds in memory too, and passing it would kill the caller.
  rlimit most{};
  if (getrlimit(RLIMIT_FSIZE, &most) == 0 && most.rlim_cur < enscribe_disk_process_size) {
    return kNoDiskSpace;
  }
  int ends[2] = {-1, -1};
  if (pipe2(ends, O_CLOEXEC) != 0) return kNoResources;
  const Descriptor ours(ends[0]);
  Descriptor theirs = raised(Descriptor(ends[1]));
  const Descriptor program = image();
  if (!ours || !theirs || !program) return kNoResources;
  const pid_t child = spawn(folder, program, theirs);
  if (child < 0) return kDeviceDown;
  theirs.close();
  // It ends at once, and leaves the work to a child of its own.
  while (syscall(SYS_wait4, child, nullptr, 0, nullptr) < 0 && errno == EINTR) {
  }
  Error error = kOk;
  ssize_t size = 0;
  while ((size = sys::read(ours.get(), &error, sizeof(error))) < 0 && errno == EINTR) {
  }
  return size == sizeof(error) ? error : kPathDown;
}

}  // namespace enscribe

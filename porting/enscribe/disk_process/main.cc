// nonstop-disk FOLDER: the disk process. Only the client library starts it.

#include <cextdecs.h>
#include <fcntl.h>
#include <guardian.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <charconv>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <memory>

#include "porting/enscribe/disk_process/log.h"
#include "porting/enscribe/disk_process/server.h"

namespace enscribe::disk {

namespace {

constexpr int kMostUnanswered = 16383;

// Tells the client that started this process whether it may connect.
int report(Error error) {
  [[maybe_unused]] const ssize_t sent = write(kReadyDescriptor, &error, sizeof(error));
  close(kReadyDescriptor);
  return error == kOk ? 0 : 1;
}

// In microseconds.
std::int64_t age_limit() {
  std::int32_t seconds = 7200;
  const char* text = std::getenv("GUARDIAN_AUTOABORT");
  if (text != nullptr && *text != '\0') {
    const auto [end, error] = std::from_chars(text, text + std::strlen(text), seconds);
    if (error != std::errc() || *end != '\0' || seconds < 1) {
      throw StoreFailure(kBadValue, "GUARDIAN_AUTOABORT is not a positive number of seconds");
    }
  }
  return std::int64_t{seconds} * 1'000'000;
}

// It belongs to no client, so it keeps nothing of the one that started it.
Error settle_in(const char* folder) {
  closefrom(kReadyDescriptor + 1);
  struct stat status{};
  if (chdir(folder) != 0 || stat(".", &status) != 0) return error_of_errno(errno);
  // The client has looked, but the name could since have been given to another folder.
  if (status.st_uid != geteuid() || (status.st_mode & (S_IRWXG | S_IRWXO)) != 0) {
    return kSecurityViolation;
  }
  umask(S_IRWXG | S_IRWXO);
  prctl(PR_SET_NAME, "nonstop-disk");
  std::signal(SIGXFSZ, SIG_IGN);
  std::signal(SIGPIPE, SIG_IGN);
  rlimit descriptors{};
  getrlimit(RLIMIT_NOFILE, &descriptors);
  descriptors.rlim_cur = descriptors.rlim_max;
  setrlimit(RLIMIT_NOFILE, &descriptors);
  const int log = open("log", O_WRONLY | O_APPEND | O_CREAT | O_NOFOLLOW, S_IRUSR | S_IWUSR);
  if (log < 0) return error_of_errno(errno);
  dup2(log, STDERR_FILENO);
  close(log);
  return kOk;
}

// The lock on the name keeps it the only one.
Error open_receive() {
  setenv("GUARDIAN_DIR", "/proc/self/cwd", 1);
  setenv("GUARDIAN_NAME", kDiskProcessName, 1);
  if (Guardian_Park_Threads() != 0) return kNoResources;
  short file = -1;
  if (const short error = FILE_OPEN_("$RECEIVE", 8, &file, , , , kReceiveDepth)) {
    return error == kNoResources && errno == ENOSPC ? kNoDiskSpace : static_cast<Error>(error);
  }
  SETMODE(file, 80, 4);  // Report cancellations.
  CONTROLMESSAGESYSTEM(0, kMostUnanswered);
  return kOk;
}

int run(const char* folder) {
  if (const Error error = settle_in(folder)) return report(error);
  if (const Error error = open_receive()) return report(error);
  try {
    const std::int64_t limit = age_limit();
    auto store = std::make_unique<Store>(kStoreFile);
    const auto server = std::make_unique<Server>(*store);
    report(kOk);
    server->run(limit);
    store.reset();  // That moves the log into the store. The threads are left where they wait.
    _exit(0);
  } catch (const StoreFailure& failure) {
    return report(logged(failure));
  }
}

}  // namespace

}  // namespace enscribe::disk

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  // So that it is not the client's child.
  const pid_t child = fork();
  if (child != 0) _exit(child < 0 ? enscribe::disk::report(enscribe::kNoResources) : 0);
  _exit(enscribe::disk::run(argv[1]));
}

#include "porting/guardian/messaging/identity.h"

#include <fcntl.h>
#include <sys/syscall.h>

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstring>

#include "porting/guardian/messaging/descriptor.h"
#include "threadimp/poller/sys.h"

namespace guardian {

namespace {

// Together they keep a sequence number within 13 digits.
constexpr int kPidBits = 22;
constexpr int kStartTimeBits = 21;

constexpr short kHandleMark = 0x0100;

constexpr std::size_t kProcBytes = 1024;

// Returns the length, which is less than kProcBytes.
std::size_t read_proc_file(pid_t pid, const char* name, char* text) {
  if (pid == getpid()) {
    std::snprintf(text, kProcBytes, "/proc/self/%s", name);
  } else {
    std::snprintf(text, kProcBytes, "/proc/%d/%s", pid, name);
  }
  const Descriptor file(open(text, O_RDONLY | O_CLOEXEC));
  const ssize_t size = file ? threadimp::sys::read(file.get(), text, kProcBytes - 1) : 0;
  return size > 0 ? size : 0;
}

}  // namespace

std::string read_proc_file(pid_t pid, const char* file) {
  std::string text(kProcBytes, '\0');
  text.resize(read_proc_file(pid, file, text.data()));
  return text;
}

std::uint64_t sequence_of(pid_t pid) {
  char text[kProcBytes];
  text[read_proc_file(pid, "stat", text)] = '\0';
  // The second field is the command in parentheses, which may hold anything. The 22nd is wanted.
  const char* field = std::strrchr(text, ')');
  for (int i = 2; i < 22 && field != nullptr; ++i) field = std::strchr(field + 1, ' ');
  unsigned long long start_time = 0;
  if (field == nullptr || std::sscanf(field, "%llu", &start_time) != 1) return 0;
  return (start_time % (1U << kStartTimeBits)) << kPidBits | pid;
}

pid_t pid_in(std::uint64_t sequence) { return static_cast<pid_t>(sequence % (1U << kPidBits)); }

std::uint64_t sequence_in(const zsys_ddl_phandle_def& handle) {
  std::uint64_t sequence = 0;
  std::memcpy(&sequence, &handle.z_word[1], sizeof(sequence));
  return handle.z_word[0] == kHandleMark ? sequence : 0;
}

std::uint64_t own_sequence() {
  static thread_local std::uint64_t sequence = 0;
  if (pid_in(sequence) != getpid()) sequence = sequence_of(getpid());
  return sequence;
}

zsys_ddl_phandle_def handle_of(std::uint64_t sequence) {
  zsys_ddl_phandle_def handle{};
  handle.z_word[0] = kHandleMark;
  std::memcpy(&handle.z_word[1], &sequence, sizeof(sequence));
  return handle;
}

zsys_ddl_phandle_def null_handle() {
  zsys_ddl_phandle_def handle;
  std::memset(&handle, -1, sizeof(handle));
  return handle;
}

Error kill_process(const zsys_ddl_phandle_def& handle) {
  const std::uint64_t sequence = sequence_in(handle);
  if (sequence == 0) return kBadValue;
  // Opened before the check, so that the id cannot pass to another process before the signal.
  const Descriptor process(static_cast<int>(syscall(SYS_pidfd_open, pid_in(sequence), 0)));
  if (!process) return errno == ESRCH || errno == EINVAL ? kNoSuchProcess : kNoResources;
  if (sequence_of(pid_in(sequence)) != sequence) return kNoSuchProcess;
  if (syscall(SYS_pidfd_send_signal, process.get(), SIGKILL, nullptr, 0) == 0) return kOk;
  return errno == EPERM ? kSecurityViolation : kNoSuchProcess;
}

}  // namespace guardian

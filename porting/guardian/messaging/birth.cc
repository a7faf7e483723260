#include "porting/guardian/messaging/birth.h"

#include <fcntl.h>
#include <unistd.h>

#include <cinttypes>
#include <cstdio>
#include <cstdlib>

#include "porting/guardian/messaging/environment.h"
#include "porting/guardian/messaging/identity.h"

namespace guardian {

namespace {

constexpr const char* kVariable = "GUARDIAN_BIRTH";

std::optional<Birth> parse(const char* value, pid_t pid) {
  Birth birth;
  char name[7] = "";
  const int fields = std::sscanf(value, "%d %d %d %d %d %" SCNu64 " %hd %hd %6s", &birth.pid,
                                 &birth.keeper, &birth.channel, &birth.listener, &birth.lock,
                                 &birth.creator, &birth.priority, &birth.jobid, name);
  if (fields < 8 || birth.pid != pid) return std::nullopt;
  birth.name = name;
  return birth;
}

const Birth* take_from_environment() {
  const char* value = environment(kVariable);
  const std::optional<Birth> birth = value != nullptr ? parse(value, getpid()) : std::nullopt;
  if (!birth) return nullptr;
  unsetenv(kVariable);
  for (const int fd : {birth->channel, birth->listener, birth->lock}) {
    if (fd >= 0) fcntl(fd, F_SETFD, FD_CLOEXEC);
  }
  return new Birth(*birth);
}

}  // namespace

std::string Birth::variable() const {
  char value[128];
  std::snprintf(value, sizeof(value), "%0*d %0*d %d %d %d %" PRIu64 " %d %d ", kPidDigits, pid,
                kPidDigits, keeper, channel, listener, lock, creator, priority, jobid);
  return std::string(kPrefix).append(value).append(name);
}

const Birth* own_birth() {
  static const Birth* const birth = take_from_environment();
  return birth != nullptr && birth->pid == getpid() ? birth : nullptr;
}

std::optional<Birth> birth_of(pid_t pid) {
  if (pid == getpid()) return own_birth() != nullptr ? std::optional(*own_birth()) : std::nullopt;
  // The creator puts the variable first.
  const std::string variables = read_proc_file(pid, "environ");
  if (!variables.starts_with(Birth::kPrefix)) return std::nullopt;
  return parse(variables.c_str() + Birth::kPrefix.size(), pid);
}

}  // namespace guardian

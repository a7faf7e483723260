#include "porting/guardian/processes/subject.h"

#include <unistd.h>

#include <algorithm>
#include <cinttypes>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <filesystem>

#include "porting/guardian/devices/volumes.h"
#include "porting/guardian/messaging/identity.h"
#include "porting/guardian/messaging/process.h"

namespace guardian {

namespace {

namespace fs = std::filesystem;

constexpr int kFirstHighPin = 256;
constexpr short kUsualPriority = 100;

// Empty unless the file is one of the volumes'.
std::string guardian_name(const fs::path& file) {
  const fs::path folder = file.parent_path();
  const std::optional<DiskName> name =
      parse_disk_name(std::string("$")
                          .append(folder.parent_path().filename().string() + '.')
                          .append(folder.filename().string() + '.')
                          .append(file.filename().string()));
  std::error_code absent;
  return name && fs::equivalent(path_of(*name), file, absent) ? full_text(*name) : "";
}

}  // namespace

short pin_of(std::uint64_t sequence) {
  return static_cast<short>(kFirstHighPin + (pid_in(sequence) % (INT16_MAX + 1 - kFirstHighPin)));
}

std::string descriptor_of(std::uint64_t sequence, const std::string& name) {
  const std::string place =
      std::string("$:").append(std::to_string(kProcessor) + ':' + std::to_string(pin_of(sequence)));
  return full_text({name.empty() ? place : name, sequence, {}});
}

Settings& own_settings() {
  static Settings settings{own_birth() != nullptr ? own_birth()->priority : kUsualPriority, {}};
  return settings;
}

std::optional<Subject> Subject::find(std::uint64_t sequence) {
  if (sequence == 0) return std::nullopt;
  Subject subject;
  subject.sequence_ = sequence;
  subject.birth_ = birth_of(subject.pid());
  const std::string status = read_proc_file(subject.pid(), "stat");
  const std::size_t fields = status.rfind(')');  // After the command, which may hold anything.
  if (fields == std::string::npos ||
      std::sscanf(&status[fields],
                  ") %c %d %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s "
                  "%" SCNd64,
                  &subject.state_, &subject.parent_, &subject.start_ticks_) != 3) {
    return std::nullopt;
  }
  // Checked last, so that all the above was of this process.
  if (subject.state_ == 'Z' || subject.state_ == 'X' || sequence_of(subject.pid()) != sequence) {
    return std::nullopt;
  }
  return subject;
}

std::vector<Subject> Subject::with_pins(int first, int last) {
  std::vector<Subject> found;
  std::error_code error;
  for (fs::directory_iterator entry("/proc", error), end; entry != end; entry.increment(error)) {
    const auto pid = static_cast<pid_t>(std::strtol(entry->path().filename().c_str(), nullptr, 10));
    if (pid == 0 || pin_of(pid) < first || pin_of(pid) > last) continue;
    std::optional<Subject> subject = find(sequence_of(pid));
    if (subject && subject->effective_user() == geteuid()) found.push_back(*std::move(subject));
  }
  std::ranges::sort(found, {}, [](const Subject& each) {
    return std::pair(pin_of(each.sequence_), !each.is_caller());
  });
  return found;
}

pid_t Subject::pid() const { return pid_in(sequence_); }

bool Subject::is_caller() const { return sequence_ == own_sequence(); }

const std::string& Subject::name() const {
  if (name_) return *name_;
  if (is_caller()) return name_.emplace(own_name().name());
  if (birth_ && !birth_->name.empty()) return name_.emplace(birth_->name);
  for (const std::string& each : names_in_folder()) {
    if (own_name().holder_of(each) == sequence_) return name_.emplace(each);
  }
  return name_.emplace();
}

std::uint64_t Subject::mom() const {
  const std::uint64_t by_birth = name().empty() ? creator() : 0;
  return is_caller() ? own_settings().mom.value_or(by_birth) : by_birth;
}

short Subject::first_priority() const { return birth_ ? birth_->priority : kUsualPriority; }

short Subject::priority() const { return is_caller() ? own_settings().priority : first_priority(); }

std::pair<uid_t, uid_t> Subject::users() const {
  const std::string status = read_proc_file(pid(), "status");
  const std::size_t line = status.find("\nUid:");
  std::pair<uid_t, uid_t> ids(-1, -1);
  if (line != std::string::npos) std::sscanf(&status[line], " Uid: %u %u", &ids.first, &ids.second);
  return ids;
}

std::int64_t Subject::cpu_microseconds() const {
  clockid_t clock{};
  timespec used{};
  if (clock_getcpuclockid(pid(), &clock) == 0) clock_gettime(clock, &used);
  return (used.tv_sec * 1'000'000) + (used.tv_nsec / 1'000);
}

std::int64_t Subject::microseconds_after_boot() const {
  return start_ticks_ * (1'000'000 / sysconf(_SC_CLK_TCK));
}

std::string Subject::program(std::size_t room) const {
  const std::string link = std::string("/proc/").append(std::to_string(pid())).append("/exe");
  std::error_code error;
  const fs::path file = fs::read_symlink(link, error);
  if (std::string name = guardian_name(file); !name.empty()) return name;
  return !error && file.native().size() <= room ? file.native() : link;
}

}  // namespace guardian

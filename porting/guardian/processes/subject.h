// What can be learned of a process: from Linux, from its birth, and from the folder of names.

#ifndef PORTING_GUARDIAN_PROCESSES_SUBJECT_H_
#define PORTING_GUARDIAN_PROCESSES_SUBJECT_H_

#include <sys/types.h>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "porting/guardian/messaging/birth.h"

namespace guardian {

// Linux moves processes between cores, so all count as being in one processor.
constexpr short kProcessor = 0;
constexpr short kLastProcessor = 15;
constexpr short kHighestPriority = 199;

// Always a high PIN. Where Linux has more process ids than there are PINs, two may share one.
short pin_of(std::uint64_t sequence);

// \LINUX.$NAME:sequence, or \LINUX.$:cpu:pin:sequence if the name is empty.
std::string descriptor_of(std::uint64_t sequence, const std::string& name);

// What PROCESS_SETINFO_ can change.
struct Settings {
  short priority;
  std::optional<std::uint64_t> mom;
};

Settings& own_settings();

class Subject {
 public:
  // Nothing if the process has ended.
  static std::optional<Subject> find(std::uint64_t sequence);

  // The user's processes whose PINs are in a range, by PIN. The caller is first among its equals.
  static std::vector<Subject> with_pins(int first, int last);

  [[nodiscard]] std::uint64_t sequence() const { return sequence_; }
  [[nodiscard]] pid_t pid() const;
  [[nodiscard]] bool is_caller() const;
  [[nodiscard]] bool is_suspended() const { return state_ == 'T' || state_ == 't'; }

  // Empty if it has none.
  [[nodiscard]] const std::string& name() const;
  [[nodiscard]] std::string descriptor() const { return descriptor_of(sequence_, name()); }

  // Sequence numbers, or 0.
  [[nodiscard]] std::uint64_t creator() const { return birth_ ? birth_->creator : 0; }
  [[nodiscard]] std::uint64_t mom() const;

  // 0 if it has none, or none any more.
  [[nodiscard]] pid_t keeper() const { return birth_ && birth_->keeper == parent_ ? parent_ : 0; }

  [[nodiscard]] short jobid() const { return birth_ ? birth_->jobid : short{0}; }
  [[nodiscard]] short first_priority() const;
  [[nodiscard]] short priority() const;
  [[nodiscard]] uid_t real_user() const { return users().first; }
  [[nodiscard]] uid_t effective_user() const { return users().second; }
  [[nodiscard]] std::int64_t cpu_microseconds() const;
  [[nodiscard]] std::int64_t microseconds_after_boot() const;

  // Its Guardian name if it has one. Else its Linux path, or /proc/PID/exe if that is too long.
  [[nodiscard]] std::string program(std::size_t room) const;

 private:
  Subject() = default;
  [[nodiscard]] std::pair<uid_t, uid_t> users() const;

  std::uint64_t sequence_ = 0;
  char state_ = 0;
  pid_t parent_ = 0;
  std::int64_t start_ticks_ = 0;
  std::optional<Birth> birth_;
  mutable std::optional<std::string> name_;  // Finding it may take a search.
};

}  // namespace guardian

#endif  // PORTING_GUARDIAN_PROCESSES_SUBJECT_H_

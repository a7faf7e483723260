// What a process is given by the one that creates it.
//
// It travels in an environment variable, which the process removes as it starts. Linux keeps the
// first environment, so others can still read it.

#ifndef PORTING_GUARDIAN_MESSAGING_BIRTH_H_
#define PORTING_GUARDIAN_MESSAGING_BIRTH_H_

#include <sys/types.h>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace guardian {

struct Birth {
  static constexpr std::string_view kPrefix = "GUARDIAN_BIRTH=";

  // The first two fields have this many digits, so that they can be filled in at the last moment.
  static constexpr int kPidDigits = 10;
  static constexpr std::size_t kPidOffset = kPrefix.size();
  static constexpr std::size_t kKeeperOffset = kPidOffset + kPidDigits + 1;

  // NAME=VALUE.
  [[nodiscard]] std::string variable() const;

  pid_t pid = 0;  // Tells the process from a descendant that has merely inherited the variable.
  pid_t keeper = 0;
  int channel = -1;  // On which it tells its creator why it stops.
  int listener = -1;
  int lock = -1;  // On its name.
  std::uint64_t creator = 0;
  short priority = 0;
  short jobid = 0;
  std::string name;  // Empty if it has none.
};

// Null unless Guardian created this process.
const Birth* own_birth();

std::optional<Birth> birth_of(pid_t pid);

}  // namespace guardian

#endif  // PORTING_GUARDIAN_MESSAGING_BIRTH_H_

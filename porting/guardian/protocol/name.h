// Process names: [\node.]$name[:sequence][.#qualifier[.qualifier]], in any case.

#ifndef PORTING_GUARDIAN_PROTOCOL_NAME_H_
#define PORTING_GUARDIAN_PROTOCOL_NAME_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace guardian {

constexpr std::size_t kMaxNameLength = 6;
constexpr std::size_t kMaxQualifierLength = 17;

// $NAME, padded with zeros. All zeros for an unnamed process.
using ShortName = std::array<char, kMaxNameLength>;

// There is one node, whatever a name calls it.
constexpr std::string_view kNodePrefix = "\\LINUX.";

// In upper case.
struct ProcessName {
  std::string name;  // With its $. Empty for an unnamed process, $:cpu:pin:sequence.
  std::optional<std::uint64_t> sequence;
  std::string qualifier;  // With its #.
};

std::optional<ProcessName> parse_process_name(std::string_view text);

// [\node.][[$volume.]subvolume.]file, in upper case. The parts that it lacks are empty.
struct DiskName {
  std::string volume;  // With its $.
  std::string subvolume;
  std::string file;
};

std::optional<DiskName> parse_disk_name(std::string_view text);

// Whether `text` is `name`, which is in upper case, with or without a node.
bool is_named(std::string_view text, std::string_view name);
bool is_receive(std::string_view text);

// $X, $Y or $Z and more, from which the system chooses.
bool is_reserved(std::string_view name);

// Whether a process may take `name` as its own: it has no other part, and is not reserved.
bool is_claimable(const ProcessName& name);

// \LINUX.$NAME:sequence.#QUALIFIER, less the parts that it lacks.
std::string full_text(const ProcessName& name);

}  // namespace guardian

#endif  // PORTING_GUARDIAN_PROTOCOL_NAME_H_

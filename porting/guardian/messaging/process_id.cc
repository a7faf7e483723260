#include "porting/guardian/messaging/process_id.h"

#include <algorithm>
#include <bit>

#include "porting/guardian/messaging/identity.h"
#include "porting/guardian/messaging/process.h"
#include "porting/guardian/protocol/byte_order.h"
#include "porting/guardian/protocol/internal_name.h"

namespace guardian {

namespace {

constexpr std::uint16_t kUnnamedMark = 0x8000;

struct [[gnu::packed]] UnnamedId {
  std::uint16_t mark;
  std::uint32_t sequence;  // Its low bits, in the place of the creation time.
  std::int16_t cpu_and_pin;
};

constexpr Layout kUnnamedLayout = "242";
constexpr Layout kNamedLayout = "1111112";

std::uint64_t sequence_of_named(const ProcessId& id) {
  InternalName internal = internal_name("");
  std::copy_n(id.begin(), kMaxNameLength, internal.begin());
  const std::optional<ProcessName> name = parse_process_name(external_name(internal));
  return name && !name->name.empty() ? own_name().holder_of(name->name) : 0;
}

}  // namespace

ProcessId process_id(const zsys_ddl_phandle_def& handle, const ShortName& name,
                     bool is_big_endian) {
  const std::uint64_t sequence = sequence_in(handle);
  if (sequence == 0) return {};
  auto id = std::bit_cast<ProcessId>(
      UnnamedId{kUnnamedMark, static_cast<std::uint32_t>(sequence), kHighPin});
  const bool is_named = name[0] != '\0';
  if (is_named) std::ranges::replace_copy(name, id.begin(), '\0', ' ');
  if (is_big_endian) reorder(id.data(), id.size(), is_named ? kNamedLayout : kUnnamedLayout);
  return id;
}

std::optional<zsys_ddl_phandle_def> find_process(ProcessId id, bool is_big_endian) {
  std::uint64_t sequence = 0;
  if (id[0] == '$' || id[0] == '\\') {
    sequence = sequence_of_named(id);
  } else {
    if (is_big_endian) reorder(id.data(), id.size(), kUnnamedLayout);
    const auto unnamed = std::bit_cast<UnnamedId>(id);
    sequence = unnamed.mark == kUnnamedMark ? sequence_of(pid_in(unnamed.sequence)) : 0;
    if (static_cast<std::uint32_t>(sequence) != unnamed.sequence) sequence = 0;
  }
  return sequence != 0 ? std::optional(handle_of(sequence)) : std::nullopt;
}

}  // namespace guardian

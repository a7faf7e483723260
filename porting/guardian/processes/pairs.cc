// The calls of process pairs, as they answer a primary that has no backup, and the calls that read
// the messages about lost processes.

#include <algorithm>

#include "porting/guardian/messaging/process_id.h"
#include "porting/guardian/processes/creation.h"
#include "porting/guardian/processes/death_message.h"
#include "porting/guardian/processes/outcome.h"
#include "porting/guardian/processes/subject.h"

namespace guardian {

namespace {

constexpr short kNoBackup = 0x0100 + kPathDown;
constexpr short kOldNetworkMessage = -8;

// A system message in the caller's memory. What lies beyond its length reads as zeros.
class Received {
 public:
  Received(Guardian_Address address, std::string_view bytes) : address_(address), bytes_(bytes) {}

  template <class Structure>
  [[nodiscard]] Structure as() const {
    Structure padded{};
    bytes_.copy(reinterpret_cast<char*>(&padded), sizeof(padded));
    return load_structure<Structure>({&padded, address_.size});
  }

  [[nodiscard]] short number() const { return as<zsys_ddl_smsg_cpudown_def>().z_msgnumber; }

  [[nodiscard]] bool reports_failure() const {
    return number() == ZSYS_VAL_SMSG_CPUDOWN || number() == ZSYS_VAL_SMSG_REMOTECPUDOWN ||
           number() == ZSYS_VAL_SMSG_NODEDOWN || number() == kOldNetworkMessage;
  }

  // Every process is in the one processor of this node, so only that one's failure loses any.
  [[nodiscard]] bool loses_all() const {
    return number() == ZSYS_VAL_SMSG_CPUDOWN &&
           bytes_.size() >= sizeof(zsys_ddl_smsg_cpudown_def) &&
           as<zsys_ddl_smsg_cpudown_def>().z_cpunumber == kProcessor;
  }

  // Of message -5 or -6. The word with the PIN does not count.
  [[nodiscard]] bool has_old_id_of(std::uint64_t sequence) const {
    ShortName name{};
    name_of_ended_child(sequence).value_or("").copy(name.data(), name.size());
    const ProcessId id = process_id(handle_of(sequence), name, is_big_endian(address_));
    return bytes_.substr(sizeof(short)).starts_with(std::string_view(id.data(), name.size()));
  }

 private:
  Guardian_Address address_;
  std::string_view bytes_;
};

}  // namespace

}  // namespace guardian

using namespace guardian;

// The arguments of a checkpoint say what to send to a backup, so none is looked at.
#define BLOCK Guardian_Address, Guardian_Value
#define EXTENDED_BLOCK Guardian_Value, BLOCK

short Guardian_CHECKPOINT(Guardian_Address /*stack_origin*/, BLOCK, BLOCK, BLOCK, BLOCK, BLOCK,
                          BLOCK, BLOCK, BLOCK, BLOCK, BLOCK, BLOCK, BLOCK, BLOCK) {
  return kNoBackup;
}

short Guardian_CHECKPOINTX(Guardian_Address /*stack_origin*/, EXTENDED_BLOCK, EXTENDED_BLOCK,
                           EXTENDED_BLOCK, EXTENDED_BLOCK, EXTENDED_BLOCK) {
  return kNoBackup;
}

short Guardian_CHECKMONITOR() { return kNoBackup; }

short Guardian_CHECKSWITCH() { return kNoBackup; }

_cc_status Guardian_CHECKOPEN(Guardian_Address /*name*/, Guardian_Value /*filenum*/,
                              Guardian_Value /*flags*/, Guardian_Value /*depth*/,
                              Guardian_Address /*block_buffer*/, Guardian_Value /*buffer_length*/,
                              Guardian_Address backup_error) {
  set_word(backup_error, -1);
  return CCL;
}

_cc_status Guardian_CHECKCLOSE(Guardian_Value /*filenum*/, Guardian_Value /*tape_disposition*/) {
  return CCL;
}

// No processor or node ever comes or goes, so there is nothing to report.
void Guardian_MONITORCPUS(Guardian_Value /*mask*/) {}
void Guardian_MONITORNET(Guardian_Value /*enable*/) {}

short Guardian_CHILD_LOST_(Guardian_Address message, Guardian_Value length,
                           Guardian_Address handle) {
  enum : short { kAboutAnother = 0, kLost = 4, kOtherMessage };
  if (!given(message) || !given(handle) || !within(length, 2, INT16_MAX)) {
    return Outcome::kBadParameter;
  }
  if (message.address == nullptr || handle.address == nullptr) return Outcome::kBadAddress;
  const Received received(message, *text_of(message, length));
  const std::uint64_t child = sequence_at(handle);
  bool is_lost = false;
  if (received.number() == ZSYS_VAL_SMSG_PROCDEATH) {
    is_lost = sequence_in(received.as<zsys_ddl_smsg_procdeath_def>().z_phandle) == child;
  } else if (received.number() == kOldStopMessage || received.number() == kOldAbendMessage) {
    is_lost = guarded(false, [&] { return received.has_old_id_of(child); });
  } else if (received.reports_failure()) {
    is_lost = received.loses_all();
  } else {
    return kOtherMessage;
  }
  return is_lost && child != 0 ? kLost : kAboutAnother;
}

short Guardian_OPENER_LOST_(Guardian_Address message, Guardian_Value length, Guardian_Address table,
                            Guardian_Address index, Guardian_Value entries,
                            Guardian_Value entry_words) {
  enum : short { kDone = 0, kEntryFreed = 6, kOtherMessage };
  if (!given(message) || !given(table) || !given(index) || !given(entries) ||
      !within(length, 2, INT16_MAX) || !within(entries, 0, INT16_MAX) ||
      !within(entry_words, 2LL * ZSYS_VAL_PHANDLE_WLEN, INT16_MAX)) {
    return Outcome::kBadParameter;
  }
  if (message.address == nullptr || table.address == nullptr || index.address == nullptr) {
    return Outcome::kBadAddress;
  }
  const Received received(message, *text_of(message, length));
  const Result place(index, 2);
  if (!received.reports_failure()) return kOtherMessage;
  if (place.get() < -1) return Outcome::kBadParameter;
  for (std::int64_t i = place.get() + 1; received.loses_all() && i < entries.value; ++i) {
    char* entry = static_cast<char*>(table.address) + (2 * i * entry_words.value);
    if (is_null({entry, table.size})) continue;
    std::fill_n(entry, 2 * sizeof(zsys_ddl_phandle_def), '\xFF');
    place.set(i);
    return kEntryFreed;
  }
  return kDone;
}

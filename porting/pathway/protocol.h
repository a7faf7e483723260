// What requesters and PATHCOM say to a monitor. All of it is ordinary Guardian messages.
//
// A requester opens $NAME.#PATHSEND. Each request is an Envelope and then the user's bytes, and
// each reply a Verdict and then the server's.
//
// PATHCOM opens $NAME.#PATHCOM. Each request is an Envelope and then the text of one command, and
// each reply a Verdict and then what to print.

#ifndef PORTING_PATHWAY_PROTOCOL_H_
#define PORTING_PATHWAY_PROTOCOL_H_

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "porting/guardian/protocol/ascii.h"

namespace pathway {

constexpr std::string_view kSendQualifier = "#PATHSEND";
constexpr std::string_view kCommandQualifier = "#PATHCOM";

constexpr std::size_t kMaxClassName = 15;

// A requester's open has no file number of its own. This one stands for it.
constexpr short kSendFilenum = INT16_MAX;

enum class Verb : std::uint16_t { kSend, kBeginDialog, kSendInDialog, kAbortDialog, kCommand };

// The last byte of a mark is the version.
struct Envelope {
  std::uint32_t mark = 0x50574501;
  Verb verb = Verb::kSend;
  std::uint16_t takes_any_transaction = 0;  // Flag 2 of a dialog.
  std::int32_t dialog = 0;                  // The requester chooses it.
  std::uint32_t spare = 0;
  char class_name[kMaxClassName + 1] = {};  // In upper case, padded with zeros.
};

struct Verdict {
  std::uint32_t mark = 0x50575601;
  std::int16_t error = 0;       // Of <pathsend.h>. To PATHCOM, 1 if the command failed.
  std::int16_t file_error = 0;  // With no error, the server's 0 or 70.
  std::uint32_t spare[6] = {};
};

// So the monitor can keep a request and its reply in one buffer.
static_assert(sizeof(Envelope) == 32 && sizeof(Verdict) == sizeof(Envelope));

// Takes an Envelope or a Verdict from the front of a message, if it has one.
template <class Header>
std::optional<Header> take_header(std::string_view& message) {
  Header header;
  if (message.size() < sizeof(header)) return std::nullopt;
  message.copy(reinterpret_cast<char*>(&header), sizeof(header));
  message.remove_prefix(sizeof(header));
  return header.mark == Header().mark ? std::optional(header) : std::nullopt;
}

inline bool is_class_name(std::string_view name) {
  namespace ascii = guardian::ascii;
  return !name.empty() && name.size() <= kMaxClassName && ascii::is_letter(name[0]) &&
         std::ranges::all_of(name, [](char c) { return ascii::is_alphanumeric(c) || c == '-'; });
}

}  // namespace pathway

#endif  // PORTING_PATHWAY_PROTOCOL_H_

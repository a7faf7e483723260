// A message on $RECEIVE, and the texts of the system messages.

#ifndef PORTING_GUARDIAN_MESSAGING_MESSAGE_H_
#define PORTING_GUARDIAN_MESSAGING_MESSAGE_H_

#include <zsysc.h>

#include <compare>
#include <cstdint>
#include <optional>
#include <string>

#include "porting/guardian/messaging/events.h"
#include "porting/guardian/messaging/identity.h"
#include "porting/guardian/messaging/timers.h"
#include "porting/guardian/protocol/frame.h"

namespace guardian {

class Opener;

// The open that a message came by.
struct Origin {
  zsys_ddl_phandle_def process = null_handle();
  short filenum = -1;
  short label = -1;
  short priority = INT16_MAX;
};

// A message's place in the queue: the least is read first.
struct Rank {
  int deference = 0;
  Time sent = 0;
  std::uint64_t serial = 0;

  auto operator<=>(const Rank&) const = default;
};

struct Message {
  [[nodiscard]] bool is_system() const { return kind > Kind::kWriteRead; }

  // kClose, kCancel and kReply, which stands for a timer's, need no answer sent.
  Kind kind{};
  std::string data{};
  Origin origin{};
  std::uint32_t sync_id = 0;
  std::uint32_t max_reply = 0;

  Opener* opener = nullptr;  // Who awaits the reply; null if no one does, or does any more.
  bool cancelled = false;
  Rank rank{};
  short tag = -1;  // Once it has been read.
  std::uint32_t count_read = 0;
  std::optional<Rank> cancellation_notice{};
};

std::string open_text(const OpenRequest& request, bool old_format);
std::string close_text(short tape_disposition, bool old_format);
std::string cancellation_text(short tag);
std::string timer_text(const Timers::Timer& timer);

}  // namespace guardian

#endif  // PORTING_GUARDIAN_MESSAGING_MESSAGE_H_

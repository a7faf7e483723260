// A message on $RECEIVE, and the texts of the system messages.

#ifndef PORTING_GUARDIAN_MESSAGING_MESSAGE_H_
#define PORTING_GUARDIAN_MESSAGING_MESSAGE_H_

#include <zsysc.h>

#include <compare>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>

#include "porting/guardian/messaging/events.h"
#include "porting/guardian/messaging/identity.h"
#include "porting/guardian/messaging/transactions.h"
#include "porting/guardian/protocol/byte_order.h"
#include "porting/guardian/protocol/frame.h"
#include "porting/guardian/zsys_layouts.h"

namespace guardian {

class Opener;

// The open that a message came by.
struct Origin {
  zsys_ddl_phandle_def process = null_handle();
  ShortName name{};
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

// In host order. A TAL reader gets the numbers of the layout in its own.
struct Text {
  Bytes bytes{};
  Layout layout{};  // Empty for application data.
};

// A message from the system about a child, in both of the forms that $RECEIVE may be opened for.
struct Notice {
  Text text;
  Text old_text;
};

struct Message {
  [[nodiscard]] bool is_system() const { return kind > Kind::kWriteRead || aborts_dialog(dialog); }

  // kReply stands for a message from the system itself, such as a timer's. That, kClose and kCancel
  // need no answer sent.
  Kind kind{};
  Text text{};
  Origin origin{};
  std::uint32_t sync_id = 0;
  std::uint32_t max_reply = 0;
  std::uint16_t dialog = 0;    // Its DialogInfo.
  bool is_big_endian = false;  // It is from a TAL program's memory.
  std::uint64_t transaction = 0;

  Opener* opener = nullptr;  // Who awaits the reply; null if no one does, or does any more.
  bool cancelled = false;
  Rank rank{};
  short tag = -1;  // These two once it has been read.
  Transactions::Hold part{};
  std::uint32_t count_read = 0;
  std::optional<Rank> cancellation_notice{};
};

// A place in the queue is made before it is needed, where running out of memory must not lose it.
using MessageQueue = std::map<Rank, std::unique_ptr<Message>>;
using QueueEntry = MessageQueue::node_type;

QueueEntry new_entry(Message message);

// The first `size` bytes of a structure of <zsysc.h>.
template <class Structure>
Text text_of(const Structure& message, std::size_t size = sizeof(Structure)) {
  return {Bytes(bytes_of(message).substr(0, size)), kLayout<Structure>};
}

Text open_text(const OpenRequest& request, bool old_format);
Text close_text(bool old_format);
void set_tape_disposition(Text& close, short tape_disposition);

}  // namespace guardian

#endif  // PORTING_GUARDIAN_MESSAGING_MESSAGE_H_

#include "porting/guardian/messaging/opener.h"

#include <algorithm>
#include <utility>

#include "porting/guardian/messaging/identity.h"
#include "porting/guardian/messaging/receive_file.h"
#include "porting/guardian/protocol/startup_order.h"

namespace guardian {

namespace {

// A requester that leaves this many bytes of replies untaken is not heard until it takes them.
constexpr std::size_t kBacklogLimit = 1 << 20;

}  // namespace

Opener::Opener(ReceiveFile& receive, Events& events)
    : Link(events, kBacklogLimit), receive_(receive), events_(events) {}

bool Opener::on_frame(const Frame& frame, Payload payload) {
  // The requester's word orders it among those of this pass, but cannot put it before older ones.
  const Time earliest = std::max(latest_sent_, events_.previous_pass());
  latest_sent_ = std::max(earliest, std::min(frame.sent, events_.latest_pass()));
  switch (frame.kind) {
    case Kind::kOpen:
      return state_ == State::kNew && on_open(frame, payload.view());
    case Kind::kCancel:
      if (state_ == State::kOpen) on_cancel(frame.id);
      return state_ == State::kOpen;
    case Kind::kClose:
      tape_disposition_ = frame.code;
      has_sent_close_ = true;
      return false;
    case Kind::kReply:
      return false;
    default:
      return state_ == State::kOpen && on_request(frame, payload);
  }
}

bool Opener::on_open(const Frame& frame, std::string_view payload) {
  const std::optional<OpenRequest> request = parse_open_request(payload);
  if (!request) return false;
  origin_ = {handle_of(request->opener_sequence), {}, request->filenum, -1, request->priority};
  std::string_view(request->opener_name).copy(origin_.name.data(), origin_.name.size());
  nowait_depth_ = request->nowait_depth;
  if (request->server_sequence != kAnySequence && request->server_sequence != own_sequence()) {
    state_ = State::kRefused;
    reply_at_once(frame, kNoSuchProcess);
  } else if (receive_.suppresses_messages()) {
    state_ = State::kOpen;
    is_unconfirmed_ = true;
    // A nowait open that came before $RECEIVE was open finishes at the server's first read.
    if (receive_.has_been_read() || (request->options & ZSYS_VAL_OPENOPT_NOWAITOPEN) == 0)
      confirm();
  } else {
    state_ = guarded(State::kRefused, [&] {
      close_ = receive_.new_close();
      post(frame, open_text(*request, receive_.has_old_format()),
           sizeof(zsys_ddl_smsg_open_reply_def));
      return State::kOpening;
    });
    if (state_ == State::kRefused) reply_at_once(frame, kNoResources);
  }
  return true;
}

bool Opener::on_request(const Frame& frame, Payload payload) {
  if (nowait_depth_ != 0 && unanswered_.size() >= nowait_depth_) return false;
  if (unanswered_.contains(frame.id)) return false;
  const Error error = guarded(kNoResources, [&] {
    const bool is_system = frame.kind > Kind::kWriteRead || aborts_dialog(frame.dialog_info);
    if (is_system && receive_.suppresses_messages()) return kSuppressed;
    if (receive_.is_full()) return kTooManyMessages;
    return post(frame, text_of_request(frame, payload), frame.count), kOk;
  });
  if (error != kOk) reply_at_once(frame, error);
  return true;
}

Text Opener::text_of_request(const Frame& frame, Payload payload) {
  if (aborts_dialog(frame.dialog_info)) {
    return {Bytes(bytes_of(short{ZSYS_VAL_SMSG_DIALOGABORT})), "2"};
  }
  // Whatever the frame says, it cannot pass for another system message.
  const auto numbered = [&]<class Structure>(Structure message, short number, std::size_t size) {
    payload.view().copy(reinterpret_cast<char*>(&message), sizeof(message));
    message.z_msgnumber = number;
    return text_of(message, size);
  };
  if (frame.kind == Kind::kControl) {
    return numbered(zsys_ddl_smsg_control_def{}, ZSYS_VAL_SMSG_CONTROL, kControlLength);
  }
  if (frame.kind == Kind::kSetMode && receive_.has_setmode_flags_first()) {
    zsys_ddl_smsg_setmode_def sent{};
    payload.view().copy(reinterpret_cast<char*>(&sent), sizeof(sent));
    return text_of(zsys_ddl_smsg_setmode_def{ZSYS_VAL_SMSG_SETMODE, sent.z_function, sent.z_flags,
                                             sent.z_param1, sent.z_param2});
  }
  if (frame.kind == Kind::kSetMode) {
    return numbered(zsys_ddl_smsg_setmode_def{}, ZSYS_VAL_SMSG_SETMODE,
                    kSetModeLength - (receive_.wants_setmode_flags() ? 0 : sizeof(short)));
  }
  return text_of_data(payload.take());
}

// Only in the startup sequence does the system know where the numbers are.
Text Opener::text_of_data(Bytes data) {
  Layout layout;
  if (is_in_startup_) {
    layout = adopt_assign_or_param({data.data(), data.size()});
    is_in_startup_ = !layout.empty() && startup_code(data.view()) != kParamCode;
  } else if (!std::exchange(has_sent_data_, true) && startup_code(data.view()) == kStartupCode) {
    is_in_startup_ = receive_.begin_startup(*this, origin_);
  }
  return {std::move(data), layout};
}

void Opener::post(const Frame& frame, Text text, std::uint32_t max_reply) {
  QueueEntry entry =
      new_entry({.kind = frame.kind,
                 .text = std::move(text),
                 .origin = origin_,
                 .sync_id = frame.id,
                 .max_reply = max_reply,
                 .dialog = frame.dialog_info,
                 .is_big_endian = frame.is_big_endian != 0,
                 .transaction = receive_.takes_transactions() ? frame.transaction : 0,
                 .opener = this});
  unanswered_[frame.id] = entry.mapped().get();
  receive_.post(std::move(entry), latest_sent_);
}

void Opener::confirm() {
  if (std::exchange(is_unconfirmed_, false)) reply_at_once({}, kOk);
}

void Opener::reply_at_once(const Frame& frame, Error error) {
  send({.kind = Kind::kReply, .id = frame.id, .code = error});
}

void Opener::on_cancel(std::uint32_t id) {
  const auto found = unanswered_.find(id);
  if (found == unanswered_.end()) return;
  Message& message = *found->second;
  unanswered_.erase(found);
  receive_.withdraw(message, latest_sent_);
}

void Opener::answer(Message& message, std::string_view data, short error) {
  unanswered_.erase(message.sync_id);
  if (message.kind == Kind::kOpen) {
    state_ = error == kOk ? State::kOpen : State::kRefused;
    origin_ = message.origin;
    data = {};
  }
  send({.kind = Kind::kReply,
        .id = message.sync_id,
        .code = error,
        .count = message.count_read,
        .dooms_transaction = message.part && message.part->is_doomed},
       data);
}

void Opener::on_other_version(std::uint8_t version) {
  if (state_ == State::kNew)
    send({.version = version, .kind = Kind::kReply, .code = kOtherVersion});
}

void Opener::on_closed() {
  // The requester's next open may have the same file number, so the close must keep its place.
  const Time when = has_sent_close_ ? latest_sent_ : events_.latest_pass();
  for (const auto& [id, message] : unanswered_) receive_.withdraw(*message, when);
  if (state_ == State::kOpen && close_)
    receive_.post_close(std::move(close_), origin_, tape_disposition_, when);
  receive_.remove(*this);
}

}  // namespace guardian

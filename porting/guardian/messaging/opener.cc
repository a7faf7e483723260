#include "porting/guardian/messaging/opener.h"

#include <algorithm>

#include "porting/guardian/messaging/identity.h"
#include "porting/guardian/messaging/receive_file.h"

namespace guardian {

namespace {

// A requester that leaves this many bytes of replies untaken is not heard until it takes them.
constexpr std::size_t kBacklogLimit = 1 << 20;

}  // namespace

Opener::Opener(ReceiveFile& receive, Events& events)
    : Link(events, kBacklogLimit), receive_(receive), events_(events) {}

bool Opener::on_frame(const Frame& frame, std::string_view payload) {
  // The requester's word orders it among those of this pass, but cannot put it before older ones.
  const Time earliest = std::max(latest_sent_, events_.previous_pass());
  latest_sent_ = std::max(earliest, std::min(frame.sent, events_.latest_pass()));
  switch (frame.kind) {
    case Kind::kOpen:
      return state_ == State::kNew && on_open(frame, payload);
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
  origin_ = {handle_of(request->opener_sequence), request->filenum, -1, request->priority};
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
    state_ = State::kOpening;
    post(frame, open_text(*request, receive_.has_old_format()),
         sizeof(zsys_ddl_smsg_open_reply_def));
  }
  return true;
}

bool Opener::on_request(const Frame& frame, std::string_view payload) {
  if (nowait_depth_ != 0 && unanswered_.size() >= nowait_depth_) return false;
  if (frame.kind == Kind::kSetMode && receive_.suppresses_messages()) {
    reply_at_once(frame, kSuppressed);
  } else if (receive_.is_full()) {
    reply_at_once(frame, kTooManyMessages);
  } else {
    std::string data(payload);
    // Whatever the frame says, it cannot pass for another system message.
    constexpr short kNumber = ZSYS_VAL_SMSG_SETMODE;
    if (frame.kind == Kind::kSetMode) bytes_of(kNumber).copy(data.data(), sizeof(kNumber));
    post(frame, std::move(data), frame.count);
  }
  return true;
}

void Opener::post(const Frame& frame, std::string data, std::uint32_t max_reply) {
  unanswered_.push_back(&receive_.post({.kind = frame.kind,
                                        .data = std::move(data),
                                        .origin = origin_,
                                        .sync_id = frame.id,
                                        .max_reply = max_reply,
                                        .opener = this},
                                       latest_sent_));
}

void Opener::confirm() {
  if (std::exchange(is_unconfirmed_, false)) reply_at_once({}, kOk);
}

void Opener::reply_at_once(const Frame& frame, Error error) {
  send({.kind = Kind::kReply, .id = frame.id, .code = error});
}

void Opener::on_cancel(std::uint32_t id) {
  const auto found = std::ranges::find(unanswered_, id, &Message::sync_id);
  if (found == unanswered_.end()) return;
  Message& message = **found;
  unanswered_.erase(found);
  receive_.withdraw(message, latest_sent_);
}

void Opener::answer(Message& message, std::string_view data, short error) {
  unanswered_.erase(std::ranges::find(unanswered_, &message));
  if (message.kind == Kind::kOpen) {
    state_ = error == kOk ? State::kOpen : State::kRefused;
    origin_ = message.origin;
    data = {};
  }
  send({.kind = Kind::kReply,
        .id = message.sync_id,
        .count = static_cast<std::uint16_t>(message.count_read),
        .code = error},
       data);
}

void Opener::on_closed() {
  // The requester's next open may have the same file number, so the close must keep its place.
  const Time when = has_sent_close_ ? latest_sent_ : events_.latest_pass();
  for (Message* message : unanswered_) receive_.withdraw(*message, when);
  if (state_ == State::kOpen) receive_.post_close(origin_, tape_disposition_, when);
  receive_.remove(*this);
}

}  // namespace guardian

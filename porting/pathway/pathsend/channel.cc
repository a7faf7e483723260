#include "porting/pathway/pathsend/channel.h"

#include "porting/pathway/protocol.h"

namespace pathway {

using namespace guardian;

Channel::Channel(Process& process, Listener& listener)
    : Link(process.events, SIZE_MAX), process_(process), listener_(listener) {}

Error Channel::open(const std::string& monitor) {
  Descriptor socket;
  const ProcessName name{monitor, std::nullopt, {}};
  if (const Error error = NameEntry(name).connect(socket)) return error;
  attach(std::move(socket));
  OpenRequest request{.opener_sequence = own_sequence(), .filenum = kSendFilenum};
  process_.own_name.name().copy(request.opener_name, kMaxNameLength);
  kSendQualifier.copy(request.qualifier, kMaxQualifierLength);
  send({.kind = Kind::kOpen, .sent = latest_use_ = arrival_time()}, bytes_of(request));
  return kOk;
}

// An idle requester does not see its monitor end. Looking costs a system call, which is spared
// while there has been no time for a new monitor to take its place.
bool Channel::is_alive() {
  constexpr Time kMillisecond = 1'000'000;
  const Time earlier = std::exchange(latest_use_, arrival_time());
  return attached() && (latest_use_ < earlier + kMillisecond || !has_hung_up());
}

void Channel::post(Frame frame, std::string_view payload) {
  frame.sent = latest_use_;
  if (is_open_) return send(frame, payload);
  early_.emplace_back(frame, payload);
}

bool Channel::on_frame(const Frame& frame, Payload payload) {
  if (frame.kind != Kind::kReply) return false;
  if (is_open_) return listener_.on_reply(frame, payload.view()), true;
  if (frame.code != kOk) return end_ = static_cast<Error>(frame.code), false;
  is_open_ = true;
  for (const auto& [header, bytes] : std::exchange(early_, {})) send(header, bytes);
  return true;
}

void Channel::on_other_version(std::uint8_t /*version*/) { end_ = kOtherVersion; }

void Channel::on_closed() { listener_.on_lost(*this, end_); }

}  // namespace pathway

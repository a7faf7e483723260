#include "porting/guardian/protocol/frame.h"

#include <algorithm>
#include <cstring>

namespace guardian {

namespace {

bool is_well_formed(const Frame& frame) {
  if (frame.mark != kFrameMark || frame.version != kFrameVersion || frame.count > kMaxPayload) {
    return false;
  }
  switch (frame.kind) {
    case Kind::kWrite:
    case Kind::kWriteRead:
    case Kind::kReply:
      return frame.length <= kMaxPayload;
    case Kind::kRead:
    case Kind::kCancel:
    case Kind::kClose:
      return frame.length == 0;
    case Kind::kOpen:
      return frame.length == sizeof(OpenRequest);
    case Kind::kSetMode:
      return frame.length == kSetModeLength;
    case Kind::kControl:
      return frame.length == kControlLength;
  }
  return false;
}

template <std::size_t Size>
bool is_terminated(const char (&text)[Size], std::size_t max_length) {
  return strnlen(text, Size) <= max_length;
}

}  // namespace

std::optional<OpenRequest> parse_open_request(std::string_view payload) {
  OpenRequest request;
  if (payload.size() != sizeof(request)) return std::nullopt;
  std::memcpy(&request, payload.data(), sizeof(request));
  if (!is_terminated(request.opener_name, kMaxNameLength) ||
      !is_terminated(request.qualifier, kMaxQualifierLength) || request.filenum < 1 ||
      request.nowait_depth < 0 || request.nowait_depth > kMaxNowaitDepth) {
    return std::nullopt;
  }
  return request;
}

std::span<char> FrameReader::room() {
  if (gathered_ < sizeof(Frame)) return {};
  return std::span(place_, frame_.length).subspan(gathered_ - sizeof(Frame));
}

bool FrameReader::feed(std::string_view bytes, Handler& handler) {
  const auto gather = [&](std::span<char> place) {
    const std::size_t size = std::min(place.size(), bytes.size());
    if (place.data() != bytes.data()) bytes.copy(place.data(), size);
    bytes.remove_prefix(size);
    gathered_ += size;
    return size == place.size();
  };
  while (!bytes.empty()) {
    if (gathered_ < sizeof(Frame)) {
      const bool is_whole =
          gather(std::span(reinterpret_cast<char*>(&frame_), sizeof(Frame)).subspan(gathered_));
      // Another version's header may be shorter.
      if (frame_.mark == kFrameMark && frame_.version != kFrameVersion) {
        return handler.on_other_version(frame_.version), false;
      }
      if (!is_whole) break;
      if (!is_well_formed(frame_)) return false;
      if (bytes.size() >= frame_.length) {
        gathered_ = 0;
        if (!handler.on_frame(frame_, Payload(bytes.substr(0, frame_.length)))) return false;
        bytes.remove_prefix(frame_.length);
        continue;
      }
      place_ = handler.place_for(frame_);
      if (place_ == nullptr) place_ = (payload_ = Bytes(frame_.length)).data();
    }
    if (!gather(room())) break;
    gathered_ = 0;
    Bytes whole = std::move(payload_);  // An idle open keeps no buffer.
    const Payload payload({place_, frame_.length}, whole.size() != 0 ? &whole : nullptr);
    if (!handler.on_frame(frame_, payload)) return false;
  }
  return true;
}

}  // namespace guardian

#include "porting/guardian/protocol/frame.h"

#include <cstring>

namespace guardian {

namespace {

Frame header_of(std::string_view bytes) {
  Frame frame;
  std::memcpy(&frame, bytes.data(), sizeof(frame));
  return frame;
}

bool is_well_formed(const Frame& frame) {
  if (frame.mark != kFrameMark || frame.version != kFrameVersion || frame.count > kMaxCount) {
    return false;
  }
  switch (frame.kind) {
    case Kind::kWrite:
    case Kind::kWriteRead:
    case Kind::kReply:
      return frame.length <= kMaxCount;
    case Kind::kRead:
    case Kind::kCancel:
    case Kind::kClose:
      return frame.length == 0;
    case Kind::kOpen:
      return frame.length == sizeof(OpenRequest);
    case Kind::kSetMode:
      return frame.length == kSetModeLength;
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

bool FrameReader::feed(std::string_view bytes, Handler& handler) {
  // Fills the partial frame up to `size`, and tells whether it got there.
  const auto gather = [&](std::size_t size) {
    const std::string_view part =
        bytes.substr(0, size > partial_.size() ? size - partial_.size() : 0);
    partial_.append(part);
    bytes.remove_prefix(part.size());
    return partial_.size() >= size;
  };
  while (!bytes.empty()) {
    const bool in_place = partial_.empty() && bytes.size() >= sizeof(Frame);
    if (!in_place && !gather(sizeof(Frame))) break;
    const Frame frame = header_of(in_place ? bytes : partial_);
    if (!is_well_formed(frame)) return false;
    const std::size_t size = sizeof(Frame) + frame.length;
    if (in_place && bytes.size() >= size) {
      if (!handler.on_frame(frame, bytes.substr(sizeof(Frame), frame.length))) return false;
      bytes.remove_prefix(size);
      continue;
    }
    partial_.reserve(size);
    if (!gather(size)) break;
    // An idle open keeps no buffer.
    std::string whole;
    whole.swap(partial_);
    if (!handler.on_frame(frame, std::string_view(whole).substr(sizeof(Frame)))) return false;
  }
  return true;
}

}  // namespace guardian

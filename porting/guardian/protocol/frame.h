// What crosses the stream socket of one open, in host byte order. Both ends are on one machine.
//
//   requester: kOpen, then any of kWrite, kRead, kWriteRead, kSetMode and kCancel, then kClose
//   server:    one kReply for each open or request that was not cancelled, in any order

#ifndef PORTING_GUARDIAN_PROTOCOL_FRAME_H_
#define PORTING_GUARDIAN_PROTOCOL_FRAME_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "porting/guardian/protocol/name.h"

namespace guardian {

constexpr std::uint8_t kFrameMark = 'G';
constexpr std::uint8_t kFrameVersion = 1;
constexpr std::uint32_t kMaxCount = 57344;
constexpr int kMaxNowaitDepth = 15;

// The first three are also the I/O types of receive-info.
enum class Kind : std::uint16_t {
  kWrite = 1,
  kRead,
  kWriteRead,
  kOpen,
  kSetMode,
  kCancel,
  kClose,
  kReply,
};

// `length` bytes of payload follow.
struct Frame {
  std::uint8_t mark = kFrameMark;
  std::uint8_t version = kFrameVersion;
  Kind kind{};
  std::uint32_t id = 0;  // The request's sync id; 0 for the open.
  std::uint32_t length = 0;
  std::uint16_t count = 0;  // Of a request, the longest reply; of a reply, the bytes read.
  std::int16_t code = 0;    // Of a reply, the error; of a close, the tape disposition.
  std::int64_t sent = 0;    // On the monotonic clock. It orders the requests of different opens.
  // Keeps the payload aligned. Otherwise the kernel's copy is far slower on some CPUs.
  std::uint64_t spare = 0;
};

constexpr std::uint64_t kAnySequence = UINT64_MAX;

// The payload of kOpen. Its texts are padded with zeros.
struct OpenRequest {
  std::uint64_t opener_sequence = 0;
  std::uint64_t server_sequence = kAnySequence;
  std::int16_t filenum = 0;
  std::int16_t access = 0;
  std::int16_t exclusion = 0;
  std::int16_t nowait_depth = 0;
  std::int16_t sync_depth = 0;
  std::int16_t options = 0;
  std::int16_t priority = 0;
  char opener_name[kMaxNameLength + 2] = {};
  char qualifier[kMaxQualifierLength + 1] = {};
};

// The payload of kSetMode is its system message.
constexpr std::uint32_t kSetModeLength = 10;

static_assert(sizeof(Frame) == 32 && sizeof(OpenRequest) == 56, "no padding may cross the socket");

template <class Plain>
std::string_view bytes_of(const Plain& value) {
  return {reinterpret_cast<const char*>(&value), sizeof(value)};
}

std::optional<OpenRequest> parse_open_request(std::string_view payload);

// Cuts a stream into frames. It never holds more than one, and judges a frame by its header alone.
class FrameReader {
 public:
  class Handler {
   public:
    // False if the frame has no place here.
    virtual bool on_frame(const Frame& frame, std::string_view payload) = 0;

   protected:
    ~Handler() = default;
  };

  // False at the first malformed or unwelcome frame, after which the stream is useless.
  bool feed(std::string_view bytes, Handler& handler);

 private:
  std::string partial_;
};

}  // namespace guardian

#endif  // PORTING_GUARDIAN_PROTOCOL_FRAME_H_

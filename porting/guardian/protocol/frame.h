// What crosses the stream socket of one open, in host byte order. Both ends are on one machine.
//
//   requester: kOpen, then any requests and kCancel, then kClose
//   server:    one kReply for each open or request that was not cancelled, in any order

#ifndef PORTING_GUARDIAN_PROTOCOL_FRAME_H_
#define PORTING_GUARDIAN_PROTOCOL_FRAME_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "porting/guardian/protocol/bytes.h"
#include "porting/guardian/protocol/name.h"

namespace guardian {

constexpr std::uint8_t kFrameMark = 'G';
constexpr std::uint8_t kFrameVersion = 2;
constexpr std::uint32_t kMaxCount = 57344;  // Of the calls with 16-bit counts.
constexpr std::uint32_t kMaxLargeCount = 2 << 20;
// With room for the envelope in which a Pathsend travels.
constexpr std::uint32_t kMaxPayload = kMaxLargeCount + 64;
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
  kControl,
};

// A request's place in a Pathsend dialog, as the server's dialog_info has it. A request with
// kDialogAborted reaches the server as system message -121.
enum DialogInfo : std::uint16_t {
  kAnyTransaction = 2,
  kDialogBegins = 4,
  kDialogGoesOn = 8,
  kDialogAborted = 12,
};

constexpr bool aborts_dialog(std::uint16_t info) {
  return (info & kDialogAborted) == kDialogAborted;
}

// `length` bytes of payload follow. Every version keeps the first 16 bytes, so that a server can
// refuse an open in the opener's own version.
struct Frame {
  std::uint8_t mark = kFrameMark;
  std::uint8_t version = kFrameVersion;
  Kind kind{};
  std::uint32_t id = 0;  // The request's sync id; 0 for the open.
  std::uint32_t length = 0;
  std::uint16_t is_big_endian = 0;  // The payload is from a TAL program's memory.
  std::int16_t code = 0;            // Of a reply, the error; of a close, the tape disposition.
  std::uint32_t count = 0;          // Of a request, the longest reply; of a reply, the bytes read.
  std::uint16_t dialog_info = 0;
  std::uint16_t spare = 0;
  std::int64_t sent = 0;  // On the monotonic clock. It orders the requests of different opens.
  std::uint64_t transaction = 0;        // That a request is part of, if any.
  std::uint64_t dooms_transaction = 0;  // Of a reply: the request's transaction must not commit.
  // Keeps the payload aligned. Otherwise the kernel's copy is far slower on some CPUs.
  std::uint64_t padding[2] = {};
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

// The payloads of kSetMode and kControl are their system messages.
constexpr std::uint32_t kSetModeLength = 10;
constexpr std::uint32_t kControlLength = 6;

static_assert(sizeof(Frame) == 64 && sizeof(OpenRequest) == 56, "no padding may cross the socket");

std::optional<OpenRequest> parse_open_request(std::string_view payload);

// A frame's payload, for as long as its handler runs.
class Payload {
 public:
  explicit Payload(std::string_view view, Bytes* owner = nullptr) : view_(view), owner_(owner) {}

  [[nodiscard]] std::string_view view() const { return view_; }

  // To keep. One that came in parts is not copied again.
  [[nodiscard]] Bytes take() const { return owner_ != nullptr ? std::move(*owner_) : Bytes(view_); }

 private:
  std::string_view view_;
  Bytes* owner_;
};

// Cuts a stream into frames. It never holds more than one, and judges a frame by its header alone.
class FrameReader {
 public:
  class Handler {
   public:
    // False if the frame has no place here.
    virtual bool on_frame(const Frame& frame, Payload payload) = 0;

    // Where to gather a payload that comes in parts, if it has a place that is sure to last.
    virtual char* place_for(const Frame& /*frame*/) { return nullptr; }

    // The stream ends with a frame of that version.
    virtual void on_other_version(std::uint8_t /*version*/) {}

   protected:
    ~Handler() = default;
  };

  // False at the first malformed or unwelcome frame, after which the stream is useless.
  bool feed(std::string_view bytes, Handler& handler);

  // Where the rest of a payload belongs. Bytes that are put there and then fed are not copied.
  std::span<char> room();

 private:
  Frame frame_;
  char* place_ = nullptr;  // The handler's, or else `payload_`.
  Bytes payload_;
  std::size_t gathered_ = 0;  // Of the header and the payload.
};

}  // namespace guardian

#endif  // PORTING_GUARDIAN_PROTOCOL_FRAME_H_

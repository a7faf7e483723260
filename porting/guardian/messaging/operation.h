// One read, write or other request of a file, from its start to its completion.

#ifndef PORTING_GUARDIAN_MESSAGING_OPERATION_H_
#define PORTING_GUARDIAN_MESSAGING_OPERATION_H_

#include <cstdint>

#include "porting/guardian/messaging/events.h"
#include "porting/guardian/messaging/transactions.h"
#include "porting/guardian/protocol/bytes.h"
#include "porting/guardian/protocol/status.h"

namespace guardian {

enum class Action : std::uint8_t {
  kOpen,
  kRead,
  kReadUpdate,
  kWrite,
  kWriteRead,
  kControl,
  kSetMode,
  kReadLock,  // These eight are of disk files.
  kReadUpdateLock,
  kWriteUpdate,
  kWriteUpdateUnlock,
  kLockRecord,
  kUnlockRecord,
  kLockFile,
  kUnlockFile,
  kOwn,  // Of a call that only one kind of file has. `function` says which.
};

// What the caller asks for.
struct Request {
  Action action{};
  bool is_xl = false;          // Only the calls with 32-bit counts may complete it.
  bool is_big_endian = false;  // The buffers are a TAL program's.
  short function = 0;          // These two are CONTROL's.
  int parameter = 0;
  const char* source = nullptr;  // Of what is written.
  char* buffer = nullptr;        // For what is read. AWAITIOX reports it, even for a write.
  std::uint32_t write_count = 0;
  std::uint32_t read_count = 0;
  std::int64_t tag = 0;
  std::uint16_t dialog_info = 0;  // Only a Pathway monitor sets it.
};

// Always on the heap: a swapped thread's frames are away while it waits. For that reason the
// buffers of a waited operation may be touched only in File::begin and File::finish.
struct Operation : Request {
  explicit Operation(const Request& request, bool waited) : Request(request), is_waited(waited) {}

  const bool is_waited;
  bool done = false;
  std::uint32_t id = 0;  // For the kind of file to use.
  Status status{};
  std::uint32_t count = 0;
  Bytes input{};  // What has been read, until File::finish puts it in the buffer.
  WaitQueue waiter{};
  Transactions::Hold transaction{};  // Null unless it is part of one.
};

struct Completion {
  Status status;
  std::uint32_t count = 0;
};

}  // namespace guardian

#endif  // PORTING_GUARDIAN_MESSAGING_OPERATION_H_

// The disk process's requests and replies.
//
// Each client process has one Guardian open of it, which carries the requests of all its files and
// transactions in order. So one close message tells of everything that a dead client held.

#ifndef PORTING_ENSCRIBE_PROTOCOL_MESSAGES_H_
#define PORTING_ENSCRIBE_PROTOCOL_MESSAGES_H_

#include <cstdint>
#include <string>
#include <string_view>

#include "porting/enscribe/protocol/attributes.h"
#include "porting/enscribe/protocol/codec.h"

namespace enscribe {

// In GUARDIAN_ROOT. The disk process has its name there, and not in GUARDIAN_DIR.
constexpr std::string_view kStoreFolder = "/.enscribe";
constexpr const char* kStoreFile = "store";
constexpr const char* kDiskProcessName = "$DISK";

// A new disk process writes an Error here once it listens, or has failed to.
constexpr int kReadyDescriptor = 3;

constexpr std::uint8_t kProtocolVersion = 1;
constexpr std::size_t kMaxRequestBytes = 256 << 10;
constexpr std::size_t kListPage = 500;  // The most names or locks in one reply.

// The comments give DiskRequest::data, and after the arrow DiskReply::data.
enum class Verb : std::uint8_t {
  // On an open, at its cursor.
  kRead,  // -> the record, as for the next three
  kReadLock,
  kReadUpdate,
  kReadUpdateLock,
  kWrite,  // The record, as for the next two
  kWriteUpdate,
  kWriteUpdateUnlock,
  kLockRecord,
  kUnlockRecord,
  kLockFile,
  kUnlockFile,
  kSetEof,
  kPurgeData,
  kLoad,  // Records

  // On an open.
  kDescribeOpen,  // -> Description
  kRename,        // Name
  kTakeContents,  // The number of another open, with which it swaps records
  kClose,

  // By name.
  kOpen,         // OpenArguments -> Description, and a byte for each alternate key: 1 if it works
  kCreate,       // Name, Attributes -> name
  kDescribe,     // Name -> Description
  kPurge,        // Name
  kAlter,        // Name, Attributes
  kListFiles,    // The first name wanted -> names
  kLoadKeyFile,  // Name, number
  kListLocks,    // Name, how many to pass over -> LockInfos
  kBackUp,       // Path

  // On DiskRequest::transaction.
  kBegin,   // -> its id
  kEnd,     // Whether it is doomed
  kAbort,   // The cause
  kCheck,   // Gives the cause, if it has been aborted.
  kStatus,  // -> TransactionState
};

enum class Subset : std::uint8_t { kApproximate, kGeneric, kExact };
enum class Append : std::uint8_t { kNo, kAtEnd, kAnywhere };

// Where an open is. The client keeps it, since positioning does no I/O.
struct Cursor {
  static void fields(auto& self, auto& each) {
    each(self.specifier, self.subset, self.append, self.is_reverse, self.is_last, self.skips,
         self.advances, self.key, self.compared, self.primary);
  }

  std::uint16_t specifier = 0;
  Subset subset = Subset::kApproximate;
  Append append = Append::kNo;
  bool is_reverse = false;
  bool is_last = false;
  bool skips = false;
  bool advances = false;  // It has moved since it was positioned.
  std::string key{};      // On an alternate path, an entry less its specifier, or the start of one.
  std::string compared{};  // What the keys of a subset start with.
  std::string primary{};   // Of the current record, if `advances`.
  // In an unstructured file, `key` is the next-record pointer and `primary` the current one.
};

struct OpenArguments {
  static void fields(auto& self, auto& each) {
    each(self.name, self.access, self.exclusion, self.created);
  }

  std::string name;
  std::int16_t access = 0;
  std::int16_t exclusion = 0;
  std::int64_t created = 0;  // If it is not 0, only the file made at that time will do.
};

// The bits of SETMODE 4.
enum LockMode : std::uint8_t { kRejects = 1, kReadsThrough = 2, kWarns = 4 };

struct DiskRequest {
  static void fields(auto& self, auto& each) {
    each(self.version, self.verb, self.open, self.transaction, self.lock_mode, self.read_count,
         self.cursor, self.data);
  }

  std::uint8_t version = kProtocolVersion;
  Verb verb{};
  std::uint32_t open = 0;  // The client numbers its opens.
  std::uint64_t transaction = 0;
  std::uint8_t lock_mode = 0;
  std::uint32_t read_count = 0;
  Cursor cursor{};
  std::string data{};
};

// The error is that of the Guardian reply.
struct DiskReply {
  static void fields(auto& self, auto& each) {
    each(self.moves, self.key, self.primary, self.count, self.specifier, self.data);
  }

  bool moves = false;  // The cursor takes the next two.
  std::string key{};
  std::string primary{};
  std::uint32_t count = 0;      // Of what was written.
  std::uint16_t specifier = 0;  // Of the alternate key that caused the error.
  std::string data{};
};

}  // namespace enscribe

#endif  // PORTING_ENSCRIBE_PROTOCOL_MESSAGES_H_

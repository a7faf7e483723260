// What describes a disk file, a lock and a transaction, to the disk process and to its clients.

#ifndef PORTING_ENSCRIBE_PROTOCOL_ATTRIBUTES_H_
#define PORTING_ENSCRIBE_PROTOCOL_ATTRIBUTES_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "porting/enscribe/protocol/errors.h"

namespace enscribe {

enum class Structure : std::int16_t { kUnstructured, kRelative, kEntrySequenced, kKeySequenced };

// The bits of FILE_CREATE_'s options.
enum Option : std::uint16_t {
  kOddUnstructured = 1,
  kAudited = 2,
  kAuditCompression = 4,
  kDataCompression = 8,
  kIndexCompression = 16,
  kRefreshEof = 32,
  kQueueFile = 64,
  kBuffered = 0x100,  // These three are items of their own.
  kVerifiedWrites = 0x200,
  kSerialWrites = 0x400,
};

// What marks an audited file in the file type of old calls such as CREATE.
constexpr int kAuditedType = 0x2000;

constexpr int kPageBytes = 2048;
constexpr int kMaxUnstructuredTransfer = 4096;
constexpr int kSpecifierBytes = 2;
constexpr int kSequenceBytes = 8;  // What orders duplicates by insertion, in a key file.

// Each `fields` lists the members in the order in which codec.h sends and stores them.

struct AlternateKey {
  enum Flag : std::uint16_t {
    kHasNull = 0x8000,
    kUnique = 0x4000,
    kNoUpdate = 0x2000,
    kInsertionOrder = 0x1000,
  };

  [[nodiscard]] bool is(Flag flag) const { return (flags & flag) != 0; }
  static void fields(auto& self, auto& each) {
    each(self.specifier, self.length, self.offset, self.file, self.null_byte, self.flags);
  }

  std::uint16_t specifier = 0;
  std::int32_t length = 0;
  std::int32_t offset = 0;
  std::int16_t file = 0;  // An index in Attributes::key_files.
  std::uint8_t null_byte = 0;
  std::uint16_t flags = 0;
};

struct Attributes {
  [[nodiscard]] bool has(Option option) const { return (options & option) != 0; }
  [[nodiscard]] std::int64_t capacity() const;  // In bytes.

  // Null if there is none.
  [[nodiscard]] const AlternateKey* alternate_key(std::uint16_t specifier) const;

  // Of the primary key, as a key file holds it.
  [[nodiscard]] int primary_key_length() const;

  // What a key file needs for that key: the length of a record, and of the record's own key.
  [[nodiscard]] int entry_length(const AlternateKey& key) const;
  [[nodiscard]] int entry_key_length(const AlternateKey& key) const;

  static void fields(auto& self, auto& each) {
    each(self.structure, self.code, self.format, self.options, self.record_length,
         self.block_length, self.key_length, self.key_offset, self.lock_key_length,
         self.primary_extent, self.secondary_extent, self.max_extents, self.alternate_keys,
         self.key_files);
  }

  Structure structure = Structure::kUnstructured;
  std::int16_t code = 0;
  std::int16_t format = 0;  // 1 or 2; 0 chooses.
  std::uint16_t options = 0;
  std::int32_t record_length = 0;  // 0 for 80.
  std::int32_t block_length = 0;   // 0 for 4096.
  std::int32_t key_length = 0;
  std::int32_t key_offset = 0;
  std::int32_t lock_key_length = 0;   // 0 for the whole key.
  std::int32_t primary_extent = 0;    // In pages; 0 for 1.
  std::int32_t secondary_extent = 0;  // 0 for the same as the primary.
  std::int32_t max_extents = 0;       // At least 16.
  std::vector<AlternateKey> alternate_keys{};
  std::vector<std::string> key_files{};
};

// Fills in the defaults and rounds the block, or says what is inconsistent.
Error normalise(Attributes& attributes);

struct Description {
  static void fields(auto& self, auto& each) {
    each(self.name, self.attributes, self.eof, self.created, self.opened, self.modified,
         self.is_open, self.is_linux_file);
  }

  std::string name;  // $VOLUME.SUBVOL.FILE or $VOLUME.#NUMBER, as all names here are.
  Attributes attributes{};
  std::int64_t eof = 0;      // In bytes.
  std::int64_t created = 0;  // Julian timestamps, GMT.
  std::int64_t opened = 0;
  std::int64_t modified = 0;
  bool is_open = false;
  bool is_linux_file = false;  // A text file or a program under GUARDIAN_ROOT.
};

inline bool is_temporary(std::string_view full) { return full.find('#') != std::string_view::npos; }

// A lock that is held, or is waited for.
struct LockInfo {
  static void fields(auto& self, auto& each) {
    each(self.file, self.is_file_lock, self.key, self.is_waiting, self.is_read, self.transaction,
         self.pid, self.process_name);
  }

  std::string file;
  bool is_file_lock = false;
  std::string key{};  // Of a file that is not key-sequenced: a number, in 8 big-endian bytes.
  bool is_waiting = false;
  bool is_read = false;           // The waiter wants only to read.
  std::uint64_t transaction = 0;  // 0 if the owner is an open.
  std::int32_t pid = 0;           // Of the waiter, the opener, or the transaction's beginner.
  std::string process_name{};     // Empty if it has none.
};

// As STATUSTRANSACTION numbers them.
enum class TransactionState : std::int16_t { kActive = 1, kPrepared, kCommitted, kAborted = 5 };

std::int64_t julian_time(std::int64_t microseconds_since_1970);
std::int64_t julian_now();

}  // namespace enscribe

#endif  // PORTING_ENSCRIBE_PROTOCOL_ATTRIBUTES_H_

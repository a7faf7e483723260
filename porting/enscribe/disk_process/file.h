// A file's records: those in the store, with the changes of unfinished transactions laid over them.
//
// Every reader sees those changes. It is the locks that keep others from them.

#ifndef PORTING_ENSCRIBE_DISK_PROCESS_FILE_H_
#define PORTING_ENSCRIBE_DISK_PROCESS_FILE_H_

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "porting/enscribe/disk_process/locks.h"
#include "porting/enscribe/protocol/messages.h"
#include "porting/enscribe/store/store.h"

namespace enscribe::disk {

// The least key that is greater.
inline std::string after(std::string_view key) { return std::string(key).append(1, '\0'); }

// The stored keys of a file's records start with its number. Those of labels start with 0.
inline std::string stored_key(std::uint32_t number, std::string_view key = {}) {
  std::string stored = encoded(number);
  stored += key;
  return stored;
}

// Lays the bytes that start at the address `from` over those that start at `to`.
void overlay(std::string& bytes, std::int64_t to, std::string_view other, std::int64_t from);

// How far a file goes.
struct Extent {
  // Unstructured: the EOF. Relative: the number of slots. Entry-sequenced: the next address.
  // Key-sequenced: the bytes in its committed records.
  std::int64_t end = 0;
  std::int32_t fill = 0;  // Entry-sequenced: the bytes used in the last block.
};

// A file's entry in the catalogue. Changing `fields` changes the stored format.
struct Label {
  static void fields(auto& self, auto& each) {
    each(self.number, self.extent.end, self.extent.fill, self.created, self.opened, self.modified,
         self.attributes);
  }

  std::uint32_t number = 0;
  Extent extent{};
  std::int64_t created = 0;
  std::int64_t opened = 0;
  std::int64_t modified = 0;
  Attributes attributes{};
};

struct Record {
  std::string key;
  std::string bytes;
};

// A record to be written, or deleted. In an unstructured file, bytes to be written at an address.
struct Change {
  std::optional<std::string> bytes;
  std::int64_t growth = 0;  // Of a key-sequenced file.
  bool is_insert = false;
  const Owner* owner = nullptr;
};

// An open, as the file's other opens see it.
struct Use {
  const Client* client;
  short access;
  short exclusion;
};

class File {
 public:
  File(Store& store, std::string full_name, Label stored);

  [[nodiscard]] const Attributes& attributes() const { return label.attributes; }
  [[nodiscard]] bool is(Structure structure) const { return attributes().structure == structure; }
  [[nodiscard]] Description description() const;

  std::optional<std::string> find(std::string_view key);
  std::optional<Record> first_from(std::string_view key);
  std::optional<Record> last_before(std::string_view key);

  // Of an unstructured file. Bytes that were never written are zeros.
  std::string read_bytes(std::int64_t address, std::size_t count, bool with_uncommitted = true);

  // The key of a key-sequenced record. It is short, or empty, if the record is.
  [[nodiscard]] std::string_view key_in(std::string_view record) const;

  // Whether it could reach so far, and a key-sequenced file grow by so much more.
  [[nodiscard]] bool has_room(const Extent& extent, std::int64_t growth = 0) const;

  // Gives the address of a new entry-sequenced record, and moves `extent` past it.
  std::int64_t append_entry(Extent& extent, std::size_t length) const;

  std::string name;
  Label label;
  Locks locks;
  std::vector<const Use*> uses;
  std::map<std::string, Change, std::less<>> uncommitted;
  std::int64_t uncommitted_growth = 0;

 private:
  friend class Batch;

  [[nodiscard]] std::int64_t bytes_up_to(const Extent& extent) const;
  [[nodiscard]] std::optional<Record> record_of(const std::optional<Store::Entry>& entry) const;
  [[nodiscard]] std::string joined(std::string_view key, std::string_view value) const;

  Store& store_;
};

// Changes to the store that happen all together, or not at all. No thread may wait while it has
// one.
class Batch {
 public:
  explicit Batch(Store& store) : store_(store) {}
  Batch(const Batch&) = delete;
  Batch& operator=(const Batch&) = delete;

  // Unless it was committed, this restores the labels and the store.
  ~Batch();

  // The label to change, which commit stores.
  Label& label_of(File& file);

  void apply(File& file, std::string_view key, const Change& change);

  // Of a structured file `end` must be 0.
  void truncate(File& file, std::int64_t end);

  void commit();

 private:
  struct Saved {
    File* file;
    std::uint32_t number;
    Extent extent;
    std::int64_t modified;
  };

  void write_bytes(File& file, std::int64_t address, std::string_view bytes);

  Store& store_;
  std::vector<Saved> saved_;
  bool is_committed_ = false;
};

}  // namespace enscribe::disk

#endif  // PORTING_ENSCRIBE_DISK_PROCESS_FILE_H_

// What a structured Enscribe file should do, in the plainest terms: a map that is changed in place,
// an undo list for each transaction, and every access path sorted afresh for each read. It shares
// no code with the product.

#ifndef TESTS_PORTING_ENSCRIBE_PROOFS_MODEL_H_
#define TESTS_PORTING_ENSCRIBE_PROOFS_MODEL_H_

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

namespace model {

enum Type : short { kRelative = 1, kEntrySequenced, kKeySequenced };
enum Mode : short { kApproximate, kGeneric, kExact };
enum Bit : std::uint16_t { kLast = 0x2000, kReverse = 0x4000, kSkip = 0x8000 };

struct Key {
  short specifier;
  int offset;
  int length;
  bool is_unique = false;
  bool is_by_insertion = false;
  std::optional<char> null{};
};

struct Shape {
  Type type;
  bool is_audited;
  int record_length;
  std::vector<Key> keys;  // The first is the primary key, which only a key-sequenced file uses.
};

struct Open {
  int lock_mode = 1;  // 1, 3 or 7: those that never wait.
  int path = 0;       // An index in Shape::keys.
  std::string value{};
  std::size_t compare_length = 0;
  Mode mode = kApproximate;
  unsigned bits = 0;
  bool advances = false;
  std::string entry{};                   // The key on the path of the record last read.
  std::optional<std::string> primary{};  // Of the record last read or written.
  int write_position = 0;                // -1 or -2 after such a POSITION.
};

// More than one error is allowed only where the manuals leave the choice open.
struct Result {
  Result(short error = 0, std::optional<std::string> read = {}) : errors{error}, record(read) {}

  std::set<short> errors;
  std::optional<std::string> record;
};

// A slot or an address as a key that sorts.
std::string key_of_number(std::int64_t number);
std::int64_t number_of_key(const std::string& key);

// An owner is an open of an unaudited file, or a transaction. 0 is no transaction.
class File {
 public:
  explicit File(Shape shape) : shape_(std::move(shape)) {}

  Result read(Open& open, int owner, bool locks);
  Result read_current(const Open& open, int owner, bool locks);
  Result update(const Open& open, int owner, const std::string& record);
  Result unlock_current(const Open& open, int owner);
  Result lock_file(int owner);
  Result unlock_file(int owner);

  // `chosen` is the address or slot that the product picked, where that is its choice.
  Result insert(Open& open, int owner, const std::string& record, std::int64_t chosen);

  void end(int owner, bool commits);

  // Nothing if the position does not tell one record.
  [[nodiscard]] std::optional<std::string> current(const Open& open) const;
  [[nodiscard]] std::optional<std::string> record_at(const std::string& primary) const;
  [[nodiscard]] std::vector<std::string> primary_keys() const;
  [[nodiscard]] std::int64_t end_number() const { return end_; }

 private:
  struct Record {
    std::string data;
    std::vector<std::int64_t> indexed_at;  // For each key: when its field got this value.
  };
  struct Lock {
    int owner;
    bool guards_change = false;
  };
  struct Undo {
    int owner;
    std::string primary;
    std::optional<Record> before;
  };

  [[nodiscard]] std::optional<std::string> field(int path, const std::string& data) const;
  [[nodiscard]] std::map<std::string, std::string> entries(int path) const;
  [[nodiscard]] bool is_against(int owner, const std::string& primary) const;
  [[nodiscard]] bool is_reserved(int owner, int path, const std::string& value) const;
  [[nodiscard]] bool is_whole(const std::string& data) const;
  Result take(const Open& open, int owner, const std::string& primary, bool locks);
  Result store(int owner, const std::string& primary, const std::optional<std::string>& data);

  Shape shape_;
  std::map<std::string, Record> records_;
  std::map<std::string, Lock> locks_;
  int file_owner_ = 0;
  std::vector<Undo> undo_;
  std::int64_t clock_ = 0;
  std::int64_t end_ = 0;  // Beyond the highest slot or address that was ever written.
};

}  // namespace model

#endif  // TESTS_PORTING_ENSCRIBE_PROOFS_MODEL_H_

// usage: random_calls K|R|E|U audited|unaudited SEED CALLS
//
// Makes a file, makes random calls on it, and compares every result with the model's. A structured
// file has two opens, one of them nowait, and two transactions. At a difference it prints the
// latest calls and fails. Otherwise it prints how often each call gave each result.

#define GUARDIAN_ALL_NAMES
#include <cextdecs.h>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <map>
#include <random>
#include <string>

#include "tests/porting/enscribe/proofs/model.h"

namespace {

using model::Key;
using model::Result;
using std::to_string;

std::mt19937 generator;
std::deque<std::string> history;
std::map<std::string, int> outcomes;

int below(std::size_t limit) { return static_cast<int>(generator() % limit); }
bool one_in(int count) { return below(count) == 0; }

// Few values, so that keys collide; and the bytes at which comparisons go wrong.
std::string random_bytes(int length) {
  std::string bytes;
  while (std::ssize(bytes) < length) bytes += "\0 A\xFF"[below(4)];
  return bytes;
}

std::string shown(std::string bytes) {
  for (char& c : bytes)
    c = c == '\0' ? '0' : c == ' ' ? '_' : c == '\xFF' ? 'z' : c < ' ' ? '?' : c;
  return '"' + bytes + '"';
}

void note(const std::string& text) {
  history.push_back(text);
  if (history.size() > 400) history.pop_front();
}

void require(bool holds, const std::string& what) {
  if (holds) return;
  for (const std::string& text : history) std::fprintf(stderr, "%s\n", text.c_str());
  std::fprintf(stderr, "WRONG: %s\n", what.c_str());
  std::exit(1);
}

struct Actual {
  short error;
  std::optional<std::string> record{};
};

void compare(const std::string& call, const std::string& detail, const Actual& actual,
             const Result& expected) {
  note(call + ' ' + detail + " gave " + to_string(actual.error) + ' ' +
       (actual.record ? shown(*actual.record) : ""));
  require(expected.errors.contains(actual.error), "not " + to_string(*expected.errors.begin()));
  if (actual.record) {
    require(actual.record == expected.record, "not " + shown(expected.record.value_or("")));
  }
  ++outcomes[call + ' ' + to_string(actual.error)];
}

bool has_worked(short error) { return error == 0 || error == 9 || error == 551; }

short last_error(short file) {
  short error = -1;
  FILE_GETINFO_(file, &error);
  return error;
}

// Checks that the condition code goes with the error.
short error_of(_cc_status code, short file) {
  const short error = last_error(file);
  require(code == (error == 0 ? CCE : error < 10 ? CCG : CCL), "the code of " + to_string(error));
  return error;
}

// An open, which takes the X form or the 64 form of each call at random.
class Handle {
 public:
  explicit Handle(bool is_nowait) : is_nowait_(is_nowait) {
    require(FILE_OPEN_("SUBJECT", 7, &file, , , is_nowait) == 0, "FILE_OPEN_");
  }

  enum Read : char { kNext, kNextLocked, kCurrent, kCurrentLocked };
  Actual read(Read kind, int most = 100) {
    choose_form();
#define EITHER(x, wide, ...)                        \
  (is_wide_ ? wide(file __VA_OPT__(, ) __VA_ARGS__) \
            : error_of(x(file __VA_OPT__(, ) __VA_ARGS__), file))
    const short error =
        finish(kind == kNext         ? EITHER(READX, FILE_READ64_, buffer_, most, &count_)
               : kind == kNextLocked ? EITHER(READLOCKX, FILE_READLOCK64_, buffer_, most, &count_)
               : kind == kCurrent
                   ? EITHER(READUPDATEX, FILE_READUPDATE64_, buffer_, most, &count_)
                   : EITHER(READUPDATELOCKX, FILE_READUPDATELOCK64_, buffer_, most, &count_));
    return {error, has_worked(error) ? std::optional(std::string(buffer_, count_)) : std::nullopt};
  }

  enum Write : char { kInsert, kUpdate, kUpdateAndUnlock };
  Actual write(Write kind, const std::string& record) {
    choose_form();
    const char* data = record.c_str();
    const int size = static_cast<int>(record.size());
    return {finish(kind == kInsert ? EITHER(WRITEX, FILE_WRITE64_, data, size)
                   : kind == kUpdate
                       ? EITHER(WRITEUPDATEX, FILE_WRITEUPDATE64_, data, size)
                       : EITHER(WRITEUPDATEUNLOCKX, FILE_WRITEUPDATEUNLOCK64_, data, size))};
  }

  enum Lock : char { kLockRecord, kUnlockRecord, kLockFile, kUnlockFile };
  Actual lock(Lock kind) {
    choose_form();
    return {finish(kind == kLockRecord     ? EITHER(LOCKREC, FILE_LOCKREC64_)
                   : kind == kUnlockRecord ? EITHER(UNLOCKREC, FILE_UNLOCKREC64_)
                   : kind == kLockFile     ? EITHER(LOCKFILE, FILE_LOCKFILE64_)
                                           : EITHER(UNLOCKFILE, FILE_UNLOCKFILE64_))};
  }

  Actual control(short operation) {
    choose_form();
    return {finish(EITHER(CONTROL, FILE_CONTROL64_, operation))};
  }

  void position(std::int64_t number) const {
    const short error = one_in(2) ? FILE_SETPOSITION_(file, number)
                                  : error_of(POSITION(file, static_cast<int>(number)), file);
    compare("position", to_string(number), {error}, 0);
  }

  [[nodiscard]] std::int64_t item(short code) const {
    std::int64_t value = -1;
    require(FILE_GETINFOLIST_(file, &code, 1, reinterpret_cast<short*>(&value), 8) == 0, "an item");
    return value;
  }

  short file = -1;

 private:
  void choose_form() { is_wide_ = one_in(2); }

  short finish(short error) {
    if (!is_nowait_ || error != 0) return error;
    short which = file;
    return is_wide_ ? FILE_AWAITIO64_(&which, , &count_)
                    : error_of(AWAITIOX(&which, , &count_), file);
  }

  bool is_nowait_;
  bool is_wide_ = false;
  int count_ = 0;
  char buffer_[256] = {};
};

void create(const std::string& name, const std::vector<short>& items, std::vector<short> values,
            const std::string& last_value = "") {
  const std::size_t words = values.size();
  values.resize(words + (last_value.size() + 1) / 2);
  std::memcpy(values.data() + words, last_value.data(), last_value.size());
  std::array<char, 40> text{};
  short length = static_cast<short>(name.copy(text.data(), text.size()));
  const short error = FILE_CREATELIST_(text.data(), text.size(), &length, items.data(),
                                       items.size(), values.data(), 2 * values.size());
  require(error == 0, "creating " + name + " gave " + to_string(error));
}

// ---- Structured files ----

model::Shape random_shape(model::Type type, bool is_audited, unsigned seed) {
  const bool is_by_insertion = seed % 3 == 2;
  model::Shape shape{type, is_audited, 10, {{0, below(2), 3}}};
  shape.keys.push_back({'D' << 8 | 'U', 3, 2, false, is_by_insertion, ' '});
  shape.keys.push_back({'U', 5, 3, true, false, one_in(2) ? std::optional('\0') : std::nullopt});
  shape.keys.push_back({-2, 4, 1, false, is_by_insertion});  // It overlaps the first.
  return shape;
}

void create_structured(const model::Shape& shape) {
  const bool is_keyed = shape.type == model::kKeySequenced;
  const int primary = is_keyed ? shape.keys[0].length : 4;
  std::vector<short> items = {41, 43, 50, 66};
  std::vector<short> values = {shape.type, static_cast<short>(shape.record_length), 1000,
                               shape.is_audited};
  const auto add = [](std::vector<short>& list, std::initializer_list<int> more) {
    list.insert(list.end(), more.begin(), more.end());
  };
  if (is_keyed) {
    add(items, {45, 46});
    add(values, {shape.keys[0].offset, primary});
  }
  add(items, {100, 101, 102, 103, 104});
  add(values, {3});
  for (int i = 0; i < 3; ++i) {
    const Key& key = shape.keys[i + 1];
    const int flags =
        (key.null ? 0x8000 : 0) | (key.is_unique ? 0x4000 : 0) | (key.is_by_insertion ? 0x1000 : 0);
    add(values, {key.specifier, key.length, key.offset, i, key.null.value_or(0), flags});
    const int whole = 2 + key.length + (key.is_by_insertion ? 8 : 0) + primary;
    std::vector<short> of_key_file;
    add(of_key_file, {3, whole, 1000, shape.is_audited, 0, key.is_unique ? 2 + key.length : whole});
    create("KEY" + to_string(i), {41, 43, 50, 66, 45, 46}, of_key_file);
  }
  add(values, {3, 4, 4, 4});
  create("SUBJECT", items, values, "KEY0KEY1KEY2");
}

class Player {
 public:
  explicit Player(const model::Shape& shape) : shape_(shape), file_(shape) {
    require(FILE_OPEN_("$TMP", 4, &tfile_, , , 2) == 0, "opening the TFILE");
    for (side_ = 0; side_ < 2; ++side_) {
      set_lock_mode();
      if (!is_keyed()) open().value = model::key_of_number(0);
    }
  }

  void play_once() {
    if (side_ > 1 || one_in(8)) change_sides();
    const int choice = below(100);
    // After these, the manuals do not say where a read goes on.
    const bool is_lost = open().write_position != 0 || has_appended_[side_];
    if (choice < 20 || (is_lost && choice < 75)) return position();
    if (choice < 50) return read(one_in(3) ? Handle::kNextLocked : Handle::kNext);
    if (choice < 57) return read(one_in(2) ? Handle::kCurrentLocked : Handle::kCurrent);
    if (choice < 70) return update();
    if (choice < 75) return lock();
    if (choice < 90) return insert();
    if (choice < 92) return set_lock_mode();
    if (shape_.is_audited) return change_transaction();
    compare("unlock file", "", handle().lock(Handle::kUnlockFile), file_.unlock_file(owner()));
  }

  // Ends the transactions, and reads all of every path.
  void audit() {
    for (transaction_ = 0; transaction_ < 2; ++transaction_) {
      if (!tags_[transaction_]) continue;
      resume();
      end_transaction(true);
    }
    transaction_ = 0;
    for (side_ = 0; side_ < 2 && !shape_.is_audited; ++side_) {
      compare("unlock file", "", handle().lock(Handle::kUnlockFile), file_.unlock_file(owner()));
    }
    side_ = 0;
    for (int path = 0; path < std::ssize(shape_.keys); ++path) {
      set_key({.path = path}, 0);
      for (Actual actual{0}; has_worked(actual.error);) {
        actual = handle().read(Handle::kNext);
        compare("audit", "", actual, file_.read(open(), owner(), false));
      }
    }
    position();
  }

 private:
  Handle& handle() { return handles_[side_]; }
  model::Open& open() { return opens_[side_]; }
  [[nodiscard]] bool is_keyed() const { return shape_.type == model::kKeySequenced; }
  [[nodiscard]] int owner() const {
    return !shape_.is_audited ? side_ + 1 : tags_[transaction_] ? transaction_ + 1 : 0;
  }

  void change_sides() {
    side_ = below(2);
    transaction_ = one_in(8) ? below(2) : side_;
    note("open " + to_string(side_) + ", transaction " + to_string(transaction_));
    resume();
  }

  void resume() { require(RESUMETRANSACTION(tags_[transaction_].value_or(0)) == 0, "resuming"); }

  void change_transaction() {
    if (tags_[transaction_]) {
      if (one_in(2)) return;
      end_transaction(!one_in(3));
      if (one_in(10)) return;
    }
    int tag = 0;
    compare("begin", "", {BEGINTRANSACTION(&tag)}, 0);
    tags_[transaction_] = tag;
  }

  void end_transaction(bool commits) {
    compare(commits ? "end" : "abort", "", {commits ? ENDTRANSACTION() : ABORTTRANSACTION()}, 0);
    int tag = 0;
    require(!commits || (AWAITIOX(&tfile_, , , &tag) == CCE && tag == tags_[transaction_]), "END");
    file_.end(owner(), commits);
    tags_[transaction_].reset();
    resume();
  }

  void set_lock_mode() {
    open().lock_mode = std::array{1, 3, 7}[below(3)];
    compare("lock mode", to_string(open().lock_mode),
            {error_of(SETMODE(handle().file, 4, open().lock_mode), handle().file)}, 0);
  }

  void start_afresh(model::Open wanted) {
    wanted.lock_mode = open().lock_mode;
    open() = wanted;
    has_appended_[side_] = false;
  }

  // `compare_length` is 0 for the default.
  void set_key(model::Open wanted, int compare_length) {
    const Key& key = shape_.keys[wanted.path];
    const short file = handle().file;
    const char* value = wanted.value.c_str();
    const int length = static_cast<int>(wanted.value.size());
    const short error =
        one_in(2) ? FILE_SETKEY_(file, value, length, key.specifier, wanted.mode, wanted.bits,
                                 compare_length)
                  : error_of(KEYPOSITIONX(file, value, key.specifier, compare_length << 8 | length,
                                          wanted.mode | wanted.bits),
                             file);
    const int longest = key.length + (wanted.path != 0 ? 3 : 0);
    const bool is_wrong = compare_length > length || length > longest;
    compare("set key",
            "path " + to_string(wanted.path) + ' ' + shown(wanted.value) + " compare " +
                to_string(compare_length) + " mode " + to_string(wanted.mode) + " bits " +
                to_string(wanted.bits >> 12),
            {error}, is_wrong ? 21 : 0);
    wanted.compare_length = compare_length != 0 ? compare_length : std::min(length, key.length);
    if (wanted.path == 0 && !is_keyed()) wanted.value = model::key_of_number(0);
    if (!is_wrong) start_afresh(wanted);
  }

  void position() {
    const std::vector<std::string> keys = file_.primary_keys();
    const std::string known = keys.empty() ? "" : keys[below(keys.size())];
    model::Open wanted{.path = one_in(2) ? 0 : below(shape_.keys.size())};
    if (wanted.path == 0 && !is_keyed()) return position_by_number(known);

    const Key& key = shape_.keys[wanted.path];
    const std::string record = one_in(3) ? "" : file_.record_at(known).value_or("");
    wanted.value = (record + random_bytes(10)).substr(key.offset, key.length);
    const bool may_go_on = wanted.path != 0 && is_keyed() && !key.is_unique && !key.is_by_insertion;
    if (may_go_on && one_in(3)) wanted.value += one_in(3) ? random_bytes(below(5)) : known;
    if (wanted.path == 0 && one_in(30)) wanted.value += 'A';
    if (one_in(3)) wanted.value.resize(below(wanted.value.size()));
    const int length = static_cast<int>(wanted.value.size());
    wanted.mode = static_cast<model::Mode>(below(length == 0 ? 2 : 3));
    wanted.bits =
        std::array<unsigned, 4>{0, 0, model::kReverse, model::kReverse | model::kLast}[below(4)];
    if (length == 0 && wanted.bits == model::kReverse) wanted.bits = 0;
    if (one_in(4) && (wanted.path == 0 || key.is_unique || length > key.length)) {
      wanted.bits |= model::kSkip;
    }
    set_key(wanted, one_in(4) ? below(std::min(length + 1, key.length) + 1) : 0);
  }

  void position_by_number(const std::string& known) {
    const bool is_relative = shape_.type == model::kRelative;
    const std::int64_t number = !is_relative ? model::number_of_key(known)
                                : one_in(8)  ? -1 - below(2)
                                             : below(40);
    handle().position(number);
    start_afresh({.value = model::key_of_number(number),
                  .write_position = static_cast<int>(std::min<std::int64_t>(number, 0))});
  }

  void read(Handle::Read kind) {
    const bool locks = kind == Handle::kNextLocked || kind == Handle::kCurrentLocked;
    const bool is_next = kind == Handle::kNext || kind == Handle::kNextLocked;
    if (!is_next && is_current_unclear()) return;
    const Actual actual = handle().read(kind);
    compare(
        std::string(is_next ? "read" : "read current") + (locks ? " locked" : ""), "", actual,
        is_next ? file_.read(open(), owner(), locks) : file_.read_current(open(), owner(), locks));
    if (is_next && actual.record && !is_keyed()) {
      require(handle().item(202) == model::number_of_key(*open().primary), "the current record");
    }
  }

  // Field and primary key tell one record, but the manuals do not say that these calls find it.
  bool is_current_unclear() {
    return open().path != 0 && !open().primary &&
           std::ssize(open().value) > shape_.keys[open().path].length;
  }

  std::string random_record() {
    return random_bytes(one_in(4) ? shape_.keys[0].offset + 1 + below(11) : 10);
  }

  void insert() {
    const std::string record = random_record();
    const Actual actual = handle().write(Handle::kInsert, record);
    std::int64_t chosen = file_.end_number();
    if (has_worked(actual.error) && !is_keyed()) {
      chosen = handle().item(202);
      require(shape_.type == model::kRelative || chosen >= file_.end_number(), "addresses ascend");
      has_appended_[side_] = shape_.type == model::kEntrySequenced;
    }
    compare("insert", shown(record), actual, file_.insert(open(), owner(), record, chosen));
    if (has_worked(actual.error) && !is_keyed()) {
      require(chosen == model::number_of_key(*open().primary), "the slot");
    }
  }

  void update() {
    if (is_current_unclear()) return;
    if (!one_in(4)) read(Handle::kCurrentLocked);
    const std::string old = file_.record_at(file_.current(open()).value_or("")).value_or("");
    std::string record = one_in(3) ? "" : random_record();
    if (!one_in(6) && !old.empty() && shape_.type == model::kEntrySequenced) {
      record = random_bytes(static_cast<int>(old.size()));
    }
    const int key_end = shape_.keys[0].offset + shape_.keys[0].length;
    if (!one_in(6) && !record.empty() && !old.empty() && is_keyed()) {
      record = old.substr(0, key_end) + (std::ssize(old) < key_end ? "" : random_bytes(below(8)));
    }
    // What becomes of an unaudited lock on a deleted record is not said, so a delete unlocks.
    const bool unlocks = one_in(2) || (record.empty() && !shape_.is_audited);
    const Actual actual =
        handle().write(unlocks ? Handle::kUpdateAndUnlock : Handle::kUpdate, record);
    model::Open at_record = open();
    at_record.primary = file_.current(open());
    compare(record.empty() ? "delete" : "update", shown(record) + (unlocks ? " and unlock" : ""),
            actual, file_.update(open(), owner(), record));
    if (unlocks && has_worked(actual.error)) file_.unlock_current(at_record, owner());
  }

  void lock() {
    if (is_current_unclear()) return;
    if (one_in(8)) {
      compare("lock file", "", handle().lock(Handle::kLockFile), file_.lock_file(owner()));
    } else if (one_in(8)) {
      compare("unlock file", "", handle().lock(Handle::kUnlockFile), file_.unlock_file(owner()));
    } else if (one_in(2)) {
      compare("lock", "", handle().lock(Handle::kLockRecord),
              file_.read_current(open(), owner(), true));
    } else {
      compare("unlock", "", handle().lock(Handle::kUnlockRecord),
              file_.unlock_current(open(), owner()));
    }
  }

  model::Shape shape_;
  model::File file_;
  std::array<Handle, 2> handles_{Handle(false), Handle(true)};
  std::array<model::Open, 2> opens_{};
  std::array<bool, 2> has_appended_{};
  std::array<std::optional<int>, 2> tags_{};
  short tfile_ = -1;
  int side_ = 0;
  int transaction_ = 0;
};

// ---- Unstructured files: a string, and two pointers ----

void play_unstructured(bool is_audited, bool is_odd, int calls) {
  create("SUBJECT", {41, 50, 65, 66}, {0, 1000, is_odd, is_audited});
  Handle handle(one_in(2));
  const auto rounded = [&](std::size_t number) { return is_odd ? number : number + number % 2; };
  std::string bytes;
  std::size_t current = 0;
  std::size_t next = 0;
  std::string undone;  // What an abort leaves: the old bytes, and then those that were appended.
  std::size_t committed_size = 0;
  for (int call = 0; call < calls; ++call) {
    if (is_audited && call % 20 == 0) {
      const bool commits = one_in(2);
      if (call != 0)
        compare(commits ? "end" : "abort", "", {commits ? ENDTRANSACTION() : ABORTTRANSACTION()},
                0);
      undone = bytes = commits ? bytes : undone;
      committed_size = bytes.size();
      compare("begin", "", {BEGINTRANSACTION()}, 0);
      compare("lock file", "", handle.lock(Handle::kLockFile), 0);
    }
    const int choice = below(100);
    const bool is_at_current = one_in(3);
    const std::size_t at = is_at_current ? current : next;
    const int count = 1 + below(200);
    std::size_t moved = rounded(count);
    if (choice < 25) {
      const std::size_t address = one_in(3) ? bytes.size() : below(bytes.size() + 1);
      handle.position(static_cast<std::int64_t>(address));
      current = next = rounded(address);
      continue;
    }
    if (choice < 60) {
      // Unlike NonStop's, a read of an odd count stays within its buffer. The pointer is rounded.
      compare(is_at_current ? "read current" : "read", to_string(count),
              handle.read(is_at_current ? Handle::kCurrent : Handle::kNext, count),
              at < bytes.size() ? Result(0, bytes.substr(at, count)) : Result(1));
      if (at >= bytes.size()) continue;
      moved = std::min(moved, bytes.size() - at);
    } else if (choice < 99 || is_audited) {
      // What is left of an appended byte that is overwritten and then undone is not said.
      const bool rewrites_new = at < bytes.size() && at + moved > committed_size;
      if ((is_at_current && at + moved > bytes.size()) || (is_audited && rewrites_new)) continue;
      std::string data = random_bytes(count);
      compare(is_at_current ? "update" : "insert", to_string(count),
              handle.write(is_at_current ? Handle::kUpdate : Handle::kInsert, data), 0);
      data.resize(moved);
      bytes.replace(at, moved, data);
      if (bytes.size() > undone.size()) undone += bytes.substr(undone.size());
    } else {
      compare("set end", "", handle.control(2), 0);
      bytes.resize(next);
      handle.position(static_cast<std::int64_t>(next));
      current = next;
      continue;
    }
    if (!is_at_current) {
      current = next;
      next += moved;
    }
    require(handle.item(191) == std::ssize(bytes), "the EOF");
    require(handle.item(202) == static_cast<std::int64_t>(current), "the current pointer");
    require(handle.item(201) == static_cast<std::int64_t>(next), "the next pointer");
  }
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 5) return 2;
  const char type = argv[1][0];
  const bool is_audited = argv[2][0] == 'a';
  const unsigned seed = std::stoul(argv[3]);
  const int calls = std::stoi(argv[4]);
  generator.seed(seed);
  if (type == 'U') {
    play_unstructured(is_audited, seed % 2 != 0, calls);
  } else {
    const model::Shape shape = random_shape(
        static_cast<model::Type>(std::string_view("UREK").find(type)), is_audited, seed);
    create_structured(shape);
    Player player(shape);
    for (int call = 1; call <= calls; ++call) {
      player.play_once();
      if (call % 1000 == 0 || call == calls) player.audit();
    }
  }
  for (const auto& [outcome, count] : outcomes) std::printf("%s: %d\n", outcome.c_str(), count);
}

// Finding records, and reading and locking them.

#include <algorithm>

#include "porting/enscribe/disk_process/access.h"

namespace enscribe::disk {

using Need = Locks::Need;

namespace {

constexpr std::size_t kLongestKey = 2048 + 2048;

bool is_in_subset(const Cursor& cursor, std::string_view key, const AlternateKey* alternate) {
  if (cursor.subset == Subset::kApproximate) return true;
  const std::int64_t length = std::ssize(cursor.compared);
  return key.starts_with(cursor.compared) &&
         (cursor.subset == Subset::kGeneric || length == std::ssize(key) ||
          (alternate != nullptr && length == alternate->length));
}

}  // namespace

Access::Access(Store& store, Transactions& transactions, Call& call, Open& open,
               Transaction* transaction, const DiskRequest& request, DiskReply& reply)
    : store_(store),
      transactions_(transactions),
      call_(call),
      open_(open),
      file_(*open.file),
      transaction_(transaction),
      owner_(transaction != nullptr ? static_cast<Owner&>(*transaction) : open),
      request_(request),
      cursor_(request.cursor),
      reply_(reply) {
  call.open = &open;
  call.owner = &owner_;
}

Error Access::perform() {
  for (;;) {
    if (const Attempt result = attempt()) return *result == kOk ? advice_ : *result;
  }
}

Access::Attempt Access::attempt() {
  const Verb verb = request_.verb;
  const bool is_bytes = file_.is(Structure::kUnstructured);
  const bool locks = verb == Verb::kReadLock || verb == Verb::kReadUpdateLock;
  switch (verb) {
    case Verb::kRead:
    case Verb::kReadUpdate:
    case Verb::kUnlockRecord:
    case Verb::kUnlockFile:
    case Verb::kSetEof:
    case Verb::kPurgeData:
      break;
    default:
      if (file_.attributes().has(kAudited) && transaction_ == nullptr) return kNoTransaction;
  }
  switch (verb) {
    case Verb::kRead:
    case Verb::kReadLock:
      return is_bytes ? read_bytes(false, locks, true) : read_next(locks);
    case Verb::kReadUpdate:
    case Verb::kReadUpdateLock:
      return is_bytes ? read_bytes(true, locks, true) : read_current(locks, true);
    case Verb::kLockRecord:
      return is_bytes ? read_bytes(true, true, false) : read_current(true, false);
    case Verb::kWrite:
      return is_bytes ? write_bytes(false) : insert();
    case Verb::kWriteUpdate:
    case Verb::kWriteUpdateUnlock:
      return is_bytes ? write_bytes(true) : update();
    case Verb::kUnlockRecord:
      return unlock_record();
    case Verb::kLockFile:
      return lock_file();
    case Verb::kUnlockFile:
      file_.locks.unlock_unchanged(
          owner_, transaction_ != nullptr && transaction_->work[open_.file].has_changed);
      return kOk;
    case Verb::kSetEof:
      return is_bytes ? truncate(key_number(cursor_.key)) : kNotAllowed;
    case Verb::kPurgeData:
      return truncate(0);
    case Verb::kLoad:
      return load();
    default:
      return kNotAllowed;
  }
}

// ---- Locks ----

// Gives kOk if the request may go on.
Access::Attempt Access::pass(Need need, std::string_view key, bool locks) {
  if (file_.locks.is_free(call_, need, key)) return kOk;
  if (!locks && (request_.lock_mode & kReadsThrough) != 0) {
    if ((request_.lock_mode & kWarns) != 0) advice_ = kReadThroughLock;
    return kOk;
  }
  if ((request_.lock_mode & kRejects) != 0) return kLocked;
  const Error error = file_.locks.wait(call_, need, key);
  return error != kOk ? Attempt(error) : std::nullopt;
}

Error Access::take_lock(std::string_view key, Locks::Purpose purpose) {
  if (!file_.locks.has_room(owner_, key)) return kTooManyLocks;
  if (transaction_ != nullptr) transaction_->work[open_.file];
  file_.locks.lock_record(owner_, key, purpose);
  return kOk;
}

Access::Attempt Access::lock_file() {
  if (const Attempt passed = pass(Need::kLockFile, {}, true); passed != kOk) return passed;
  if (transaction_ != nullptr) transaction_->work[open_.file];
  file_.locks.lock_file(owner_);
  return kOk;
}

Error Access::unlock_record() {
  std::string key = cursor_.primary;
  if (file_.is(Structure::kUnstructured) || current_key(key) == kOk) {
    file_.locks.unlock_record(owner_, key);
  }
  return kOk;
}

// ---- Finding ----

std::string Access::primary_in(std::string_view entry, const AlternateKey& key) const {
  const std::size_t start =
      file_.attributes().entry_length(key) - file_.attributes().primary_key_length();
  const std::string_view primary = entry.substr(std::min(start, entry.size()));
  return file_.is(Structure::kKeySequenced) ? std::string(primary)
                                            : number_key(key_number(primary));
}

// The primary key of the record with exactly the current key.
Error Access::current_key(std::string& key) const {
  if (cursor_.specifier == 0 || cursor_.advances) {
    key = cursor_.specifier == 0 ? cursor_.key : cursor_.primary;
    return kOk;
  }
  const AlternateKey* alternate = file_.attributes().alternate_key(cursor_.specifier);
  if (alternate == nullptr || !alternate->is(AlternateKey::kUnique)) return kBadKey;
  const std::shared_ptr<File> index = open_.key_file(*alternate);
  if (!index) return kBadKey;
  const std::string value = encoded(cursor_.specifier).append(cursor_.key);
  const std::optional<Record> entry = index->first_from(index->key_in(value));
  if (std::ssize(cursor_.key) < alternate->length || !entry || !entry->bytes.starts_with(value)) {
    return kNotFound;
  }
  key = primary_in(entry->bytes, *alternate);
  return kOk;
}

// The next record of the file; or, for an alternate key, the next entry of its key file.
std::optional<Record> Access::next_on_path(File& index, const AlternateKey* key) const {
  const std::string path = key != nullptr ? encoded(key->specifier) : "";
  const std::string value = path + cursor_.key;
  // A unique key's field is the whole key, though its entry goes on.
  const bool is_unique_field =
      key != nullptr && key->is(AlternateKey::kUnique) && std::ssize(cursor_.key) == key->length;
  std::string bound = value;  // The least that will do; in reverse, the least that will not.
  if (cursor_.is_reverse && !cursor_.advances && (cursor_.is_last || is_unique_field)) {
    bound.append(kLongestKey, '\xFF');
  } else if (cursor_.is_reverse != cursor_.advances) {
    bound += '\0';
  }
  // The store orders entries only by the key file's own key, which may be shorter than the value.
  std::string from = bound;
  if (key != nullptr && std::ssize(value) > index.attributes().key_length) {
    from = cursor_.is_reverse ? after(index.key_in(value)) : std::string(index.key_in(value));
  }
  for (;;) {
    std::optional<Record> next =
        cursor_.is_reverse ? index.last_before(from) : index.first_from(from);
    if (!next || !next->key.starts_with(path)) return std::nullopt;
    const std::string& found = key != nullptr ? next->bytes : next->key;
    const bool is_skipped = cursor_.skips && !cursor_.advances &&
                            (is_unique_field ? found.starts_with(value) : found == value);
    if (!is_skipped && (found < bound) == cursor_.is_reverse) {
      const std::string_view on_path = std::string_view(found).substr(path.size());
      return is_in_subset(cursor_, on_path, key) ? next : std::nullopt;
    }
    from = cursor_.is_reverse ? next->key : after(next->key);
  }
}

// ---- Reading ----

void Access::move_to(std::string key, std::string primary) {
  reply_.moves = true;
  reply_.key = std::move(key);
  reply_.primary = std::move(primary);
}

// The lock comes first, since the record may be missing by a delete that is not committed.
Access::Attempt Access::deliver(const std::string& key, std::optional<std::string> record,
                                bool locks) {
  const Attempt passed = pass(locks && record ? Need::kLockRecord : Need::kReadRecord, key, locks);
  if (passed != kOk) return passed;
  if (!record) return kNotFound;
  if (record->size() > request_.read_count) return kBadCount;
  if (const Error error = locks ? take_lock(key, Locks::Purpose::kAsked) : kOk) return error;
  reply_.data = *std::move(record);
  return kOk;
}

Access::Attempt Access::read_current(bool locks, bool wants_record) {
  if (const Attempt passed = pass(Need::kReadAnything, {}, locks); passed != kOk) return passed;
  std::string key;
  if (const Error error = current_key(key)) return error;
  std::optional<std::string> record = file_.find(key);
  if (record && !wants_record) record->clear();
  return deliver(key, std::move(record), locks);
}

Access::Attempt Access::read_next(bool locks) {
  if (const Attempt passed = pass(Need::kReadAnything, {}, locks); passed != kOk) return passed;
  if (cursor_.specifier == 0 && cursor_.subset == Subset::kExact && !cursor_.advances &&
      !cursor_.skips && !cursor_.is_last && cursor_.compared == cursor_.key) {
    const Attempt result = deliver(cursor_.key, file_.find(cursor_.key), locks);
    if (result == kOk) move_to(cursor_.key, cursor_.key);
    return result == kNotFound ? kEndOfFile : result;
  }
  if (cursor_.specifier == 0) {
    std::optional<Record> next = next_on_path(file_, nullptr);
    if (!next) return kEndOfFile;
    const Attempt result = deliver(next->key, std::move(next->bytes), locks);
    if (result == kOk) move_to(next->key, next->key);
    return result;
  }
  const AlternateKey* key = file_.attributes().alternate_key(cursor_.specifier);
  const std::shared_ptr<File> index = key != nullptr ? open_.key_file(*key) : nullptr;
  if (!index) return kBadKey;
  const std::optional<Record> entry = next_on_path(*index, key);
  if (!entry) return kEndOfFile;
  const std::string primary = primary_in(entry->bytes, *key);
  const Attempt result = deliver(primary, file_.find(primary), locks);
  // An entry without a record is in a key file that is out of date. The next read goes past it.
  if (result == kOk || result == kNotFound) move_to(entry->bytes.substr(kSpecifierBytes), primary);
  if (result == kOk && advice_ == kOk && key->is(AlternateKey::kInsertionOrder)) {
    const std::optional<Record> next =
        cursor_.is_reverse ? index->last_before(entry->key) : index->first_from(after(entry->key));
    if (next && next->key.starts_with(entry->key.substr(0, kSpecifierBytes + key->length))) {
      advice_ = kDuplicateKey;
    }
  }
  return result;
}

Access::Attempt Access::read_bytes(bool is_update, bool locks, bool wants_bytes) {
  const std::string& key = is_update ? cursor_.primary : cursor_.key;
  const Attempt passed = pass(locks ? Need::kLockRecord : Need::kReadRecord, key, locks);
  if (passed != kOk) return passed;
  const std::int64_t address = key_number(key);
  const std::int64_t left = address < 0 ? 0 : file_.label.extent.end - address;
  if (request_.read_count > kMaxUnstructuredTransfer) return kBadCount;
  if (wants_bytes && left <= 0) return kEndOfFile;
  if (const Error error = locks ? take_lock(key, Locks::Purpose::kAsked) : kOk) return error;
  if (!wants_bytes) return kOk;
  std::int64_t count = std::min<std::int64_t>(request_.read_count, left);
  reply_.data = file_.read_bytes(address, count);
  if (!file_.attributes().has(kOddUnstructured)) count += count % 2;
  if (!is_update) move_to(number_key(address + count), key);
  return kOk;
}

}  // namespace enscribe::disk

// Inserting, updating and deleting. A write never waits, and one that fails changes nothing.

#include <algorithm>

#include "porting/enscribe/disk_process/access.h"
#include "porting/enscribe/disk_process/key_files.h"

namespace enscribe::disk {

using Need = Locks::Need;

namespace {

// What an uncommitted change and its lock take in memory, besides their bytes.
constexpr std::size_t kChangeOverhead = 400;

std::int64_t size_of(const std::optional<std::string>& record) {
  return record ? std::ssize(*record) : 0;
}

std::int64_t first_empty_slot(File& file) {
  std::int64_t slot = 0;
  while (file.find(number_key(slot))) ++slot;
  return slot;
}

std::string padded(const File& file, std::string bytes) {
  if (!file.attributes().has(kOddUnstructured)) bytes.resize(bytes.size() + (bytes.size() % 2));
  return bytes;
}

}  // namespace

// ---- Structured files ----

// Chooses a new record's key, and moves `extent` past it.
Error Access::place(std::string_view record, const Cursor& cursor, std::string& key,
                    Extent& extent) {
  if (std::ssize(record) > file_.attributes().record_length) return kBadCount;
  if (file_.is(Structure::kKeySequenced)) {
    key = file_.key_in(record);
    return key.empty() ? kBadCount : kOk;
  }
  if (cursor.specifier != 0) return kBadKey;
  if (file_.is(Structure::kEntrySequenced)) {
    key = number_key(file_.append_entry(extent, record.size()));
    return kOk;
  }
  if (record.empty()) return kBadCount;
  std::int64_t slot = extent.end;
  if (cursor.append == Append::kNo) {
    slot = key_number(cursor.key);
    if (slot < 0 || slot >= file_.attributes().capacity()) return kFileFull;
    if (cursor.advances) ++slot;
  } else if (cursor.append == Append::kAnywhere && !file_.has_room({slot + 1})) {
    slot = first_empty_slot(file_);
  }
  key = number_key(slot);
  extent.end = std::max(extent.end, slot + 1);
  return kOk;
}

Error Access::insert() {
  std::string key;
  Extent extent = file_.label.extent;
  if (const Error error = place(request_.data, cursor_, key, extent)) return error;
  if (!file_.locks.is_free(call_, Need::kReadRecord, key)) return kLocked;
  if (transaction_ != nullptr && !file_.locks.has_room(owner_, key)) return kTooManyLocks;
  if (!file_.is(Structure::kEntrySequenced) && file_.find(key)) {
    if (transaction_ != nullptr) take_lock(key, Locks::Purpose::kAsked);
    return kExists;
  }
  if (const Error error = change_record(key, std::nullopt, request_.data, extent)) return error;
  if (!file_.is(Structure::kKeySequenced)) move_to(key, key);
  return kOk;
}

Error Access::update() {
  const std::string& record = request_.data;
  if (std::ssize(record) > file_.attributes().record_length) return kBadCount;
  std::string key;
  if (const Error error = current_key(key)) return error;
  if (!file_.locks.is_free(call_, Need::kReadRecord, key)) return kLocked;
  const std::optional<std::string> old = file_.find(key);
  if (!old) return kNotFound;
  if (transaction_ != nullptr && !file_.locks.covers(owner_, key)) return kNotLocked;
  if (file_.is(Structure::kEntrySequenced) && (record.empty() || record.size() != old->size())) {
    return kBadCount;
  }
  if (file_.is(Structure::kKeySequenced) && !record.empty() && file_.key_in(record) != key) {
    return file_.key_in(record).empty() ? kBadCount : kBadKey;
  }
  const Error error = change_record(key, old, record.empty() ? std::nullopt : std::optional(record),
                                    Extent(file_.label.extent));
  if (error == kOk && request_.verb == Verb::kWriteUpdateUnlock) {
    file_.locks.unlock_record(owner_, key);
  }
  return error;
}

Error Access::change_record(const std::string& key, const std::optional<std::string>& old,
                            std::optional<std::string> record, const Extent& extent) {
  std::vector<Edit> edits;
  for (const AlternateKey& alternate : file_.attributes().alternate_keys) {
    if (const Error error = edit_entry(alternate, key, old, record, edits)) {
      reply_.specifier = alternate.specifier;
      return error;
    }
  }
  const std::int64_t growth =
      file_.is(Structure::kKeySequenced) ? size_of(record) - size_of(old) : 0;
  edits.push_back({open_.file, key, {std::move(record), growth, !old}});
  if (const Error error = apply(edits, extent)) return error;
  reply_.count = request_.data.size();
  return kOk;
}

Error Access::edit_entry(const AlternateKey& key, const std::string& primary,
                         const std::optional<std::string>& old,
                         const std::optional<std::string>& record, std::vector<Edit>& edits) {
  if (key.is(AlternateKey::kNoUpdate)) return kOk;
  if (record && ends_inside(key, *record)) return kBadKey;
  const std::string old_prefix = old ? entry_prefix(key, *old) : "";
  const std::string prefix = record ? entry_prefix(key, *record) : "";
  if (prefix == old_prefix) return kOk;
  const std::shared_ptr<File> index = open_.key_file(key);
  if (!index) return kBadKey;
  const std::string suffix = entry_suffix(file_, primary);
  if (!old_prefix.empty()) {
    if (const std::optional<Record> entry = find_entry(*index, key, old_prefix, suffix)) {
      edits.push_back({index, entry->key, {std::nullopt, -std::ssize(entry->bytes)}});
    }
  }
  if (prefix.empty()) return kOk;
  if (key.is(AlternateKey::kUnique)) {
    // An entry that another transaction has added or deleted may yet go or come back.
    if (index->locks.others_hold_prefix(owner_, prefix)) return kLocked;
    if (has_entry(*index, prefix)) return kExists;
  } else if (key.is(AlternateKey::kInsertionOrder) && has_entry(*index, prefix)) {
    advice_ = kDuplicateKey;
  }
  const Record entry = new_entry(*index, key, prefix, suffix);
  const std::int64_t growth = std::ssize(entry.bytes) - size_of(index->find(entry.key));
  edits.push_back({index, entry.key, {entry.bytes, growth}});
  return kOk;
}

// To the transaction, or else straight to the store.
Error Access::apply(std::vector<Edit>& edits, const Extent& extent) {
  std::size_t memory = 0;
  for (const auto& [file, key, change] : edits) {
    const bool is_own = file == open_.file;
    if (!is_own && !file->locks.is_free(call_, Need::kReadRecord, key)) return kLocked;
    std::int64_t growth = 0;
    for (const Edit& edit : edits) growth += edit.file == file ? edit.change.growth : 0;
    if (!file->has_room(is_own ? extent : file->label.extent, growth)) return kFileFull;
    // Another change to the same record takes the place of the first.
    const auto earlier = file->uncommitted.find(key);
    memory +=
        earlier == file->uncommitted.end()
            ? kChangeOverhead + (3 * key.size()) + size_of(change.bytes)
            : std::max<std::int64_t>(size_of(change.bytes) - size_of(earlier->second.bytes), 0);
  }
  if (transaction_ == nullptr) {
    Batch batch(store_);
    batch.label_of(file_).extent = extent;
    for (const auto& [file, key, change] : edits) batch.apply(*file, key, change);
    batch.commit();
    return kOk;
  }
  if (const Error error = transactions_.reserve(*transaction_, memory)) return error;
  file_.label.extent = extent;
  for (auto& [file, key, change] : edits) {
    file->locks.lock_record(
        owner_, key, file == open_.file ? Locks::Purpose::kChange : Locks::Purpose::kKeyFileChange);
    Transactions::add_change(*transaction_, file, key, std::move(change));
  }
  return kOk;
}

// ---- Unstructured files ----

Error Access::write_bytes(bool is_update) {
  if (request_.data.size() > kMaxUnstructuredTransfer) return kBadCount;
  const std::string bytes = padded(file_, request_.data);
  const std::int64_t eof = file_.label.extent.end;
  const bool appends = !is_update && cursor_.append != Append::kNo;
  const std::int64_t address =
      appends ? eof : key_number(is_update ? cursor_.primary : cursor_.key);
  if (address < 0) return kBadPosition;
  if (address > file_.attributes().capacity()) return kFileFull;
  const std::string key = number_key(address);
  if (!file_.locks.is_free(call_, Need::kReadRecord, key)) return kLocked;
  if (transaction_ != nullptr && is_update && !file_.locks.covers(owner_, key)) return kNotLocked;
  if (!bytes.empty()) {
    const Extent extent{std::max(eof, address + std::ssize(bytes))};
    std::vector<Edit> edits = {{open_.file, key, {bytes}}};
    const Error error = transaction_ != nullptr ? write_audited_bytes(address, bytes, extent)
                                                : apply(edits, extent);
    if (error != kOk) return error;
  }
  if (!is_update) move_to(number_key(address + std::ssize(bytes)), key);
  if (request_.verb == Verb::kWriteUpdateUnlock) file_.locks.unlock_record(owner_, key);
  reply_.count = bytes.size();
  return kOk;
}

// Uncommitted writes that overlap are kept alike where they do, so their order does not matter.
Error Access::write_audited_bytes(std::int64_t address, const std::string& bytes,
                                  const Extent& extent) {
  const std::string key = number_key(address);
  const std::int64_t end = address + std::ssize(bytes);
  const std::int64_t eof = file_.label.extent.end;
  if (!file_.locks.has_room(owner_, key)) return kTooManyLocks;
  if (!file_.has_room(extent)) return kFileFull;
  std::vector<Edit> edits;
  std::string own = bytes;
  for (auto next = file_.uncommitted.lower_bound(
           number_key(std::max<std::int64_t>(address - kMaxUnstructuredTransfer, 0)));
       next != file_.uncommitted.end() && key_number(next->first) < end; ++next) {
    const std::int64_t start = key_number(next->first);
    std::string earlier = next->second.bytes.value_or("");
    if (start + std::ssize(earlier) <= address) continue;
    if (next->second.owner != &owner_) return kLocked;
    overlay(earlier, start, bytes, address);
    if (start != address) {
      edits.push_back({open_.file, next->first, {std::move(earlier)}});
    } else if (earlier.size() > own.size()) {
      own = std::move(earlier);
    }
  }
  edits.push_back({open_.file, key, {std::move(own)}});
  // As on NonStop, what is appended stays, whatever becomes of the transaction.
  if (end > eof) {
    const std::int64_t start = std::max(address, eof);
    Batch batch(store_);
    batch.apply(file_, number_key(start), {bytes.substr(start - address)});
    batch.label_of(file_).extent = extent;
    batch.commit();
  }
  return apply(edits, extent);
}

// ---- Whole files ----

Error Access::truncate(std::int64_t end) {
  if (end < 0) return kOk;  // The next-record pointer says to append.
  if (end > 0 && !file_.has_room({end})) return kFileFull;
  std::vector<std::shared_ptr<File>> files = open_.key_files;
  for (std::size_t i = 0; i < files.size(); ++i) {
    // A key file that is there, but did not open, would keep its entries.
    if (!files[i] && store_.find(stored_key(0, file_.attributes().key_files[i]))) return kBadKey;
  }
  std::erase(files, nullptr);
  files.push_back(open_.file);
  for (const std::shared_ptr<File>& file : files) {
    if (file->locks.others_hold_any(owner_)) return kLocked;
    // No abort could undo it.
    if (!file->locks.empty() && transaction_ != nullptr) return kAuditedFile;
  }
  {
    Batch batch(store_);
    for (const std::shared_ptr<File>& file : files) batch.truncate(*file, end);
    batch.commit();
  }
  if (file_.attributes().has(kAudited)) transactions_.sync();
  return kOk;
}

// Into a file that only the loader has. The reply's count is the index of a record that is refused.
Error Access::load() {
  std::vector<std::string_view> records;
  if (!decode(request_.data, records)) return kBadValue;
  const Cursor at_end{.append = Append::kAtEnd};
  Batch batch(store_);
  Extent& extent = batch.label_of(file_).extent;
  for (const std::string_view record : records) {
    std::string key = number_key(extent.end);
    Change change{std::string(record)};
    if (file_.is(Structure::kUnstructured)) {
      change.bytes = padded(file_, std::string(record));
      extent.end += size_of(change.bytes);
    } else if (file_.is(Structure::kRelative) && record.empty()) {
      change.bytes.reset();
      ++extent.end;
    } else if (const Error error = place(record, at_end, key, extent)) {
      return error;
    } else if (file_.is(Structure::kKeySequenced)) {
      if (file_.find(key)) return kExists;
      change.growth = std::ssize(record);
    }
    if (!file_.has_room(extent, change.growth)) return kFileFull;
    batch.apply(file_, key, change);
    ++reply_.count;
  }
  batch.commit();
  return kOk;
}

}  // namespace enscribe::disk

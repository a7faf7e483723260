#include "tests/porting/enscribe/proofs/model.h"

#include <algorithm>

namespace model {

namespace {

constexpr short kEof = 1;
constexpr short kReadThrough = 9;
constexpr short kExists = 10;
constexpr short kMissing = 11;
constexpr short kBadCount = 21;
constexpr short kBadKey = 46;
constexpr short kLocked = 73;
constexpr short kNoTransaction = 75;
constexpr short kNotLocked = 79;
constexpr short kDuplicate = 551;

// No primary key is empty, so this one is never found.
const std::string kNoRecord;

bool may_come_next(const Open& open, const std::string& entry) {
  const bool is_reverse = (open.bits & kReverse) != 0;
  if (open.advances) return is_reverse ? entry < open.entry : entry > open.entry;
  if (entry == open.value) return (open.bits & kSkip) == 0;
  if (!is_reverse) return entry > open.value;
  return entry < open.value || ((open.bits & kLast) != 0 && entry.starts_with(open.value));
}

}  // namespace

std::string key_of_number(std::int64_t number) {
  std::string key;
  for (int shift = 56; shift >= 0; shift -= 8) key += static_cast<char>(number >> shift);
  return key;
}

std::int64_t number_of_key(const std::string& key) {
  std::int64_t number = 0;
  for (const unsigned char byte : key) number = number << 8 | byte;
  return number;
}

std::optional<std::string> File::field(int path, const std::string& data) const {
  const Key& key = shape_.keys[path];
  if (std::ssize(data) < key.offset + key.length) return std::nullopt;
  const std::string value = data.substr(key.offset, key.length);
  if (key.null && value == std::string(key.length, *key.null)) return std::nullopt;
  return value;
}

// From each key on the path to its record's primary key.
std::map<std::string, std::string> File::entries(int path) const {
  const Key& key = shape_.keys[path];
  std::map<std::string, std::string> entries;
  for (const auto& [primary, record] : records_) {
    if (path == 0) {
      entries[primary] = primary;
    } else if (const auto value = field(path, record.data)) {
      const std::string order = key.is_by_insertion ? key_of_number(record.indexed_at[path]) : "";
      entries[key.is_unique ? *value : *value + order + primary] = primary;
    }
  }
  return entries;
}

bool File::is_against(int owner, const std::string& primary) const {
  const auto lock = locks_.find(primary);
  return (file_owner_ != 0 && file_owner_ != owner) ||
         (lock != locks_.end() && lock->second.owner != owner);
}

// Whether another transaction has touched a record that has or had this value.
bool File::is_reserved(int owner, int path, const std::string& value) const {
  return std::ranges::any_of(undo_, [&](const Undo& undo) {
    return undo.owner != owner && ((undo.before && field(path, undo.before->data) == value) ||
                                   field(path, record_at(undo.primary).value_or("")) == value);
  });
}

bool File::is_whole(const std::string& data) const {
  return std::none_of(shape_.keys.begin() + 1, shape_.keys.end(), [&](const Key& key) {
    return std::ssize(data) > key.offset && std::ssize(data) < key.offset + key.length;
  });
}

std::optional<std::string> File::record_at(const std::string& primary) const {
  const auto found = records_.find(primary);
  return found != records_.end() ? std::optional(found->second.data) : std::nullopt;
}

std::vector<std::string> File::primary_keys() const {
  std::vector<std::string> keys;
  for (const auto& each : records_) keys.push_back(each.first);
  return keys;
}

std::optional<std::string> File::current(const Open& open) const {
  if (open.primary) return open.primary;
  if (open.path == 0) return open.value;
  if (!shape_.keys[open.path].is_unique) return std::nullopt;
  const auto all = entries(open.path);
  return all.contains(open.value) ? all.at(open.value) : kNoRecord;
}

Result File::take(const Open& open, int owner, const std::string& primary, bool locks) {
  const bool is_locked = is_against(owner, primary);
  const std::optional<std::string> record = record_at(primary);
  if (is_locked && (locks || open.lock_mode == 1)) {
    Result result(kLocked);
    // Under a file lock, a record may be found to be missing first.
    if (!record && !locks_.contains(primary)) result.errors.insert(kMissing);
    return result;
  }
  if (!record) return kMissing;
  if (locks) locks_.insert({primary, {owner}});
  return {is_locked && open.lock_mode == 7 ? kReadThrough : short{0}, record};
}

Result File::read(Open& open, int owner, bool locks) {
  if (locks && owner == 0) return kNoTransaction;
  const Key& key = shape_.keys[open.path];
  const bool is_reverse = (open.bits & kReverse) != 0;
  const bool may_be_refused = locks || open.lock_mode == 1;
  std::vector<std::pair<std::string, std::string>> ahead;
  for (const auto& each : entries(open.path)) {
    if (may_come_next(open, each.first))
      ahead.insert(is_reverse ? ahead.begin() : ahead.end(), each);
  }
  const auto is_in_subset = [&](const std::string& entry) {
    const std::size_t length = open.path == 0 ? entry.size() : key.length;
    return open.mode == kApproximate ||
           (entry.starts_with(open.value.substr(0, open.compare_length)) &&
            (open.mode == kGeneric || length == open.compare_length));
  };
  if (ahead.empty() || !is_in_subset(ahead[0].first)) {
    const std::string sought = open.value.substr(0, open.compare_length);
    const bool is_exact_read = open.mode == kExact && open.path == 0;
    const bool is_held = may_be_refused && is_against(owner, is_exact_read ? sought : kNoRecord);
    if (!is_held) return kEof;
    Result result(kLocked);
    const bool is_deleted = is_exact_read && locks_.contains(sought) && !open.advances &&
                            open.bits == 0 && sought == open.value;
    if (!is_deleted) result.errors.insert(kEof);
    return result;
  }
  const auto& [entry, primary] = ahead[0];
  Result result = take(open, owner, primary, locks);
  if (!result.record) return result;
  open.advances = true;
  open.entry = entry;
  open.primary = primary;
  if (key.is_by_insertion && ahead.size() > 1 &&
      ahead[1].first.starts_with(entry.substr(0, key.length))) {
    result.errors.erase(0);
    result.errors.insert(kDuplicate);
  }
  return result;
}

Result File::read_current(const Open& open, int owner, bool locks) {
  const std::optional<std::string> primary = current(open);
  Result result = locks && owner == 0 ? kNoTransaction
                  : primary           ? take(open, owner, *primary, locks)
                                      : kBadKey;
  if (!primary) result.errors.insert(kBadKey);
  if (!primary && is_against(owner, kNoRecord)) result.errors.insert(kLocked);
  // The value of a unique key that another transaction has removed.
  if (primary == kNoRecord && open.path != 0 && is_reserved(owner, open.path, open.value)) {
    result.errors.insert(kLocked);
  }
  return result;
}

// Inserts, replaces or deletes, if the alternate keys allow it.
Result File::store(int owner, const std::string& primary, const std::optional<std::string>& data) {
  const auto old = records_.find(primary);
  const std::optional<Record> before =
      old != records_.end() ? std::optional(old->second) : std::nullopt;
  Record after = before.value_or(Record{"", std::vector<std::int64_t>(shape_.keys.size())});
  Result refusal;
  refusal.errors.clear();
  short advice = 0;
  for (int path = 1; path < std::ssize(shape_.keys); ++path) {
    const std::optional<std::string> value = field(path, data.value_or(""));
    if (!value || value == field(path, after.data)) continue;
    after.indexed_at[path] = ++clock_;
    const bool is_taken = std::ranges::any_of(
        records_, [&](const auto& each) { return field(path, each.second.data) == value; });
    if (is_taken && shape_.keys[path].is_by_insertion) advice = kDuplicate;
    if (!shape_.keys[path].is_unique) continue;
    if (is_taken) refusal.errors.insert(kExists);
    if (is_reserved(owner, path, *value)) refusal.errors.insert(kLocked);
  }
  if (!refusal.errors.empty()) return refusal;
  after.data = data.value_or("");
  records_[primary] = after;
  if (!data) records_.erase(primary);
  if (shape_.is_audited) {
    undo_.push_back({owner, primary, before});
    locks_.insert_or_assign(primary, Lock{owner, true});
  }
  return advice;
}

Result File::insert(Open& open, int owner, const std::string& record, std::int64_t chosen) {
  const Key& key = shape_.keys[0];
  const bool is_keyed = shape_.type == kKeySequenced;
  Result refusal;
  refusal.errors.clear();
  if (owner == 0) refusal.errors.insert(kNoTransaction);
  if (std::ssize(record) > shape_.record_length) refusal.errors.insert(kBadCount);
  if (!is_keyed && open.path != 0) refusal.errors.insert(kBadKey);
  if (is_against(owner, kNoRecord)) refusal.errors.insert(kLocked);
  std::string primary = is_keyed ? record.substr(key.offset, key.length) : key_of_number(chosen);
  if (shape_.type == kRelative && open.write_position == -1) primary = key_of_number(end_);
  if (shape_.type == kRelative && open.write_position == 0 && open.path == 0) {
    primary = open.advances ? key_of_number(number_of_key(open.entry) + 1) : open.value;
  }
  if (is_against(owner, primary)) refusal.errors.insert(kLocked);
  const bool exists = records_.contains(primary);
  if (!exists && !is_whole(record)) refusal.errors.insert(kBadKey);
  if (!refusal.errors.empty()) return refusal;

  if (exists) {
    if (shape_.is_audited) locks_.insert({primary, {owner}});
    return kExists;
  }
  const Result result = store(owner, primary, record);
  if (is_keyed || !records_.contains(primary)) return result;
  end_ = std::max(end_, number_of_key(primary) + 1);
  open.primary = open.entry = primary;
  open.advances = true;
  return result;
}

Result File::update(const Open& open, int owner, const std::string& record) {
  const Key& key = shape_.keys[0];
  const std::optional<std::string> primary = current(open);
  const std::optional<std::string> old = record_at(primary.value_or(kNoRecord));
  // The manuals do not say which of several faults is reported.
  Result refusal;
  refusal.errors.clear();
  const auto refuse_if = [&](bool is_so, short error) {
    if (is_so) refusal.errors.insert(error);
  };
  refuse_if(owner == 0, kNoTransaction);
  refuse_if(!primary || !is_whole(record), kBadKey);
  refuse_if(primary && !old, kMissing);
  refuse_if(std::ssize(record) > shape_.record_length, kBadCount);
  refuse_if(
      shape_.type == kEntrySequenced && (record.empty() || (old && old->size() != record.size())),
      kBadCount);
  refuse_if(shape_.type == kKeySequenced && !record.empty() &&
                record.substr(key.offset, key.length) != primary,
            kBadKey);
  refuse_if(is_against(owner, primary.value_or(kNoRecord)), kLocked);
  const auto lock = locks_.find(primary.value_or(kNoRecord));
  refuse_if(shape_.is_audited && file_owner_ != owner &&
                (lock == locks_.end() || lock->second.owner != owner),
            kNotLocked);
  if (!refusal.errors.empty()) return refusal;
  return store(owner, *primary, record.empty() ? std::nullopt : std::optional(record));
}

Result File::unlock_current(const Open& open, int owner) {
  const std::optional<std::string> primary = current(open);
  const auto lock = locks_.find(primary.value_or(kNoRecord));
  if (lock != locks_.end() && lock->second.owner == owner && !lock->second.guards_change) {
    locks_.erase(lock);
  }
  Result result;
  if (!primary) result.errors.insert(kBadKey);
  if (owner == 0) result.errors.insert(kNoTransaction);
  return result;
}

Result File::lock_file(int owner) {
  if (owner == 0) return kNoTransaction;
  if (is_against(owner, kNoRecord) ||
      std::ranges::any_of(locks_, [&](const auto& each) { return each.second.owner != owner; })) {
    return kLocked;
  }
  file_owner_ = owner;
  return 0;
}

Result File::unlock_file(int owner) {
  std::erase_if(locks_, [&](const auto& each) {
    return each.second.owner == owner && !each.second.guards_change;
  });
  const bool has_changed =
      std::ranges::any_of(undo_, [&](const Undo& undo) { return undo.owner == owner; });
  if (file_owner_ == owner && !has_changed) file_owner_ = 0;
  Result result;
  if (owner == 0) result.errors.insert(kNoTransaction);
  return result;
}

void File::end(int owner, bool commits) {
  for (auto undo = undo_.rbegin(); !commits && undo != undo_.rend(); ++undo) {
    if (undo->owner != owner) continue;
    if (undo->before) {
      records_[undo->primary] = *undo->before;
    } else if (shape_.type == kEntrySequenced) {
      records_[undo->primary].data.clear();
    } else {
      records_.erase(undo->primary);
    }
  }
  std::erase_if(undo_, [&](const Undo& undo) { return undo.owner == owner; });
  std::erase_if(locks_, [&](const auto& each) { return each.second.owner == owner; });
  if (file_owner_ == owner) file_owner_ = 0;
}

}  // namespace model

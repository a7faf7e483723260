#include "porting/enscribe/disk_process/file.h"

#include <algorithm>

namespace enscribe::disk {

namespace {

constexpr std::size_t kNumberBytes = sizeof(Label::number);

// An unstructured file is stored in pieces of this size, of which four fill a page of the store.
constexpr std::int64_t kPieceBytes = 960;

// What NonStop spends on a block, and on each record in it.
constexpr int kBlockOverhead = 22;
constexpr int kRecordOverhead = 2;

std::int64_t divided_up(std::int64_t number, std::int64_t by) { return (number + by - 1) / by; }

}  // namespace

void overlay(std::string& bytes, std::int64_t to, std::string_view other, std::int64_t from) {
  const std::int64_t start = std::max(to, from);
  const std::int64_t end = std::min(to + std::ssize(bytes), from + std::ssize(other));
  if (start < end) other.copy(&bytes[start - to], end - start, start - from);
}

File::File(Store& store, std::string full_name, Label stored)
    : name(std::move(full_name)),
      label(std::move(stored)),
      locks(label.attributes.lock_key_length),
      store_(store) {}

Description File::description() const {
  return {name,           attributes(), bytes_up_to(label.extent), label.created, label.opened,
          label.modified, !uses.empty()};
}

// ---- Room ----

std::int64_t File::bytes_up_to(const Extent& extent) const {
  const int block = attributes().block_length;
  if (is(Structure::kUnstructured)) return extent.end;
  if (!is(Structure::kRelative)) return divided_up(extent.end, block) * block;
  const int slots = (block - kBlockOverhead) / (attributes().record_length + kRecordOverhead);
  return divided_up(extent.end, slots) * block;
}

bool File::has_room(const Extent& extent, std::int64_t growth) const {
  const std::int64_t capacity = attributes().capacity();
  if (is(Structure::kKeySequenced)) {
    return growth <= 0 || extent.end + uncommitted_growth + growth <= capacity;
  }
  // A key file holds the slots and addresses of format 1 in 4 bytes.
  const bool is_too_far = attributes().format == 1 && extent.end > INT32_MAX;
  return extent.end <= capacity && !is_too_far && bytes_up_to(extent) <= capacity;
}

std::int64_t File::append_entry(Extent& extent, std::size_t length) const {
  const int block = attributes().block_length;
  const int needed = static_cast<int>(length) + kRecordOverhead;
  if (extent.fill + needed > block - kBlockOverhead) {
    extent = {divided_up(extent.end, block) * block, 0};
  }
  extent.fill += needed;
  return extent.end++;
}

// ---- Reading ----

std::string_view File::key_in(std::string_view record) const {
  return record.substr(std::min<std::size_t>(attributes().key_offset, record.size()),
                       attributes().key_length);
}

// The stored value lacks the bytes that its key has.
std::string File::joined(std::string_view key, std::string_view value) const {
  if (!is(Structure::kKeySequenced)) return std::string(value);
  const std::size_t offset = std::min<std::size_t>(attributes().key_offset, value.size());
  std::string record;
  record.reserve(key.size() + value.size());
  record.append(value.substr(0, offset)).append(key).append(value.substr(offset));
  return record;
}

std::optional<Record> File::record_of(const std::optional<Store::Entry>& entry) const {
  if (!entry || key_number(entry->key.substr(0, kNumberBytes)) != label.number) return std::nullopt;
  const std::string_view key = entry->key.substr(kNumberBytes);
  return Record{std::string(key), joined(key, entry->value)};
}

std::optional<std::string> File::find(std::string_view key) {
  if (const auto own = uncommitted.find(key); own != uncommitted.end()) return own->second.bytes;
  const std::optional<std::string_view> value = store_.find(stored_key(label.number, key));
  return value ? std::optional(joined(key, *value)) : std::nullopt;
}

std::optional<Record> File::first_from(std::string_view key) {
  std::optional<Record> stored = record_of(store_.first_from(stored_key(label.number, key)));
  for (auto next = uncommitted.lower_bound(key);
       next != uncommitted.end() && (!stored || next->first <= stored->key); ++next) {
    if (next->second.bytes) return Record{next->first, *next->second.bytes};
    if (stored && stored->key == next->first) {
      stored = record_of(store_.first_from(stored_key(label.number, after(next->first))));
    }
  }
  return stored;
}

std::optional<Record> File::last_before(std::string_view key) {
  std::optional<Record> stored = record_of(store_.last_before(stored_key(label.number, key)));
  for (auto next = std::make_reverse_iterator(uncommitted.lower_bound(key));
       next != uncommitted.rend() && (!stored || next->first >= stored->key); ++next) {
    if (next->second.bytes) return Record{next->first, *next->second.bytes};
    if (stored && stored->key == next->first) {
      stored = record_of(store_.last_before(stored_key(label.number, next->first)));
    }
  }
  return stored;
}

std::string File::read_bytes(std::int64_t address, std::size_t count, bool with_uncommitted) {
  std::string bytes(count, '\0');
  const std::int64_t end = address + std::ssize(bytes);
  for (std::int64_t start = address - (address % kPieceBytes); start < end; start += kPieceBytes) {
    overlay(bytes, address, store_.find(stored_key(label.number, number_key(start))).value_or(""),
            start);
  }
  if (!with_uncommitted) return bytes;
  const std::int64_t earliest = std::max<std::int64_t>(address - kMaxUnstructuredTransfer, 0);
  for (auto change = uncommitted.lower_bound(number_key(earliest));
       change != uncommitted.end() && key_number(change->first) < end; ++change) {
    overlay(bytes, address, change->second.bytes.value_or(""), key_number(change->first));
  }
  return bytes;
}

// ---- Writing ----

Batch::~Batch() {
  if (is_committed_) return;
  store_.roll_back();
  for (const Saved& saved : saved_) {
    Label& label = saved.file->label;
    label.number = saved.number;
    label.extent = saved.extent;
    label.modified = saved.modified;
  }
}

Label& Batch::label_of(File& file) {
  Label& label = file.label;
  if (std::ranges::find(saved_, &file, &Saved::file) == saved_.end()) {
    saved_.push_back({&file, label.number, label.extent, label.modified});
    label.modified = julian_now();
  }
  return label;
}

void Batch::apply(File& file, std::string_view key, const Change& change) {
  Label& label = label_of(file);
  const std::string stored = stored_key(label.number, key);
  if (!change.bytes) {
    store_.erase(stored, after(stored));
  } else if (file.is(Structure::kUnstructured)) {
    write_bytes(file, key_number(key), *change.bytes);
  } else if (file.is(Structure::kKeySequenced)) {
    store_.put(stored, std::string(*change.bytes).erase(file.attributes().key_offset, key.size()));
  } else {
    store_.put(stored, *change.bytes);
  }
  label.extent.end += change.growth;
}

void Batch::write_bytes(File& file, std::int64_t address, std::string_view bytes) {
  const std::int64_t end = address + std::ssize(bytes);
  for (std::int64_t start = address - (address % kPieceBytes); start < end; start += kPieceBytes) {
    std::string piece = file.read_bytes(start, kPieceBytes, false);
    overlay(piece, start, bytes, address);
    store_.put(stored_key(file.label.number, number_key(start)), piece);
  }
}

void Batch::truncate(File& file, std::int64_t end) {
  Label& label = label_of(file);
  store_.erase(stored_key(label.number, end != 0 ? number_key(end) : ""),
               stored_key(label.number + 1));
  // The rest of the last piece must not come back if the file grows again.
  if (const std::int64_t used = end % kPieceBytes) {
    write_bytes(file, end, std::string(kPieceBytes - used, '\0'));
  }
  label.extent = {end};
}

void Batch::commit() {
  for (const Saved& saved : saved_) {
    store_.put(stored_key(0, saved.file->name), encoded(saved.file->label));
  }
  store_.commit();
  is_committed_ = true;
}

}  // namespace enscribe::disk

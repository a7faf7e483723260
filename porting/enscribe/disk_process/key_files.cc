#include "porting/enscribe/disk_process/key_files.h"

#include <algorithm>

namespace enscribe::disk {

bool ends_inside(const AlternateKey& key, std::string_view record) {
  return std::ssize(record) > key.offset && std::ssize(record) < key.offset + key.length;
}

std::string entry_prefix(const AlternateKey& key, std::string_view record) {
  if (std::ssize(record) < key.offset + key.length) return {};
  const std::string_view field = record.substr(key.offset, key.length);
  if (key.is(AlternateKey::kHasNull) &&
      field.find_first_not_of(static_cast<char>(key.null_byte)) == std::string_view::npos) {
    return {};
  }
  return encoded(key.specifier).append(field);
}

std::string entry_suffix(const File& file, const std::string& primary) {
  if (file.is(Structure::kKeySequenced)) return primary;
  return primary.substr(primary.size() - file.attributes().primary_key_length());
}

bool has_entry(File& key_file, const std::string& prefix) {
  const std::optional<Record> entry = key_file.first_from(prefix);
  return entry && entry->key.starts_with(prefix);
}

Record new_entry(File& key_file, const AlternateKey& key, const std::string& prefix,
                 const std::string& suffix) {
  std::string entry = prefix;
  if (key.is(AlternateKey::kInsertionOrder)) {
    // The time, unless the clock has stood still or gone back.
    static std::int64_t latest = 0;
    latest = std::max(latest + 1, julian_now());
    const std::optional<Record> last = key_file.last_before(prefix + '\x7F');
    if (last && last->key.starts_with(prefix)) {
      latest = std::max(latest, key_number(last->key.substr(prefix.size(), kSequenceBytes)) + 1);
    }
    entry += number_key(latest);
  }
  entry += suffix;
  return {std::string(key_file.key_in(entry)), entry};
}

std::optional<Record> find_entry(File& key_file, const AlternateKey& key, const std::string& prefix,
                                 const std::string& suffix) {
  if (!key.is(AlternateKey::kInsertionOrder)) {
    Record entry = new_entry(key_file, key, prefix, suffix);
    return key_file.find(entry.key) == entry.bytes ? std::optional(std::move(entry)) : std::nullopt;
  }
  const std::size_t start = prefix.size() + kSequenceBytes;
  for (std::optional<Record> entry = key_file.first_from(prefix);
       entry && entry->key.starts_with(prefix); entry = key_file.first_from(after(entry->key))) {
    if (entry->bytes.size() >= start && entry->bytes.substr(start) == suffix) return entry;
  }
  return std::nullopt;
}

Error load_key_file(Store& store, const Open& open, int number) {
  File& file = *open.file;
  if (number < 0 || number >= std::ssize(open.key_files)) return kBadKey;
  std::vector<AlternateKey> keys = file.attributes().alternate_keys;
  std::erase_if(keys, [&](const AlternateKey& key) { return key.file != number; });
  if (!open.key_files[number] ||
      !std::ranges::all_of(keys, [&](const AlternateKey& key) { return !!open.key_file(key); })) {
    return kKeyFileNotOpened;
  }
  File& key_file = *open.key_files[number];
  Batch batch(store);
  batch.truncate(key_file, 0);
  for (std::optional<Record> record = file.first_from(""); record;
       record = file.first_from(after(record->key))) {
    for (const AlternateKey& key : keys) {
      if (ends_inside(key, record->bytes)) return kBadKey;
      const std::string prefix = entry_prefix(key, record->bytes);
      if (prefix.empty()) continue;
      if (key.is(AlternateKey::kUnique) && has_entry(key_file, prefix)) return kExists;
      const Record entry = new_entry(key_file, key, prefix, entry_suffix(file, record->key));
      if (!key_file.has_room(key_file.label.extent, std::ssize(entry.bytes))) return kFileFull;
      batch.apply(key_file, entry.key, {entry.bytes, std::ssize(entry.bytes)});
    }
  }
  batch.commit();
  return kOk;
}

}  // namespace enscribe::disk

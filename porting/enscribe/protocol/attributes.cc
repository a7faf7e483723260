#include "porting/enscribe/protocol/attributes.h"

#include <algorithm>
#include <bit>
#include <chrono>

namespace enscribe {

namespace {

constexpr int kMaxExtents = 978;
constexpr std::size_t kMaxAlternateKeys = 255;
constexpr std::size_t kMaxKeyFiles = 100;

bool needs_format_2(const Attributes& file) {
  return file.block_length > 4096 || file.key_length > 255 ||
         std::max(file.primary_extent, file.secondary_extent) > UINT16_MAX ||
         file.capacity() > INT32_MAX;
}

int longest_key(const Attributes& file) { return file.format == 2 ? 2048 : 255; }

int longest_record(const Attributes& file) {
  if (file.structure != Structure::kKeySequenced) {
    const int overhead = file.format == 1 ? 24 : file.structure == Structure::kRelative ? 52 : 48;
    return file.block_length - overhead;
  }
  return std::min(file.block_length - 34, 27648);
}

Error check_primary_key(Attributes& file) {
  if (file.structure != Structure::kKeySequenced) {
    file.key_length = file.key_offset = 0;
    return file.lock_key_length == 0 ? kOk : kNotAllowed;
  }
  if (file.key_length < 1 || file.key_length > longest_key(file) || file.key_offset < 0 ||
      file.key_offset > file.record_length - file.key_length || file.lock_key_length < 0 ||
      file.lock_key_length > file.key_length) {
    return kBadKey;
  }
  if (file.lock_key_length == file.key_length) file.lock_key_length = 0;
  return kOk;
}

Error check_alternate_keys(const Attributes& file) {
  if (file.alternate_keys.size() > kMaxAlternateKeys || file.key_files.size() > kMaxKeyFiles) {
    return kBadKey;
  }
  bool has_order[2] = {};
  for (const AlternateKey& key : file.alternate_keys) {
    if (key.specifier == 0 || file.alternate_key(key.specifier) != &key || key.length < 1 ||
        key.length > file.record_length || key.offset < 0 ||
        key.offset > file.record_length - key.length || key.file < 0 ||
        key.file >= std::ssize(file.key_files) ||
        (key.is(AlternateKey::kUnique) && key.is(AlternateKey::kInsertionOrder)) ||
        file.entry_key_length(key) > longest_key(file)) {
      return kBadKey;
    }
    if (!key.is(AlternateKey::kUnique)) has_order[key.is(AlternateKey::kInsertionOrder)] = true;
  }
  return has_order[0] && has_order[1] ? kBadKey : kOk;
}

}  // namespace

std::int64_t Attributes::capacity() const {
  return (primary_extent + (std::int64_t{secondary_extent} * (max_extents - 1))) * kPageBytes;
}

const AlternateKey* Attributes::alternate_key(std::uint16_t specifier) const {
  const auto found = std::ranges::find(alternate_keys, specifier, &AlternateKey::specifier);
  return found != alternate_keys.end() ? &*found : nullptr;
}

int Attributes::primary_key_length() const {
  return structure == Structure::kKeySequenced ? key_length : format == 2 ? 8 : 4;
}

int Attributes::entry_length(const AlternateKey& key) const {
  return kSpecifierBytes + key.length +
         (key.is(AlternateKey::kInsertionOrder) ? kSequenceBytes : 0) + primary_key_length();
}

int Attributes::entry_key_length(const AlternateKey& key) const {
  return key.is(AlternateKey::kUnique) ? kSpecifierBytes + key.length : entry_length(key);
}

Error normalise(Attributes& file) {
  if (file.structure < Structure::kUnstructured || file.structure > Structure::kKeySequenced ||
      file.format < 0 || file.format > 2 || file.primary_extent < 0 || file.secondary_extent < 0 ||
      file.max_extents < 0 || file.max_extents > kMaxExtents || file.has(kQueueFile)) {
    return kNotAllowed;
  }
  if (file.record_length < 0 || file.block_length < 0 || file.block_length > 32768)
    return kBadCount;
  file.primary_extent = std::max(file.primary_extent, 1);
  if (file.secondary_extent == 0) file.secondary_extent = file.primary_extent;
  file.max_extents = std::max(file.max_extents, 16);
  file.block_length =
      file.block_length == 0
          ? 4096
          : static_cast<int>(std::bit_ceil<unsigned>(std::max(file.block_length, 512)));
  if (file.block_length > 4096) {
    if (file.structure != Structure::kKeySequenced || file.format == 1) return kBadCount;
    file.block_length = 32768;
  }
  if (file.format == 0) file.format = needs_format_2(file) ? 2 : 1;
  if (file.structure == Structure::kUnstructured) {
    file.record_length = 0;
    return file.alternate_keys.empty() ? check_primary_key(file) : kNotAllowed;
  }
  if (file.record_length == 0) file.record_length = 80;
  if (file.record_length > longest_record(file)) return kBadCount;
  if (const Error error = check_primary_key(file)) return error;
  return check_alternate_keys(file);
}

std::int64_t julian_time(std::int64_t microseconds_since_1970) {
  return 210'866'760'000'000'000 + microseconds_since_1970;
}

std::int64_t julian_now() {
  using namespace std::chrono;
  return julian_time(duration_cast<microseconds>(system_clock::now().time_since_epoch()).count());
}

}  // namespace enscribe

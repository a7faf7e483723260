// Creating, purging and renaming files.

#include <cstring>
#include <functional>
#include <numeric>

#include "porting/enscribe/calls/items.h"
#include "porting/enscribe/client/catalog.h"
#include "porting/enscribe/client/names.h"
#include "porting/guardian/protocol/internal_name.h"
#include "porting/guardian/utilities/file_name.h"

namespace enscribe {

namespace {

constexpr int kAllOptions = 0x7F;

// The caller's values, in its byte order. Each starts on a word.
class Values {
 public:
  Values(Guardian_Address values, std::size_t size)
      : rest_(static_cast<const char*>(values.address), size),
        is_big_endian_(is_big_endian(values)) {}

  std::string_view bytes(std::size_t size) {
    has_run_out_ |= size > rest_.size();
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(std::min(size + (size % 2), rest_.size()));
    return taken;
  }

  template <class Number = std::uint16_t>
  Number number() {
    Number value{};
    bytes(sizeof(value)).copy(reinterpret_cast<char*>(&value), sizeof(value));
    if (is_big_endian_) guardian::reorder_number(&value, sizeof(value));
    return value;
  }

  [[nodiscard]] bool has_run_out() const { return has_run_out_; }

 private:
  std::string_view rest_;
  bool is_big_endian_;
  bool has_run_out_ = false;
};

class ItemReader {
 public:
  explicit ItemReader(Values values) : values_(values) {}

  Error read(short item) {
    const Error error = item >= kPartitionCountItem && item < kKeyCountItem ? skip_partitions(item)
                        : item >= kKeyCountItem && item < kFormatItem       ? read_keys(item)
                                                                            : read_number(item);
    return error == kOk && values_.has_run_out() ? kBadCount : error;
  }

  Attributes file{.key_offset = -1};  // A key-sequenced file must be given one.

 private:
  void set(int options, int value) {
    file.options = static_cast<std::uint16_t>((file.options & ~options) | (value & options));
  }

  Error read_number(short item) {
    if (const NumberItem* number = number_item(item)) {
      file.*number->member =
          item == number->narrow ? values_.number() : values_.number<std::int32_t>();
    } else if (const std::optional<Option> option = option_item(item)) {
      set(*option, values_.number() != 0 ? *option : 0);
    } else if (item == kWriteThroughItem) {
      set(kBuffered, values_.number() == 0 ? kBuffered : 0);
    } else if (item == kOptionsItem) {
      set(kAllOptions, values_.number());
    } else if (item == kTypeItem) {
      file.structure = values_.number<Structure>();
    } else if (item == kCodeItem || item == kFormatItem) {
      (item == kCodeItem ? file.code : file.format) = values_.number<short>();
    } else {
      return kBadItem;
    }
    return kOk;
  }

  void read_lengths(std::size_t count) {
    lengths_.resize(count);
    for (std::size_t& length : lengths_) length = values_.number();
  }

  std::string_view names() {
    return values_.bytes(std::accumulate(lengths_.begin(), lengths_.end(), std::size_t{0}));
  }

  Error read_keys(short item) {
    if (item == kKeyCountItem) {
      file.alternate_keys.resize(values_.number());
    } else if (item == kKeysItem || item == kWideKeysItem) {
      for (AlternateKey& key : file.alternate_keys) {
        key = {values_.number(),
               values_.number(),
               item == kKeysItem ? values_.number() : values_.number<std::int32_t>(),
               values_.number<short>(),
               static_cast<std::uint8_t>(values_.number()),
               values_.number()};
      }
    } else if (item == kKeyFileCountItem) {
      file.key_files.resize(values_.number());
    } else if (item == kNameLengthsItem || item == kRelativeNameLengthsItem) {
      read_lengths(file.key_files.size());
    } else if (item == kNamesItem || item == kRelativeNamesItem) {
      if (lengths_.size() != file.key_files.size()) return kNotAllowed;
      std::string_view rest = names();
      for (std::size_t i = 0; i < lengths_.size(); ++i) {
        file.key_files[i] = rest.substr(0, lengths_[i]);
        rest.remove_prefix(file.key_files[i].size());
      }
    } else {
      return kBadItem;
    }
    return kOk;
  }

  // A file is never partitioned here, but their values take room in the list.
  Error skip_partitions(short item) {
    if (item == kPartitionCountItem) {
      partitions_ = values_.number();
    } else if (item == 91 || item == 97) {
      values_.bytes(partitions_ * (item == 91 ? 4 : 8));
    } else if (item == 92 || item == 98) {
      read_lengths(partitions_);
    } else if (item == 93 || item == 99) {
      names();
    } else if (item == 94) {
      partial_key_length_ = values_.number();
    } else if (item == 95) {
      values_.bytes(partitions_ * partial_key_length_);
    } else {
      return kBadItem;
    }
    return kOk;
  }

  Values values_;
  std::vector<std::size_t> lengths_;
  std::size_t partitions_ = 0;
  std::size_t partial_key_length_ = 0;
};

Error create_named(Guardian_Address name, Guardian_Value maxlen, Guardian_Address name_length,
                   const Attributes& attributes) {
  if (!given(maxlen)) return kMissingParameter;
  if (const Error error = check_buffer(name_length, 1)) return error;
  const Guardian_Value length{guardian::Result(name_length, 2).get(), 2};
  std::string_view text;
  if (const Error error = load_name(name, length, text)) return error;
  std::string full(text);
  if (const Error error = create_file(full, attributes)) return error;
  if (!is_temporary(full)) return kOk;
  // It has a node only if the volume had.
  const std::string result = text.starts_with('\\') ? with_node(full) : full;
  if (maxlen.value >= std::ssize(result))
    return guardian::give_text(result, name, maxlen, name_length);
  purge_file(full);
  return kBufferTooSmall;
}

std::string external_name(const void* name) {
  return guardian::external_name(guardian::internal_name_at(name));
}

void read_old_keys(Guardian_Address list, Attributes& file) {
  Values values(list, PTRDIFF_MAX);
  const int counts = values.number();
  file.alternate_keys.resize(counts & 0xFF);
  for (AlternateKey& key : file.alternate_keys) {
    key.specifier = values.number();
    const int flags_and_offset = values.number();
    const int null_and_length = values.number();
    key.file = values.number<short>();
    key.flags = flags_and_offset & 0xF000;
    key.offset = flags_and_offset & 0x0FFF;
    key.null_byte = null_and_length >> 8;
    key.length = null_and_length & 0xFF;
  }
  for (int i = 0; i < counts >> 8; ++i) {
    file.key_files.push_back(external_name(values.bytes(sizeof(guardian::InternalName)).data()));
  }
}

// CREATE and PURGE give CCG for a name that is not a disk file's.
_cc_status old_call(const char* call, Guardian_Address name,
                    const std::function<Error(std::string&)>& body) {
  bool is_other_device = false;
  const Error error = without_file(call, [&] {
    if (const Error bad = check_buffer(name, 1)) return bad;
    std::string text = external_name(name.address);
    const Error result = body(text);
    is_other_device = result == kBadName && guardian::parse_process_name(text).has_value();
    return result;
  });
  return error == kOk ? CCE : is_other_device ? CCG : CCL;
}

std::int32_t unsigned_word(Guardian_Value argument) {
  return static_cast<std::uint16_t>(argument.value);
}

bool are_words(std::initializer_list<Guardian_Value> arguments) {
  return std::ranges::all_of(arguments, is_word);
}

}  // namespace

}  // namespace enscribe

using namespace enscribe;

short Guardian_FILE_CREATE_(Guardian_Address name, Guardian_Value maxlen,
                            Guardian_Address name_length, Guardian_Value file_code,
                            Guardian_Value primary_extent, Guardian_Value secondary_extent,
                            Guardian_Value max_extents, Guardian_Value file_type,
                            Guardian_Value options, Guardian_Value record_length,
                            Guardian_Value block_length, Guardian_Value key_length,
                            Guardian_Value key_offset) {
  return without_file("FILE_CREATE_", [&] {
    if (!are_words({file_code, primary_extent, secondary_extent, max_extents, file_type,
                    record_length, block_length, key_length, key_offset}) ||
        !within(options, 0, kAllOptions)) {
      return kBadValue;
    }
    return create_named(name, maxlen, name_length,
                        {.structure = static_cast<Structure>(file_type.value),
                         .code = static_cast<short>(file_code.value),
                         .options = static_cast<std::uint16_t>(options.value),
                         .record_length = unsigned_word(record_length),
                         .block_length = unsigned_word(block_length),
                         .key_length = unsigned_word(key_length),
                         .key_offset = given(key_offset) ? unsigned_word(key_offset) : -1,
                         .primary_extent = unsigned_word(primary_extent),
                         .secondary_extent = unsigned_word(secondary_extent),
                         .max_extents = unsigned_word(max_extents)});
  });
}

short Guardian_FILE_CREATELIST_(Guardian_Address name, Guardian_Value maxlen,
                                Guardian_Address name_length, Guardian_Address item_list,
                                Guardian_Value item_count, Guardian_Address values,
                                Guardian_Value values_bytes, Guardian_Address error_item) {
  return without_file("FILE_CREATELIST_", [&] {
    std::vector<short> items;
    set_word(error_item, -1);
    if (const Error error = load_items(item_list, item_count, items)) return error;
    if (!given(values) || !given(values_bytes)) return kMissingParameter;
    if (!within(values_bytes, 0, INT16_MAX)) return kBadCount;
    if (const Error error = check_buffer(values, values_bytes.value)) return error;
    ItemReader reader(Values(values, values_bytes.value));
    for (int i = 0; i < std::ssize(items); ++i) {
      if (const Error error = reader.read(items[i])) return set_word(error_item, i), error;
    }
    return create_named(name, maxlen, name_length, reader.file);
  });
}

_cc_status Guardian_CREATE(Guardian_Address name, Guardian_Value primary_extent,
                           Guardian_Value file_code, Guardian_Value secondary_extent,
                           Guardian_Value file_type, Guardian_Value record_length,
                           Guardian_Value block_length, Guardian_Address key_params,
                           Guardian_Address altkey_params, Guardian_Address /*partition_params*/,
                           Guardian_Value max_extents, Guardian_Value /*buffer_size*/,
                           Guardian_Value /*open_defaults*/) {
  constexpr int kOddOrCompressedType = 8;
  return old_call("CREATE", name, [&](std::string& text) {
    if (!are_words({primary_extent, file_code, secondary_extent, file_type, record_length,
                    block_length, max_extents})) {
      return kBadValue;
    }
    Attributes file{.structure = static_cast<Structure>(file_type.value & 7),
                    .code = static_cast<short>(file_code.value),
                    .record_length = unsigned_word(record_length),
                    .block_length = block_length.value != 0 ? unsigned_word(block_length) : 1024,
                    .primary_extent = unsigned_word(primary_extent),
                    .secondary_extent = unsigned_word(secondary_extent),
                    .max_extents = unsigned_word(max_extents)};
    if ((file_type.value & kAuditedType) != 0) file.options |= kAudited;
    if ((file_type.value & kOddOrCompressedType) != 0) {
      file.options |=
          file.structure == Structure::kUnstructured ? kOddUnstructured : kDataCompression;
    }
    if (key_params.address != nullptr && file.structure == Structure::kKeySequenced) {
      Values key(key_params, 2 * sizeof(short));
      file.key_length = key.number();
      file.key_offset = key.number();
    }
    if (altkey_params.address != nullptr) read_old_keys(altkey_params, file);
    const Error error = create_file(text, file);
    if (error == kOk && is_temporary(text)) {
      std::memcpy(name.address, guardian::internal_name(text).data(),
                  sizeof(guardian::InternalName));
    }
    return error;
  });
}

short Guardian_FILE_PURGE_(Guardian_Address name, Guardian_Value length) {
  return without_file("FILE_PURGE_", [&] {
    std::string_view text;
    const Error error = load_name(name, length, text);
    return error != kOk ? error : purge_file(text);
  });
}

_cc_status Guardian_PURGE(Guardian_Address name) {
  return old_call("PURGE", name, [](const std::string& text) { return purge_file(text); });
}

short Guardian_FILE_RENAME_(Guardian_Value filenum, Guardian_Address new_name,
                            Guardian_Value length) {
  const auto rename = [&](DiskFile& file) {
    std::string_view text;
    const Error error = load_name(new_name, length, text);
    return error != kOk ? error : file.rename(text);
  };
  return with_disk_file("FILE_RENAME_", filenum, rename).error;
}

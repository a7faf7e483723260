// The calls that describe a file by items.

#include <unistd.h>

#include <limits>

#include "porting/enscribe/calls/items.h"
#include "porting/enscribe/client/catalog.h"
#include "porting/enscribe/client/names.h"
#include "porting/enscribe/client/transactions.h"
#include "porting/guardian/devices/terminal.h"
#include "porting/guardian/utilities/file_name.h"

namespace enscribe {

namespace {

using guardian::Device;

constexpr int kDeviceRecordLength = 132;

// The answer to one list of items, about an open file or a name.
class Answer {
 public:
  Answer(Process& process, guardian::File* open, bool is_big_endian)
      : process_(process),
        open_(open),
        disk_(dynamic_cast<DiskFile*>(open)),
        is_big_endian_(is_big_endian) {}

  // Error 2 if the item does not apply; it takes its room nonetheless.
  Error add(short item) {
    applies_ = true;
    failure_ = kOk;
    const bool is_known = add_of_open(item) || add_of_cursor(item) || add_attribute(item) ||
                          add_of_keys(item) || add_of_contents(item);
    bytes.resize(bytes.size() + (bytes.size() % 2));
    return !is_known ? kBadItem : failure_ != kOk ? failure_ : applies_ ? kOk : kNotAllowed;
  }

  std::optional<Description> description;
  std::string bytes;

 private:
  // One that is too large for its item is all ones.
  template <class Number = std::uint16_t>
  bool number(std::int64_t value) {
    const bool fits = value <= std::int64_t{std::numeric_limits<Number>::max()};
    auto stored = static_cast<Number>(!applies_ ? 0 : fits ? value : -1);
    if (is_big_endian_) guardian::reorder_number(&stored, sizeof(stored));
    bytes += guardian::bytes_of(stored);
    return true;
  }

  bool text(std::string_view value, bool only_length) {
    if (only_length) return number(std::ssize(value));
    if (applies_) bytes += value;
    return true;
  }

  [[nodiscard]] Device device() const {
    return open_ != nullptr ? open_->type().device : Device::kDisk;
  }

  // Asks the disk process only for the items that need it.
  const Description& file() {
    if (!description) {
      description.emplace();
      if (disk_ != nullptr) {
        failure_ = disk_->describe(*description);
      } else if (device() == Device::kDisk) {
        failure_ = describe_file(open_->name(), *description);
      }
    }
    applies_ &= device() == Device::kDisk;
    return *description;
  }

  const Attributes& attributes() {
    return disk_ != nullptr ? disk_->attributes() : file().attributes;
  }

  bool add_of_open(short item) {
    if (item == 30) return number(static_cast<short>(device()));
    if (item == 31) return number(open_ != nullptr ? open_->type().subtype : 0);
    if (item == 34) {
      return number(device() == Device::kDisk ? kMaxUnstructuredTransfer : kDeviceRecordLength);
    }
    if (!((item >= 1 && item <= 4) || item == 7 || (item >= 21 && item <= 25))) return false;
    if (open_ == nullptr) return applies_ = false, text("", item != 2 && item != 4);
    const guardian::Opening& opening = open_->opening();
    if (item <= 2)
      return text(disk_ != nullptr ? disk_->name_as_opened() : open_->name(), item == 1);
    if (item <= 4)
      return text(disk_ != nullptr ? with_node(file().name) : open_->name(), item == 3);
    if (item == 7) return number(process_.callers.last_error(*open_));
    return number(std::array{opening.access, opening.exclusion, opening.nowait_depth, opening.depth,
                             opening.options}[item - 21]);
  }

  // A slot or an address is as KEYPOSITION or FILE_SETKEY_ would take it.
  std::string primary_key() {
    const Cursor& cursor = disk_->cursor();
    if (attributes().structure == Structure::kKeySequenced) {
      return cursor.advances ? cursor.primary : cursor.specifier == 0 ? cursor.key : "";
    }
    std::string key = number_key(disk_->current_record()).substr(disk_->has_long_keys() ? 0 : 4);
    if (!is_big_endian_) guardian::reorder_number(key.data(), key.size());
    return key;
  }

  bool add_of_cursor(short item) {
    if (item == 11 || item == 12 || item == 201 || item == 202) {
      applies_ = disk_ != nullptr && attributes().structure != Structure::kKeySequenced;
      const bool is_next = item == 11 || item == 201;
      const std::int64_t at = !applies_ ? 0
                              : is_next ? disk_->next_record()
                                        : disk_->current_record();
      return item < 201 ? number<std::uint32_t>(at) : number<std::int64_t>(at);
    }
    if (item != 10 && (item < 13 || item > 17)) return false;
    if (disk_ == nullptr || attributes().structure == Structure::kUnstructured) {
      return applies_ = false, text("", item != 15 && item != 17);
    }
    const Cursor& cursor = disk_->cursor();
    if (item <= 13) return number(item == 10 ? disk_->specifier_in_error() : cursor.specifier);
    const AlternateKey* key = item <= 15 ? attributes().alternate_key(cursor.specifier) : nullptr;
    return text(key != nullptr ? cursor.key.substr(0, key->length) : primary_key(), item % 2 == 0);
  }

  bool add_attribute(short item) {
    if (const NumberItem* which = number_item(item)) {
      std::int32_t value = attributes().*which->member;
      if (which->member == &Attributes::lock_key_length && value == 0)
        value = attributes().key_length;
      applies_ &= attributes().structure >= which->least_structure;
      return item == which->narrow ? number(value) : number<std::uint32_t>(value);
    }
    if (const std::optional<Option> option = option_item(item)) {
      return number(attributes().has(*option) ? 1 : 0);
    }
    switch (item) {
      case kTypeItem:
        return number(static_cast<short>(attributes().structure));
      case kCodeItem:
        return number(attributes().code);
      case kOptionsItem:
        return number(attributes().options & (kBuffered - 1));
      case kWriteThroughItem:
        return number(attributes().has(kBuffered) || attributes().has(kAudited) ? 0 : 1);
      case kFormatItem:
        return number(attributes().format);
      default:
        // There are no partitions, so their lists are empty.
        return item >= kPartitionCountItem && item < kKeyCountItem &&
               text("", item == kPartitionCountItem || item == 94 || item == 96);
    }
  }

  bool add_of_keys(short item) {
    if (item < kKeyCountItem || item > kRelativeNamesItem || item == 107) return false;
    const Attributes& all = attributes();
    if (item == kKeyCountItem) return number(std::ssize(all.alternate_keys));
    if (item == kKeyFileCountItem) return number(std::ssize(all.key_files));
    if (item == kKeysItem || item == kWideKeysItem) {
      for (const AlternateKey& key : all.alternate_keys) {
        number(key.specifier);
        number(key.length);
        item == kKeysItem ? number(key.offset) : number<std::uint32_t>(key.offset);
        for (const int word : {int{key.file}, int{key.null_byte}, int{key.flags}}) number(word);
      }
      return true;
    }
    std::string names;
    const bool wants_lengths = item == kNameLengthsItem || item == kRelativeNameLengthsItem;
    for (const std::string& name : all.key_files) {
      const std::string shown = item < kWideKeysItem ? with_node(name) : name;
      if (wants_lengths) number(std::ssize(shown));
      names += shown;
    }
    return wants_lengths || text(names, item == kAllNamesLengthItem);
  }

  std::int64_t extents_allocated() {
    const std::int64_t pages = (file().eof + kPageBytes - 1) / kPageBytes;
    const std::int64_t each = std::max(attributes().secondary_extent, 1);
    const std::int64_t more = std::max<std::int64_t>(pages - attributes().primary_extent, 0);
    return pages == 0 ? 0 : 1 + ((more + each - 1) / each);
  }

  bool add_of_contents(short item) {
    switch (item) {
      case 53:
        return number(extents_allocated());
      case 54:
        return number<std::int64_t>(file().created);
      case 56:
        return number<std::int64_t>(file().opened);
      case 58:
        return attributes(), number(static_cast<std::uint16_t>(geteuid()));
      case 62:  // Only the owner may read, write, execute or purge.
        return attributes(), number<std::uint32_t>(0x02020202);
      case 75:
        return number(file().is_open || open_ != nullptr ? 1 : 0);
      case 142:
        return number<std::uint32_t>(file().eof);
      case 143:
        return number<std::uint32_t>(attributes().capacity());
      case 144:
        return number<std::int64_t>(file().modified);
      case 191:
        return number<std::int64_t>(file().eof);
      case 192:
        return number<std::int64_t>(attributes().capacity());
      default:
        return false;
    }
  }

  Process& process_;
  guardian::File* const open_;
  DiskFile* const disk_;
  const bool is_big_endian_;
  bool applies_ = true;
  Error failure_ = kOk;
};

Error give_items(Answer& answer, Guardian_Address item_list, Guardian_Value item_count,
                 Guardian_Address result, Guardian_Value result_max, Guardian_Address result_length,
                 Guardian_Address error_item) {
  std::vector<short> items;
  if (const Error error = load_items(item_list, item_count, items)) return error;
  if (!given(result) || !given(result_max)) return kMissingParameter;
  if (!within(result_max, 0, UINT16_MAX)) return kBadCount;
  if (const Error error = check_buffer(result, result_max.value)) return error;
  Error outcome = kOk;
  set_word(error_item, -1);
  for (int i = 0; i < std::ssize(items); ++i) {
    Error error = answer.add(items[i]);
    if (std::ssize(answer.bytes) > result_max.value) error = kBufferTooSmall;
    if (error == kOk || (error == kNotAllowed && outcome != kOk)) continue;
    set_word(error_item, i);
    if ((outcome = error) != kNotAllowed) return error;
  }
  answer.bytes.copy(static_cast<char*>(result.address), answer.bytes.size());
  set_word(result_length, std::ssize(answer.bytes));
  return outcome;
}

// Of a name that is not a disk file's.
Error find_device(Process& process, std::string_view name, Device& device) {
  const std::optional<guardian::ProcessName> named = guardian::parse_process_name(name);
  device = guardian::is_receive(name)                          ? Device::kReceive
           : guardian::is_named(name, guardian::kHomeTerminal) ? Device::kTerminal
           : guardian::is_named(name, guardian::kOperatorLog)  ? Device::kLog
           : guardian::is_named(name, kTransactionFileName)    ? kTransactionDevice
                                                               : Device::kProcess;
  if (device != Device::kProcess) return kOk;
  if (!named || named->name.empty()) return kBadName;
  return process.own_name.holder_of(named->name) != 0 ? kOk : kNoSuchProcess;
}

}  // namespace

}  // namespace enscribe

using namespace enscribe;

// Like FILE_GETINFO_, it leaves the file's last error alone.
short Guardian_FILE_GETINFOLIST_(Guardian_Value filenum, Guardian_Address items,
                                 Guardian_Value item_count, Guardian_Address result,
                                 Guardian_Value result_max, Guardian_Address result_length,
                                 Guardian_Address error_item) {
  Process& process = enter("FILE_GETINFOLIST_");
  if (!given(filenum)) return kMissingParameter;
  const std::shared_ptr<guardian::File> file = process.files.find(filenum.value);
  if (!file) return kNotOpen;
  return guardian::guarded(kNoResources, [&] {
    Answer answer(process, file.get(), is_big_endian(result));
    return give_items(answer, items, item_count, result, result_max, result_length, error_item);
  });
}

short Guardian_FILE_GETINFOLISTBYNAME_(Guardian_Address name, Guardian_Value length,
                                       Guardian_Address items, Guardian_Value item_count,
                                       Guardian_Address result, Guardian_Value result_max,
                                       Guardian_Address result_length,
                                       Guardian_Address error_item) {
  return without_file("FILE_GETINFOLISTBYNAME_", [&] {
    Answer answer(enter("FILE_GETINFOLISTBYNAME_"), nullptr, is_big_endian(result));
    std::string_view text;
    if (const Error error = load_name(name, length, text)) return error;
    if (const Error error = describe_file(text, answer.description.emplace())) return error;
    return give_items(answer, items, item_count, result, result_max, result_length, error_item);
  });
}

short Guardian_FILE_GETINFOBYNAME_(Guardian_Address name, Guardian_Value length,
                                   Guardian_Address type_info, Guardian_Address record_length,
                                   Guardian_Value /*options*/, Guardian_Value /*timeout*/,
                                   Guardian_Address flags) {
  return without_file("FILE_GETINFOBYNAME_", [&] {
    std::string_view given_name;
    std::string text;
    Description file;
    Device device = Device::kDisk;
    if (const Error error = load_name(name, length, given_name)) return error;
    if (const Error error = undefined(given_name, text)) return error;
    Error error = describe_file(text, file);
    if (error == kBadName) error = find_device(enter("FILE_GETINFOBYNAME_"), text, device);
    if (error != kOk) return error;
    if (device == Device::kDisk) {
      store_type(type_info, file.attributes);
    } else {
      guardian::store_words(type_info,
                            std::array<short, 5>{static_cast<short>(device), 0, -1, -1, -1});
    }
    set_word(record_length,
             device == Device::kDisk ? kMaxUnstructuredTransfer : kDeviceRecordLength);
    set_word(flags, 0);
    return kOk;
  });
}

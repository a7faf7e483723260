// The lists of items that create and describe files.

#ifndef PORTING_ENSCRIBE_CALLS_ITEMS_H_
#define PORTING_ENSCRIBE_CALLS_ITEMS_H_

#include <algorithm>
#include <cstdint>
#include <iterator>
#include <optional>
#include <vector>

#include "porting/enscribe/calls/common.h"

namespace enscribe {

constexpr auto kBadItem = static_cast<Error>(ZFIL_ERR_BADITEM);

enum Item : short {
  kTypeItem = 41,
  kCodeItem = 42,
  kOptionsItem = 71,
  kWriteThroughItem = 72,
  kPartitionCountItem = 90,
  kKeyCountItem = 100,
  kKeysItem = 101,
  kKeyFileCountItem = 102,
  kNameLengthsItem = 103,
  kNamesItem = 104,
  kAllNamesLengthItem = 105,
  kWideKeysItem = 106,
  kRelativeNameLengthsItem = 108,
  kRelativeNamesItem = 109,
  kFormatItem = 195,
};

// An attribute that is a number, as an item of 2 bytes and perhaps as one of 4.
struct NumberItem {
  short narrow;
  short wide;
  std::int32_t Attributes::* member;
  Structure least_structure;  // To which it applies.
};

inline const NumberItem* number_item(short item) {
  static constexpr NumberItem kItems[] = {
      {43, 196, &Attributes::record_length, Structure::kRelative},
      {44, 197, &Attributes::block_length, Structure::kUnstructured},
      {45, 198, &Attributes::key_offset, Structure::kKeySequenced},
      {46, 46, &Attributes::key_length, Structure::kKeySequenced},
      {47, 47, &Attributes::lock_key_length, Structure::kKeySequenced},
      {50, 199, &Attributes::primary_extent, Structure::kUnstructured},
      {51, 200, &Attributes::secondary_extent, Structure::kUnstructured},
      {52, 52, &Attributes::max_extents, Structure::kUnstructured},
  };
  const NumberItem* found = std::ranges::find_if(
      kItems, [&](const NumberItem& each) { return each.narrow == item || each.wide == item; });
  return found != std::end(kItems) ? found : nullptr;
}

// The option that an item turns on with 1.
inline std::optional<Option> option_item(short item) {
  if (item >= 65 && item <= 70) return static_cast<Option>(1 << (item - 65));
  if (item == 73 || item == 74) return item == 73 ? kVerifiedWrites : kSerialWrites;
  return std::nullopt;
}

inline Error load_items(Guardian_Address list, Guardian_Value count, std::vector<short>& items) {
  if (!given(list) || !given(count)) return kMissingParameter;
  if (!within(count, 0, INT16_MAX)) return kBadCount;
  if (const Error error = check_buffer(list, count.value)) return error;
  items.resize(count.value);
  if (!items.empty()) guardian::load_words(list, items);
  return kOk;
}

}  // namespace enscribe

#endif  // PORTING_ENSCRIBE_CALLS_ITEMS_H_

#include "threadimp/cpp/may_throw.h"

#include <unwind.h>

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>

namespace threadimp::internal {

namespace {

// The encodings in the C++ ABI's table of a function's call sites and handlers.
constexpr uint8_t kOmitted = 0xFF;
constexpr uint8_t kUleb128 = 0x01;
constexpr uint8_t kWidthBits = 0x07;
constexpr uint8_t kFourBytes = 0x03;  // The other widths of an address are a word's.
constexpr uint8_t kRelative = 0x10;
constexpr uint8_t kIndirect = 0x80;

struct Search {
  const std::type_info& type;
  bool trusts_catch_all;
  bool is_caught = false;
};

// LEB128.
intptr_t take_number(const uint8_t*& next, bool is_signed = false) {
  intptr_t number = 0;
  for (int shift = 0;; shift += 7) {
    const uint8_t byte = *next++;
    number |= intptr_t{byte & 0x7F} << shift;
    if ((byte & 0x80) != 0) continue;
    return is_signed && (byte & 0x40) != 0 ? number - (intptr_t{0x80} << shift) : number;
  }
}

template <typename T>
intptr_t read(const uint8_t* place) {
  T value = 0;
  std::memcpy(&value, place, sizeof value);
  return value;
}

// The types that a function's handlers name, numbered backwards from 1.
struct Types {
  // Null for `catch (...)`.
  const std::type_info* operator[](intptr_t index) const {
    const bool is_short = (encoding & kWidthBits) == kFourBytes;
    const uint8_t* place = end - (index * (is_short ? sizeof(int32_t) : sizeof(intptr_t)));
    intptr_t address = is_short ? read<int32_t>(place) : read<intptr_t>(place);
    if (address == 0) return nullptr;
    if ((encoding & kRelative) != 0) address += reinterpret_cast<intptr_t>(place);
    if ((encoding & kIndirect) != 0) address = *reinterpret_cast<const intptr_t*>(address);
    return reinterpret_cast<const std::type_info*>(address);
  }

  uint8_t encoding;
  const uint8_t* end;
};

// Follows one call's chain of actions. Gives nothing if the exception would pass them all.
std::optional<bool> is_caught_by(const uint8_t* action, Types types, const Search& search) {
  while (true) {
    const intptr_t filter = take_number(action, true);  // 0 for a cleanup.
    if (filter < 0) return false;                       // An exception specification.
    if (filter > 0) {
      const std::type_info* type = types[filter];
      if (type == nullptr) return search.trusts_catch_all;
      if (*type == search.type) return true;
    }
    const uint8_t* link = action;
    const intptr_t distance = take_number(link, true);
    if (distance == 0) return std::nullopt;
    action += distance;
  }
}

// A function that has a table, but does not list the call in it, lets nothing through.
_Unwind_Reason_Code look_at_frame(_Unwind_Context* frame, void* argument) {
  auto& search = *static_cast<Search*>(argument);
  const auto* next = static_cast<const uint8_t*>(_Unwind_GetLanguageSpecificData(frame));
  if (next == nullptr) return _URC_NO_REASON;
  if (*next++ != kOmitted) return _URC_END_OF_STACK;
  const uint8_t encoding = *next++;
  const intptr_t to_types = encoding == kOmitted ? 0 : take_number(next);
  const Types types{encoding, next + to_types};
  if (*next++ != kUleb128) return _URC_END_OF_STACK;
  const intptr_t length = take_number(next);
  const uintptr_t call = _Unwind_GetIP(frame) - 1 - _Unwind_GetRegionStart(frame);
  for (const uint8_t* const actions = next + length; next < actions;) {
    const uintptr_t start = take_number(next);
    const uintptr_t size = take_number(next);
    take_number(next);  // The landing pad.
    const intptr_t action = take_number(next);
    if (call - start >= size) continue;
    const std::optional is_caught =
        action == 0 ? std::nullopt : is_caught_by(actions + action - 1, types, search);
    if (!is_caught) return _URC_NO_REASON;
    search.is_caught = *is_caught;
    break;
  }
  return _URC_END_OF_STACK;
}

}  // namespace

bool may_throw(const std::type_info& type, bool trusts_catch_all) {
  Search search{type, trusts_catch_all};
  _Unwind_Backtrace(look_at_frame, &search);
  return search.is_caught;
}

}  // namespace threadimp::internal

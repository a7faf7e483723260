#include "threadimp/cpp/may_throw.h"

#include <unwind.h>

#include <cstdint>

namespace threadimp::internal {

namespace {

// Of the C++ ABI's table of call sites.
constexpr std::uint8_t kOmitted = 0xFF;
constexpr std::uint8_t kUleb128 = 0x01;

std::uintptr_t take_number(const std::uint8_t*& next) {
  std::uintptr_t number = 0;
  for (int shift = 0;; shift += 7) {
    number |= std::uintptr_t{*next & 0x7FU} << shift;
    if ((*next++ & 0x80) == 0) return number;
  }
}

// A function that has a table, but does not list the call in it, lets nothing through.
_Unwind_Reason_Code look_at_frame(_Unwind_Context* frame, void* allowed) {
  const auto* next = static_cast<const std::uint8_t*>(_Unwind_GetLanguageSpecificData(frame));
  if (next == nullptr) return _URC_NO_REASON;
  if (*next++ != kOmitted) return _URC_END_OF_STACK;
  if (*next++ != kOmitted) take_number(next);
  if (*next++ != kUleb128) return _URC_END_OF_STACK;
  const std::uintptr_t length = take_number(next);
  const std::uintptr_t call = _Unwind_GetIP(frame) - 1 - _Unwind_GetRegionStart(frame);
  for (const std::uint8_t* const end = next + length; next < end;) {
    const std::uintptr_t start = take_number(next);
    const std::uintptr_t size = take_number(next);
    take_number(next);  // The landing pad.
    const bool has_handler = take_number(next) != 0;
    if (call - start < size) return has_handler ? _URC_END_OF_STACK : _URC_NO_REASON;
  }
  *static_cast<bool*>(allowed) = false;
  return _URC_END_OF_STACK;
}

}  // namespace

bool may_throw() {
  bool allowed = true;
  _Unwind_Backtrace(look_at_frame, &allowed);
  return allowed;
}

}  // namespace threadimp::internal

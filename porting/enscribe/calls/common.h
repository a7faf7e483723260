// What Enscribe's calls share.

#ifndef PORTING_ENSCRIBE_CALLS_COMMON_H_
#define PORTING_ENSCRIBE_CALLS_COMMON_H_

#include <array>
#include <string_view>
#include <typeinfo>

#include "porting/enscribe/client/disk_file.h"
#include "porting/guardian/calls/with_file.h"

namespace enscribe {

using guardian::check_buffer;
using guardian::enter;
using guardian::given;
using guardian::is_big_endian;
using guardian::is_word;
using guardian::set_word;
using guardian::within;

// Runs a call that concerns no open file, and keeps its error for FILE_GETINFO_.
template <class Body>
Error without_file(const char* call, Body body) {
  Process& process = enter(call);
  return process.callers.note(guardian::guarded(kNoResources, [&]() -> Error { return body(); }));
}

// Any other kind of file gives error 2.
template <class Action>
guardian::Status with_disk_file(const char* call, Guardian_Value filenum, Action action) {
  return guardian::with_file(enter(call), filenum, [&](guardian::File& file) -> Error {
    return typeid(file) == typeid(DiskFile) ? action(static_cast<DiskFile&>(file)) : kNotAllowed;
  });
}

inline Error load_name(Guardian_Address text, Guardian_Value length, std::string_view& name) {
  if (!given(text) || !given(length)) return kMissingParameter;
  if (text.address == nullptr) return kOutOfBounds;
  if (!within(length, 1, ZSYS_VAL_LEN_FILENAME)) return kBadName;
  name = {static_cast<const char*>(text.address), static_cast<std::size_t>(length.value)};
  return kOk;
}

inline void store_type(Guardian_Address type_info, const Attributes& file) {
  guardian::store_words(type_info,
                        std::array<short, 5>{static_cast<short>(guardian::Device::kDisk), 0, 0,
                                             static_cast<short>(file.structure), file.code});
}

}  // namespace enscribe

#endif  // PORTING_ENSCRIBE_CALLS_COMMON_H_

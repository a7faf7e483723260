// The 24-byte internal form that the C-series calls give any name.

#ifndef PORTING_GUARDIAN_PROTOCOL_INTERNAL_NAME_H_
#define PORTING_GUARDIAN_PROTOCOL_INTERNAL_NAME_H_

#include <array>
#include <cstring>
#include <string>
#include <string_view>

namespace guardian {

// Three fields of 8 bytes, in upper case and padded with blanks.
using InternalName = std::array<char, 24>;

inline InternalName internal_name_at(const void* bytes) {
  InternalName name;
  std::memcpy(name.data(), bytes, name.size());
  return name;
}

// $VOL.SUB.FILE or $NAME.#A.B. Either form may be malformed, and then so is the other.
std::string external_name(const InternalName& name);

// Of a full name. It leaves out the node and the sequence number.
InternalName internal_name(std::string_view name);

}  // namespace guardian

#endif  // PORTING_GUARDIAN_PROTOCOL_INTERNAL_NAME_H_

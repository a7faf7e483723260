// Addresses kept in INT(32) variables, and TAL's conversions between word and byte addresses.
//
// Only an address below 2 GiB fits; <guardian.h> puts a program's memory there. Any other traps.

#ifndef TAL_ADDRESS_H_
#define TAL_ADDRESS_H_

#include <tal/big_endian.h>
#include <tal/integer.h>
#include <tal/trap.h>

#include <cstdint>
#include <type_traits>

namespace tal {

// `@p` for a pointer p. The result is an EXTADDR: adding 1 to it moves one byte.
inline Int32 address32(const volatile void* target) {
  const auto address = reinterpret_cast<std::uintptr_t>(target);
  if (address > INT32_MAX) {
    internal::trap("address does not fit INT(32)", static_cast<long long>(address));
  }
  return address;
}

template <class T>
Int32 $XADR(T& variable) {
  return address32(__builtin_addressof(variable));
}

// `@p := address`. The failure values of the pool calls, which are negative, trap.
template <class T>
T* pointer(Int32 address) {
  if (address < 0) internal::trap("not an address", address);
  return reinterpret_cast<T*>(static_cast<std::uintptr_t>(address.value()));
}

// `@w '<<' 1`: the same place, as a STRING pointer.
template <class T>
auto* byte_address(T* word) {
  return reinterpret_cast<std::conditional_t<std::is_const_v<T>, const String, String>*>(word);
}

// A host-order number has its bytes the other way round from TAL's.
template <class T>
  requires(internal::HostOrder<std::remove_const_t<T>>)
[[deprecated("its bytes are in host order, not TAL's; declare it BigEndian")]] auto* byte_address(
    T* word) {
  return reinterpret_cast<std::conditional_t<std::is_const_v<T>, const String, String>*>(word);
}

// `@b '>>' 1`: the word that holds the byte, so an odd address goes down by one.
template <class T = Int>
T* word_address(String* byte) {
  return reinterpret_cast<T*>(byte - reinterpret_cast<std::uintptr_t>(byte) % 2);
}

}  // namespace tal

#endif  // TAL_ADDRESS_H_

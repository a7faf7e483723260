// TAL's variables as compiled code keeps them: big-endian wherever a program can address them, with
// no check of bounds, and reached by 32-bit addresses.

#ifndef TAL_STORAGE_H_
#define TAL_STORAGE_H_

#include <tal/big_endian.h>
#include <tal/integer.h>
#include <tal/trap.h>

#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace tal {

// The same place, as another type.
template <class T>
T* as(const void* place) {
  return static_cast<T*>(const_cast<void*>(place));
}

// An equivalence or a redefinition: a T that lies so many bytes into `whole`.
template <class T, class Whole>
T& overlay(Whole& whole, std::ptrdiff_t offset = 0) {
  return *as<T>(as<String>(&whole) + offset);
}

// `INT a[Low:High]`. Any index is allowed, and element 0 need not be inside.
template <class T, int Low, int High>
struct RawArray {
  T& operator[](std::ptrdiff_t index) { return as<T>(this)[index - Low]; }

  __extension__ T elements[High - Low + 1];
};

template <class T>
constexpr Int size_of = sizeof(T);

template <class T>
void zero(T& variable) {
  __builtin_memset(as<String>(&variable), 0, sizeof variable);
}

// Each use of a VOLATILE variable.
template <class T>
T& fresh(T& variable) {
  __asm__ volatile("" : : "r"(&variable) : "memory");
  return variable;
}

// ---- Addresses ----
// In pTAL a BADDR, WADDR and EXTADDR are all the real address of a byte, in an Int32.

inline Int32 address_of(const void* place, const OnOverflow& on = {}) {
  const auto address = reinterpret_cast<std::uintptr_t>(place);
  if (address > UINT32_MAX) {
    internal::overflowed(on, "address does not fit 32 bits", static_cast<long long>(address));
  }
  return static_cast<std::uint32_t>(address);
}

template <class T>
T* at(Int32 address) {
  return reinterpret_cast<T*>(std::uintptr_t{address.pattern()});
}

// The word that holds a byte.
template <class T>
T* word_holding(const void* byte) {
  return as<T>(as<String>(byte) - reinterpret_cast<std::uintptr_t>(byte) % 2);
}

inline String* plus_bytes(const void* place, std::ptrdiff_t count) {
  return as<String>(place) + count;
}
inline String* plus_words(const void* place, std::ptrdiff_t count) {
  return plus_bytes(place, count * 2);
}

inline Int bytes_between(const void* high, const void* low) {
  return internal::wrapped<Int>(reinterpret_cast<std::uintptr_t>(high) -
                                reinterpret_cast<std::uintptr_t>(low));
}
inline Int words_between(const void* high, const void* low) {
  return internal::wrapped<Int>(
      (reinterpret_cast<std::uintptr_t>(high) - reinterpret_cast<std::uintptr_t>(low)) >> 1);
}

namespace internal {

struct RealAddress {
  using Number = Int32;
  static void* place(Int32 number) { return at<void>(number); }
  static Int32 number(const void* place) { return address_of(place, kTrap); }
};

}  // namespace internal

// A pointer in a structure, or anywhere else that a program can see its bytes.
template <class T, class Encoding = internal::RealAddress>
class StoredPointer {
 public:
  StoredPointer() = default;
  StoredPointer(T* place) : number_(Encoding::number(place)) {}
  template <class Other>
  StoredPointer(const StoredPointer<T, Other>& pointer) : StoredPointer(pointer.get()) {}

  T* get() const { return static_cast<T*>(Encoding::place(number_)); }
  operator T*() const { return get(); }
  T* operator->() const { return get(); }

 private:
  BigEndian<typename Encoding::Number> number_;
};

// ---- UNSIGNED ----

// Stands for an UNSIGNED(Bits) that lies `bit` bits after the top of a word, or for an array of
// them.
template <int Bits>
class PackedBits {
 public:
  using Value = std::conditional_t<(Bits <= 16), Int, Int32>;

  PackedBits(void* words, std::ptrdiff_t bit)
      : word_(as<BigEndian<Int>>(words) + (bit >> 4)), start_(static_cast<int>(bit & 15)) {}
  PackedBits(const PackedBits&) = default;

  operator Value() const { return internal::wrapped<Value>(pair() >> shift() & kMask); }
  auto value() const { return operator Value().value(); }
  PackedBits operator[](std::ptrdiff_t index) const { return {word_, start_ + index * Bits}; }

  // NOLINTNEXTLINE(bugprone-unhandled-self-assignment): it copies the value.
  const PackedBits& operator=(const PackedBits& other) const {
    return *this = other.operator Value();
  }

  template <class Source>
  const PackedBits& operator=(const Source& source) const {
    const std::uint32_t field = internal::operand<Value>(source).pattern() & kMask;
    const std::uint32_t both = (pair() & ~(kMask << shift())) | field << shift();
    word_[0] = internal::wrapped<Int>(both >> 16);
    if (Bits > 16) word_[1] = internal::wrapped<Int>(both);
    return *this;
  }

 private:
  static constexpr std::uint32_t kMask = (std::uint32_t{1} << Bits) - 1;

  int shift() const { return 32 - start_ - Bits; }
  std::uint32_t pair() const {
    const std::uint32_t high = Int(word_[0]).pattern();
    return high << 16 | (Bits > 16 ? Int(word_[1]).pattern() : 0);
  }

  BigEndian<Int>* word_;
  int start_;
};

}  // namespace tal

#endif  // TAL_STORAGE_H_

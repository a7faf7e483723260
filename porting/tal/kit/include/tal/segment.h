// Old TAL's data segment: the 65,536 words that a 16-bit address reaches. Link nonstop-gthread-tal.
//
//   word 0        the unblocked globals, then the other blocks
//                 the data stack: each local that needs an address
//   word 32,768   the upper half, which is the program's own
//
// Code holds a standard pointer as the real address of a place in the segment.

#ifndef TAL_SEGMENT_H_
#define TAL_SEGMENT_H_

#include <tal/integer.h>
#include <tal/storage.h>
#include <tal/trap.h>

#include <cstddef>
#include <cstdint>

namespace tal {

inline constexpr std::uintptr_t kSegmentBytes = 0x20000;

// Its address is a multiple of its size.
extern String data_segment[kSegmentBytes];

namespace internal {

extern std::size_t data_stack_top;  // In bytes.

// Block `name`, or a new private one if that is null. The first that is asked for lies at word 0.
void* segment_block(const char* name, std::size_t size);

inline std::uintptr_t number_of(const void* place) {
  return reinterpret_cast<std::uintptr_t>(place);
}

// `place` may be an array's element 0, and so lie before the segment.
template <class T>
T& wrapping(T* place, std::ptrdiff_t index, std::uintptr_t span) {
  const std::uintptr_t offset = number_of(place) - number_of(data_segment);
  const std::uintptr_t half = offset < kSegmentBytes ? offset / span * span : 0;
  return *as<T>(data_segment + half + (offset + index * sizeof(T)) % span);
}

}  // namespace internal

// ---- From a place to its 16-bit address, and back ----

inline Int byte_number(const void* place) {
  return internal::wrapped<Int>(internal::number_of(place));
}
inline Int word_number(const void* place) {
  return internal::wrapped<Int>(internal::number_of(place) >> 1);
}

template <class T>
T* at_byte(Int number) {
  return as<T>(data_segment + number.pattern());
}
template <class T>
T* at_word(Int number) {
  return as<T>(data_segment + std::size_t{number.pattern()} * 2);
}

// An extended address below 131,072 is a byte of the segment.
template <class T>
T* at_offset(Int32 address) {
  return address.pattern() < kSegmentBytes ? as<T>(data_segment + address.pattern())
                                           : at<T>(address);
}

// The same, but 0 stays the nil address.
template <class T>
T* at_extended(Int32 address) {
  return address.pattern() == 0 ? nullptr : at_offset<T>(address);
}

// A place that was reached by an extended address, for a standard pointer.
template <class T>
T* in_segment(const void* place, const OnOverflow& on = {}) {
  if (internal::number_of(place) - internal::number_of(data_segment) >= kSegmentBytes) {
    internal::overflowed(on, "a 16-bit pointer cannot reach this address",
                         static_cast<long long>(internal::number_of(place)));
  }
  return as<T>(place);
}

// ---- Indexing, which wraps at 16 bits ----

template <class T>
T& byte_element(T* place, std::ptrdiff_t index) {
  return internal::wrapping(place, index, kSegmentBytes / 2);
}
template <class T>
T& word_element(T* place, std::ptrdiff_t index) {
  return internal::wrapping(place, index, kSegmentBytes);
}

// ---- Reference parameters ----
// A call through a PROC parameter passes an address as a number, and any other passes the place.

template <class T>
T* byte_parameter(T* given, const OnOverflow& on = {}) {
  const std::uintptr_t number = internal::number_of(given);
  return number + 0x8000 < 0x18000 ? at_byte<T>(internal::wrapped<Int>(number))
                                   : in_segment<T>(given, on);
}
template <class T>
T* word_parameter(T* given, const OnOverflow& on = {}) {
  const std::uintptr_t number = internal::number_of(given);
  return number + 0x8000 < 0x18000 ? at_word<T>(internal::wrapped<Int>(number))
                                   : in_segment<T>(given, on);
}
template <class T>
T* extended_parameter(T* given) {
  const std::uintptr_t number = internal::number_of(given);
  return number < kSegmentBytes ? at_extended<T>(internal::wrapped<Int32>(number)) : given;
}

// ---- Stored pointers ----

namespace internal {

struct ByteAddress {
  using Number = Int;
  static void* place(Int number) { return at_byte<void>(number); }
  static Int number(const void* place) { return byte_number(place); }
};
struct WordAddress {
  using Number = Int;
  static void* place(Int number) { return at_word<void>(number); }
  static Int number(const void* place) { return word_number(place); }
};
struct ExtendedAddress : RealAddress {
  static void* place(Int32 number) { return at_extended<void>(number); }
};

}  // namespace internal

template <class T>
using BytePointer = StoredPointer<T, internal::ByteAddress>;
template <class T>
using WordPointer = StoredPointer<T, internal::WordAddress>;
template <class T>
using ExtendedPointer = StoredPointer<T, internal::ExtendedAddress>;

// ---- Blocks and frames ----

template <class T>
T& segment_block(const char* name) {
  return *static_cast<T*>(internal::segment_block(name, sizeof(T)));
}

// Claims word 0 for the unblocked globals. Declare it with init_priority, to come before any block.
template <class T>
struct FirstBlock {
  FirstBlock() { segment_block<T>("#GLOBAL"); }
};

// A routine's place on the data stack, which holds a T.
template <class T>
class Frame {
 public:
  Frame(const OnOverflow& on = {}) : base_(internal::data_stack_top) {
    internal::data_stack_top = base_ + sizeof(T);
    if (base_ + sizeof(T) > kSegmentBytes / 2) {
      internal::overflowed(on, "stack overflow: the data stack has passed word 32,767", 0, -1);
    }
  }
  Frame(const Frame&) = delete;
  Frame& operator=(const Frame&) = delete;
  ~Frame() { internal::data_stack_top = base_; }

  T& operator*() const { return *as<T>(data_segment + base_); }

 private:
  std::size_t base_;
};

// Before GTHREAD_SETJMP_: keeps a copy of the data stack, which resuming `cb` brings back.
void* save_data_stack(void* cb);

}  // namespace tal

#endif  // TAL_SEGMENT_H_

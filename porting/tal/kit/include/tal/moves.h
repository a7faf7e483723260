// Moves, group comparisons and scans on TAL's own big-endian memory. Nothing checks bounds, since
// running from one variable into the next is an idiom.
//
//   copy_to(d).text(" ").from(d, for_bytes(n - 1))    d ':=' " " & d FOR n - 1
//   p = copy_to(d).from(s, for_words(n)).next()       d ':=' s FOR n WORDS -> @p
//   compare_group(a, b, for_bytes(n)).less()          a < b FOR n
//   p = find_until(s, ',').address                    SCAN s UNTIL "," -> @p

#ifndef TAL_MOVES_H_
#define TAL_MOVES_H_

#include <tal/big_endian.h>
#include <tal/condition.h>
#include <tal/integer.h>

#include <cstddef>
#include <cstdint>

namespace tal {

// How a statement goes over its operands: `size` bytes, `step` at a time.
struct Extent {
  std::ptrdiff_t size;
  std::ptrdiff_t step;
};

// The count after FOR, which is unsigned.
struct Quantity {
  constexpr Quantity(int count) : number(count) {}
  template <internal::TalInteger T>
  constexpr Quantity(const T& count) : number(internal::operand<Int>(count).pattern()) {}

  std::ptrdiff_t number;
};

constexpr Extent for_bytes(Quantity count) { return {count.number, 1}; }
constexpr Extent for_words(Quantity count) { return {count.number * 2, 2}; }
// BYTES between word-addressed operands.
constexpr Extent for_even_bytes(Quantity count) { return {(count.number + 1) / 2 * 2, 2}; }
constexpr Extent for_elements(Quantity count, std::ptrdiff_t size, std::ptrdiff_t step) {
  return {count.number * size, step};
}

template <class Byte>
struct Scan {
  Byte* address;  // The byte that stopped the scan; never null.
  bool carry;     // $CARRY: that byte is zero.
};

namespace internal {

inline std::size_t distance(const String* high, const String* low) {
  return reinterpret_cast<std::uintptr_t>(high) - reinterpret_cast<std::uintptr_t>(low);
}

// The source lies `lead` bytes below the destination, so what is written is read again.
[[gnu::noinline]] inline void propagate(String* to, std::ptrdiff_t lead, Extent extent) {
  const std::ptrdiff_t step = lead % extent.step == 0 ? lead : extent.step;
  for (std::ptrdiff_t done = 0; done < extent.size; done += step) {
    const std::ptrdiff_t left = extent.size - done;
    __builtin_memmove(to + done, to + done - lead, left < step ? left : step);
  }
}

// Copies upward a step at a time, so a source just below the destination repeats.
inline void copy_up(String* to, const String* from, Extent extent) {
  const std::size_t lead = distance(to, from);
  if (lead - 1 >= static_cast<std::size_t>(extent.size)) {
    __builtin_memmove(to, from, extent.size);
  } else if (lead == 1 && extent.step == 1) {
    __builtin_memset(to, *from, extent.size);
  } else {
    propagate(to, static_cast<std::ptrdiff_t>(lead), extent);
  }
}

// Copies downward from just below both ends.
inline void copy_down(String* to_end, const String* from_end, Extent extent) {
  if (distance(from_end, to_end) - 1 >= static_cast<std::size_t>(extent.size)) {
    extent.step = extent.size;  // Nothing written is read again.
  }
  for (std::ptrdiff_t done = 0; done < extent.size;) {
    done += extent.step;
    __builtin_memmove(to_end - done, from_end - done, extent.step);
  }
}

constexpr bool stops_scan(String byte, String test, bool stop_if_equal) {
  return byte == 0 || (byte == test) == stop_if_equal;
}

inline Scan<String> find(void* start, Int test, bool stop_if_equal, int step) {
  auto* at = static_cast<String*>(start);
  while (!stops_scan(*at, static_cast<String>(test.value()), stop_if_equal)) at += step;
  return {at, *at == 0};
}

String* find_or_end(const String* start, int byte) noexcept __asm__("strchrnul");

}  // namespace internal

// A `':='` statement under way. Each call is one source of its `&` list.
class Copy {
 public:
  explicit Copy(void* destination) : to_(static_cast<String*>(destination)) {}

  Copy& from(const void* source, Extent extent) {
    internal::copy_up(to_, static_cast<const String*>(source), extent);
    to_ += extent.size;
    return *this;
  }

  // Constant bytes, without the literal's terminator.
  template <std::size_t Size>
  Copy& text(const char (&constant)[Size], int times = 1) {
    for (int done = 0; done < times; ++done, to_ += Size - 1) {
      __builtin_memcpy(to_, constant, Size - 1);
    }
    return *this;
  }

  // Constant numbers, each as a T.
  template <class T, std::size_t Count>
  Copy& numbers(const BigEndian<T> (&constants)[Count], int times = 1) {
    for (int done = 0; done < times; ++done, to_ += sizeof constants) {
      __builtin_memcpy(to_, constants, sizeof constants);
    }
    return *this;
  }

  // `-> @next`: just past the last byte written.
  String* next() const { return to_; }

 private:
  String* to_;
};

inline Copy copy_to(void* destination) { return Copy(destination); }

// A `'=:'` statement. Each operand is the address of its last element, and that element's size.
class CopyDown {
 public:
  CopyDown(void* last, int size) : end_(static_cast<String*>(last) + size), size_(size) {}

  CopyDown& from(const void* last, int size, Extent extent) {
    internal::copy_down(end_, static_cast<const String*>(last) + size, extent);
    end_ -= extent.size;
    return *this;
  }

  template <std::size_t Size>
  CopyDown& text(const char (&constant)[Size]) {
    return from(constant, Size - 1, for_bytes(Size - 1));
  }

  // The element below the last one written.
  String* next() const { return end_ - size_; }

 private:
  String* end_;
  int size_;
};

// A group comparison, which is always unsigned.
inline ConditionCode compare_group(const void* left, const void* right, Extent extent) {
  return __builtin_memcmp(left, right, extent.size);
}

// The same, with `-> @next`: the left operand's first byte or word that differs, or else its end.
inline ConditionCode compare_group(const void* left, const void* right, Extent extent,
                                   String*& next) {
  auto* const a = static_cast<String*>(const_cast<void*>(left));
  const auto* const b = static_cast<const String*>(right);
  std::ptrdiff_t same = 0;
  while (same < extent.size && a[same] == b[same]) ++same;
  next = a + (extent.step == 1 ? same : same / 2 * 2);
  return same == extent.size ? 0 : a[same] - b[same];
}

// SCAN and RSCAN. They start at the operand itself, and a zero byte always stops them.

inline Scan<String> find_while(void* start, Int test) {
  return internal::find(start, test, false, 1);
}
inline Scan<String> find_until(void* start, Int test) {
  String* const at = internal::find_or_end(static_cast<String*>(start), test.value());
  return {at, *at == 0};
}
inline Scan<String> rfind_while(void* start, Int test) {
  return internal::find(start, test, false, -1);
}
inline Scan<String> rfind_until(void* start, Int test) {
  return internal::find(start, test, true, -1);
}

}  // namespace tal

#endif  // TAL_MOVES_H_

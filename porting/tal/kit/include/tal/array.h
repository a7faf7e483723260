// Arrays with a lower bound: `INT a[-1:10]` is `Array<Int, -1, 10> a`.
//
// An Array has the layout of the C array; `Array<T, 0, -1>` is a marker that takes no space. Unlike
// TAL's, its bounds are checked: code that ran on into the next variable traps, because C++ does
// not keep variables adjacent.

#ifndef TAL_ARRAY_H_
#define TAL_ARRAY_H_

#include <tal/integer.h>
#include <tal/trap.h>

#include <cstddef>

namespace tal {

// An element of an array, with the array's extent, so that a move, compare or scan that starts
// there can trap at the edge. `begin` and `end` are null if the extent is unknown.
template <class T>
struct Place {
  T* address;
  T* begin = nullptr;
  T* end = nullptr;
};

template <class T, int Low, int High>
  requires(Low >= -32768 && High <= 32767 && High >= Low - 1)
struct Array {
  using Element = T;
  static constexpr int kLow = Low;
  static constexpr int kHigh = High;
  static constexpr int kCount = High - Low + 1;

  constexpr T& operator[](Int32 index) { return elements[offset(index, High)]; }
  constexpr const T& operator[](Int32 index) const { return elements[offset(index, High)]; }
  constexpr T& operator[](Int index) { return (*this)[index.value()]; }
  constexpr const T& operator[](Int index) const { return (*this)[index.value()]; }
  constexpr T& operator[](std::integral auto index) { return (*this)[Int32(index)]; }
  constexpr const T& operator[](std::integral auto index) const { return (*this)[Int32(index)]; }

  // `a[index]` as an operand of a move, compare or scan. The index may be one past the end.
  constexpr Place<T> from(long index) {
    return {begin() + offset(index, High + 1), begin(), end()};
  }
  constexpr Place<const T> from(long index) const {
    return {begin() + offset(index, High + 1), begin(), end()};
  }

  constexpr T* begin() { return elements; }
  constexpr T* end() { return elements + kCount; }
  constexpr const T* begin() const { return elements; }
  constexpr const T* end() const { return elements + kCount; }

  // Public, so that `Array<Int, 1, 3> a = {10, 20, 30}` works.
  __extension__ T elements[kCount];

 private:
  static constexpr std::size_t offset(long index, long last) {
    if (index < Low || index > last) internal::trap("index out of bounds", index);
    return index - Low;
  }
};

}  // namespace tal

#endif  // TAL_ARRAY_H_

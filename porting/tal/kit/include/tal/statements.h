// The move, group comparison and scan statements.
//
//   move_to(d).text(" ").from(d, n - 1)          d ':=' " " & d FOR n - 1
//   p = move_to(d).from(s, bytes(n)).next()      d ':=' s FOR n BYTES -> @p
//   compare(a, b, n).less()                      a < b FOR n
//   p = scan_until(s.from(1), ',').address       SCAN s[1] UNTIL "," -> @p
//
// <tal/moves.h> has the same statements on bare addresses, unchecked.
//
// An operand is an Array (meaning its element 0), `array.from(index)`, a C array or a pointer; for
// a simple variable or a structure pass its address. Where the operand's extent is known, which is
// for all but a pointer, running off it traps.

#ifndef TAL_STATEMENTS_H_
#define TAL_STATEMENTS_H_

#include <tal/array.h>
#include <tal/big_endian.h>
#include <tal/condition.h>
#include <tal/fixed.h>
#include <tal/integer.h>
#include <tal/moves.h>
#include <tal/trap.h>

#include <cstddef>
#include <cstring>
#include <initializer_list>
#include <string_view>
#include <type_traits>

namespace tal {

// The count after FOR: an unsigned INT. With no unit named it is in the source's elements, or in
// words if the source is a structure.
struct Count {
  enum class Unit { kOfSource, kBytes, kWords, kElements };

  template <std::convertible_to<Int> T>
  constexpr Count(const T& count, Unit named = Unit::kOfSource)
      : number(internal::operand<Int>(count).pattern()), unit(named) {}

  std::size_t number;
  Unit unit;
};

constexpr Count bytes(Int count) { return {count, Count::Unit::kBytes}; }
constexpr Count words(Int count) { return {count, Count::Unit::kWords}; }
constexpr Count elements(Int count) { return {count, Count::Unit::kElements}; }

namespace internal {

template <class T>
constexpr auto place(T&& operand) {
  using Plain = std::remove_cvref_t<T>;
  if constexpr (std::is_array_v<Plain>) {
    return Place<std::remove_reference_t<decltype(*operand)>>{operand, operand,
                                                              operand + std::extent_v<Plain>};
  } else if constexpr (std::is_pointer_v<Plain>) {
    return Place<std::remove_pointer_t<Plain>>{operand};
  } else if constexpr (requires { Plain::kCount; }) {
    return operand.from(0);
  } else {
    return Plain(operand);
  }
}

// The same place, counted in bytes.
template <class T>
auto in_bytes(Place<T> where) {
  using Byte = std::conditional_t<std::is_const_v<T>, const String, String>;
  return Place<Byte>{reinterpret_cast<Byte*>(where.address), reinterpret_cast<Byte*>(where.begin),
                     reinterpret_cast<Byte*>(where.end)};
}

// Traps unless the bytes from `first` up to `last`, relative to the place, lie in its array.
template <class Byte>
void check_extent(Place<Byte> where, std::ptrdiff_t first, std::ptrdiff_t last) {
  if (where.end != nullptr &&
      (first < where.begin - where.address || last > where.end - where.address)) {
    trap("move, compare or scan runs off its array, in bytes", last - first);
  }
}

template <class Destination, class Source>
constexpr Extent stride(Count count) {
  constexpr std::ptrdiff_t kStep = Scalar<Source> ? sizeof(Source) : 2;
  const auto number = static_cast<std::ptrdiff_t>(count.number);
  switch (count.unit) {
    case Count::Unit::kBytes:
      if (sizeof(Destination) == 1 || sizeof(Source) == 1) return {number, 1};
      return {(number + 1) / 2 * 2, 2};
    case Count::Unit::kWords:
      return {number * 2, 2};
    case Count::Unit::kElements:
      return {number * std::ptrdiff_t{sizeof(Source)}, sizeof(Source) % kStep == 0 ? kStep : 1};
    case Count::Unit::kOfSource:
      break;
  }
  return {number * kStep, kStep};
}

}  // namespace internal

// A `':='` statement under way. Each call is one source of its `&` list.
template <class T>
class Move {
 public:
  explicit Move(Place<T> destination) : to_(internal::in_bytes(destination)) {}

  // Copies upward a unit at a time, so a source just below the destination repeats.
  template <class Source>
  Move& from(Source&& source, Count count) {
    const auto where = internal::place(source);
    const auto [size, step] =
        internal::stride<T, std::remove_cvref_t<decltype(*where.address)>>(count);
    internal::check_extent(internal::in_bytes(where), 0, size);
    return append(where.address, size, step);
  }

  // A string constant, with no terminator.
  Move& text(std::string_view constant) { return append(constant.data(), constant.size(), 1); }

  // `[1, 2, 3]`: one element of the destination each.
  Move& list(std::initializer_list<T> constants) {
    return append(constants.begin(), constants.size() * sizeof(T), sizeof(T));
  }

  // A number with no brackets: two bytes, even for a STRING destination.
  Move& constant(Int number) {
    if constexpr (internal::HostOrder<T>) return append(&number, 2, 2);
    const BigEndian<Int> word = number;
    return append(&word, 2, 2);
  }

  // `-> @next`: just past the last item written.
  T* next() const { return reinterpret_cast<T*>(to_.address); }

 private:
  Move& append(const void* source, std::ptrdiff_t size, std::ptrdiff_t step) {
    internal::check_extent(to_, 0, size);
    internal::copy_up(to_.address, static_cast<const String*>(source), {size, step});
    to_.address += size;
    return *this;
  }

  Place<String> to_;
};

template <class Destination>
auto move_to(Destination&& destination) {
  return Move(internal::place(destination));
}

// `destination '=:' source FOR count`: both name their last element, and the copy goes downward.
template <class Destination, class Source>
void move_down(Destination&& destination, Source&& source, Count count) {
  const auto to = internal::place(destination);
  const auto from = internal::place(source);
  const auto [size, step] = internal::stride<std::remove_cvref_t<decltype(*to.address)>,
                                             std::remove_cvref_t<decltype(*from.address)>>(count);
  const std::ptrdiff_t to_end = sizeof(*to.address);
  const std::ptrdiff_t from_end = sizeof(*from.address);
  internal::check_extent(internal::in_bytes(to), to_end - size, to_end);
  internal::check_extent(internal::in_bytes(from), from_end - size, from_end);
  internal::copy_down(internal::in_bytes(to).address + to_end,
                      internal::in_bytes(from).address + from_end, {size, step});
}

namespace internal {

template <std::size_t Size, class Area, class Value>
void fill(Area&& area, Int repetitions, Value value) {
  const auto where = place(area);
  static_assert(sizeof(*where.address) == Size, "the area's elements have another size");
  check_extent(in_bytes(where), 0, repetitions.pattern() * Size);
  for (unsigned i = 0; i < repetitions.pattern(); ++i) where.address[i] = value;
}

}  // namespace internal

template <class Area>
void $FILL8(Area&& area, Int repetitions, Int value) {
  internal::fill<1>(area, repetitions, value);
}
template <class Area>
void $FILL16(Area&& area, Int repetitions, Int value) {
  internal::fill<2>(area, repetitions, value);
}
template <class Area>
void $FILL32(Area&& area, Int repetitions, Int32 value) {
  internal::fill<4>(area, repetitions, value);
}

// The outcome of a group comparison, which is always unsigned.
template <class T>
struct Comparison : ConditionCode {
  T* next;  // The first element of the left operand that differs; past the last if none does.
};

// `left relop right FOR count`. Host-order numbers are compared by value, as on NonStop.
template <class Left, class Right>
auto compare(Left&& left, Right&& right, Count count) {
  const auto a = internal::place(left);
  const auto b = internal::place(right);
  using A = std::remove_pointer_t<decltype(a.address)>;
  using B = std::remove_pointer_t<decltype(b.address)>;
  const std::ptrdiff_t size = internal::stride<A, B>(count).size;
  internal::check_extent(internal::in_bytes(a), 0, size);
  internal::check_extent(internal::in_bytes(b), 0, size);
  // Byte i of an operand as NonStop would store it.
  const auto byte = []<class T>(T* elements, std::size_t i) {
    constexpr bool kReversed = internal::HostOrder<T> && __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__;
    return reinterpret_cast<const String*>(elements)[kReversed ? i ^ (sizeof(T) - 1) : i];
  };
  std::ptrdiff_t i = 0;
  while (i < size && byte(a.address, i) == byte(b.address, i)) ++i;
  return Comparison<A>{i == size ? 0 : byte(a.address, i) - byte(b.address, i),
                       a.address + i / sizeof(A)};
}

// Against a string constant: only its length is compared, so equality is a prefix test.
template <class Left>
auto compare(Left&& left, std::string_view constant) {
  return compare(left, constant.data(), bytes(constant.size()));
}

namespace internal {

template <class Byte>
  requires(sizeof(Byte) == 1)
Scan<Byte> scan(Place<Byte> start, String test, bool stop_if_equal, std::ptrdiff_t step) {
  for (std::ptrdiff_t i = 0;; i += step) {
    check_extent(start, i < 0 ? i : 0, i < 0 ? 1 : i + 1);
    const auto byte = static_cast<String>(start.address[i]);
    if (stops_scan(byte, test, stop_if_equal)) return {start.address + i, byte == 0};
  }
}

}  // namespace internal

// SCAN and RSCAN. They start at the operand itself, and a zero byte always stops them.

template <class Start>
auto scan_while(Start&& start, String test) {
  return internal::scan(internal::place(start), test, false, 1);
}
template <class Start>
auto scan_until(Start&& start, String test) {
  return internal::scan(internal::place(start), test, true, 1);
}
template <class Start>
auto rscan_while(Start&& start, String test) {
  return internal::scan(internal::place(start), test, false, -1);
}
template <class Start>
auto rscan_until(Start&& start, String test) {
  return internal::scan(internal::place(start), test, true, -1);
}

}  // namespace tal

#endif  // TAL_STATEMENTS_H_

// FIXED(n): a 64-bit integer that stands for itself times 10 to the power -n.
//
// `+`, `-` and comparisons rescale to the larger n, `*` adds the two n, and `/` subtracts them, so
// 7.50 / 2.00 is 3. Assignment rescales and truncates. Overflow traps. A C++ integer is FIXED(0).

#ifndef TAL_FIXED_H_
#define TAL_FIXED_H_

#include <tal/integer.h>
#include <tal/trap.h>

#include <compare>
#include <concepts>
#include <cstdint>

namespace tal {

namespace internal {

template <int From, int To>
constexpr std::int64_t rescaled(std::int64_t stored) {
  for (int places = From; places < To; ++places) stored = checked<'*', std::int64_t>(stored, 10);
  for (int places = From; places > To; --places) stored /= 10;
  return stored;
}

}  // namespace internal

template <int Places = 0>
class Fixed {
  static_assert(Places >= -19 && Places <= 19, "FIXED has from -19 to 19 decimal places");

 public:
  using Value = Fixed;
  static constexpr int kPlaces = Places;

  Fixed() = default;

  template <std::integral T>
  constexpr Fixed(T whole) : stored_(0) {
    if (__builtin_add_overflow(whole, 0, &stored_)) internal::trap("value does not fit", whole);
    stored_ = internal::rescaled<0, Places>(stored_);
  }

  // From any other FIXED variable or field.
  template <class T>
    requires requires { T::Value::kPlaces; }
  constexpr Fixed(const T& other)
      : stored_(internal::rescaled<T::Value::kPlaces, Places>(other.stored())) {}

  // Stores without scaling, as assignment to FIXED(*) does.
  static constexpr Fixed from_stored(std::int64_t stored) {
    Fixed result{};
    result.stored_ = stored;
    return result;
  }

  constexpr std::int64_t stored() const { return stored_; }

 private:
  std::int64_t stored_;
};

namespace internal {

template <class T>
concept TalFixed = requires { T::Value::kPlaces; };

template <class A, class B>
concept FixedOperands =
    (TalFixed<A> && (TalFixed<B> || std::integral<B>)) || (std::integral<A> && TalFixed<B>);

template <class T>
inline constexpr int kPlacesOf = 0;
template <TalFixed T>
inline constexpr int kPlacesOf<T> = T::Value::kPlaces;

template <class A, class B>
using CommonFixed = Fixed<(kPlacesOf<A> > kPlacesOf<B> ? kPlacesOf<A> : kPlacesOf<B>)>;

template <class T>
constexpr std::int64_t stored(const T& value) {
  return Fixed<kPlacesOf<T>>(value).stored();
}

}  // namespace internal

template <class A, class B>
  requires internal::FixedOperands<A, B>
constexpr auto operator+(const A& a, const B& b) {
  using Result = internal::CommonFixed<A, B>;
  return Result::from_stored(internal::checked<'+'>(Result(a).stored(), Result(b).stored()));
}

template <class A, class B>
  requires internal::FixedOperands<A, B>
constexpr auto operator-(const A& a, const B& b) {
  using Result = internal::CommonFixed<A, B>;
  return Result::from_stored(internal::checked<'-'>(Result(a).stored(), Result(b).stored()));
}

template <internal::TalFixed A>
constexpr auto operator-(const A& a) {
  return A::Value::from_stored(internal::checked<'-', std::int64_t>(0, a.stored()));
}

template <class A, class B>
  requires internal::FixedOperands<A, B>
constexpr auto operator*(const A& a, const B& b) {
  return Fixed<internal::kPlacesOf<A> + internal::kPlacesOf<B>>::from_stored(
      internal::checked<'*'>(internal::stored(a), internal::stored(b)));
}

template <class A, class B>
  requires internal::FixedOperands<A, B>
constexpr auto operator/(const A& a, const B& b) {
  return Fixed<internal::kPlacesOf<A> - internal::kPlacesOf<B>>::from_stored(
      internal::checked<'/'>(internal::stored(a), internal::stored(b)));
}

template <class A, class B>
  requires internal::FixedOperands<A, B>
constexpr std::strong_ordering operator<=>(const A& a, const B& b) {
  using Common = internal::CommonFixed<A, B>;
  return Common(a).stored() <=> Common(b).stored();
}

template <class A, class B>
  requires internal::FixedOperands<A, B>
constexpr bool operator==(const A& a, const B& b) {
  return std::is_eq(a <=> b);
}

// Assignment under ?ROUND: half goes away from zero.
template <int Places, internal::TalFixed T>
constexpr Fixed<Places> rounded(const T& value) {
  if constexpr (Places >= internal::kPlacesOf<T>) {
    return value;
  } else {
    const std::int64_t tenths = Fixed<Places + 1>(value).stored();
    return Fixed<Places>::from_stored(tenths / 10 + tenths % 10 / 5);
  }
}

// pTAL's unsigned operators on INT(32).
template <int Places>
struct AsUnsigned<Fixed<Places>> {
  Fixed<Places> left;

  constexpr Int32 operator/(Int32 right) const {
    return internal::divide_unsigned<'/'>(left.stored(), right);
  }
  constexpr Int32 operator%(Int32 right) const {
    return internal::divide_unsigned<'\\'>(left.stored(), right);
  }
};

constexpr Fixed<0> operator*(AsUnsigned<Int32> a, Int32 b) {
  return Fixed<0>::from_stored(
      static_cast<std::int64_t>(std::uint64_t{a.left.pattern()} * b.pattern()));
}

// FIXED arithmetic under NOOVERFLOW_TRAPS, for operands of one scale.
template <int Places>
struct Untrapped<Fixed<Places>> {
  Fixed<Places> left;

  constexpr Flagged<Fixed<Places>> operator+(Fixed<Places> right) const {
    std::int64_t sum = 0;
    const bool overflow = __builtin_add_overflow(left.stored(), right.stored(), &sum);
    return {Fixed<Places>::from_stored(sum), pattern(sum) < pattern(left.stored()), overflow};
  }
  constexpr Flagged<Fixed<Places>> operator-(Fixed<Places> right) const {
    std::int64_t difference = 0;
    const bool overflow = __builtin_sub_overflow(left.stored(), right.stored(), &difference);
    return {Fixed<Places>::from_stored(difference),
            pattern(left.stored()) >= pattern(right.stored()), overflow};
  }
  template <int Other>
  constexpr Flagged<Fixed<Places + Other>> operator*(Fixed<Other> right) const {
    std::int64_t product = 0;
    const bool overflow = __builtin_mul_overflow(left.stored(), right.stored(), &product);
    return {Fixed<Places + Other>::from_stored(product), false, overflow};
  }

 private:
  static constexpr std::uint64_t pattern(std::int64_t stored) { return stored; }
};

}  // namespace tal

#endif  // TAL_FIXED_H_

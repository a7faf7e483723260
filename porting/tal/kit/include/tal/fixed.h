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

constexpr std::int64_t power_of_ten(int exponent) {
  return exponent == 0 ? 1 : 10 * power_of_ten(exponent - 1);
}

template <int From, int To>
constexpr std::int64_t rescaled(std::int64_t stored, const OnOverflow& on = kTrap) {
  constexpr int kDigits = From < To ? To - From : From - To;
  constexpr int kStep = kDigits < 18 ? kDigits : 18;  // The most that one factor holds.
  constexpr std::int64_t kFactor = power_of_ten(kStep);
  if constexpr (From < To) {
    return rescaled<From + kStep, To>(calculated<'*'>(stored, kFactor, on), on);
  } else if constexpr (From > To) {
    return rescaled<From - kStep, To>(stored / kFactor, on);
  } else {
    return stored;
  }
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
  return Result::from_stored(internal::calculated<'+'>(Result(a).stored(), Result(b).stored()));
}

template <class A, class B>
  requires internal::FixedOperands<A, B>
constexpr auto operator-(const A& a, const B& b) {
  using Result = internal::CommonFixed<A, B>;
  return Result::from_stored(internal::calculated<'-'>(Result(a).stored(), Result(b).stored()));
}

template <internal::TalFixed A>
constexpr auto operator-(const A& a) {
  return A::Value::from_stored(internal::calculated<'-', std::int64_t>(0, a.stored()));
}

template <class A, class B>
  requires internal::FixedOperands<A, B>
constexpr auto operator*(const A& a, const B& b) {
  return Fixed<internal::kPlacesOf<A> + internal::kPlacesOf<B>>::from_stored(
      internal::calculated<'*'>(internal::stored(a), internal::stored(b)));
}

template <class A, class B>
  requires internal::FixedOperands<A, B>
constexpr auto operator/(const A& a, const B& b) {
  return Fixed<internal::kPlacesOf<A> - internal::kPlacesOf<B>>::from_stored(
      internal::calculated<'/'>(internal::stored(a), internal::stored(b)));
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

// What assignment does to a value: it truncates.
template <int Places, internal::TalFixed T>
constexpr Fixed<Places> rescale(const T& value, const OnOverflow& on = {}) {
  return Fixed<Places>::from_stored(
      internal::rescaled<internal::kPlacesOf<T>, Places>(value.stored(), on));
}

// Assignment under ?ROUND: half goes away from zero.
template <int Places, internal::TalFixed T>
constexpr Fixed<Places> rounded(const T& value, const OnOverflow& on = {}) {
  if constexpr (Places >= internal::kPlacesOf<T>) {
    return rescale<Places>(value, on);
  } else {
    const std::int64_t tenths = Fixed<Places + 1>(value).stored();
    return Fixed<Places>::from_stored(tenths / 10 + tenths % 10 / 5);
  }
}

// pTAL's unsigned operators on INT(32).
template <int Places>
struct AsUnsigned<Fixed<Places>> {
  Fixed<Places> left;
  OnOverflow on = internal::kTrap;

  constexpr Int32 operator/(Int32 right) const {
    return internal::divide_unsigned<'/'>(left.stored(), right, on);
  }
  constexpr Int32 operator%(Int32 right) const {
    return internal::divide_unsigned<'\\'>(left.stored(), right, on);
  }
};

constexpr Fixed<0> operator*(const AsUnsigned<Int32>& a, Int32 b) {
  return Fixed<0>::from_stored(
      static_cast<std::int64_t>(std::uint64_t{a.left.pattern()} * b.pattern()));
}

// The right operand of `+` and `-` is brought to the scale of the left.
template <int Places>
struct AsSigned<Fixed<Places>> {
  Fixed<Places> left;
  OnOverflow on = kWrap;

  constexpr auto operator+(Fixed<Places> right) const {
    return internal::flagged<'+', Fixed<Places>>(left, right, on);
  }
  constexpr auto operator-(Fixed<Places> right) const {
    return internal::flagged<'-', Fixed<Places>>(left, right, on);
  }
  template <internal::TalFixed B>
  constexpr auto operator*(const B& right) const {
    return internal::flagged<'*', Fixed<Places + internal::kPlacesOf<B>>>(left, right, on);
  }
  template <internal::TalFixed B>
  constexpr auto operator/(const B& right) const {
    return internal::flagged<'/', Fixed<Places - internal::kPlacesOf<B>>>(left, right, on);
  }
};

}  // namespace tal

#endif  // TAL_FIXED_H_

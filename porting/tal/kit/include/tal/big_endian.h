// Fields of records that come from NonStop, or go there.
//
//   struct Account {                  // STRUCT account(*); BEGIN
//     String kind;                    //   STRING   kind;        offset 0
//     BigEndian<Int32> number;        //   INT(32)  number;      offset 2
//     BigEndian<Fixed<2>> balance;    //   FIXED(2) balance;     offset 6
//   };                                // END;
//
// A BigEndian is aligned to 2 bytes, so a struct of these and of Strings has the SHARED2 layout
// with no pragma. Declare a struct of Strings alone `alignas(2)`, for its pad byte.

#ifndef TAL_BIG_ENDIAN_H_
#define TAL_BIG_ENDIAN_H_

#include <tal/fixed.h>
#include <tal/integer.h>

#include <concepts>
#include <cstddef>
#include <cstdint>

namespace tal {

namespace internal {

template <class T>
concept Scalar = std::is_arithmetic_v<T> || requires { typename T::Value; };

template <class T>
concept HostOrder = Scalar<T> && sizeof(T) > 1 && !requires(T field) { field.bytes(); };

template <int Size>
struct Bytes {
  String bytes[Size];
};

// Between a number and its bytes with the most significant first, in either direction.
template <class To, class From>
constexpr To reordered(const From& from) {
  if constexpr (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__) {
    return __builtin_bit_cast(To, from);
  } else if constexpr (sizeof(From) == 2) {
    return __builtin_bit_cast(To, __builtin_bswap16(__builtin_bit_cast(std::uint16_t, from)));
  } else if constexpr (sizeof(From) == 4) {
    return __builtin_bit_cast(To, __builtin_bswap32(__builtin_bit_cast(std::uint32_t, from)));
  } else {
    return __builtin_bit_cast(To, __builtin_bswap64(__builtin_bit_cast(std::uint64_t, from)));
  }
}

}  // namespace internal

// T is Int, Int32 or a Fixed. The field acts as a T in expressions.
template <class T>
  requires std::same_as<T, typename T::Value>
class [[gnu::may_alias]] alignas(2) BigEndian {
 public:
  using Value = T;

  BigEndian() = default;

  template <std::convertible_to<T> Source>
  constexpr BigEndian(const Source& source) : bytes_{} {
    const T value = source;
    if (__builtin_is_constant_evaluated()) {
      bytes_ = internal::reordered<internal::Bytes<sizeof(T)>>(value);
    } else {
      store(value);
    }
  }

  // Straight into the field, which may overlay one of any other type.
  template <std::convertible_to<T> Source>
  constexpr BigEndian& operator=(const Source& source) {
    const T value = source;
    if (__builtin_is_constant_evaluated()) {
      bytes_ = BigEndian(value).bytes_;
    } else {
      store(value);
    }
    return *this;
  }

  constexpr operator T() const
    requires internal::TalInteger<T>
  {
    return load();
  }

  constexpr auto value() const
    requires internal::TalInteger<T>
  {
    return load().value();
  }

  constexpr std::int64_t stored() const
    requires internal::TalFixed<T>
  {
    return load().stored();
  }

  // The STRING overlay: byte 0 is the most significant.
  constexpr String* bytes() { return bytes_.bytes; }
  constexpr const String* bytes() const { return bytes_.bytes; }

 private:
  using Pattern =
      std::conditional_t<sizeof(T) == 2, std::uint16_t,
                         std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>>;

  constexpr T load() const {
    if (__builtin_is_constant_evaluated()) return internal::reordered<T>(bytes_);
    Pattern pattern = 0;
    __builtin_memcpy(&pattern, static_cast<const void*>(this), sizeof pattern);
    return internal::reordered<T>(pattern);
  }

  void store(T value) {
    const auto pattern = internal::reordered<Pattern>(value);
    __builtin_memcpy(static_cast<void*>(this), &pattern, sizeof pattern);
  }

  internal::Bytes<sizeof(T)> bytes_;
};

// A REAL or REAL(64) field: IEEE, with the most significant byte first.
template <class T>
class [[gnu::may_alias]] alignas(2) BigEndianReal {
 public:
  BigEndianReal() = default;
  constexpr BigEndianReal(T value)
      : bytes_(internal::reordered<internal::Bytes<sizeof(T)>>(value)) {}
  constexpr operator T() const { return internal::reordered<T>(bytes_); }

 private:
  internal::Bytes<sizeof(T)> bytes_;
};

}  // namespace tal

#endif  // TAL_BIG_ENDIAN_H_

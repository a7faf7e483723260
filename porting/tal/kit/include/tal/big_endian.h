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

// T is Int, Int32 or a Fixed. The field acts as a T in expressions.
template <class T>
  requires std::same_as<T, typename T::Value>
class alignas(2) BigEndian {
 public:
  using Value = T;

  BigEndian() = default;

  template <std::convertible_to<T> Source>
  constexpr BigEndian(const Source& source) : bytes_{} {
    const T value = source;
    std::uint64_t pattern = 0;
    if constexpr (internal::TalFixed<T>) {
      pattern = value.stored();
    } else {
      pattern = value.pattern();
    }
    for (std::size_t i = sizeof(T); i-- > 0; pattern >>= 8) bytes_[i] = pattern & 0xFF;
  }

  constexpr operator T() const
    requires internal::TalInteger<T>
  {
    return internal::wrapped<T>(pattern());
  }

  constexpr auto value() const
    requires internal::TalInteger<T>
  {
    return internal::wrapped<T>(pattern()).value();
  }

  constexpr std::int64_t stored() const
    requires internal::TalFixed<T>
  {
    return static_cast<std::int64_t>(pattern());
  }

  // The STRING overlay: byte 0 is the most significant.
  constexpr String* bytes() { return bytes_; }
  constexpr const String* bytes() const { return bytes_; }

 private:
  constexpr std::uint64_t pattern() const {
    std::uint64_t result = 0;
    for (const String byte : bytes_) result = result << 8 | byte;
    return result;
  }

  String bytes_[sizeof(T)];
};

}  // namespace tal

#endif  // TAL_BIG_ENDIAN_H_

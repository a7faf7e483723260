// Reading the arguments that the macros of <cextdecs.h> pass, and writing results.

#ifndef PORTING_GUARDIAN_CALLS_ARGUMENTS_H_
#define PORTING_GUARDIAN_CALLS_ARGUMENTS_H_

#include <cextdecs.h>

#include <cstdint>
#include <cstring>
#include <optional>

#include "porting/guardian/protocol/frame.h"
#include "porting/guardian/protocol/status.h"

namespace guardian {

inline bool given(Guardian_Value argument) { return argument.size != 0; }
inline bool given(Guardian_Address argument) { return argument.size != 0; }

inline long long value_or(Guardian_Value argument, long long otherwise) {
  return given(argument) ? argument.value : otherwise;
}

inline bool within(Guardian_Value argument, long long low, long long high) {
  return argument.value >= low && argument.value <= high;  // An omitted one is 0.
}

// A 16-bit parameter may be written signed or unsigned.
inline bool is_word(Guardian_Value argument) { return within(argument, INT16_MIN, UINT16_MAX); }

// The X calls have 16-bit counts and 32-bit tags; the XL calls have twice as many bits.
enum class Form { kX, kXl };

inline std::optional<std::uint32_t> count_of(Guardian_Value count, Form form) {
  constexpr std::uint32_t kMaxXlCount = 2097152;
  // A count above 32,767 is negative in a program's `short`.
  if (form == Form::kX && within(count, INT16_MIN, -1)) count.value += 0x10000;
  if (!within(count, 0, form == Form::kX ? kMaxCount : kMaxXlCount)) return std::nullopt;
  return count.value;
}

// A `long` or a pointer keeps all its bits, whatever the form.
inline std::int64_t tag_of(Guardian_Value tag, Form form) {
  return form == Form::kX && tag.size <= 4 ? static_cast<std::int32_t>(tag.value) : tag.value;
}

inline Error check_buffer(Guardian_Address buffer, std::size_t size) {
  if (buffer.address != nullptr || size == 0) return kOk;
  return given(buffer) ? kOutOfBounds : kMissingParameter;
}

// A variable of the caller's. If its size is unknown, it has the one in NonStop's prototype.
class Result {
 public:
  Result(Guardian_Address variable, int natural_size)
      : address_(variable.address),
        size_(variable.size == 2 || variable.size == 4 || variable.size == 8 ? variable.size
                                                                             : natural_size) {}

  [[nodiscard]] bool holds(std::int64_t value) const {
    if (address_ == nullptr || size_ == 8) return true;
    return value == (size_ == 4 ? static_cast<std::int32_t>(value) : static_cast<short>(value));
  }

  [[nodiscard]] std::int64_t get() const {
    return size_ == 2 ? load<short>() : size_ == 4 ? load<std::int32_t>() : load<std::int64_t>();
  }

  void set(std::int64_t value) const {
    if (address_ == nullptr) return;
    if (size_ == 2) return store(static_cast<short>(value));
    if (size_ == 4) return store(static_cast<std::int32_t>(value));
    store(value);
  }

 private:
  // Through memcpy, since the variable may be a field of a packed structure.
  template <class T>
  [[nodiscard]] T load() const {
    T value{};
    std::memcpy(&value, address_, sizeof(value));
    return value;
  }

  template <class T>
  void store(T value) const {
    std::memcpy(address_, &value, sizeof(value));
  }

  void* address_;
  int size_;
};

inline void set_count(Guardian_Address variable, Form form, std::uint32_t count) {
  Result(variable, form == Form::kX ? 2 : 4).set(count);
}

inline void set_word(Guardian_Address variable, std::int64_t value) {
  Result(variable, 2).set(value);
}

}  // namespace guardian

#endif  // PORTING_GUARDIAN_CALLS_ARGUMENTS_H_

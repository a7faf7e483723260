// Reading the arguments of a call, and writing its results, in the caller's byte order.

#ifndef PORTING_GUARDIAN_CALLS_ARGUMENTS_H_
#define PORTING_GUARDIAN_CALLS_ARGUMENTS_H_

#include <guardian/entries.h>

#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <optional>
#include <span>
#include <string_view>

#include "porting/guardian/protocol/byte_order.h"
#include "porting/guardian/protocol/status.h"
#include "porting/guardian/zsys_layouts.h"

namespace guardian {

// ---- Numbers ----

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

// A `long` or a pointer keeps all its bits, whatever the form.
inline std::int64_t tag_of(Guardian_Value tag, Form form) {
  return form == Form::kX && tag.size <= 4 ? static_cast<std::int32_t>(tag.value) : tag.value;
}

// ---- Variables ----

inline bool is_big_endian(Guardian_Address argument) { return argument.size < 0; }

// A variable of the caller's. If its size is unknown, it has the one in NonStop's prototype.
class Result {
 public:
  Result(Guardian_Address variable, int natural_size)
      : address_(variable.address),
        size_(std::abs(variable.size)),
        is_big_endian_(is_big_endian(variable)) {
    if (size_ != 2 && size_ != 4 && size_ != 8) size_ = natural_size;
  }

  [[nodiscard]] bool holds(std::int64_t value) const {
    if (address_ == nullptr || size_ == 8) return true;
    return value == (size_ == 4 ? static_cast<std::int32_t>(value) : static_cast<short>(value));
  }

  // The variable's own sign is unknown.
  [[nodiscard]] bool holds_signed_or_not(std::int64_t value) const {
    return holds(value) || (value >> (8 * size_)) == 0;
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
    if (is_big_endian_) reorder_number(&value, sizeof(value));
    return value;
  }

  template <class T>
  void store(T value) const {
    if (is_big_endian_) reorder_number(&value, sizeof(value));
    std::memcpy(address_, &value, sizeof(value));
  }

  void* address_;
  int size_;
  bool is_big_endian_;
};

inline void set_word(Guardian_Address variable, std::int64_t value) {
  Result(variable, 2).set(value);
}

// ---- Arrays and structures. A store to an omitted one does nothing. ----

inline Error check_buffer(Guardian_Address buffer, std::size_t size) {
  if (buffer.address != nullptr || size == 0) return kOk;
  return given(buffer) ? kOutOfBounds : kMissingParameter;
}

inline void store_words(Guardian_Address array, std::span<const short> words) {
  if (array.address == nullptr) return;
  std::memcpy(array.address, words.data(), words.size_bytes());
  if (is_big_endian(array)) reorder_words(array.address, words.size_bytes());
}

inline void load_words(Guardian_Address array, std::span<short> words) {
  std::memcpy(words.data(), array.address, words.size_bytes());
  if (is_big_endian(array)) reorder_words(words.data(), words.size_bytes());
}

// These take the structures of <zsysc.h>.
template <class Structure>
void store_structure(Guardian_Address variable, Structure value) {
  if (is_big_endian(variable)) reorder(&value, sizeof(value), kLayout<Structure>);
  if (variable.address != nullptr) std::memcpy(variable.address, &value, sizeof(value));
}

template <class Structure>
Structure load_structure(Guardian_Address variable) {
  Structure value;
  std::memcpy(&value, variable.address, sizeof(value));
  if (is_big_endian(variable)) reorder(&value, sizeof(value), kLayout<Structure>);
  return value;
}

// ---- Strings ----

// Empty if it is omitted; nothing if its length is bad or its address null.
inline std::optional<std::string_view> text_of(Guardian_Address text, Guardian_Value length) {
  if (!within(length, 0, INT16_MAX) || check_buffer(text, length.value) != kOk) return std::nullopt;
  return std::string_view(static_cast<const char*>(text.address), length.value);
}

// Fills an optional `buffer:max` and the length after it. A maximum of 0 counts as omitted.
inline Error give_text(std::string_view text, Guardian_Address buffer, Guardian_Value max,
                       Guardian_Address length) {
  if (given(max) ? max.value == 0 : !given(buffer) && !given(length)) return kOk;
  if (!given(buffer) || !given(max) || !given(length)) return kMissingParameter;
  if (max.value < std::ssize(text)) return kBufferTooSmall;
  if (const Error error = check_buffer(buffer, text.size())) return error;
  text.copy(static_cast<char*>(buffer.address), text.size());
  set_word(length, std::ssize(text));
  return kOk;
}

// The same, for a text that may not be omitted.
inline Error give_name(std::string_view text, Guardian_Address buffer, Guardian_Value max,
                       Guardian_Address length) {
  if (!given(buffer) || !given(max) || !given(length)) return kMissingParameter;
  if (max.value < std::ssize(text)) return kBufferTooSmall;
  if (text.empty()) set_word(length, 0);
  return give_text(text, buffer, max, length);
}

}  // namespace guardian

#endif  // PORTING_GUARDIAN_CALLS_ARGUMENTS_H_

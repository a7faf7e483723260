// Turns values into bytes and back, for the messages and for the stored catalogue.
//
// A number is big-endian, in the size of its type. A string or a vector is a 4-byte count and then
// its elements. A structure is the members that its `fields` lists, end to end.

#ifndef PORTING_ENSCRIBE_PROTOCOL_CODEC_H_
#define PORTING_ENSCRIBE_PROTOCOL_CODEC_H_

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "porting/guardian/protocol/byte_order.h"

namespace enscribe {

// Hands `write` each run of bytes in turn.
template <class Write>
class Encoder {
 public:
  explicit Encoder(Write write) : write_(write) {}

  void operator()(const auto&... values) { (put(values), ...); }

 private:
  template <class Value>
  void put(const Value& value) {
    if constexpr (std::is_scalar_v<Value>) {
      char bytes[sizeof(value)];
      std::memcpy(bytes, &value, sizeof(bytes));
      guardian::reorder_number(bytes, sizeof(bytes));
      write_(bytes, sizeof(bytes));
    } else if constexpr (std::is_convertible_v<Value, std::string_view>) {
      put(static_cast<std::uint32_t>(value.size()));
      if (!value.empty()) write_(value.data(), value.size());
    } else if constexpr (requires { value.size(); }) {
      put(static_cast<std::uint32_t>(value.size()));
      for (const auto& element : value) put(element);
    } else {
      Value::fields(value, *this);
    }
  }

  Write write_;
};

class Decoder {
 public:
  explicit Decoder(std::string_view in) : rest_(in) {}

  void operator()(auto&... values) { (get(values), ...); }
  [[nodiscard]] bool took_all() const { return !failed_ && rest_.empty(); }

 private:
  // Null if there are too few.
  const char* take(std::size_t size) {
    if (size > rest_.size()) return failed_ = true, nullptr;
    rest_.remove_prefix(size);
    return rest_.data() - size;
  }

  template <class Value>
  void get(Value& value) {
    if constexpr (std::is_same_v<Value, bool>) {
      char byte = 0;
      get(byte);
      value = byte != 0;
    } else if constexpr (std::is_scalar_v<Value>) {
      char bytes[sizeof(value)] = {};
      if (const char* taken = take(sizeof(bytes))) std::memcpy(bytes, taken, sizeof(bytes));
      guardian::reorder_number(bytes, sizeof(bytes));
      std::memcpy(&value, bytes, sizeof(bytes));
    } else if constexpr (requires { value.size(); }) {
      std::uint32_t count = 0;
      get(count);
      if constexpr (std::is_convertible_v<Value, std::string_view>) {
        const char* taken = take(count);
        value = taken != nullptr ? std::string_view(taken, count) : "";
      } else {
        for (value.clear(); count > 0 && !failed_; --count) get(value.emplace_back());
      }
    } else {
      Value::fields(value, *this);
    }
  }

  std::string_view rest_;
  bool failed_ = false;
};

// At the start of `room`, which grows if it must. It measures first, so that each field is a store.
std::string_view encode(std::string& room, const auto&... values) {
  std::size_t size = 0;
  Encoder([&size](const char* /*bytes*/, std::size_t count) { size += count; })(values...);
  if (room.size() < size) room.resize(size);
  Encoder([next = room.data()](const char* bytes, std::size_t count) mutable {
    next = std::copy_n(bytes, count, next);
  })(values...);
  return {room.data(), size};
}

std::string encoded(const auto&... values) {
  std::string bytes;
  encode(bytes, values...);
  return bytes;
}

// False unless the bytes are exactly those values. A string_view among them points into the bytes.
bool decode(std::string_view bytes, auto&... values) {
  Decoder decoder(bytes);
  decoder(values...);
  return decoder.took_all();
}

// Slots and addresses are keys of 8 bytes, which sort as their numbers do.
inline std::string number_key(std::int64_t number) { return encoded(number); }

// It also takes the 4 bytes that a key file may hold.
inline std::int64_t key_number(std::string_view key) {
  std::uint64_t number = 0;
  for (const char byte : key) number = number << 8 | static_cast<unsigned char>(byte);
  return static_cast<std::int64_t>(number);
}

}  // namespace enscribe

#endif  // PORTING_ENSCRIBE_PROTOCOL_CODEC_H_

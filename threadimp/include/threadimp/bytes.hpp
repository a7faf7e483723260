// Parameters that take text and binary data alike. Part of <threadimp/threadimp.hpp>.

#ifndef THREADIMP_BYTES_HPP_
#define THREADIMP_BYTES_HPP_

#include <cstddef>
#include <span>
#include <string_view>
#include <type_traits>

namespace threadimp {

// Bytes to be written. Pass a C string, or any string, array, vector or span of char, unsigned char
// or std::byte. An array of char is taken for a C string.
struct Bytes : std::string_view {
  Bytes() = default;
  Bytes(const void* data, std::size_t size)
      : std::string_view(static_cast<const char*>(data), size) {}
  Bytes(const char* text) : std::string_view(text) {}

  template <typename Range>
    requires(!std::is_convertible_v<const Range&, const char*> &&
             requires(const Range& range) { requires sizeof *std::span(range).data() == 1; })
  Bytes(const Range& range) : Bytes(std::span(range).data(), std::span(range).size()) {}
};

// Room for bytes to be read. Pass any string, array, vector or span of those three types.
struct Buffer : std::span<char> {
  Buffer(void* data, std::size_t size) : std::span<char>(static_cast<char*>(data), size) {}

  template <typename Range>
    requires requires(Range& range, void* data) {
      data = std::span(range).data();
      requires sizeof *std::span(range).data() == 1;
    }
  Buffer(Range&& range)  // NOLINT(bugprone-forwarding-reference-overload): it copies a Buffer too
      : Buffer(std::span(range).data(), std::span(range).size()) {}
};

}  // namespace threadimp

#endif  // THREADIMP_BYTES_HPP_

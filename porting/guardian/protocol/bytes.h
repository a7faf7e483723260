#ifndef PORTING_GUARDIAN_PROTOCOL_BYTES_H_
#define PORTING_GUARDIAN_PROTOCOL_BYTES_H_

#include <cstddef>
#include <memory>
#include <string_view>
#include <utility>

namespace guardian {

// A buffer of fixed size. Unlike a string, it is not cleared before a message is read into it.
class Bytes {
 public:
  Bytes() = default;
  explicit Bytes(std::size_t size)
      : data_(size != 0 ? std::make_unique_for_overwrite<char[]>(size) : nullptr), size_(size) {}
  explicit Bytes(std::string_view text) : Bytes(text.size()) { text.copy(data(), size_); }
  Bytes(Bytes&& other) noexcept
      : data_(std::move(other.data_)), size_(std::exchange(other.size_, 0)) {}
  Bytes& operator=(Bytes&& other) noexcept {
    data_ = std::move(other.data_);
    size_ = std::exchange(other.size_, 0);
    return *this;
  }
  ~Bytes() = default;

  char* data() { return data_.get(); }
  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] std::string_view view() const { return {data_.get(), size_}; }

 private:
  std::unique_ptr<char[]> data_;
  std::size_t size_ = 0;
};

template <class Plain>
std::string_view bytes_of(const Plain& value) {
  return {reinterpret_cast<const char*>(&value), sizeof(value)};
}

}  // namespace guardian

#endif  // PORTING_GUARDIAN_PROTOCOL_BYTES_H_

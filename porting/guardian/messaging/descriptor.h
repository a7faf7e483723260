
#ifndef PORTING_GUARDIAN_MESSAGING_DESCRIPTOR_H_
#define PORTING_GUARDIAN_MESSAGING_DESCRIPTOR_H_

#include <unistd.h>

#include <utility>

namespace guardian {

// Owns a file descriptor.
class Descriptor {
 public:
  explicit Descriptor(int fd = -1) : fd_(fd) {}
  Descriptor(Descriptor&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~Descriptor() { close(); }

  void close() {
    if (fd_ >= 0) ::close(std::exchange(fd_, -1));
  }

  [[nodiscard]] int get() const { return fd_; }
  explicit operator bool() const { return fd_ >= 0; }

 private:
  int fd_;
};

}  // namespace guardian

#endif  // PORTING_GUARDIAN_MESSAGING_DESCRIPTOR_H_

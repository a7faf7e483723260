
#ifndef PORTING_GUARDIAN_MESSAGING_DESCRIPTOR_H_
#define PORTING_GUARDIAN_MESSAGING_DESCRIPTOR_H_

#include <fcntl.h>
#include <unistd.h>

#include <utility>

#include "threadimp/poller/sys.h"

namespace guardian {

// Owns a file descriptor. It keeps clear of 0 to 2, which a program may have closed and still use.
class Descriptor {
 public:
  explicit Descriptor(int fd = -1) : fd_(threadimp::sys::move_above_stdio(fd)) {}
  Descriptor(Descriptor&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~Descriptor() { close(); }

  void close() {
    if (fd_ >= 0) threadimp::sys::close(std::exchange(fd_, -1));
  }

  [[nodiscard]] int get() const { return fd_; }
  explicit operator bool() const { return fd_ >= 0; }

 private:
  int fd_;
};

}  // namespace guardian

#endif  // PORTING_GUARDIAN_MESSAGING_DESCRIPTOR_H_

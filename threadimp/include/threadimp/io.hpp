// Descriptors and sockets that close themselves. Part of <threadimp/threadimp.hpp>.
//
//   const auto listener = threadimp::Socket::listen("127.0.0.1:7");
//   while (true) scope.spawn(echo, listener.accept());

#ifndef THREADIMP_IO_HPP_
#define THREADIMP_IO_HPP_

#include <threadimp/socket.h>

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <threadimp/wait.hpp>

namespace threadimp {

// Owns a descriptor, which is attached on first use and closed with the last copy. It is a handle:
// capture it by value. Until that first use it may be sent to any kernel thread. After it, it
// belongs to one, and any other may only destroy copies; hand it over by way of release.
//
// The rules of <threadimp/io.h> hold. A failure throws std::system_error, and so does a missed
// deadline (ETIMEDOUT) unless the call returns a bool.
class Descriptor {
 public:
  // A negative `fd` throws errno, so the result of open(2) or the like may be passed as it is.
  explicit Descriptor(int fd);
  Descriptor(const Descriptor& other) noexcept;
  Descriptor& operator=(const Descriptor& other) noexcept;
  ~Descriptor();

  // Returns as soon as there are any bytes, or 0 at the end of the input.
  [[nodiscard]] std::size_t read(std::span<char> buffer, Deadline deadline = {}) const;

  // Fills the buffer, unless the input ends first.
  [[nodiscard]] std::size_t read_all(std::span<char> buffer, Deadline deadline = {}) const;

  // After a failure, some of the bytes may have been written.
  void write_all(std::string_view bytes, Deadline deadline = {}) const;

  // A thread that waits here, and not in read, needs no buffer meanwhile.
  bool wait_readable(Deadline deadline = {}) const;
  bool wait_writable(Deadline deadline = {}) const;

  // After either of these, present and later calls on every copy fail with EBADF.
  void close() const;
  [[nodiscard]] int release() const;

  // For the C API; -1 once it is closed or released.
  [[nodiscard]] int native_handle() const noexcept;

 protected:
  [[nodiscard]] int attached() const;

 private:
  struct Record;

  Record* record_;
};

class Socket : public Descriptor {
 public:
  using Descriptor::Descriptor;

  // As Thread_Listen and Thread_Connect_To.
  static Socket listen(const std::string& address, unsigned flags = 0);
  static Socket connect(const std::string& address, Deadline deadline = {});

  // While the process or the system is out of descriptors or memory, it sleeps and tries again.
  [[nodiscard]] Socket accept(Deadline deadline = {}) const;

  // As shutdown(2). A connection that has already gone is no error.
  void shutdown(int how = SHUT_WR) const;

  [[nodiscard]] std::string local_address() const;
  [[nodiscard]] std::string peer_address() const;
};

}  // namespace threadimp

#endif  // THREADIMP_IO_HPP_

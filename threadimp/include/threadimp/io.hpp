// Descriptors and sockets that close themselves. Part of <threadimp/threadimp.hpp>.
//
//   const auto listener = threadimp::Socket::listen("127.0.0.1:7");
//   while (true) scope.spawn(echo, listener.accept());

#ifndef THREADIMP_IO_HPP_
#define THREADIMP_IO_HPP_

#include <threadimp/socket.h>

#include <cerrno>
#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <system_error>
#include <threadimp/wait.hpp>

namespace threadimp {

// The last argument of an I/O call. Pass a std::error_code, and the call clears it or stores its
// failure there instead of throwing. Cancelled and std::bad_alloc are thrown all the same.
class ErrorOut {
 public:
  ErrorOut() = default;
  ErrorOut(std::error_code& code) : code_(&code) { code.clear(); }

  // True if `error` is 0.
  bool check(int error, const char* call) const {
    if (error == 0) return true;
    if (code_ == nullptr || error == ECANCELED) detail::throw_error(error, call);
    code_->assign(error, std::generic_category());
    return false;
  }

 private:
  std::error_code* code_ = nullptr;
};

namespace detail {
struct Readiness;
}

// Owns a descriptor, which is attached on first use and closed with the last copy. It is a handle:
// capture it by value. Until that first use it may be sent to any kernel thread. After it, it
// belongs to one, and any other may only destroy copies; hand it over by way of release.
//
// The rules of <threadimp/io.h> hold. A failure throws std::system_error, and so does a missed
// deadline (ETIMEDOUT) unless the call returns a bool. Each call has a form with an ErrorOut.
class Descriptor {
 public:
  // A negative `fd` throws errno, so the result of open(2) or the like may be passed as it is.
  explicit Descriptor(int fd);
  Descriptor(const Descriptor& other) noexcept;
  Descriptor& operator=(const Descriptor& other) noexcept;
  ~Descriptor();

  // Returns as soon as there are any bytes, or 0 at the end of the input.
  [[nodiscard]] std::size_t read(std::span<char> buffer, Deadline deadline = {}) const;
  [[nodiscard]] std::size_t read(std::span<char> buffer, Deadline deadline, ErrorOut error) const;

  // Fills the buffer, unless the input ends first.
  [[nodiscard]] std::size_t read_all(std::span<char> buffer, Deadline deadline = {}) const;
  [[nodiscard]] std::size_t read_all(std::span<char> buffer, Deadline deadline,
                                     ErrorOut error) const;

  // After a failure, some of the bytes may have been written. The second form says how many.
  void write_all(std::string_view bytes, Deadline deadline = {}) const;
  std::size_t write_all(std::string_view bytes, Deadline deadline, ErrorOut error) const;

  // A thread that waits here, and not in read, needs no buffer meanwhile.
  bool wait_readable(Deadline deadline = {}) const;
  bool wait_readable(Deadline deadline, ErrorOut error) const;
  bool wait_writable(Deadline deadline = {}) const;
  bool wait_writable(Deadline deadline, ErrorOut error) const;

  // After any of these, present and later calls on every copy fail with EBADF.
  void close() const;
  void close(ErrorOut error) const;
  [[nodiscard]] int release() const;

  // For the C API; -1 once it is closed or released.
  [[nodiscard]] int native_handle() const noexcept;

 protected:
  [[nodiscard]] int attached() const;

 private:
  friend class Socket;
  friend class Stream;
  friend detail::Readiness;

  struct Record;

  // These two return 0 or an errno value. `attempt` takes the descriptor.
  [[nodiscard]] int attach() const;
  template <typename Attempt>
  int persist(Attempt attempt) const;

  Record* record_;
};

class Socket : public Descriptor {
 public:
  using Descriptor::Descriptor;

  // As Thread_Listen and Thread_Connect_To.
  static Socket listen(const std::string& address, unsigned flags = 0);
  static std::optional<Socket> listen(const std::string& address, unsigned flags, ErrorOut error);
  static Socket connect(const std::string& address, Deadline deadline = {});
  static std::optional<Socket> connect(const std::string& address, Deadline deadline,
                                       ErrorOut error);

  // While the process or the system is out of descriptors or memory, it sleeps and tries again.
  [[nodiscard]] Socket accept(Deadline deadline = {}) const;
  [[nodiscard]] std::optional<Socket> accept(Deadline deadline, ErrorOut error) const;

  // As shutdown(2). A connection that has already gone is no error.
  void shutdown(int how = SHUT_WR) const;
  void shutdown(int how, ErrorOut error) const;

  [[nodiscard]] std::string local_address() const;
  [[nodiscard]] std::string local_address(ErrorOut error) const;
  [[nodiscard]] std::string peer_address() const;
  [[nodiscard]] std::string peer_address(ErrorOut error) const;
};

}  // namespace threadimp

#endif  // THREADIMP_IO_HPP_

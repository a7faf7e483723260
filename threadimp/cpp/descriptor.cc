// The classes of <threadimp/io.hpp>.

#include "threadimp/cpp/descriptor.h"

#include <threadimp.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <new>
#include <threadimp/io.hpp>
#include <utility>

#include "threadimp/cpp/closer.h"
#include "threadimp/io/retry.h"
#include "threadimp/io/streams.h"

namespace threadimp {

namespace {

constexpr int64_t kPauseAfterShortage = 20'000;

using internal::absolute;

int wait_for_events(int fd, short events, Deadline deadline) {
  if (deadline.time() == 0) return Thread_Wait_Fd(fd, events, 0);
  return internal::await_descriptor(fd, events, absolute(deadline), false);
}

bool is_ready(int result, ErrorOut error, const char* call) {
  return result != ETIMEDOUT && error.check(result, call);
}

bool is_shortage(int error) {
  return error == EMFILE || error == ENFILE || error == ENOBUFS || error == ENOMEM;
}

std::string address_by(int (*get)(int, char*, size_t), int fd, ErrorOut error, const char* call) {
  std::array<char, THREAD_ADDRESS_MAX> text{};
  if (get(fd, text.data(), text.size()) != 0) error.check(errno, call);
  return text.data();
}

// The C API would stop reading at a null character.
const char* text_of(const std::string& address) {
  return address.find('\0') == std::string::npos ? address.c_str() : "";
}

// Takes a descriptor, or -1 and errno.
std::optional<Socket> socket_for(int fd, ErrorOut error, const char* call,
                                 const std::string& address) {
  if (fd >= 0) return Socket(fd);
  const int cause = errno;
  error.check(cause, (call + address + (cause == ENXIO ? " (no such host)" : "")).c_str());
  return std::nullopt;
}

}  // namespace

Descriptor::Descriptor(int fd) {
  if (fd < 0) detail::throw_error(errno != 0 ? errno : EBADF, "threadimp::Descriptor");
  record_ = new (std::nothrow) Record{fd};
  if (record_ == nullptr) {
    Thread_Close(fd);
    detail::throw_error(ENOMEM, "threadimp::Descriptor");
  }
}

Descriptor::Descriptor(const Descriptor& other) noexcept : record_(other.record_) {
  record_->references.retain();
}

Descriptor& Descriptor::operator=(const Descriptor& other) noexcept {
  Descriptor copy(other);
  std::swap(record_, copy.record_);
  return *this;
}

Descriptor::~Descriptor() {
  if (!record_->references.release()) return;
  const int fd = record_->fd;
  internal::Closer* closer = record_->closer;
  // The last copy may be one that was left behind when the descriptor was handed on.
  const bool is_foreign = closer != nullptr && !record_->owner.is_callers();
  delete record_;
  if (fd >= 0 && is_foreign) closer->close(fd);
  if (closer != nullptr) closer->release();
  if (fd >= 0 && !is_foreign) internal::close_and_report(fd);
}

int Descriptor::attach() const {
  Record& record = *record_;
  if (!record.owner.is_claimed()) {
    detail::ensure_scheduler();
    internal::Closer& closer = internal::Closer::own();
    if (const int error = Thread_Attach_Fd(record.fd)) return error;
    record.require_owner();
    closer.retain();
    record.closer = &closer;
  }
  record.require_owner();
  return 0;
}

int Descriptor::attached() const {
  if (const int error = attach()) detail::throw_error(error, "threadimp::Descriptor");
  return record_->fd;
}

size_t Descriptor::read(std::span<char> buffer, Deadline deadline, ErrorOut error) const {
  ssize_t count = 0;
  const int result = persist([&](int fd) {
    count = internal::read_some(fd, buffer.data(), buffer.size(), absolute(deadline));
    return count < 0 ? errno : 0;
  });
  return error.check(result, "threadimp::Descriptor::read") ? count : 0;
}

size_t Descriptor::read_all(std::span<char> buffer, Deadline deadline, ErrorOut error) const {
  size_t done = 0;
  const int result = persist([&](int fd) {
    done += internal::read_all(fd, buffer.data() + done, buffer.size() - done, absolute(deadline));
    return done == buffer.size() ? 0 : errno;
  });
  error.check(result, "threadimp::Descriptor::read_all");
  return done;
}

size_t Descriptor::write_all(std::string_view bytes, Deadline deadline, ErrorOut error) const {
  size_t done = 0;
  const int result = persist([&](int fd) {
    done += internal::write_all(fd, bytes.data() + done, bytes.size() - done, absolute(deadline));
    if (done == bytes.size()) return 0;
    return errno != 0 ? errno : EIO;
  });
  error.check(result, "threadimp::Descriptor::write_all");
  return done;
}

bool Descriptor::wait_readable(Deadline deadline, ErrorOut error) const {
  return is_ready(persist([=](int fd) { return wait_for_events(fd, POLLIN, deadline); }), error,
                  "threadimp::Descriptor::wait_readable");
}

bool Descriptor::wait_writable(Deadline deadline, ErrorOut error) const {
  return is_ready(persist([=](int fd) { return wait_for_events(fd, POLLOUT, deadline); }), error,
                  "threadimp::Descriptor::wait_writable");
}

void Descriptor::close(ErrorOut error) const {
  const int fd = record_->take();
  if (fd >= 0 && Thread_Close(fd) != 0) error.check(errno, "threadimp::Descriptor::close");
}

size_t Descriptor::read(std::span<char> buffer, Deadline deadline) const {
  return read(buffer, deadline, {});
}

size_t Descriptor::read_all(std::span<char> buffer, Deadline deadline) const {
  return read_all(buffer, deadline, {});
}

void Descriptor::write_all(std::string_view bytes, Deadline deadline) const {
  write_all(bytes, deadline, {});
}

bool Descriptor::wait_readable(Deadline deadline) const { return wait_readable(deadline, {}); }

bool Descriptor::wait_writable(Deadline deadline) const { return wait_writable(deadline, {}); }

void Descriptor::close() const { close({}); }

int Descriptor::release() const {
  const int fd = record_->take();
  if (fd >= 0 && record_->owner.is_claimed()) Thread_Detach_Fd(fd);
  return fd;
}

int Descriptor::native_handle() const noexcept { return record_->fd; }

std::optional<Socket> Socket::listen(const std::string& address, unsigned flags, ErrorOut error) {
  return socket_for(Thread_Listen(text_of(address), flags), error, "cannot listen on ", address);
}

std::optional<Socket> Socket::connect(const std::string& address, Deadline deadline,
                                      ErrorOut error) {
  detail::ensure_scheduler();
  int fd = -1;
  errno = detail::persist(deadline, [&](int64_t timeout) {
    fd = Thread_Connect_To(text_of(address), timeout);
    return fd < 0 ? errno : 0;
  });
  return socket_for(fd, error, "cannot connect to ", address);
}

std::optional<Socket> Socket::accept(Deadline deadline, ErrorOut error) const {
  int client = -1;
  const int result = persist([&](int fd) {
    const int64_t timeout = deadline.timeout();
    client = Thread_Accept(fd, nullptr, nullptr, timeout);
    if (client >= 0) return 0;
    if (!is_shortage(errno) || timeout == 0) return errno;
    const int slept =
        Thread_Sleep(timeout < 0 ? kPauseAfterShortage : std::min(timeout, kPauseAfterShortage));
    return slept == 0 ? EINTR : slept;
  });
  if (!error.check(result, "threadimp::Socket::accept")) return std::nullopt;
  return Socket(client);
}

void Socket::shutdown(int how, ErrorOut error) const {
  if (::shutdown(native_handle(), how) != 0 && errno != ENOTCONN) {
    error.check(errno, "threadimp::Socket::shutdown");
  }
}

std::string Socket::local_address(ErrorOut error) const {
  return address_by(Thread_Local_Address, native_handle(), error,
                    "threadimp::Socket::local_address");
}

std::string Socket::peer_address(ErrorOut error) const {
  return address_by(Thread_Peer_Address, native_handle(), error, "threadimp::Socket::peer_address");
}

Socket Socket::listen(const std::string& address, unsigned flags) {
  return *listen(address, flags, {});
}

Socket Socket::connect(const std::string& address, Deadline deadline) {
  return *connect(address, deadline, {});
}

Socket Socket::accept(Deadline deadline) const { return *accept(deadline, {}); }

void Socket::shutdown(int how) const { shutdown(how, {}); }

std::string Socket::local_address() const { return local_address({}); }

std::string Socket::peer_address() const { return peer_address({}); }

}  // namespace threadimp

// The classes of <threadimp/io.hpp>.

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
#include "threadimp/scheduler/owner.h"
#include "threadimp/sync/ref_count.h"

namespace threadimp {

struct Descriptor::Record {
  // Gives up the descriptor. The caller is to close or detach it.
  int take() {
    if (fd >= 0 && owner.is_claimed()) require_owner();
    return std::exchange(fd, -1);
  }

  void require_owner() {
    owner.require("threadimp::Descriptor",
                  "it belongs to another kernel thread, which must close or release it");
  }

  int fd;
  internal::RefCount references{};
  sched::Owner owner{};
  internal::Closer* closer = nullptr;  // The owner's.
};

namespace {

constexpr int64_t kPauseAfterShortage = 20'000;

// Going by way of a timeout would read the clock twice for each call.
sched::Deadline absolute(Deadline deadline) {
  return deadline.time() < 0 ? sched::kForever : sched::add_microseconds(0, deadline.time());
}

bool wait_for_events(int fd, short events, Deadline deadline, const char* call) {
  const auto wait = [=](int64_t /*never*/) {
    if (deadline.time() == 0) return Thread_Wait_Fd(fd, events, 0);
    return internal::await_descriptor(fd, events, absolute(deadline), false);
  };
  return detail::succeeded(detail::persist({}, wait), call);
}

// `attempt` returns -1 and errno on failure.
template <typename Attempt>
auto retry_or_throw(const char* call, Attempt attempt) {
  decltype(attempt()) result = -1;
  const int error = detail::persist({}, [&](int64_t /*never*/) {
    result = attempt();
    return result < 0 ? errno : 0;
  });
  if (error != 0) detail::throw_error(error, call);
  return result;
}

bool is_shortage(int error) {
  return error == EMFILE || error == ENFILE || error == ENOBUFS || error == ENOMEM;
}

std::string address_by(int (*get)(int, char*, size_t), int fd, const char* call) {
  std::array<char, THREAD_ADDRESS_MAX> text{};
  if (get(fd, text.data(), text.size()) != 0) detail::throw_error(errno, call);
  return text.data();
}

// The C API would stop reading at a null character.
const char* text_of(const std::string& address) {
  return address.find('\0') == std::string::npos ? address.c_str() : "";
}

Socket socket_for(const char* call, const std::string& address, int fd) {
  const int error = errno;
  if (fd < 0) detail::throw_error(error, (call + (" " + address)).c_str());
  return Socket(fd);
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

int Descriptor::attached() const {
  Record& record = *record_;
  if (!record.owner.is_claimed()) {
    detail::ensure_scheduler();
    internal::Closer& closer = internal::Closer::own();
    if (const int error = Thread_Attach_Fd(record.fd)) {
      detail::throw_error(error, "threadimp::Descriptor");
    }
    record.require_owner();
    closer.retain();
    record.closer = &closer;
  }
  record.require_owner();
  return record.fd;
}

size_t Descriptor::read(std::span<char> buffer, Deadline deadline) const {
  return retry_or_throw("threadimp::Descriptor::read", [&] {
    return internal::read_some(attached(), buffer.data(), buffer.size(), absolute(deadline));
  });
}

size_t Descriptor::read_all(std::span<char> buffer, Deadline deadline) const {
  size_t done = 0;
  retry_or_throw("threadimp::Descriptor::read_all", [&] {
    done += internal::read_all(attached(), buffer.data() + done, buffer.size() - done,
                               absolute(deadline));
    return done == buffer.size() || errno == 0 ? 0 : -1;
  });
  return done;
}

void Descriptor::write_all(std::string_view bytes, Deadline deadline) const {
  retry_or_throw("threadimp::Descriptor::write_all", [&] {
    bytes.remove_prefix(
        internal::write_all(attached(), bytes.data(), bytes.size(), absolute(deadline)));
    if (!bytes.empty() && errno == 0) errno = EIO;
    return bytes.empty() ? 0 : -1;
  });
}

bool Descriptor::wait_readable(Deadline deadline) const {
  return wait_for_events(attached(), POLLIN, deadline, "threadimp::Descriptor::wait_readable");
}

bool Descriptor::wait_writable(Deadline deadline) const {
  return wait_for_events(attached(), POLLOUT, deadline, "threadimp::Descriptor::wait_writable");
}

void Descriptor::close() const {
  const int fd = record_->take();
  if (fd >= 0 && Thread_Close(fd) != 0) detail::throw_error(errno, "threadimp::Descriptor::close");
}

int Descriptor::release() const {
  const int fd = record_->take();
  if (fd >= 0 && record_->owner.is_claimed()) Thread_Detach_Fd(fd);
  return fd;
}

int Descriptor::native_handle() const noexcept { return record_->fd; }

Socket Socket::listen(const std::string& address, unsigned flags) {
  return socket_for("cannot listen on", address, Thread_Listen(text_of(address), flags));
}

Socket Socket::connect(const std::string& address, Deadline deadline) {
  detail::ensure_scheduler();
  int fd = -1;
  errno = detail::persist(deadline, [&](int64_t timeout) {
    fd = Thread_Connect_To(text_of(address), timeout);
    return fd < 0 ? errno : 0;
  });
  return socket_for("cannot connect to", address, fd);
}

Socket Socket::accept(Deadline deadline) const {
  return Socket(retry_or_throw("threadimp::Socket::accept", [&] {
    const int64_t timeout = deadline.timeout();
    const int fd = Thread_Accept(attached(), nullptr, nullptr, timeout);
    if (fd >= 0 || !is_shortage(errno) || timeout == 0) return fd;
    const int error =
        Thread_Sleep(timeout < 0 ? kPauseAfterShortage : std::min(timeout, kPauseAfterShortage));
    errno = error == 0 ? EINTR : error;
    return -1;
  }));
}

void Socket::shutdown(int how) const {
  if (::shutdown(native_handle(), how) != 0 && errno != ENOTCONN) {
    detail::throw_error(errno, "threadimp::Socket::shutdown");
  }
}

std::string Socket::local_address() const {
  return address_by(Thread_Local_Address, native_handle(), "threadimp::Socket::local_address");
}

std::string Socket::peer_address() const {
  return address_by(Thread_Peer_Address, native_handle(), "threadimp::Socket::peer_address");
}

}  // namespace threadimp

#include "porting/guardian/devices/socket.h"

#include <netinet/in.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <list>

#include "porting/guardian/messaging/file_kinds.h"
#include "porting/guardian/messaging/process.h"
#include "porting/guardian/protocol/byte_order.h"
#include "threadimp/poller/sys.h"

namespace guardian {

namespace sys = threadimp::sys;

namespace {

// Its port and host are big-endian for everyone, so only the family depends on the caller.
struct Address {
  Address() = default;

  explicit Address(const Operation& operation)
      : length(std::min<socklen_t>(operation.write_count, sizeof(storage))) {
    std::memcpy(&storage, operation.source, length);
    if (operation.is_big_endian) reorder_words(&storage, sizeof(sa_family_t));
  }

  ssize_t give_to(const Operation& operation) const {
    Address copy = *this;
    if (operation.is_big_endian) reorder_words(&copy.storage, sizeof(sa_family_t));
    std::memcpy(operation.buffer, &copy.storage, std::min(length, operation.read_count));
    return 0;
  }

  // Less the padding of sockaddr_in.
  [[nodiscard]] std::string_view identity() const {
    return bytes_of(storage).substr(
        0, storage.sin6_family == AF_INET ? offsetof(sockaddr_in, sin_zero) : sizeof(storage));
  }

  sockaddr* get() { return reinterpret_cast<sockaddr*>(&storage); }

  sockaddr_in6 storage{};
  socklen_t length = sizeof(storage);
};

// Linux has accepted it, and the program has yet to.
struct Caller {
  Address address;
  Descriptor socket;
};

// A program refuses a caller by ignoring it, so the oldest are dropped.
constexpr std::size_t kMostCallers = 256;

std::list<Caller>& callers() {
  static auto& waiting = *new std::list<Caller>;
  return waiting;
}

// A C program compares with this machine's <errno.h>, and a TAL program with NonStop's numbers.
Status status_of(int error, bool is_for_tal) {
  static constexpr std::pair<int, int> kNonStopNumbers[] = {
      {ECONNRESET, 4120}, {EPIPE, 4124}, {ETIMEDOUT, 4126}, {ECONNREFUSED, 4127}};
  for (const auto& [here, there] : kNonStopNumbers) {
    if (is_for_tal && error == here) error = there;
  }
  Status status(static_cast<Error>(error));
  status.warning = false;
  return status;
}

bool is_input(const Operation& operation) {
  return operation.function == Socket::kAccept || operation.function == Socket::kReceive;
}

ssize_t fail(int error) { return errno = error, -1; }

}  // namespace

int Socket::open(Process& process, int family, int type, int protocol, Opening& opening) {
  if (family != AF_INET && family != AF_INET6) return EAFNOSUPPORT;
  opening.filenum = process.files.free_number();
  if (opening.filenum < 0) return EMFILE;
  Descriptor socket(::socket(family, type | SOCK_NONBLOCK | SOCK_CLOEXEC, protocol));
  if (!socket) return errno;
  const auto file = std::make_shared<Socket>(process, opening, std::move(socket), family);
  if (add_file(process, file) != kOk) return ENOMEM;
  if (file->watch()) return 0;
  process.files.close(opening.filenum);
  return ENOBUFS;
}

Socket::Socket(Process& process, const Opening& opening, Descriptor socket, int family)
    : File(process, std::string(kNodePrefix) + "$ZTC0", opening, {Device::kProcess}),
      socket_(std::move(socket)),
      family_(family) {}

bool Socket::watch() { return process_.events.add(socket_.get(), *this, POLLIN | POLLOUT); }

void Socket::shut(short /*tape_disposition*/) {
  process_.events.remove(socket_.get());
  socket_.close();
}

socklen_t Socket::address_length() const {
  return family_ == AF_INET ? sizeof(sockaddr_in) : sizeof(sockaddr_in6);
}

int Socket::listen(int backlog) {
  if (::listen(socket_.get(), backlog) != 0) return errno;
  is_listening_ = true;
  return 0;
}

Error Socket::admit(const Request& request) {
  return request.action == Action::kOwn ? kOk : kNotAllowed;
}

// Input and output each go in the order of issue.
void Socket::begin(Operation& operation) {
  if (std::ranges::none_of(operations(), [&](const Operation& earlier) {
        return !earlier.done && is_input(earlier) == is_input(operation);
      })) {
    attempt(operation);
  }
}

bool Socket::on_ready(std::uint32_t /*events*/) {
  for (const bool input : {false, true}) {
    for (Operation& operation : operations()) {
      if (operation.done || is_input(operation) != input) continue;
      attempt(operation);
      if (!operation.done) break;
    }
  }
  return false;
}

void Socket::attempt(Operation& operation) {
  const ssize_t count = call(operation);
  if (count >= 0) return settle(operation, kOk, count);
  if (errno != EAGAIN) settle(operation, status_of(errno, operation.is_big_endian));
}

ssize_t Socket::call(Operation& operation) {
  const int fd = socket_.get();
  Address address;
  switch (operation.function) {
    case kBind:
      address = Address(operation);
      return bind(fd, address.get(), address.length);
    case kConnect:
      return connect(operation);
    case kAccept:
      return accept(operation);
    case kTakeCaller:
      return take_caller(operation);
    case kOwnAddress:
      return getsockname(fd, address.get(), &address.length) == 0 ? address.give_to(operation) : -1;
    case kPeerAddress:
      return getpeername(fd, address.get(), &address.length) == 0 ? address.give_to(operation) : -1;
    case kSetOption:
      return setsockopt(fd, operation.parameter >> 16, operation.parameter & 0xFFFF,
                        operation.source, operation.write_count);
    case kReceive:
      return sys::recv(fd, operation.buffer, operation.read_count, operation.parameter);
    case kShutDown:
      return shutdown(fd, operation.parameter);
    default:
      return sys::send(fd, operation.source, operation.write_count,
                       operation.parameter | MSG_NOSIGNAL);
  }
}

// Asked again, connect tells how the first attempt ended.
ssize_t Socket::connect(Operation& operation) {
  Address address(operation);
  const bool is_repeat = std::exchange(operation.id, 1) != 0;
  if (sys::connect(socket_.get(), address.get(), address.length) == 0) return 0;
  if (errno == EINPROGRESS || errno == EALREADY) return fail(EAGAIN);
  return is_repeat && errno == EISCONN ? 0 : -1;
}

ssize_t Socket::accept(Operation& operation) {
  if (!is_listening_ && listen(operation.parameter > 0 ? operation.parameter : SOMAXCONN) != 0) {
    return -1;
  }
  std::list<Caller> one;
  if (!guarded(false, [&] { return callers(), one.emplace_back(), true; })) return fail(ENOMEM);
  Address& address = one.front().address;
  int fd = -1;
  do {
    fd = sys::accept4(socket_.get(), address.get(), &address.length, SOCK_NONBLOCK | SOCK_CLOEXEC);
  } while (fd < 0 && errno == ECONNABORTED);
  one.front().socket = Descriptor(fd);
  if (!one.front().socket) return -1;
  if (callers().size() == kMostCallers) callers().pop_front();
  callers().splice(callers().end(), one);
  return address.give_to(operation);
}

ssize_t Socket::take_caller(const Operation& operation) {
  const Address address(operation);
  const auto caller = std::ranges::find(callers(), address.identity(),
                                        [](const Caller& each) { return each.address.identity(); });
  if (caller == callers().end()) return fail(ECONNRESET);
  process_.events.remove(socket_.get());
  socket_ = std::move(caller->socket);
  callers().erase(caller);
  if (watch()) return 0;
  socket_.close();
  return fail(ENOBUFS);
}

Completion Socket::finish(Operation& operation) {
  if (operation.function == kSend || operation.function == kSendAndCount) {
    latest_sent_ = operation.count;
  }
  if (operation.function != kSendAndCount) return {operation.status, operation.count};
  auto sent = static_cast<std::uint16_t>(operation.count);
  if (operation.is_big_endian) reorder_number(&sent, sizeof(sent));
  std::memcpy(operation.buffer, &sent, sizeof(sent));
  return {operation.status, sizeof(sent)};
}

}  // namespace guardian

// The calls of <threadimp/socket.h> that take or give an address as text.

#include <arpa/inet.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <threadimp/io.h>
#include <threadimp/socket.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cerrno>
#include <charconv>
#include <climits>
#include <cstdio>
#include <cstring>
#include <memory>
#include <new>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "threadimp/io/descriptor_wait.h"
#include "threadimp/io/names.h"
#include "threadimp/io/retry.h"
#include "threadimp/poller/sys.h"

namespace io = threadimp::io;
namespace sched = threadimp::sched;
using sched::Deadline;
using threadimp::internal::fail;

namespace {

union Address {
  sockaddr_in6 v6;
  sockaddr_in v4;
  sockaddr any;

  [[nodiscard]] socklen_t length() const {
    return any.sa_family == AF_INET ? sizeof v4 : sizeof v6;
  }
};

bool parse_host(int family, std::string_view host, void* address) {
  std::array<char, INET6_ADDRSTRLEN> terminated{};
  return host.copy(terminated.data(), terminated.size() - 1) == host.size() &&
         inet_pton(family, terminated.data(), address) == 1;
}

struct HostAndPort {
  std::string_view host;
  uint16_t port = 0;
};

// The host is empty if the text is malformed.
HostAndPort split(const char* address_text) {
  constexpr size_t kLongest = 254 + sizeof ":65535";
  if (address_text == nullptr) return {};
  const std::string_view text(address_text, strnlen(address_text, kLongest));
  const size_t colon = text.rfind(':');
  if (colon == std::string_view::npos || text.size() == kLongest) return {};
  uint16_t port = 0;
  const auto [end, error] = std::from_chars(text.begin() + colon + 1, text.end(), port);
  if (error != std::errc() || end != text.end()) return {};
  return {text.substr(0, colon), port};
}

[[gnu::noinline]] std::optional<Address> parse(HostAndPort text) {
  const auto [host, port] = text;
  Address address{};
  if (host.starts_with('[') && host.ends_with(']')) {
    address.v6.sin6_family = AF_INET6;
    address.v6.sin6_port = htons(port);
    if (parse_host(AF_INET6, host.substr(1, host.size() - 2), &address.v6.sin6_addr))
      return address;
  } else {
    address.v4.sin_family = AF_INET;
    address.v4.sin_port = htons(port);
    if (parse_host(AF_INET, host == "localhost" ? "127.0.0.1" : host, &address.v4.sin_addr)) {
      return address;
    }
  }
  return std::nullopt;
}

int describe(int (*get_name)(int, sockaddr*, socklen_t*), int fd, char* text, size_t size) {
  Address address{};
  socklen_t length = sizeof address;
  if (get_name(fd, &address.any, &length) != 0) return -1;
  const int family = address.any.sa_family;
  const bool is_v4 = family == AF_INET;
  std::array<char, INET6_ADDRSTRLEN> host{};
  if (inet_ntop(family, is_v4 ? static_cast<void*>(&address.v4.sin_addr) : &address.v6.sin6_addr,
                host.data(), host.size()) == nullptr) {
    return -1;
  }
  const int needed = std::snprintf(text, size, is_v4 ? "%s:%d" : "[%s]:%d", host.data(),
                                   ntohs(is_v4 ? address.v4.sin_port : address.v6.sin6_port));
  return static_cast<size_t>(needed) < size ? 0 : fail(ENOSPC);
}

bool enable(int fd, int level, int option) {
  const int on = 1;
  return setsockopt(fd, level, option, &on, sizeof on) == 0;
}

// Makes a socket for `address`, and closes it again unless `set_up` succeeds.
template <typename SetUp>
int open_socket(const std::optional<Address>& address, SetUp set_up) {
  if (!address) return fail(EINVAL);
  const int fd = socket(address->any.sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
  if (fd < 0) return -1;
  // A listener's connections inherit it.
  if (enable(fd, IPPROTO_TCP, TCP_NODELAY) && set_up(fd, *address)) return fd;
  const int error = errno;
  Thread_Close(fd);
  return fail(error);
}

// A mistyped number is no name: the resolver would take 10.1 or 0x7f000001 for an address.
bool is_name(const std::string& host) {
  const auto is_in_name = [](unsigned char letter) {
    return letter < 128 && (std::isalnum(letter) != 0 || std::strchr("-._", letter) != nullptr);
  };
  in_addr number{};
  return std::ranges::all_of(host, is_in_name) &&
         host.find_first_not_of("0123456789.") != std::string::npos &&
         inet_aton(host.c_str(), &number) == 0;
}

// 0 or an errno value.
int find_addresses(HostAndPort text, Deadline deadline, std::vector<Address>& addresses) {
  if (text.host == "localhost") {
    addresses = {*parse(text), *parse({"[::1]", text.port})};
    return 0;
  }
  const std::string host(text.host);
  if (!is_name(host)) return EINVAL;
  addrinfo hints{};
  hints.ai_socktype = SOCK_STREAM;
  hints.ai_flags = AI_NUMERICSERV;
  addrinfo* found = nullptr;
  const int status =
      io::look_up(host.c_str(), std::to_string(text.port).c_str(), &hints, &found, deadline);
  if (status == EAI_SYSTEM) return errno != 0 ? errno : EIO;
  if (status == EAI_MEMORY) return ENOMEM;
  if (status != 0) return status == EAI_AGAIN ? EAGAIN : ENXIO;
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> list(found, freeaddrinfo);
  for (; found != nullptr; found = found->ai_next) {
    if (found->ai_addrlen > sizeof(Address)) continue;
    std::memcpy(&addresses.emplace_back(), found->ai_addr, found->ai_addrlen);
  }
  return addresses.empty() ? ENXIO : 0;
}

// Connects to whichever of a host's addresses answers first. Each begins when the one before has
// failed or has had a head start, so a silent address costs little and a slow one is not given up.
class Race {
 public:
  Race() = default;
  Race(const Race&) = delete;
  Race& operator=(const Race&) = delete;
  ~Race() {
    const int error = errno;
    for (const pollfd& attempt : attempts_) Thread_Close(attempt.fd);
    errno = error;
  }

  // A socket, or -1 and errno. If all fail, the error is that of the first to do so.
  int run(std::span<const Address> addresses, Deadline deadline) {
    attempts_.reserve(addresses.size());
    while (!addresses.empty() || !attempts_.empty()) {
      if (!addresses.empty()) {
        const bool has_begun = begin(addresses.front());
        addresses = addresses.subspan(1);
        if (!has_begun) continue;
      }
      const int error = io::wait_for_any(attempts_, next_start(deadline, addresses.size()));
      if (error != 0 && (error != ETIMEDOUT || addresses.empty())) return fail(error);
      if (const int fd = take_winner(); fd >= 0) return fd;
    }
    return fail(first_error_);
  }

 private:
  // Every address gets a turn before the deadline.
  static Deadline next_start(Deadline deadline, size_t waiting) {
    constexpr int64_t kHeadStartNanoseconds = 250'000'000;
    if (waiting == 0) return deadline;
    const Deadline now = sched::now();
    const int64_t share = (deadline - now) / static_cast<int64_t>(waiting + 1);
    return now + std::min(kHeadStartNanoseconds, share);
  }

  bool begin(const Address& address) {
    const int fd = open_socket(address, [](int opened, const Address& peer) {
      return threadimp::sys::connect(opened, &peer.any, peer.length()) == 0 || errno == EINPROGRESS;
    });
    if (fd < 0) note_failure(errno);
    if (fd >= 0) attempts_.push_back({fd, POLLOUT, 0});
    return fd >= 0;
  }

  // Drops the attempts that have failed. -1 if none has succeeded.
  int take_winner() {
    while (true) {
      const auto ended =
          std::ranges::find_if(attempts_, [](const pollfd& each) { return each.revents != 0; });
      if (ended == attempts_.end()) return -1;
      const int fd = ended->fd;
      attempts_.erase(ended);
      int error = 0;
      socklen_t length = sizeof error;
      if (getsockopt(fd, SOL_SOCKET, SO_ERROR, &error, &length) != 0) error = errno;
      if (error == 0) return fd;
      note_failure(error);
      Thread_Close(fd);
    }
  }

  void note_failure(int error) {
    if (first_error_ == 0) first_error_ = error;
  }

  std::vector<pollfd> attempts_;
  int first_error_ = 0;
};

[[gnu::noinline]] int connect_by_name(HostAndPort text, int64_t timeout) try {
  const Deadline deadline = sched::deadline_after(timeout);
  std::vector<Address> addresses;
  if (const int error = find_addresses(text, deadline, addresses)) return fail(error);
  return Race().run(addresses, deadline);
} catch (const std::bad_alloc&) {
  return fail(ENOMEM);
}

}  // namespace

int Thread_Listen(const char* address, unsigned flags) {
  if ((flags & ~unsigned{THREAD_LISTEN_SHARED}) != 0) return fail(EINVAL);
  return open_socket(parse(split(address)), [flags](int fd, const Address& local) {
    return enable(fd, SOL_SOCKET, SO_REUSEADDR) &&
           ((flags & THREAD_LISTEN_SHARED) == 0 || enable(fd, SOL_SOCKET, SO_REUSEPORT)) &&
           bind(fd, &local.any, local.length()) == 0 &&
           listen(fd, INT_MAX) == 0;  // The system lowers it to net.core.somaxconn.
  });
}

int Thread_Connect_To(const char* address, int64_t timeout) {
  const HostAndPort text = split(address);
  const std::optional<Address> numeric = text.host == "localhost" ? std::nullopt : parse(text);
  if (!numeric) return connect_by_name(text, timeout);
  return open_socket(numeric, [timeout](int fd, const Address& peer) {
    return Thread_Connect(fd, &peer.any, peer.length(), timeout) == 0;
  });
}

int Thread_Local_Address(int fd, char* text, size_t size) {
  return describe(getsockname, fd, text, size);
}

int Thread_Peer_Address(int fd, char* text, size_t size) {
  return describe(getpeername, fd, text, size);
}

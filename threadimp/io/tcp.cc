// The calls of <threadimp/socket.h> that take or give an address as text.

#include <arpa/inet.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <threadimp/io.h>
#include <threadimp/socket.h>

#include <array>
#include <cerrno>
#include <charconv>
#include <climits>
#include <cstdio>
#include <cstring>
#include <optional>
#include <string_view>

#include "threadimp/io/retry.h"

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

[[gnu::noinline]] std::optional<Address> parse(const char* address_text) {
  if (address_text == nullptr) return std::nullopt;
  const std::string_view text(address_text, strnlen(address_text, THREAD_ADDRESS_MAX));
  const size_t colon = text.rfind(':');
  if (colon == std::string_view::npos || text.size() == THREAD_ADDRESS_MAX) return std::nullopt;
  uint16_t port = 0;
  const auto [end, error] = std::from_chars(text.begin() + colon + 1, text.end(), port);
  if (error != std::errc() || end != text.end()) return std::nullopt;

  const std::string_view host = text.substr(0, colon);
  Address address{};
  if (host.starts_with('[') && host.ends_with(']')) {
    address.v6.sin6_family = AF_INET6;
    address.v6.sin6_port = htons(port);
    if (parse_host(AF_INET6, host.substr(1, colon - 2), &address.v6.sin6_addr)) return address;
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

// Makes a socket for `text`, and closes it again unless `set_up` succeeds.
template <typename SetUp>
int open_socket(const char* text, SetUp set_up) {
  const std::optional<Address> address = parse(text);
  if (!address) return fail(EINVAL);
  const int fd = socket(address->any.sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
  if (fd < 0) return -1;
  // A listener's connections inherit it.
  if (enable(fd, IPPROTO_TCP, TCP_NODELAY) && set_up(fd, *address)) return fd;
  const int error = errno;
  Thread_Close(fd);
  return fail(error);
}

}  // namespace

int Thread_Listen(const char* address, unsigned flags) {
  if ((flags & ~unsigned{THREAD_LISTEN_SHARED}) != 0) return fail(EINVAL);
  return open_socket(address, [flags](int fd, const Address& local) {
    return enable(fd, SOL_SOCKET, SO_REUSEADDR) &&
           ((flags & THREAD_LISTEN_SHARED) == 0 || enable(fd, SOL_SOCKET, SO_REUSEPORT)) &&
           bind(fd, &local.any, local.length()) == 0 &&
           listen(fd, INT_MAX) == 0;  // The system lowers it to net.core.somaxconn.
  });
}

int Thread_Connect_To(const char* address, int64_t timeout) {
  return open_socket(address, [timeout](int fd, const Address& peer) {
    return Thread_Connect(fd, &peer.any, peer.length(), timeout) == 0;
  });
}

int Thread_Local_Address(int fd, char* text, size_t size) {
  return describe(getsockname, fd, text, size);
}

int Thread_Peer_Address(int fd, char* text, size_t size) {
  return describe(getpeername, fd, text, size);
}

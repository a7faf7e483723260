// The limit: one read and one write per request, one shared buffer, and no timeouts.

#include <sys/epoll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <span>

#include "samples/http_server/http.h"
#include "tests/bench/http/peers.h"

namespace {

struct Connection {
  int fd;
  http_server::Conversation conversation = {};
};

// False once the connection should close. The benchmark's clients wait for each response, so a
// write always fits; if one did not, wrk would report the lost connection.
bool answer(Connection& connection, std::string& output) {
  static std::array<char, 4096> input;
  const ssize_t size = recv(connection.fd, input.data(), input.size(), 0);
  if (size <= 0) return size < 0 && errno == EAGAIN;
  output.clear();
  connection.conversation.receive({input.data(), static_cast<size_t>(size)}, output);
  return send(connection.fd, output.data(), output.size(), MSG_NOSIGNAL) == std::ssize(output) &&
         !connection.conversation.is_over();
}

}  // namespace

void serve_with_epoll(int listener) {
  const int epoll_fd = epoll_create1(0);
  const auto watch = [epoll_fd](int fd, Connection* connection) {
    epoll_event event{EPOLLIN, {connection}};
    epoll_ctl(epoll_fd, EPOLL_CTL_ADD, fd, &event);
  };
  watch(listener, nullptr);
  std::array<epoll_event, 256> events{};
  std::string output;
  while (true) {
    const int count = TEMP_FAILURE_RETRY(epoll_wait(epoll_fd, events.data(), events.size(), -1));
    for (const epoll_event& event : std::span(events.data(), count)) {
      auto* connection = static_cast<Connection*>(event.data.ptr);
      if (connection == nullptr) {
        for (int fd = 0; (fd = accept4(listener, nullptr, nullptr, SOCK_NONBLOCK)) >= 0;) {
          watch(fd, new Connection{fd});
        }
      } else if (!answer(*connection, output)) {
        close(connection->fd);
        delete connection;
      }
    }
  }
}

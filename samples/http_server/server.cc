// A swapped thread for each connection.

#include "samples/http_server/server.h"

#include <array>
#include <exception>
#include <new>
#include <string>
#include <system_error>
#include <threadimp/scope.hpp>

#include "samples/http_server/http.h"

namespace http_server {
namespace {

using namespace std::chrono_literals;
using threadimp::Socket;

// A Link is a Socket or a TlsSocket.

// Closing with input unread resets the connection, which can destroy the last response.
template <typename Link>
void hang_up(const Link& client, std::span<char> buffer) {
  client.shutdown();
  const threadimp::Deadline deadline = 1s;
  while (client.read(buffer, deadline) > 0 && deadline.timeout() > 0) {
  }
}

// Answers until no request is under way; false if the connection should close. It is not inlined,
// so that an idle thread's frames hold none of these locals.
template <typename Link>
[[gnu::noinline]] bool answer_requests(const Link& client, const Settings& settings) {
  const threadimp::CancelShield finish_what_has_begun;
  std::array<char, 4096> buffer;
  Conversation conversation;
  threadimp::Deadline deadline = settings.request_timeout;
  while (const size_t size = client.read(buffer, deadline)) {
    std::string output;
    conversation.receive({buffer.data(), size}, output, settings.draining,
                         settings.identity ? "https" : "http");
    client.write_all(output, deadline);
    if (conversation.is_over() || (conversation.is_between_requests() && settings.draining)) {
      hang_up(client, buffer);
      break;
    }
    if (conversation.is_between_requests()) return true;
    if (!output.empty() && !settings.draining) deadline = settings.request_timeout;
  }
  return false;
}

template <typename Link>
bool await_request(const Link& client, const Settings& settings) try {
  return client.wait_readable(settings.idle_timeout);
} catch (const threadimp::Cancelled&) {
  const threadimp::CancelShield one_may_have_just_arrived;
  return client.wait_readable(0s);
}

template <typename Link>
void converse(const Link& client, const Settings& settings) {
  while (await_request(client, settings) && answer_requests(client, settings)) {
  }
}

// NOLINTBEGIN(bugprone-empty-catch)
void serve_client(const Socket& client, const Settings* settings) try {
  if (!settings->identity) return converse(client, *settings);
  if (!client.wait_readable(settings->idle_timeout)) return;
  converse(TlsSocket(client, *settings->identity, settings->request_timeout), *settings);
} catch (const std::exception&) {
  // A timeout, a reset or a failed handshake ends this connection and no other.
}

void admit(const Socket& listener, const threadimp::Scope& clients, const Settings& settings) try {
  clients.spawn(serve_client, listener.accept(), &settings);
} catch (const std::bad_alloc&) {
  // A lack of memory costs the newcomer its connection, and the server goes on.
} catch (const std::system_error& error) {
  if (error.code() != std::errc::not_enough_memory) throw;
}
// NOLINTEND(bugprone-empty-catch)

}  // namespace

void serve(const Socket& listener, const Settings& settings) {
  threadimp::Scope clients;
  try {
    while (true) admit(listener, clients, settings);
  } catch (...) {
    listener.close();  // Refuses newcomers while the scope waits for its clients.
    throw;
  }
}

}  // namespace http_server

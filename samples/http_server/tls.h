// HTTPS. Boost.Asio and OpenSSL do the work, behind this header.

#ifndef SAMPLES_HTTP_SERVER_TLS_H_
#define SAMPLES_HTTP_SERVER_TLS_H_

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <threadimp/io.hpp>

namespace http_server {

// A certificate chain and its key, which all workers share.
struct Identity;

// Both files are PEM.
std::shared_ptr<Identity> load_identity(const std::string& certificate, const std::string& key);

// The calls of a Socket, encrypted.
class TlsSocket {
 public:
  // Makes the handshake.
  TlsSocket(const threadimp::Socket& socket, Identity& identity, threadimp::Deadline deadline);
  ~TlsSocket();

  [[nodiscard]] size_t read(std::span<char> buffer, threadimp::Deadline deadline) const;
  void write_all(std::string_view bytes, threadimp::Deadline deadline) const;
  [[nodiscard]] bool wait_readable(threadimp::Deadline deadline) const;

  // After it, a read gives whatever comes as it is, only to be thrown away.
  void shutdown() const;

 private:
  struct Session;

  threadimp::Socket socket_;
  std::unique_ptr<Session> session_;
};

}  // namespace http_server

#endif  // SAMPLES_HTTP_SERVER_TLS_H_

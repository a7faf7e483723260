#include "samples/http_server/tls.h"

#include <threadimp/asio.hpp>
// That must come before any header of Asio's.
#include <boost/asio/ssl/context.hpp>
#include <boost/asio/ssl/stream.hpp>
#include <boost/asio/write.hpp>
#include <fstream>
#include <stdexcept>
#include <system_error>

namespace http_server {

namespace ssl = boost::asio::ssl;
using threadimp::Deadline;

struct Identity {
  ssl::context context{ssl::context::tls_server};
};

std::shared_ptr<Identity> load_identity(const std::string& certificate, const std::string& key) {
  for (const std::string& path : {certificate, key}) {
    if (!std::ifstream(path)) throw std::system_error(errno, std::generic_category(), path);
  }
  auto identity = std::make_shared<Identity>();
  ssl::context& context = identity->context;
  SSL_CTX_set_min_proto_version(context.native_handle(), TLS1_2_VERSION);
  boost::system::error_code error;
  if (context.use_certificate_chain_file(certificate, error)) {
    throw std::runtime_error(certificate + " is no PEM certificate: " + error.message());
  }
  if (context.use_private_key_file(key, ssl::context::pem, error) ||
      SSL_CTX_check_private_key(context.native_handle()) != 1) {
    throw std::runtime_error(key + " is not that certificate's private key, in PEM");
  }
  return identity;
}

struct TlsSocket::Session : ssl::stream<threadimp::AsioStream> {
  using stream::stream;

  Session& by(Deadline deadline) {
    next_layer().set_deadline(deadline);
    return *this;
  }
};

TlsSocket::TlsSocket(const threadimp::Socket& socket, Identity& identity, Deadline deadline)
    : socket_(socket), session_(std::make_unique<Session>(socket, identity.context)) {
  session_->by(deadline).handshake(ssl::stream_base::server);
}

TlsSocket::~TlsSocket() = default;

size_t TlsSocket::read(std::span<char> buffer, Deadline deadline) const {
  if ((SSL_get_shutdown(session_->native_handle()) & SSL_SENT_SHUTDOWN) != 0) {
    return socket_.read(buffer, deadline);
  }
  boost::system::error_code error;  // Any failure ends the connection, as the end of input does.
  return session_->by(deadline).read_some(boost::asio::buffer(buffer.data(), buffer.size()), error);
}

void TlsSocket::write_all(std::string_view bytes, Deadline deadline) const {
  boost::asio::write(session_->by(deadline), boost::asio::buffer(bytes.data(), bytes.size()));
}

bool TlsSocket::wait_readable(Deadline deadline) const {
  // Input may be held at each layer, where the socket does not show it.
  const SSL* engine = session_->native_handle();
  return SSL_has_pending(engine) == 1 || BIO_ctrl_pending(SSL_get_rbio(engine)) > 0 ||
         !session_->next_layer().buffered().empty() || socket_.wait_readable(deadline);
}

void TlsSocket::shutdown() const {
  // So that Asio sends our farewell, and does not wait for the client's.
  SSL_set_shutdown(session_->native_handle(), SSL_RECEIVED_SHUTDOWN);
  session_->shutdown();
  socket_.shutdown();
}

}  // namespace http_server

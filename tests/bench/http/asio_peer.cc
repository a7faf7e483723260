// Asynchronous Boost.Asio at its quickest: callbacks, no locks, no type-erased executor, and a
// timeout that moves a number instead of re-arming a timer.

#include <array>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/write.hpp>
#include <chrono>
#include <memory>

#include "samples/http_server/http.h"
#include "tests/bench/http/peers.h"

namespace {

namespace asio = boost::asio;
using Clock = std::chrono::steady_clock;
using Error = boost::system::error_code;
using Executor = asio::io_context::executor_type;
using Socket = asio::basic_stream_socket<asio::ip::tcp, Executor>;
using Acceptor = asio::basic_socket_acceptor<asio::ip::tcp, Executor>;

constexpr std::chrono::seconds kTimeout{60};

// Closes its socket when the deadline passes.
class Connection : public std::enable_shared_from_this<Connection> {
 public:
  explicit Connection(Socket socket) : socket_(std::move(socket)), timer_(socket_.get_executor()) {}

  void watch() {
    timer_.expires_at(deadline_);
    timer_.async_wait([weak = weak_from_this()](Error /*error*/) {
      const auto self = weak.lock();
      if (self) Clock::now() < self->deadline_ ? self->watch() : self->socket_.close();
    });
  }

 protected:
  Socket socket_;
  asio::basic_waitable_timer<Clock, asio::wait_traits<Clock>, Executor> timer_;
  Clock::time_point deadline_;
  http_server::Conversation conversation_;
};

// The usual form: a read is always pending, into a buffer of the connection's own.
class BufferedConnection : public Connection {
 public:
  using Connection::Connection;

  void read() {
    deadline_ = Clock::now() + kTimeout;
    socket_.async_read_some(asio::buffer(input_),
                            [this, self = shared_from_this()](Error error, size_t size) {
                              if (!error) answer(size);
                            });
  }

 private:
  void answer(size_t size) {
    output_.clear();
    conversation_.receive({input_.data(), size}, output_);
    if (output_.empty()) return read();
    asio::async_write(socket_, asio::buffer(output_),
                      [this, self = shared_from_this()](Error error, size_t /*size*/) {
                        if (!error && !conversation_.is_over()) read();
                      });
  }

  std::array<char, 4096> input_{};
  std::string output_;
};

// The form for many idle clients: like ours, it waits for readiness, and holds no buffer meanwhile.
class LeanConnection : public Connection {
 public:
  explicit LeanConnection(Socket socket) : Connection(std::move(socket)) {
    socket_.non_blocking(true);
  }

  void read() {
    deadline_ = Clock::now() + kTimeout;
    socket_.async_wait(Socket::wait_read, [this, self = shared_from_this()](Error error) {
      if (!error) answer();
    });
  }

 private:
  void answer() {
    std::array<char, 4096> input;
    Error failure;
    const size_t size = socket_.read_some(asio::buffer(input), failure);
    if (failure && failure != asio::error::would_block) return;
    const auto output = std::make_shared<std::string>();
    conversation_.receive({input.data(), size}, *output);
    asio::async_write(socket_, asio::buffer(*output),
                      [this, self = shared_from_this(), output](Error error, size_t /*size*/) {
                        if (!error && !conversation_.is_over()) read();
                      });
  }
};

template <class Form>
void accept_next(Acceptor& acceptor) {
  acceptor.async_accept(acceptor.get_executor(), [&acceptor](Error error, Socket socket) {
    if (!error) {
      const auto connection = std::make_shared<Form>(std::move(socket));
      connection->read();
      connection->watch();
    }
    accept_next<Form>(acceptor);
  });
}

template <class Form>
void serve(int listener) {
  asio::io_context context(BOOST_ASIO_CONCURRENCY_HINT_UNSAFE);
  Acceptor acceptor(context.get_executor(), asio::ip::tcp::v4(), listener);
  accept_next<Form>(acceptor);
  context.run();
}

}  // namespace

void serve_with_asio(int listener) { serve<BufferedConnection>(listener); }

void serve_with_lean_asio(int listener) { serve<LeanConnection>(listener); }

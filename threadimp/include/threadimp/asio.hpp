// A Stream for Boost.Beast, boost::asio::ssl::stream and the synchronous algorithms of Boost.Asio.
// Only this header needs Boost, and <threadimp/threadimp.hpp> leaves it out.
//
//   boost::asio::ssl::stream<threadimp::AsioStream> tls(listener.accept(), context);
//   tls.handshake(boost::asio::ssl::stream_base::server);

#ifndef THREADIMP_ASIO_HPP_
#define THREADIMP_ASIO_HPP_

// Asio 1.74 uses std::exchange without including this.
#include <utility>
// clang-format off
#include <array>
#include <boost/asio/buffer.hpp>
#include <boost/asio/error.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/system/system_error.hpp>
#include <cstddef>
#include <span>
#include <system_error>
#include <threadimp/stream.hpp>
// clang-format on

namespace threadimp {

// It meets the requirements SyncReadStream and SyncWriteStream, and only the calling thread waits.
// The deadline is the Stream's. Failures are Boost's, and the end of the input is asio::error::eof.
class AsioStream : public Stream {
 public:
  using Stream::Stream;
  explicit AsioStream(Stream&& stream) : Stream(std::move(stream)) {}

  template <typename Buffers>
  std::size_t read_some(const Buffers& buffers, boost::system::error_code& error) {
    error = {};
    const auto end = boost::asio::buffer_sequence_end(buffers);
    for (auto each = boost::asio::buffer_sequence_begin(buffers); each != end; ++each) {
      const boost::asio::mutable_buffer buffer(*each);
      if (buffer.size() == 0) continue;
      std::error_code failure;
      const std::size_t count = read({buffer.data(), buffer.size()}, failure);
      if (count == 0) error = failure ? translate(failure) : boost::asio::error::eof;
      return count;
    }
    return 0;
  }

  template <typename Buffers>
  std::size_t write_some(const Buffers& buffers, boost::system::error_code& error) {
    std::array<Bytes, 16> pieces;
    std::size_t count = 0;
    const auto end = boost::asio::buffer_sequence_end(buffers);
    for (auto each = boost::asio::buffer_sequence_begin(buffers);
         each != end && count < pieces.size(); ++each) {
      const boost::asio::const_buffer buffer(*each);
      if (buffer.size() > 0) pieces[count++] = {buffer.data(), buffer.size()};
    }
    std::error_code failure;
    const std::size_t written = write_all(std::span<const Bytes>(pieces.data(), count), failure);
    error = translate(failure);
    return written;
  }

  template <typename Buffers>
  std::size_t read_some(const Buffers& buffers) {
    boost::system::error_code error;
    return or_throw(read_some(buffers, error), error);
  }

  template <typename Buffers>
  std::size_t write_some(const Buffers& buffers) {
    boost::system::error_code error;
    return or_throw(write_some(buffers, error), error);
  }

  // ssl::stream needs these for timers that only its asynchronous calls use. The context never
  // runs, and is never destroyed, since streams may outlast `main`.
  using lowest_layer_type = AsioStream;
  using executor_type = boost::asio::io_context::executor_type;
  AsioStream& lowest_layer() { return *this; }
  [[nodiscard]] const AsioStream& lowest_layer() const { return *this; }
  static executor_type get_executor() {
    static auto* const context = new boost::asio::io_context;
    return context->get_executor();
  }

 private:
  static boost::system::error_code translate(const std::error_code& failure) {
    return {failure.value(), boost::system::system_category()};
  }

  static std::size_t or_throw(std::size_t count, const boost::system::error_code& error) {
    if (error) throw boost::system::system_error(error, "threadimp::AsioStream");
    return count;
  }
};

}  // namespace threadimp

#endif  // THREADIMP_ASIO_HPP_

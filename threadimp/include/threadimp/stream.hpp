// A descriptor with buffers. Part of <threadimp/threadimp.hpp>.
//
//   threadimp::Stream client(listener.accept());
//   while (const auto line = client.read_line(4096)) client.write_all({"you said ", *line, "\n"});

#ifndef THREADIMP_STREAM_HPP_
#define THREADIMP_STREAM_HPP_

#include <cstddef>
#include <initializer_list>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <threadimp/bytes.hpp>
#include <threadimp/io.hpp>
#include <threadimp/wait.hpp>
#include <utility>

namespace threadimp {

class Stream;

namespace detail {

// Makes it usable on any kernel thread again. Other copies of the descriptor get EBADF.
void hand_over(Descriptor& descriptor);
void hand_over(Stream& stream);

}  // namespace detail

// Unlike a Descriptor it is no handle: it can only be moved, and one thread at a time uses it. Its
// buffers are on the heap, and it has none while it waits for input with nothing left over.
//
// A read that has to go to the descriptor first flushes what is queued. So the replies to pipelined
// requests go out together, and none is held back from a peer that is waiting for it. If the peer
// takes no more, what it has sent is read before that error is given.
//
// A read that fails has taken nothing, and may be tried again. The views that reads give last until
// the next read, rest or on_input.
class Stream {
 public:
  explicit Stream(const Descriptor& descriptor) : descriptor_(descriptor) {}

  // It covers all calls from now on. Once it has passed they fail with ETIMEDOUT, even if the peer
  // keeps up, unless the buffer or one write serves them. Deadline::at_once() only forbids waiting.
  void set_deadline(Deadline deadline) noexcept { deadline_ = deadline; }

  // The next three give nothing at the end of the input, or after a failure. `limit` bounds what
  // they give, and more is EMSGSIZE as soon as that is certain.

  // Without its LF or CR LF. The last line need not have one.
  std::optional<std::string_view> read_line(std::size_t limit, ErrorOut error = {});

  // Without the delimiter. For this and the next, an end of the input part way is ENODATA.
  std::optional<std::string_view> read_until(std::string_view delimiter, std::size_t limit,
                                             ErrorOut error = {});

  // The buffer grows only as the bytes arrive.
  std::optional<std::string_view> read_exactly(std::size_t count, ErrorOut error = {});

  // As soon as there are any bytes; 0 at the end of the input.
  [[nodiscard]] std::size_t read(Buffer buffer, ErrorOut error = {});

  // Waits for input, and shows what is buffered without taking it. Empty at the end of the input.
  std::string_view peek(ErrorOut error = {});

  [[nodiscard]] std::string_view buffered() const noexcept;

  // Copies the bytes to the output buffer, and never waits. Any thread of the scheduler may call it
  // at any time, if the stream is not in a swapped thread's frames.
  void queue(Bytes bytes);
  [[nodiscard]] std::size_t queued() const noexcept;

  // Writes what is queued now. After a failure the rest stays queued. The destructor drops it.
  void flush(ErrorOut error = {}) { write_all(std::span<const Bytes>(), error); }

  // Writes what is queued and then the pieces, gathered, without copying them. Returns how many of
  // the pieces' bytes were written, which is fewer than all only after a failure.
  std::size_t write_all(std::span<const Bytes> pieces, ErrorOut error = {});
  std::size_t write_all(std::initializer_list<Bytes> pieces, ErrorOut error = {}) {
    return write_all(std::span(pieces), error);
  }
  std::size_t write_all(Bytes bytes, ErrorOut error = {}) {
    return write_all(std::span<const Bytes>(&bytes, 1), error);
  }

  // Flushes, and frees the input buffer if it is empty: for a long wait for something else.
  void rest(ErrorOut error = {});

  [[nodiscard]] const Descriptor& descriptor() const noexcept { return descriptor_; }

 private:
  friend void detail::hand_over(Stream& stream);
  friend detail::Readiness;

  class Block;
  struct Free {
    void operator()(Block* block) const noexcept;
  };
  using Storage = std::unique_ptr<Block, Free>;

  // These return 0 or an errno value; and for the end of the input, -1.
  template <typename Attempt>
  int receive(Attempt attempt);
  int fill();
  int find(std::string_view delimiter, std::size_t limit, std::size_t& place);
  int send(std::span<const Bytes> pieces, std::size_t& written);

  // Writes what it can at once. Returns the poll events to wait for; 0 if a read need not wait.
  short prepare_for_select();

  std::optional<std::string_view> fail(int result, ErrorOut error, const char* call) const;

  Descriptor descriptor_;
  Deadline deadline_;
  Storage input_;
  Storage output_;
};

}  // namespace threadimp

#endif  // THREADIMP_STREAM_HPP_

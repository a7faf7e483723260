#include <poll.h>
#include <sys/uio.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <new>
#include <threadimp/stream.hpp>
#include <utility>

#include "threadimp/cpp/descriptor.h"
#include "threadimp/io/attempts.h"
#include "threadimp/io/retry.h"
#include "threadimp/io/streams.h"

namespace threadimp {
namespace {

constexpr int kEnd = -1;
constexpr size_t kLeastRead = 4096;
constexpr size_t kMostReadAhead = 64 << 10;
constexpr size_t kLeastOutput = 512;

bool is_overdue(sched::Deadline deadline) {
  return deadline != sched::kAtOnce && sched::has_passed(deadline);
}

// As string_view::find, which would call memcmp even for the short delimiters that are usual.
[[gnu::always_inline]] inline size_t search(std::string_view text, std::string_view delimiter,
                                            size_t from) {
  if (delimiter.size() > 2) return text.find(delimiter, from);
  const size_t tail = delimiter.size() - 1;
  for (; (from = text.find(delimiter.front(), from)) < text.size() - std::min(tail, text.size());
       ++from) {
    if (text[from + tail] == delimiter.back()) return from;
  }
  return std::string_view::npos;
}

// What a write has yet to send of its pieces.
class Remainder {
 public:
  explicit Remainder(std::span<const Bytes> pieces) : pieces_(pieces) { skip(0); }

  [[nodiscard]] bool empty() const { return pieces_.empty(); }

  void skip(size_t count) {
    for (offset_ += count; !empty() && offset_ >= pieces_.front().size();) {
      offset_ -= pieces_.front().size();
      pieces_ = pieces_.subspan(1);
    }
  }

  // Not inlined, so that a thread which waits for room does not keep the vector.
  [[nodiscard, gnu::noinline]] ssize_t try_write_after(int fd, std::string_view first) const {
    std::array<iovec, 64> vector;
    size_t count = 0;
    const auto add = [&](std::string_view bytes) {
      if (!bytes.empty()) vector[count++] = {const_cast<char*>(bytes.data()), bytes.size()};
    };
    add(first);
    for (size_t index = 0; index < pieces_.size() && count < vector.size(); ++index) {
      add(pieces_[index].substr(index == 0 ? offset_ : 0));
    }
    return internal::try_gather(fd, {vector.data(), count});
  }

 private:
  std::span<const Bytes> pieces_;
  size_t offset_ = 0;
};

}  // namespace

// A queue of bytes, which follow this header in one allocation.
class Stream::Block {
 public:
  static std::string_view contents(const Storage& block) {
    if (block == nullptr) return {};
    return {block->bytes() + block->begin_, block->end_ - block->begin_};
  }

  // At least `size` bytes after the contents, which may move. Empty if out of memory.
  static std::span<char> room(Storage& block, size_t size) {
    if (block == nullptr || block->capacity_ - block->end_ < size) {
      if (!make_room(block, size)) return {};
    }
    return {block->bytes() + block->end_, block->capacity_ - block->end_};
  }

  static void free_if_empty(Storage& block) {
    if (block != nullptr && block->begin_ == block->end_) block.reset();
  }

  void add(size_t count) { end_ += count; }

  std::string_view take(size_t count, size_t dropped_after = 0) {
    const std::string_view taken(bytes() + begin_, count);
    begin_ += count + dropped_after;
    return taken;
  }

  // How much to ask for next: more, for as long as the reads fill the block.
  [[nodiscard]] size_t next_read() const {
    return end_ == capacity_ ? std::min(2 * capacity_, kMostReadAhead) : kLeastRead / 4;
  }

 private:
  char* bytes() { return reinterpret_cast<char*>(this + 1); }

  // Twice the contents at least, so that each byte is moved only a few times.
  [[gnu::noinline]] static bool make_room(Storage& block, size_t size) {
    const std::string_view held = contents(block);
    const size_t capacity = held.size() + std::max(size, held.size());
    auto* larger = static_cast<Block*>(std::malloc(sizeof(Block) + capacity));
    if (larger == nullptr) return false;
    larger->begin_ = 0;
    larger->end_ = held.copy(larger->bytes(), held.size());
    larger->capacity_ = capacity;
    block.reset(larger);
    return true;
  }

  size_t begin_;
  size_t end_;
  size_t capacity_;
};

void Stream::Free::operator()(Block* block) const noexcept { std::free(block); }

std::string_view Stream::buffered() const noexcept { return Block::contents(input_); }

size_t Stream::queued() const noexcept { return Block::contents(output_).size(); }

// `attempt` takes the descriptor, and acts as try_read.
template <typename Attempt>
[[gnu::always_inline]] inline int Stream::receive(Attempt attempt) {
  Block::free_if_empty(input_);
  int refusal = 0;
  if (output_ != nullptr) {
    size_t written = 0;
    refusal = send({}, written);
    // A peer that has stopped listening may have said why.
    if (refusal != 0 && refusal != EPIPE && refusal != ECONNRESET) return refusal;
  }
  return descriptor_.persist([&](int fd) {
    const sched::Deadline deadline = internal::absolute(deadline_);
    if (is_overdue(deadline)) return ETIMEDOUT;
    const ssize_t count = internal::read_by(fd, deadline, true, [&] { return attempt(fd); });
    if (count < 0) return errno;
    if (count > 0) return 0;
    return refusal != 0 ? refusal : kEnd;
  });
}

int Stream::fill() {
  const size_t wanted = input_ != nullptr ? input_->next_read() : 0;
  return receive([this, wanted](int fd) -> ssize_t {
    const std::span<char> room =
        Block::room(input_, input_ != nullptr ? wanted : std::max(wanted, kLeastRead));
    if (room.empty()) return internal::fail(ENOMEM);
    const ssize_t count = internal::try_read(fd, room.data(), room.size());
    if (count > 0) input_->add(count);
    Block::free_if_empty(input_);
    return count;
  });
}

[[gnu::always_inline]] inline int Stream::find(std::string_view delimiter, size_t limit,
                                               size_t& place) {
  for (size_t searched = 0;;) {
    const std::string_view held = buffered();
    place = search(held, delimiter, searched);
    if (place != std::string_view::npos) return place <= limit ? 0 : EMSGSIZE;
    // Only a delimiter that has begun at the very end can still be in time.
    searched = held.size() - std::min(held.size(), delimiter.size() - 1);
    while (searched < held.size() && !delimiter.starts_with(held.substr(searched))) ++searched;
    if (searched > limit) return EMSGSIZE;
    if (const int result = fill()) return result;
  }
}

std::optional<std::string_view> Stream::fail(int result, ErrorOut error, const char* call) const {
  if (result == kEnd) result = buffered().empty() ? 0 : ENODATA;
  error.check(result, call);
  return std::nullopt;
}

std::optional<std::string_view> Stream::read_line(size_t limit, ErrorOut error) {
  size_t place = 0;
  int result = find("\n", limit, place);
  // The CR does not count.
  if (result == EMSGSIZE && buffered()[limit] == '\r') result = find("\n", limit + 1, place);
  const std::string_view held = buffered();
  const bool is_last = result == kEnd && !held.empty();
  if (result != 0 && !is_last) return fail(result, error, "threadimp::Stream::read_line");
  const std::string_view line = is_last ? input_->take(held.size()) : input_->take(place, 1);
  return line.substr(0, line.size() - (line.ends_with('\r') ? 1 : 0));
}

std::optional<std::string_view> Stream::read_until(std::string_view delimiter, size_t limit,
                                                   ErrorOut error) {
  size_t place = 0;
  const int result = delimiter.empty() ? EINVAL : find(delimiter, limit, place);
  if (result != 0) return fail(result, error, "threadimp::Stream::read_until");
  return input_->take(place, delimiter.size());
}

std::optional<std::string_view> Stream::read_exactly(size_t count, ErrorOut error) {
  if (count == 0) return "";
  while (buffered().size() < count) {
    if (const int result = fill()) return fail(result, error, "threadimp::Stream::read_exactly");
  }
  return input_->take(count);
}

size_t Stream::read(Buffer buffer, ErrorOut error) {
  if (buffer.empty()) return 0;
  ssize_t count = 0;
  int result = 0;
  if (buffered().empty()) {
    const auto read_directly = [&](int fd) {
      return count = internal::try_read(fd, buffer.data(), buffer.size());
    };
    result = buffer.size() >= kLeastRead ? receive(read_directly) : fill();
  }
  if (result != 0) {
    fail(result, error, "threadimp::Stream::read");
    return 0;
  }
  if (count > 0) return count;
  return input_->take(buffered().copy(buffer.data(), buffer.size())).size();
}

std::string_view Stream::peek(ErrorOut error) {
  if (const int result = buffered().empty() ? fill() : 0) {
    fail(result, error, "threadimp::Stream::peek");
  }
  return buffered();
}

void Stream::queue(Bytes bytes) {
  if (bytes.empty()) return;
  const std::span<char> room = Block::room(
      output_, output_ != nullptr ? bytes.size() : std::max(bytes.size(), kLeastOutput));
  if (room.empty()) throw std::bad_alloc();
  output_->add(bytes.copy(room.data(), bytes.size()));
}

int Stream::send(std::span<const Bytes> pieces, size_t& written) {
  // Other threads may queue more meanwhile. That must come after the pieces, and may move the rest.
  size_t ahead = queued();
  Remainder remainder(pieces);
  return descriptor_.persist([&](int fd) {
    const sched::Deadline deadline = internal::absolute(deadline_);
    for (bool has_begun = false; ahead > 0 || !remainder.empty(); has_begun = true) {
      if (has_begun && is_overdue(deadline)) return ETIMEDOUT;
      if (const int error = internal::begin_io("Thread_Write", fd, deadline)) return error;
      const ssize_t count = internal::retry(fd, POLLOUT, deadline, [&] {
        return remainder.try_write_after(fd, Block::contents(output_).substr(0, ahead));
      });
      if (count <= 0) return count < 0 ? errno : EIO;
      const size_t of_queued = std::min<size_t>(count, ahead);
      if (of_queued > 0) output_->take(of_queued);
      Block::free_if_empty(output_);
      ahead -= of_queued;
      remainder.skip(count - of_queued);
      written += count - of_queued;
    }
    return 0;
  });
}

size_t Stream::write_all(std::span<const Bytes> pieces, ErrorOut error) {
  size_t written = 0;
  error.check(send(pieces, written), "threadimp::Stream::write_all");
  return written;
}

void Stream::rest(ErrorOut error) {
  Block::free_if_empty(input_);
  flush(error);
}

short Stream::prepare_for_select() {
  Block::free_if_empty(input_);
  if (input_ != nullptr) return 0;
  if (output_ == nullptr) return POLLIN;
  const Deadline own = std::exchange(deadline_, Deadline::at_once());
  size_t written = 0;
  const int error = send({}, written);
  deadline_ = own;
  // A read will meet any other failure again. The descriptor shows whether it would have to wait.
  return error == ETIMEDOUT ? POLLIN | POLLOUT : POLLIN;
}

void detail::hand_over(Descriptor& descriptor) {
  errno = EBADF;  // For one that has been closed.
  descriptor = Descriptor(descriptor.release());
}

void detail::hand_over(Stream& stream) { hand_over(stream.descriptor_); }

}  // namespace threadimp

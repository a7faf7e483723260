#include "porting/guardian/messaging/link.h"

#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <cerrno>
#include <vector>

#include "threadimp/poller/sys.h"

namespace guardian {

namespace sys = threadimp::sys;

namespace {

constexpr std::uint32_t kInput = POLLIN | POLLRDHUP;

// Linux doubles it. That is room for the largest message, if net.core.wmem_max allows so much.
constexpr int kSocketBufferBytes = kMaxLargeCount;

// Past this size, another system call or another part in one costs less than a copy.
constexpr std::size_t kSmallPayload = 8192;

// Shared by all links: each is done with them before the next one has its turn.
alignas(Frame) char arrivals[sizeof(Frame) + kSmallPayload];
alignas(Frame) char departure[sizeof(Frame) + (kSmallPayload / 4)];

msghdr message_of(std::span<iovec> parts) {
  msghdr message{};
  message.msg_iov = parts.data();
  message.msg_iovlen = parts.size();
  return message;
}

ssize_t send_parts(int socket, std::string_view first, std::string_view second) {
  constexpr int kFlags = MSG_DONTWAIT | MSG_NOSIGNAL;
  if (first.size() + second.size() <= sizeof(departure)) {
    second.copy(departure + first.copy(departure, first.size()), second.size());
    return sys::send(socket, departure, first.size() + second.size(), kFlags);
  }
  iovec parts[] = {{const_cast<char*>(first.data()), first.size()},
                   {const_cast<char*>(second.data()), second.size()}};
  const msghdr message = message_of(parts);
  return sys::sendmsg(socket, &message, kFlags);
}

// Into `room`, and what follows into the arrivals.
ssize_t receive_parts(int socket, std::span<char> room, int flags) {
  if (room.empty()) return sys::recv(socket, arrivals, sizeof(arrivals), flags);
  iovec parts[] = {{room.data(), room.size()}, {arrivals, sizeof(arrivals)}};
  msghdr message = message_of(parts);
  return sys::recvmsg(socket, &message, flags);
}

}  // namespace

Link::Link(Events& events, std::size_t backlog_limit)
    : events_(events), backlog_limit_(backlog_limit), older_(std::exchange(newest_, this)) {
  if (older_ != nullptr) older_->newer_ = this;
}

Link::~Link() {
  detach();
  (newer_ != nullptr ? newer_->older_ : newest_) = older_;
  if (older_ != nullptr) older_->newer_ = newer_;
}

void Link::close_all_sockets() {
  for (Link* link = newest_; link != nullptr; link = link->older_) link->socket_.close();
}

void Link::flush_all(Time deadline) {
  std::vector<pollfd> sockets;
  while (any_backlog() && arrival_time() < deadline) {
    sockets.clear();
    for (Link* link = newest_; link != nullptr; link = link->older_) {
      if (link->backlog() > 0) link->flush();
      if (link->backlog() > 0) sockets.push_back({link->socket_.get(), POLLOUT, 0});
    }
    constexpr int kMilliseconds = 50;
    if (!sockets.empty()) sys::poll(sockets.data(), sockets.size(), kMilliseconds);
  }
}

void Link::attach(Descriptor socket) {
  setsockopt(socket.get(), SOL_SOCKET, SO_SNDBUF, &kSocketBufferBytes, sizeof(kSocketBufferBytes));
  socket_ = std::move(socket);
}

bool Link::has_hung_up() const { return sys::poll_now(socket_.get(), POLLRDHUP) != 0; }

void Link::detach() {
  if (socket_) {
    events_.remove(socket_.get());
    // A child that is between fork and exec holds a copy, which must not delay the peer's notice.
    shutdown(socket_.get(), SHUT_RDWR);
    socket_.close();
  }
  if ((std::exchange(interest_, 0) & POLLOUT) != 0) --backlogged_;
  std::string().swap(output_);
  output_sent_ = 0;
}

// Returns how many bytes need not be sent again.
std::size_t Link::transmit(std::string_view first, std::string_view second) {
  const ssize_t sent = send_parts(socket_.get(), first, second);
  if (sent >= 0) return sent;
  if (errno != EPIPE && errno != ECONNRESET) return 0;
  // Makes sure of a hang-up, even if the peer has shut only its reading side.
  shutdown(socket_.get(), SHUT_RDWR);
  return first.size() + second.size();
}

void Link::send(Frame frame, std::string_view payload) {
  if (!socket_) return;
  frame.length = payload.size();
  std::string_view header = bytes_of(frame);
  if (backlog() == 0) {
    const std::size_t sent = transmit(header, payload);
    if (sent == header.size() + payload.size()) return;
    const std::size_t of_header = std::min(sent, header.size());
    header.remove_prefix(of_header);
    payload.remove_prefix(sent - of_header);
  }
  // Part of a frame cannot be taken back, so with no memory for the rest the open is lost.
  const auto keep = [&] {
    output_.reserve(output_.size() + header.size() + payload.size());
    return output_.append(header).append(payload), true;
  };
  if (!guarded(false, keep)) shutdown(socket_.get(), SHUT_RDWR);
  watch();
}

void Link::flush() {
  output_sent_ += transmit(std::string_view(output_).substr(output_sent_), {});
  if (output_sent_ >= backlog()) {
    output_.erase(0, std::exchange(output_sent_, 0));
    if (output_.empty()) std::string().swap(output_);
  }
  watch();
}

bool Link::watch() {
  const std::uint32_t wanted =
      (backlog() > backlog_limit_ ? 0 : kInput) | (backlog() > 0 ? std::uint32_t{POLLOUT} : 0);
  if (wanted == interest_) return true;
  if (interest_ != 0) {
    events_.change(socket_.get(), wanted);
  } else if (!events_.add(socket_.get(), *this, wanted)) {
    return shutdown(socket_.get(), SHUT_RDWR), false;
  }
  if (((wanted ^ interest_) & POLLOUT) != 0) backlogged_ += backlog() > 0 ? 1 : -1;
  interest_ = wanted;
  return true;
}

Link::Receipt Link::receive(int flags) {
  const std::span<char> room = reader_.room();
  const ssize_t result = receive_parts(socket_.get(), room, flags);
  if (result < 0 && (errno == EAGAIN || errno == EINTR)) return {0, true};
  const auto size = static_cast<std::size_t>(result);
  const auto feed = [&] {
    const std::size_t in_room = std::min(size, room.size());
    return reader_.feed({room.data(), in_room}, *this) &&
           reader_.feed({arrivals, size - in_room}, *this);
  };
  if (result > 0 && guarded(false, feed)) return {size, size < room.size() + sizeof(arrivals)};
  detach();
  on_closed();
  return {0, true};
}

bool Link::on_ready(std::uint32_t events) {
  if ((events & POLLOUT) != 0) flush();
  if ((events & (POLLIN | POLLHUP)) == 0) return false;
  // A cancellation or the end must be seen in the same pass as the requests before it. But a peer
  // that keeps filling the socket cannot hold up the pass.
  for (std::size_t total = 0; total < std::size_t{4} * kSocketBufferBytes;) {
    const auto [size, is_short] = receive(MSG_DONTWAIT);
    if (size == 0 || (is_short && (events & POLLHUP) == 0)) return false;
    total += size;
  }
  return true;
}

}  // namespace guardian

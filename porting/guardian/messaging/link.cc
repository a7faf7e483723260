#include "porting/guardian/messaging/link.h"

#include <sys/epoll.h>
#include <sys/socket.h>

#include <cerrno>

namespace guardian {

namespace {

constexpr std::uint32_t kInput = EPOLLIN | EPOLLRDHUP;

// Room for a full nowait depth of the largest requests, if net.core.wmem_max allows it.
constexpr int kSocketBufferBytes = 1 << 20;

// Shared by all links: it is empty again before the next one reads.
char arrivals[2 * (sizeof(Frame) + kMaxCount)];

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

bool Link::attach(Descriptor socket) {
  if (!events_.add(socket.get(), *this, kInput)) return false;
  setsockopt(socket.get(), SOL_SOCKET, SO_SNDBUF, &kSocketBufferBytes, sizeof(kSocketBufferBytes));
  socket_ = std::move(socket);
  interest_ = kInput;
  return true;
}

void Link::detach() {
  if (socket_) {
    events_.remove(socket_.get());
    // A child that is between fork and exec holds a copy, which must not delay the peer's notice.
    shutdown(socket_.get(), SHUT_RDWR);
    socket_.close();
  }
  if ((std::exchange(interest_, 0) & EPOLLOUT) != 0) --backlogged_;
  std::string().swap(output_);
  output_sent_ = 0;
}

// Returns how many bytes need not be sent again.
std::size_t Link::transmit(std::string_view first, std::string_view second) {
  iovec parts[] = {{const_cast<char*>(first.data()), first.size()},
                   {const_cast<char*>(second.data()), second.size()}};
  msghdr message{};
  message.msg_iov = parts;
  message.msg_iovlen = std::size(parts);
  const ssize_t sent = sendmsg(socket_.get(), &message, MSG_DONTWAIT | MSG_NOSIGNAL);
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
  update_interest();
}

void Link::flush() {
  output_sent_ += transmit(std::string_view(output_).substr(output_sent_), {});
  if (output_sent_ >= backlog()) {
    output_.erase(0, std::exchange(output_sent_, 0));
    if (output_.empty()) std::string().swap(output_);
  }
  update_interest();
}

void Link::update_interest() {
  const std::uint32_t wanted =
      (backlog() > backlog_limit_ ? 0 : kInput) | (backlog() > 0 ? std::uint32_t{EPOLLOUT} : 0);
  if (wanted == interest_) return;
  if (((wanted ^ interest_) & EPOLLOUT) != 0) backlogged_ += backlog() > 0 ? 1 : -1;
  interest_ = wanted;
  events_.change(socket_.get(), *this, wanted);
}

// Returns how many bytes it handled. After 0 the link may be gone.
std::size_t Link::receive(int flags) {
  const std::span<char> place =
      reader_.room().size() > sizeof(arrivals) ? reader_.room() : arrivals;
  const ssize_t size = recv(socket_.get(), place.data(), place.size(), flags);
  if (size < 0 && (errno == EAGAIN || errno == EINTR)) return 0;
  const auto feed = [&] { return reader_.feed({place.data(), static_cast<size_t>(size)}, *this); };
  if (size > 0 && guarded(false, feed)) return size;
  detach();
  on_closed();
  return 0;
}

void Link::receive_all() {
  // Enough to empty the socket, but a peer that keeps filling it cannot hold up the pass.
  constexpr int kRounds = 4 * kSocketBufferBytes / sizeof(arrivals);
  for (int round = 0; round < kRounds && receive(MSG_DONTWAIT) != 0;) ++round;
}

bool Link::on_ready(std::uint32_t epoll_events) {
  if ((epoll_events & EPOLLOUT) != 0) flush();
  const bool has_hung_up = (epoll_events & (EPOLLHUP | EPOLLRDHUP | EPOLLERR)) != 0;
  if (!has_hung_up && ((epoll_events & EPOLLIN) == 0 || receive(MSG_DONTWAIT) < sizeof(arrivals))) {
    return false;
  }
  // A cancellation or the end must be seen in the same pass as the requests before it.
  receive_all();
  return true;
}

}  // namespace guardian

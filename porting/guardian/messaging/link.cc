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

bool Link::attach(Descriptor socket) {
  if (!events_.add(socket.get(), *this, kInput)) return false;
  setsockopt(socket.get(), SOL_SOCKET, SO_SNDBUF, &kSocketBufferBytes, sizeof(kSocketBufferBytes));
  socket_ = std::move(socket);
  interest_ = kInput;
  return true;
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
  iovec parts[] = {{const_cast<char*>(first.data()), first.size()},
                   {const_cast<char*>(second.data()), second.size()}};
  msghdr message{};
  message.msg_iov = parts;
  message.msg_iovlen = std::size(parts);
  const ssize_t sent = sys::sendmsg(socket_.get(), &message, MSG_DONTWAIT | MSG_NOSIGNAL);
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
      (backlog() > backlog_limit_ ? 0 : kInput) | (backlog() > 0 ? std::uint32_t{POLLOUT} : 0);
  if (wanted == interest_) return;
  if (((wanted ^ interest_) & POLLOUT) != 0) backlogged_ += backlog() > 0 ? 1 : -1;
  interest_ = wanted;
  events_.change(socket_.get(), wanted);
}

// Returns how many bytes it handled. After 0 the link may be gone.
std::size_t Link::receive(int flags) {
  const std::span<char> place =
      reader_.room().size() > sizeof(arrivals) ? reader_.room() : arrivals;
  const ssize_t size = sys::recv(socket_.get(), place.data(), place.size(), flags);
  if (size < 0 && (errno == EAGAIN || errno == EINTR)) return 0;
  const auto feed = [&] { return reader_.feed({place.data(), static_cast<size_t>(size)}, *this); };
  if (size > 0 && guarded(false, feed)) return size;
  detach();
  on_closed();
  return 0;
}

// Returns whether there may be more.
bool Link::receive_all() {
  // Enough to empty the socket, but a peer that keeps filling it cannot hold up the pass.
  constexpr int kRounds = 4 * kSocketBufferBytes / sizeof(arrivals);
  for (int round = 0; round < kRounds; ++round) {
    if (receive(MSG_DONTWAIT) == 0) return false;
  }
  return true;
}

bool Link::on_ready(std::uint32_t events) {
  if ((events & POLLOUT) != 0) flush();
  // A read that does not fill its buffer has emptied the socket, but has not seen its end.
  if ((events & POLLHUP) == 0 &&
      ((events & POLLIN) == 0 || receive(MSG_DONTWAIT) < sizeof(arrivals))) {
    return false;
  }
  // A cancellation or the end must be seen in the same pass as the requests before it.
  return receive_all();
}

}  // namespace guardian

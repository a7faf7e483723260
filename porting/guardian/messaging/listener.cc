#include "porting/guardian/messaging/listener.h"

#include <sys/eventfd.h>
#include <sys/socket.h>

#include <cerrno>

#include "porting/guardian/messaging/directory.h"
#include "porting/guardian/protocol/frame.h"
#include "threadimp/poller/sys.h"

namespace guardian {

namespace {

constexpr int kAcceptsPerPass = 256;

void refuse(const Descriptor& socket, Error error) {
  const Frame reply{.kind = Kind::kReply, .code = error};
  threadimp::sys::send(socket.get(), &reply, sizeof(reply), MSG_DONTWAIT | MSG_NOSIGNAL);
}

Descriptor new_spare() { return Descriptor(eventfd(0, EFD_CLOEXEC)); }

}  // namespace

bool Listener::start(int socket) {
  spare_ = new_spare();
  if (!spare_ || !events_.add(socket, *this, POLLIN)) return false;
  socket_ = socket;
  return true;
}

void Listener::stop() {
  if (socket_ >= 0) events_.remove(std::exchange(socket_, -1));
  spare_.close();
}

Descriptor Listener::accept() const {
  return Descriptor(threadimp::sys::accept4(socket_, nullptr, nullptr, SOCK_CLOEXEC));
}

bool Listener::on_ready(std::uint32_t /*events*/) {
  for (int i = 0; i < kAcceptsPerPass; ++i) {
    Descriptor socket = accept();
    if (socket) {
      if (peer_is_same_user(socket)) {
        acceptor_(std::move(socket));
      } else {
        refuse(socket, kSecurityViolation);
      }
      continue;
    }
    if (errno != EMFILE && errno != ENFILE) return errno != EAGAIN;
    // Left in the backlog, the connection would keep every pass from blocking.
    spare_.close();
    socket = accept();
    const bool was_waiting = static_cast<bool>(socket);
    if (was_waiting) refuse(socket, kNoResources);
    socket.close();
    spare_ = new_spare();
    if (!was_waiting) return false;
  }
  return true;
}

}  // namespace guardian

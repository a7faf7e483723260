// Accepts the connections that come to this process's name.

#ifndef PORTING_GUARDIAN_MESSAGING_LISTENER_H_
#define PORTING_GUARDIAN_MESSAGING_LISTENER_H_

#include <functional>

#include "porting/guardian/messaging/descriptor.h"
#include "porting/guardian/messaging/events.h"

namespace guardian {

class Listener final : private Events::Source {
 public:
  using Acceptor = std::function<void(Descriptor socket)>;

  Listener(Events& events, Acceptor acceptor) : events_(events), acceptor_(std::move(acceptor)) {}
  Listener(const Listener&) = delete;
  Listener& operator=(const Listener&) = delete;
  ~Listener() { stop(); }

  // The socket stays the caller's.
  bool start(int socket);
  void stop();

 private:
  bool on_ready(std::uint32_t events) override;
  Descriptor accept() const;

  Events& events_;
  Acceptor acceptor_;
  int socket_ = -1;
  Descriptor spare_;  // Given up to turn an opener away when there is no other descriptor.
};

}  // namespace guardian

#endif  // PORTING_GUARDIAN_MESSAGING_LISTENER_H_

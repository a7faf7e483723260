// One end of an open: a socket that carries frames, and on which sending never waits.

#ifndef PORTING_GUARDIAN_MESSAGING_LINK_H_
#define PORTING_GUARDIAN_MESSAGING_LINK_H_

#include <cstddef>
#include <string>
#include <string_view>

#include "porting/guardian/messaging/descriptor.h"
#include "porting/guardian/messaging/events.h"
#include "porting/guardian/protocol/frame.h"

namespace guardian {

class Link : private Events::Source, private FrameReader::Handler {
 public:
  // While more than `backlog_limit` bytes wait to be sent, nothing is read.
  Link(Events& events, std::size_t backlog_limit);
  Link(const Link&) = delete;
  Link& operator=(const Link&) = delete;

  // The events attend to the socket from the first call of watch. If that fails, the open is lost.
  void attach(Descriptor socket);
  bool watch();
  void detach();
  [[nodiscard]] bool attached() const { return static_cast<bool>(socket_); }

  // Whether the peer has gone, even if no pass has yet seen that.
  [[nodiscard]] bool has_hung_up() const;

  // What the socket will not take now is kept for a later pass. If the peer has gone, the frame is
  // dropped, and a later pass calls on_closed.
  void send(Frame frame, std::string_view payload = {});
  [[nodiscard]] std::size_t backlog() const { return output_.size() - output_sent_; }

  // Waits for something to arrive, and handles it. The link may be gone afterwards.
  void receive_or_wait() { receive(0); }

  static bool any_backlog() { return backlogged_ != 0; }

  // Sends what is kept, and attends to nothing else, until an arrival time.
  static void flush_all(Time deadline);

  // In the child of a fork, whose copies would keep the parent's opens alive after its death.
  static void close_all_sockets();

 protected:
  ~Link();

  // The peer has gone, or sent a bad frame. The link is detached, and this may destroy it.
  virtual void on_closed() = 0;

 private:
  bool on_ready(std::uint32_t events) override;
  struct Receipt {
    std::size_t size;  // After 0 the link may be gone.
    bool is_short;     // It has emptied the socket, but has not seen its end.
  };
  Receipt receive(int flags);
  std::size_t transmit(std::string_view first, std::string_view second);
  void flush();

  static inline Link* newest_ = nullptr;
  static inline std::size_t backlogged_ = 0;

  Events& events_;
  const std::size_t backlog_limit_;
  Descriptor socket_;
  FrameReader reader_;
  std::string output_;
  std::size_t output_sent_ = 0;
  std::uint32_t interest_ = 0;
  Link* older_;
  Link* newer_ = nullptr;
};

}  // namespace guardian

#endif  // PORTING_GUARDIAN_MESSAGING_LINK_H_

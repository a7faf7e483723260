// A nowait socket: a Linux socket with a file number. Its errors are errno values.

#ifndef PORTING_GUARDIAN_DEVICES_SOCKET_H_
#define PORTING_GUARDIAN_DEVICES_SOCKET_H_

#include <sys/socket.h>

#include <cstdint>

#include "porting/guardian/messaging/file.h"

namespace guardian {

class Socket final : public File, private Events::Source {
 public:
  // A Request's `function`. What is given is its source, and what comes back its buffer.
  enum Function : short {
    kBind,
    kConnect,
    kAccept,      // The parameter is the backlog, or 0.
    kTakeCaller,  // That kAccept has described.
    kOwnAddress,
    kPeerAddress,
    kSetOption,  // The parameter is the level, times 65,536, plus the option.
    kReceive,    // The parameter of this and the next two is the flags.
    kSend,
    kSendAndCount,  // The buffer is the word before the source.
    kShutDown,
  };

  // Returns 0 or an errno value. On success `opening` has the file's number.
  static int open(Process& process, int family, int type, int protocol, Opening& opening);

  Socket(Process& process, const Opening& opening, Descriptor socket, int family);

  // Returns 0 or an errno value.
  int listen(int backlog);

  [[nodiscard]] socklen_t address_length() const;
  [[nodiscard]] std::uint32_t latest_sent() const { return latest_sent_; }

 private:
  Error admit(const Request& request) override;
  void begin(Operation& operation) override;
  Completion finish(Operation& operation) override;
  void shut(short tape_disposition) override;
  bool on_ready(std::uint32_t events) override;

  bool watch();
  void attempt(Operation& operation);

  // As system calls: a count, or -1 and errno.
  ssize_t call(Operation& operation);
  ssize_t connect(Operation& operation);
  ssize_t accept(Operation& operation);
  ssize_t take_caller(const Operation& operation);

  Descriptor socket_;
  const int family_;
  bool is_listening_ = false;
  std::uint32_t latest_sent_ = 0;
};

}  // namespace guardian

#endif  // PORTING_GUARDIAN_DEVICES_SOCKET_H_

#ifndef THREADIMP_POLLER_READ_HINT_H_
#define THREADIMP_POLLER_READ_HINT_H_

#include <sys/epoll.h>

#include <cstdint>

namespace threadimp::io {

// What is remembered of an attached descriptor, to save system calls when reading and writing it.
struct ReadHint {
  enum class Kind : uint8_t { kAny, kTcp, kNonBlockingFile };

  // After one of these a read may return less than there is: at the end, or at urgent data.
  static constexpr uint16_t kStopsReads = EPOLLRDHUP | EPOLLPRI;

  // A read that does not fill its buffer has emptied a TCP socket, so more input will come as an
  // event. That saves the read which would only say EAGAIN.
  void note_short_read() { lacks_input = !reads_stop_early; }

  void note_events(uint32_t events) {
    if (events != EPOLLOUT) lacks_input = false;
    if ((events & (kStopsReads | EPOLLERR | EPOLLHUP)) != 0) reads_stop_early = true;
  }

  Kind kind = Kind::kAny;
  bool lacks_input = false;
  bool reads_stop_early : 1 = false;
  bool lacks_receive_timeout : 1 = false;  // SO_RCVTIMEO has been found unset.
  bool lacks_send_timeout : 1 = false;
};

}  // namespace threadimp::io

#endif  // THREADIMP_POLLER_READ_HINT_H_

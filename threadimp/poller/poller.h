#ifndef THREADIMP_POLLER_POLLER_H_
#define THREADIMP_POLLER_POLLER_H_

#include <cstdint>
#include <deque>

#include "threadimp/poller/epoll.h"
#include "threadimp/poller/read_hint.h"
#include "threadimp/scheduler/event_source.h"

namespace threadimp::io {

// epoll refuses regular files and the like. poll(2) says that they can always be read and written,
// and never reports more. So in place of an errno value, Poller::prepare answers for them with:
constexpr int kAlwaysReady = -1;
constexpr int kNeverReady = -2;

inline internal::WaitData descriptor_wait(int fd, short poll_events, bool exclusive = false) {
  return {.descriptor = {fd, static_cast<uint16_t>(poll_events), uint16_t{exclusive}}};
}

// Who waits for which descriptor. It needs no scheduler.
//
// A program may close a descriptor and reuse its number without telling the package. So each wait
// registers anew, which also makes the kernel report a descriptor that is ready already. Only an
// attached descriptor that is known not to be ready can rely on its earlier registration.
class Poller final : public internal::EventSource {
 public:
  using WaitQueue = internal::WaitQueue;

  int open() override;
  Collected collect(sched::Deadline deadline, WaitQueue& due, Extent extent) override;
  void interrupt() override { epoll_.interrupt(); }
  void sleep_until(sched::Deadline deadline) override;

  // The next open registers the waiters again, which is how a forked child gets its own instance.
  void close() { epoll_.close(); }

  // Readable when there is something to collect.
  [[nodiscard]] int fd() const { return epoll_.fd(); }
  [[nodiscard]] bool owns(int fd) const { return epoll_.owns(fd); }

  // Registers interest, after which a waiter may join queue_for.
  // `drained` says that the caller has just seen EAGAIN. Returns 0, one of the two answers above,
  // or an errno value. Waiters for an earlier holder of the number go to `due` with EBADF.
  int prepare(int fd, short events, bool drained, WaitQueue& due);

  // Where `waiter` must wait, with data from descriptor_wait.
  WaitQueue& queue_for(const ThreadImp* waiter, internal::WaitData data);

  // Promises that forget will be called before `fd` is closed. Returns 0, EBADF or ENOMEM.
  int attach(int fd, ReadHint::Kind kind = ReadHint::Kind::kAny);

  // Moves its waiters to `due` with EBADF, and drops all that is known of it.
  void forget(int fd, WaitQueue& due);

  // For a descriptor that stays open, whose events would otherwise go on ending waits.
  void unregister(int fd) const;

  // How often the number has been forgotten. A thread that has been woken, and has yet to run, can
  // learn of a close in no other way.
  [[nodiscard]] uint32_t close_count_of(int fd) const { return find(fd).close_count; }

  // Whether forget would have anything to do.
  [[nodiscard]] bool knows(int fd) const { return find(fd).registered || find(fd).attached; }

  [[nodiscard]] const ReadHint& hint_for(int fd) const { return find(fd).hint; }
  void note_short_read(int fd) { descriptors_[fd].hint.note_short_read(); }
  void note_no_timeout(int fd, bool for_sending) {
    if (!find(fd).attached) return;
    ReadHint& hint = descriptors_[fd].hint;
    hint.lacks_send_timeout |= for_sending;
    hint.lacks_receive_timeout |= !for_sending;
  }

 private:
  struct Descriptor {
    WaitQueue waiters;
    // A closed descriptor stays registered while a duplicate lives. This tells its events apart.
    uint32_t generation = 0;
    uint32_t close_count = 0;
    uint16_t events = 0;
    bool registered = false;
    bool attached = false;
    bool trusted = false;  // Registered since it was attached, so for this holder of the number.
    bool uniform = false;  // Its waiters are exclusive, with the same events and priority.
    ReadHint hint{};
  };

  [[nodiscard]] const Descriptor& find(int fd) const {
    return static_cast<size_t>(fd) < descriptors_.size() ? descriptors_[fd] : kUnknown;
  }

  int make_room_for(int fd);
  int deliver(const epoll_event& event, WaitQueue& due);

  static const Descriptor kUnknown;

  Epoll epoll_;
  std::deque<Descriptor> descriptors_;  // By number. It grows without moving a queue.
  WaitQueue stranded_;  // Waiters that a new instance could not take over, with the reason.
};

}  // namespace threadimp::io

#endif  // THREADIMP_POLLER_POLLER_H_

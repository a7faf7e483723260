#ifndef THREADIMP_POLLER_POLLER_H_
#define THREADIMP_POLLER_POLLER_H_

#include <sys/epoll.h>

#include <array>
#include <cstdint>
#include <deque>

#include "threadimp/scheduler/clock.h"
#include "threadimp/scheduler/thread.h"

namespace threadimp::internal {

// Readiness of descriptors, through one edge-triggered epoll instance.
//
// A program may close a descriptor and reuse its number without telling the package. So each wait
// registers anew, which also makes the kernel report a descriptor that is ready already. Only an
// attached descriptor that is known not to be ready can rely on its earlier registration.
class Poller {
 public:
  // What is remembered of an attached descriptor, to save system calls.
  enum class Kind : uint8_t { kAny, kTcp, kNonBlockingFile };

  // Under load it pays to take events a batch at a time: the kernel has just touched those sockets,
  // and they are still in the cache when their threads run.
  enum class Extent : bool { kAll, kOneBatch };

  Poller() = default;
  Poller(const Poller&) = delete;
  Poller& operator=(const Poller&) = delete;
  ~Poller() { close(); }

  // The poller's three descriptors are opened on first use. Returns 0 or an errno value.
  int open();

  // What is waited for is registered again by the next open, which is how a forked child gets an
  // instance of its own.
  void close();

  [[nodiscard]] bool is_open() const { return epoll_fd_ >= 0; }
  [[nodiscard]] int epoll_fd() const { return epoll_fd_; }
  [[nodiscard]] int event_fd() const { return event_fd_; }
  [[nodiscard]] bool owns(int fd) const {
    return fd == epoll_fd_ || fd == event_fd_ || fd == timer_fd_;
  }

  // The datum of a waiter. Its low half becomes the events that were seen.
  static intptr_t datum_for(int fd, short events) {
    return (static_cast<intptr_t>(fd) << 32) | static_cast<uint16_t>(events);
  }

  // Registers interest, after which the caller may join waiters_of(fd). Returns 0 or an errno
  // value. Those who wait for an earlier holder of the number are moved to `due` with EBADF.
  int prepare(int fd, short events, bool drained, WaitQueue& due);
  WaitQueue& waiters_of(int fd) { return descriptors_[fd].waiters; }

  int attach(int fd, Kind kind = Kind::kAny);
  void forget(int fd, WaitQueue& due);

  // For a descriptor that stays open: its events would go on waking this scheduler.
  void unregister(int fd) const;

  [[nodiscard]] bool is_registered(int fd) const { return find(fd).registered; }
  [[nodiscard]] Kind kind_of(int fd) const { return find(fd).kind; }

  // Changes when the number is forgotten, which a thread that is ready cannot otherwise be told.
  [[nodiscard]] uint32_t close_count_of(int fd) const { return find(fd).close_count; }

  // A read that does not fill its buffer has emptied a TCP socket, so more input will come as an
  // event. That saves the read which would only say EAGAIN.
  void note_short_read(int fd);
  [[nodiscard]] bool lacks_input(int fd) const { return find(fd).lacks_input; }

  // Moves the waiters whose descriptors are ready to `due`, first blocking until there is an event,
  // a signal or the deadline. It must be open.
  void collect(Deadline deadline, WaitQueue& due, Extent extent = Extent::kAll);

  // Counts off turns that threads have had. True if many that were woken have yet to run: a thread
  // woken now would only queue behind them, so the caller need not collect.
  bool defers_after(int turns);
  void note_idle() { turns_owed_ = 0; }

  // Whether events may have been left in the kernel, by that, a single batch or a signal.
  [[nodiscard]] bool has_backlog() const { return has_backlog_ && is_open(); }

  // Once waiters differ in priority, no event may wait its turn in the kernel.
  void note_priority() { sees_priorities_ = true; }
  [[nodiscard]] bool sees_priorities() const { return sees_priorities_; }

 private:
  struct Descriptor {
    WaitQueue waiters;
    // A closed descriptor stays registered while a duplicate lives. This tells its events apart.
    uint32_t generation = 0;
    uint32_t close_count = 0;
    uint16_t events = 0;
    Kind kind = Kind::kAny;
    bool registered = false;
    bool attached = false;
    bool trusted = false;  // Registered since it was attached, so for this holder of the number.
    bool lacks_input = false;
    bool reads_stop_early = false;  // At an end, an error or urgent data, whose event has passed.
  };

  [[nodiscard]] const Descriptor& find(int fd) const {
    return static_cast<size_t>(fd) < descriptors_.size() ? descriptors_[fd] : kUnknown;
  }

  int make_room_for(int fd);
  int control(int operation, int fd, uint32_t events, uint32_t generation) const;
  int timeout_for(Deadline deadline);
  void deliver(const epoll_event& event, WaitQueue& due);

  static const Descriptor kUnknown;

  int epoll_fd_ = -1;
  int event_fd_ = -1;
  int timer_fd_ = -1;  // epoll_wait counts only milliseconds.
  Deadline timer_set_for_ = kForever;
  std::deque<Descriptor> descriptors_;  // By number. It grows without moving a queue.
  WaitQueue stranded_;  // Waiters that a new instance could not take over, with the reason.
  int64_t turns_owed_ = 0;
  bool has_backlog_ = false;
  bool sees_priorities_ = false;
  std::array<epoll_event, 128> events_{};
};

// Takes a waiter out of its queue, to be woken with the rest of `due`.
inline void make_due(ThreadImp* waiter, int result, WaitQueue& due) {
  if (waiter->queue != nullptr) waiter->queue->remove(waiter);
  due.push_back(waiter);
  waiter->queue = &due;
  waiter->result = result;
}

}  // namespace threadimp::internal

#endif  // THREADIMP_POLLER_POLLER_H_

// Where a Guardian call waits: on the package's poller and clock.
//
// By default the poller is one of Guardian's own, and a call blocks in it. So no thread runs, and a
// program without threads needs no scheduler. Once threads are to be parked, the descriptors move
// to the scheduler's poller, and its timers take the deadlines.

#ifndef PORTING_GUARDIAN_MESSAGING_EVENTS_H_
#define PORTING_GUARDIAN_MESSAGING_EVENTS_H_

#include <poll.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "porting/guardian/messaging/descriptor.h"
#include "porting/guardian/protocol/status.h"
#include "threadimp/poller/event_loop.h"
#include "threadimp/scheduler/interface.h"

namespace guardian {

using threadimp::sched::WaitQueue;

using Time = threadimp::sched::Deadline;
constexpr Time kNever = threadimp::sched::kForever;

// On the package's clock, which a test may have made virtual.
inline Time time_now() { return threadimp::sched::now(); }
inline Time time_after(std::int64_t microseconds) {
  return threadimp::sched::add_microseconds(time_now(), microseconds);
}

// What orders the messages of different processes. It is always the real clock.
inline Time arrival_time() { return threadimp::sched::monotonic_now(); }

// Stops the kernel thread, and attends to nothing.
void sleep_until(Time time);

class Events {
 public:
  class Source {
   public:
    // Something has happened to the descriptor. `events` are those that it is watched for, which
    // need not all hold, and POLLHUP once its peer has gone. Unless this returns true, to say that
    // there may be more to do, the next call waits for something new. It may destroy this source.
    virtual bool on_ready(std::uint32_t events) = 0;

   protected:
    ~Source() = default;
  };

  // While it is set, it must stay where it is.
  class Alarm {
   public:
    explicit Alarm(Source& source) : source_(source) {}

    [[nodiscard]] Time time() const { return time_; }

   private:
    friend Events;

    Source& source_;
    Time time_ = kNever;
    Alarm* later_ = nullptr;
  };

  Events();
  Events(const Events&) = delete;
  Events& operator=(const Events&) = delete;
  ~Events();

  // The events are poll(2)'s. A descriptor must be removed before it is closed.
  bool add(int fd, Source& source, std::uint32_t events);
  void change(int fd, std::uint32_t events);
  void remove(int fd);

  // Its source is called, with no events, by the first pass at or after `time`. kNever clears it.
  void set_alarm(Alarm& alarm, Time time);

  // One pass over whatever is ready now.
  void serve();

  // For a source that has added another: the pass goes on to serve that one too.
  void look_again() { looks_again_ = true; }

  // Once the program has had control, what the last pass learned may be out of date: the requester
  // of a queued message may have cancelled it since.
  void mark_stale() { stale_ = true; }

  // As arrival times.
  [[nodiscard]] Time latest_pass() const { return latest_pass_; }
  [[nodiscard]] Time previous_pass() const { return previous_pass_; }

  // The arrival time that went with a time on the package's clock, as of the latest pass.
  [[nodiscard]] Time as_arrival(Time time) const {
    return time == kNever ? kNever : time + (latest_pass_ - clock_at_pass_);
  }

  // Waits until `ready()`. Whoever may have made that true wakes `queue`. Returns kOk, kTimedOut,
  // kThreadCancelled or kNoResources.
  template <class Predicate>
  Error wait(WaitQueue* queue, Time deadline, Predicate ready) {
    for (Error error = kOk; !ready(); error = block(queue, deadline)) {
      if (error != kOk) return error;
    }
    return kOk;
  }

  // The same, for what a cancellation could make false again.
  template <class Predicate>
  Error wait_afresh(WaitQueue* queue, Time deadline, Predicate ready) {
    return wait(queue, deadline,
                [&] { return ready() && (!(stale_ || looks_again_) || (serve(), ready())); });
  }

  int park_threads();
  [[nodiscard]] bool parks_threads() const { return alarm_watch_.has_value(); }

  // In the child of a fork. Every descriptor is forgotten, and the child has yet to start anew.
  void disown(bool has_scheduler);
  [[nodiscard]] bool inherited() const { return inherited_; }
  void start_anew() { inherited_ = false; }

 private:
  struct Registration;

  Error block(WaitQueue* queue, Time deadline);
  void run_loop(Time deadline);
  void note_pass();
  void on_event(Registration& registration, int result);
  [[nodiscard]] Time alarm_time() const { return alarms_ != nullptr ? alarms_->time_ : kNever; }
  void ring_alarm();
  void watch_alarm();
  bool arm(Registration& registration, bool drained);
  void forget(Registration& registration);
  threadimp::io::Poller& poller();

  std::optional<threadimp::io::EventLoop> loop_;  // From the first descriptor until threads park.
  std::vector<std::unique_ptr<Registration>> registrations_;  // By descriptor.
  Registration* being_served_ = nullptr;
  std::uint64_t events_served_ = 0;
  Alarm* alarms_ = nullptr;  // Those that are set, the earliest first. There are few.
  std::optional<threadimp::sched::Watch> alarm_watch_;
  Time latest_pass_ = 0;
  Time previous_pass_ = 0;
  Time clock_at_pass_ = 0;
  bool stale_ = true;
  bool looks_again_ = false;
  bool inherited_ = false;
};

// These do nothing to an empty queue, so they are safe with no scheduler.
inline void wake_one(WaitQueue& queue) {
  if (!queue.empty()) threadimp::sched::wake(queue.head, 0);
}

inline void wake_all(WaitQueue& queue) {
  if (!queue.empty()) threadimp::sched::wake_all(queue, 0);
}

}  // namespace guardian

#endif  // PORTING_GUARDIAN_MESSAGING_EVENTS_H_

// Where a Guardian call waits.
//
// The process's sockets are gathered behind one epoll descriptor. By default a call blocks on that,
// so no thread runs, and a program without threads needs no scheduler. Once threads are to be
// parked, the package's poller watches the same descriptor, and its timers take the deadlines.

#ifndef PORTING_GUARDIAN_MESSAGING_EVENTS_H_
#define PORTING_GUARDIAN_MESSAGING_EVENTS_H_

#include <cstdint>
#include <optional>

#include "porting/guardian/messaging/descriptor.h"
#include "porting/guardian/protocol/status.h"
#include "threadimp/scheduler/interface.h"

namespace guardian {

using threadimp::sched::WaitQueue;

using Time = std::int64_t;  // Nanoseconds on the monotonic clock.
constexpr Time kNever = INT64_MAX;

// What orders the messages of different processes.
inline Time arrival_time() { return threadimp::sched::monotonic_now(); }

Time time_now();
Time time_after(std::int64_t microseconds);

class Events {
 public:
  class Source {
   public:
    // Returns whether there may be more to do at once. It may destroy this source, but no other.
    virtual bool on_ready(std::uint32_t epoll_events) = 0;

   protected:
    ~Source() = default;
  };

  bool add(int fd, Source& source, std::uint32_t epoll_events);
  void change(int fd, Source& source, std::uint32_t epoll_events);
  void remove(int fd);

  // `source` is called, with no events, by the first pass at or after `time`. There is one alarm.
  void set_alarm(Time time, Source* source);

  // One pass over whatever is ready. It blocks until something is, or until the deadline.
  void serve(Time deadline);

  // For a source that has added another: the pass goes on to serve that one too.
  void look_again() { looks_again_ = true; }

  // Once the program has had control, what the last pass learned may be out of date: the requester
  // of a queued message may have cancelled it since.
  void mark_stale() { stale_ = true; }

  [[nodiscard]] Time latest_pass() const { return latest_pass_; }
  [[nodiscard]] Time previous_pass() const { return previous_pass_; }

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
    return wait(queue, deadline, [&] { return ready() && (!stale_ || (serve(0), ready())); });
  }

  int park_threads();
  [[nodiscard]] bool parks_threads() const { return descriptor_watch_.has_value(); }

  // In the child of a fork, where the epoll set is still the parent's.
  void disown() { inherited_ = true; }
  [[nodiscard]] bool inherited() const { return inherited_; }
  void start_anew();

 private:
  Error block(WaitQueue* queue, Time deadline);
  bool serve_for(int milliseconds);
  bool serve_ready(int milliseconds);
  void watch_descriptor(bool drained);
  void watch_alarm();

  Descriptor epoll_;
  Time alarm_time_ = kNever;
  Source* alarm_ = nullptr;
  Time latest_pass_ = 0;
  Time previous_pass_ = 0;
  bool stale_ = true;
  bool looks_again_ = false;
  bool inherited_ = false;
  std::optional<threadimp::sched::Watch> descriptor_watch_;
  std::optional<threadimp::sched::Watch> alarm_watch_;
};

// These do nothing to an empty queue, so they are safe with no scheduler.
void wake_one(WaitQueue& queue);
void wake_all(WaitQueue& queue);

}  // namespace guardian

#endif  // PORTING_GUARDIAN_MESSAGING_EVENTS_H_

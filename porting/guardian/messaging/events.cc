#include "porting/guardian/messaging/events.h"

#include <poll.h>
#include <sys/epoll.h>

#include <algorithm>
#include <cerrno>
#include <climits>
#include <cstring>
#include <ctime>

#include "threadimp/io/descriptor_wait.h"
#include "threadimp/startup.h"

namespace guardian {

namespace package = threadimp::sched;

namespace {

constexpr Time kMicrosecond = 1'000;
constexpr Time kMillisecond = 1'000'000;

// Rounded up, so that no wait ends early.
std::int64_t units_until(Time deadline, Time unit) {
  if (deadline == kNever) return -1;
  return deadline == 0 ? 0 : (std::max<Time>(deadline - time_now(), 0) + unit - 1) / unit;
}

package::Deadline package_deadline(Time deadline) {
  return package::deadline_after(units_until(deadline, kMicrosecond));
}

void check_watch(int error) {
  if (error != 0) package::fault("Guardian_Park_Threads", "cannot wait: %s", std::strerror(error));
}

}  // namespace

Time time_now() {
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (now.tv_sec * 1'000'000'000) + now.tv_nsec;
}

Time time_after(std::int64_t microseconds) {
  return package::add_microseconds(time_now(), microseconds);
}

bool Events::add(int fd, Source& source, std::uint32_t epoll_events) {
  if (!epoll_) {
    epoll_ = Descriptor(epoll_create1(EPOLL_CLOEXEC));
    watch_descriptor(false);
  }
  epoll_event event{epoll_events, {&source}};
  return epoll_ctl(epoll_.get(), EPOLL_CTL_ADD, fd, &event) == 0;
}

void Events::change(int fd, Source& source, std::uint32_t epoll_events) {
  epoll_event event{epoll_events, {&source}};
  epoll_ctl(epoll_.get(), EPOLL_CTL_MOD, fd, &event);
}

void Events::remove(int fd) {
  if (!inherited_) epoll_ctl(epoll_.get(), EPOLL_CTL_DEL, fd, nullptr);
}

void Events::set_alarm(Time time, Source* source) {
  alarm_ = source;
  if (std::exchange(alarm_time_, time) != time) watch_alarm();
}

void Events::serve(Time deadline) {
  const std::int64_t timeout = units_until(std::min(deadline, alarm_time_), kMillisecond);
  // What this pass leaves undone will not make the descriptor ready anew.
  if (serve_for(static_cast<int>(std::min<std::int64_t>(timeout, INT_MAX)))) {
    watch_descriptor(false);
  }
}

// This and the next return whether there may be more to do at once.
bool Events::serve_for(int milliseconds) {
  previous_pass_ = latest_pass_;
  bool more = serve_ready(milliseconds);
  // Only once, so that a stream of openers cannot hold up the pass.
  if (std::exchange(looks_again_, false)) more |= serve_ready(0);
  more |= std::exchange(looks_again_, false);
  if (alarm_time_ <= latest_pass_) {
    set_alarm(kNever, alarm_);
    alarm_->on_ready(0);
  }
  return more;
}

bool Events::serve_ready(int milliseconds) {
  // Static, to spare small thread stacks. No source switches or starts another pass.
  static epoll_event ready[512];
  const int count = epoll_ ? epoll_wait(epoll_.get(), ready, std::size(ready), milliseconds)
                           : poll(nullptr, 0, milliseconds);
  if (count < 0 && errno != EINTR) {
    package::fault("Guardian", "the program closed a descriptor of the message system");
  }
  latest_pass_ = time_now();
  stale_ = count < 0;
  bool more = count < 0 || count == std::ssize(ready);
  for (int i = 0; i < count; ++i) {
    more |= static_cast<Source*>(ready[i].data.ptr)->on_ready(ready[i].events);
  }
  return more;
}

Error Events::block(WaitQueue* queue, Time deadline) {
  if (!parks_threads() || deadline == 0) {
    serve(deadline);
    return latest_pass_ >= deadline ? kTimedOut : kOk;
  }
  const auto reason = queue != nullptr ? package::State::kMessage : package::State::kTime;
  switch (package::park(queue, reason, package_deadline(deadline))) {
    case ETIMEDOUT:
      return kTimedOut;
    case ECANCELED:
      return kThreadCancelled;
    case ENOMEM:
    case EDEADLK:
      return kNoResources;
    default:  // Thread_Ready is no reason for a Guardian call to return.
      return kOk;
  }
}

int Events::park_threads() {
  if (parks_threads()) return 0;
  if (const int error = package::ensure_initialised()) return error;
  const auto on_watch = [](void* context, int /*result*/) {
    auto& events = *static_cast<Events*>(context);
    if (events.inherited_) return;
    const int saved_errno = errno;
    const bool more = events.serve_for(0);
    if (more || !events.descriptor_watch_->armed()) events.watch_descriptor(!more);
    if (!events.alarm_watch_->armed()) events.watch_alarm();
    errno = saved_errno;
  };
  descriptor_watch_.emplace(on_watch, this);
  alarm_watch_.emplace(on_watch, this);
  watch_descriptor(false);
  watch_alarm();
  return 0;
}

void Events::watch_descriptor(bool drained) {
  if (!parks_threads() || !epoll_) return;
  if (!drained) check_watch(threadimp::io::attach_descriptor(epoll_.get()));
  check_watch(threadimp::io::arm_on_descriptor(*descriptor_watch_, epoll_.get(), POLLIN,
                                               package::kForever, drained));
}

void Events::watch_alarm() {
  if (!parks_threads()) return;
  if (alarm_time_ == kNever) return alarm_watch_->disarm();
  check_watch(alarm_watch_->arm(nullptr, package::State::kTime, package_deadline(alarm_time_)));
}

void Events::start_anew() {
  if (parks_threads() && epoll_) {
    descriptor_watch_->disarm();
    threadimp::io::forget_descriptor(epoll_.get());
  }
  epoll_.close();
  inherited_ = false;
}

void wake_one(WaitQueue& queue) {
  if (!queue.empty()) package::wake(queue.head, 0);
}

void wake_all(WaitQueue& queue) {
  if (!queue.empty()) package::wake_all(queue, 0);
}

}  // namespace guardian

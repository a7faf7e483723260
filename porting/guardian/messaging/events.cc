#include "porting/guardian/messaging/events.h"

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <variant>

#include "threadimp/io/descriptor_wait.h"
#include "threadimp/io/own_poller.h"
#include "threadimp/poller/sys.h"
#include "threadimp/startup.h"

namespace guardian {

namespace io = threadimp::io;
namespace sched = threadimp::sched;

namespace {

void check_wait(bool succeeded) {
  if (!succeeded)
    sched::fault("Guardian", "cannot wait: a descriptor was closed, or memory ran out");
}

}  // namespace

struct Events::Registration {
  static void call(void* context, int result) {
    auto& registration = *static_cast<Registration*>(context);
    registration.owner.on_event(registration, result);
  }

  Events& owner;
  Source& source;
  const int fd;
  short events;
  std::variant<std::monostate, io::EventLoop::Watch, sched::Watch> watch{};
};

Events::Events() = default;
Events::~Events() = default;

void sleep_until(Time time) {
  if (sched::clock_is_replaced()) return sched::advance_replaced_clock(time);
  const timespec end = sched::to_timespec(time);
  while (threadimp::sys::clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &end, nullptr) == EINTR) {
  }
}

// ---- Descriptors ----

io::Poller& Events::poller() {
  if (parks_threads()) return io::own_poller();
  return (loop_ ? *loop_ : loop_.emplace()).poller();
}

bool Events::arm(Registration& registration, bool drained) {
  auto& [owner, source, fd, events, watch] = registration;
  if (watch.index() == 0) {
    if (poller().attach(fd) != 0) return false;
    if (loop_) {
      watch.emplace<io::EventLoop::Watch>(*loop_, Registration::call, &registration);
    } else {
      watch.emplace<sched::Watch>(Registration::call, &registration);
    }
  }
  if (auto* own = std::get_if<io::EventLoop::Watch>(&watch)) {
    return own->arm_on_descriptor(fd, events, kNever, drained) == 0;
  }
  return io::arm_on_descriptor(*std::get_if<sched::Watch>(&watch), fd, events, kNever, drained) ==
         0;
}

void Events::forget(Registration& registration) {
  registration.watch.emplace<std::monostate>();
  if (loop_) {
    loop_->forget(registration.fd);
  } else {
    io::forget_descriptor(registration.fd);
  }
}

bool Events::add(int fd, Source& source, std::uint32_t events) {
  if (fd < 0) return false;
  const bool is_armed = guarded(false, [&] {
    poller();
    if (fd >= std::ssize(registrations_)) registrations_.resize(fd + 1);
    registrations_[fd].reset(new Registration{*this, source, fd, static_cast<short>(events)});
    return arm(*registrations_[fd], false);
  });
  if (!is_armed) remove(fd);
  return is_armed;
}

void Events::change(int fd, std::uint32_t events) {
  Registration& registration = *registrations_[fd];
  // The poller never narrows what it watches for, except for a descriptor that it has forgotten.
  if ((registration.events & ~events) != 0) forget(registration);
  registration.events = static_cast<short>(events);
  check_wait(arm(registration, false));
}

void Events::remove(int fd) {
  if (fd < 0 || fd >= std::ssize(registrations_) || !registrations_[fd]) return;
  const std::unique_ptr<Registration> registration = std::move(registrations_[fd]);
  if (being_served_ == registration.get()) being_served_ = nullptr;
  poller().unregister(fd);
  forget(*registration);
}

void Events::on_event(Registration& registration, int result) {
  const int saved_errno = errno;
  check_wait(result == 0 && arm(registration, true));
  note_pass();
  ++events_served_;
  being_served_ = &registration;
  // The hint has every event, even one that came while the watch was already due.
  const bool has_hung_up = poller().hint_for(registration.fd).reads_stop_early;
  const bool has_more = registration.source.on_ready((registration.events & (POLLIN | POLLOUT)) |
                                                     (has_hung_up ? POLLHUP : 0));
  if (has_more && being_served_ != nullptr) check_wait(arm(registration, false));
  errno = saved_errno;
}

// ---- Alarms ----

void Events::set_alarm(Alarm& alarm, Time time) {
  if (alarm.time_ == time) return;
  Alarm** place = &alarms_;
  if (std::exchange(alarm.time_, time) != kNever) {
    while (*place != &alarm) place = &(*place)->later_;
    *place = alarm.later_;
  }
  if (time != kNever) {
    for (place = &alarms_; *place != nullptr && (*place)->time_ <= time;) place = &(*place)->later_;
    alarm.later_ = std::exchange(*place, &alarm);
  }
  watch_alarm();
}

void Events::watch_alarm() {
  if (!alarm_watch_) return;
  if (alarm_time() == kNever) return alarm_watch_->disarm();
  check_wait(alarm_watch_->arm(nullptr, sched::State::kTime, alarm_time()) == 0);
}

void Events::ring_alarm() {
  while (alarm_time() <= clock_at_pass_) {
    Alarm& alarm = *alarms_;
    set_alarm(alarm, kNever);
    alarm.source_.on_ready(0);
  }
}

// ---- Passes ----

// The scheduler does not say where its polls begin, so a pass lasts until the program has control.
void Events::note_pass() {
  if (std::exchange(stale_, false)) previous_pass_ = latest_pass_;
  latest_pass_ = arrival_time();
  clock_at_pass_ = sched::clock_is_replaced() ? time_now() : latest_pass_;
}

void Events::serve() {
  // Only once more, so that a stream of openers cannot hold up the pass.
  for (int round = 0; round < 2 && (std::exchange(looks_again_, false) || round == 0); ++round) {
    if (parks_threads()) {
      sched::poll();
    } else if (loop_) {
      check_wait(loop_->run_once(sched::kAtOnce) == 0);
    }
  }
  note_pass();
  ring_alarm();
}

void Events::run_loop(Time deadline) {
  const std::uint64_t served_before = events_served_;
  if (!loop_) {
    sleep_until(deadline);
  } else if (!sched::clock_is_replaced() || deadline == kNever) {
    check_wait(loop_->run_once(deadline) == 0);
  } else {
    // As the scheduler does when all its threads wait.
    check_wait(loop_->run_once(time_after(sched::replaced_clock_grace())) == 0);
    if (events_served_ == served_before) sched::advance_replaced_clock(deadline);
  }
  if (events_served_ == served_before) note_pass();
  if (looks_again_) serve();
  ring_alarm();
}

Error Events::block(WaitQueue* queue, Time deadline) {
  if (deadline == sched::kAtOnce) return serve(), kTimedOut;
  if (!parks_threads()) {
    run_loop(std::min(deadline, alarm_time()));
    return clock_at_pass_ >= deadline ? kTimedOut : kOk;
  }
  const auto reason = queue != nullptr ? sched::State::kMessage : sched::State::kTime;
  switch (sched::park(queue, reason, deadline)) {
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

// ---- Changing pollers ----

int Events::park_threads() {
  if (parks_threads()) return 0;
  if (const int error = sched::ensure_initialised()) return error;
  for (const auto& registration : registrations_) {
    if (registration) forget(*registration);
  }
  loop_.reset();
  const auto on_alarm = [](void* context, int /*result*/) {
    auto& events = *static_cast<Events*>(context);
    events.note_pass();
    events.ring_alarm();
  };
  alarm_watch_.emplace(on_alarm, this);
  watch_alarm();
  for (const auto& registration : registrations_) {
    if (registration) check_wait(arm(*registration, false));
  }
  return 0;
}

void Events::disown(bool has_scheduler) {
  inherited_ = true;
  // Watches belong to the scheduler of a kernel thread that the child does not have.
  const bool are_orphans = parks_threads() && !has_scheduler;
  for (auto& registration : registrations_) {
    if (are_orphans) std::ignore = registration.release();
    if (registration) forget(*registration);
    registration.reset();
  }
  if (are_orphans) std::construct_at(&alarm_watch_);
  while (alarms_ != nullptr) set_alarm(*alarms_, kNever);
  loop_.reset();
}

}  // namespace guardian

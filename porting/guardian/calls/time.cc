// Timers, delays and the time of day.

#include <cextdecs.h>
#include <sched.h>

#include <ctime>

#include "porting/guardian/calls/arguments.h"
#include "porting/guardian/messaging/receive_file.h"

namespace guardian {

namespace {

constexpr long long kUnixEpoch = 210'866'760'000'000'000;
constexpr long long kCentisecond = 10'000;

long long microseconds_on(clockid_t clock) {
  timespec now{};
  clock_gettime(clock, &now);
  return (now.tv_sec * 1'000'000LL) + (now.tv_nsec / 1'000);
}

// The same, but a test's virtual clock moves it.
template <clockid_t Clock>
long long microseconds_now() {
  if (!threadimp::sched::clock_is_replaced()) return microseconds_on(Clock);
  static const long long offset = microseconds_on(Clock) - microseconds_on(CLOCK_MONOTONIC);
  return offset + (time_now() / 1'000);
}

void tell_receive(const Process& process) {
  if (const auto receive = ReceiveFile::find(process)) receive->on_timers_changed();
}

// Its tag, or nothing if no timer is free.
std::optional<short> start_timer(Process& process, std::int64_t microseconds, std::int64_t param1,
                                 std::int64_t param2) {
  const std::optional<short> timer = guarded(std::nullopt, [&] {
    return process.timers.set(time_after(microseconds), static_cast<short>(param1),
                              static_cast<std::int32_t>(param2));
  });
  tell_receive(process);
  return timer;
}

}  // namespace

}  // namespace guardian

using namespace guardian;

_cc_status Guardian_SIGNALTIMEOUT(Guardian_Value timeout, Guardian_Value param1,
                                  Guardian_Value param2, Guardian_Address tag) {
  Process& process = enter("SIGNALTIMEOUT");
  if (!within(timeout, 1, INT32_MAX)) return CCG;
  const std::int64_t value = tag_of(param2, Form::kX);
  if (!is_word(param1) || value != static_cast<std::int32_t>(value)) {
    process.callers.note(kOutOfBounds);
    return CCL;
  }
  const std::optional<short> timer =
      start_timer(process, timeout.value * kCentisecond, param1.value, value);
  if (!timer) {
    process.callers.note(kNoResources);
    return CCL;
  }
  set_word(tag, *timer);
  return CCE;
}

_cc_status Guardian_CANCELTIMEOUT(Guardian_Value tag) {
  Process& process = enter("CANCELTIMEOUT");
  if (tag.value == -1) {
    process.timers.cancel_all();
  } else if (!within(tag, 1, INT16_MAX) || !process.timers.cancel(static_cast<short>(tag.value))) {
    return CCG;
  }
  tell_receive(process);
  return CCE;
}

int32_t Guardian_TIMER_START_(Guardian_Value microseconds, Guardian_Value param1,
                              Guardian_Value param2, Guardian_Address id) {
  constexpr int kNoTimer = 3600;
  Process& process = enter("TIMER_START_");
  if (microseconds.value <= 0 || id.address == nullptr) return kBadValue;
  const std::optional<short> timer =
      start_timer(process, microseconds.value, param1.value, param2.value);
  if (!timer) return kNoTimer;
  Result(id, 4).set(*timer);
  return kOk;
}

int32_t Guardian_TIMER_STOP_(Guardian_Value id) {
  return Guardian_CANCELTIMEOUT(id) == CCE ? kOk : kBadValue;
}

void DELAY(int32_t centiseconds) { PROCESS_DELAY_(centiseconds * kCentisecond); }

void PROCESS_DELAY_(long long microseconds) {
  // A kernel thread that makes no other calls has no sockets to attend to.
  Process* process = own_process();
  if (microseconds > 0 && process == nullptr) {
    sleep_until(time_after(microseconds));
  } else if (microseconds > 0) {
    process->events.wait(nullptr, time_after(microseconds), [] { return false; });
  } else if (process != nullptr && process->events.parks_threads()) {
    threadimp::sched::yield();
  } else {
    sched_yield();
  }
}

long long Guardian_JULIANTIMESTAMP(Guardian_Value type, Guardian_Address tuid,
                                   Guardian_Address error, Guardian_Value /*node*/) {
  set_word(tuid, 0);
  set_word(error, within(type, 0, 3) ? 0 : -1);
  switch (type.value) {
    case 0:
      return kUnixEpoch + microseconds_now<CLOCK_REALTIME>();
    case 1:
    case 2: {
      static const long long boot =
          microseconds_on(CLOCK_REALTIME) - microseconds_on(CLOCK_BOOTTIME);
      return kUnixEpoch + boot;
    }
    case 3:
      return microseconds_now<CLOCK_BOOTTIME>();
    default:
      return -1;
  }
}

void Guardian_DELAY(Guardian_Value centiseconds) {
  DELAY(static_cast<int32_t>(centiseconds.value));
}

void Guardian_PROCESS_DELAY_(Guardian_Value microseconds) { PROCESS_DELAY_(microseconds.value); }

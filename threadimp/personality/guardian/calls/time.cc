// Timers, delays, the time of day, and stopping.

#include <sched.h>
#include <zsysc.h>

#include <cstdio>
#include <cstdlib>
#include <ctime>

#include "threadimp/personality/guardian/calls/arguments.h"
#include "threadimp/personality/guardian/messaging/identity.h"
#include "threadimp/personality/guardian/messaging/receive_file.h"

namespace guardian {

namespace {

constexpr long long kUnixEpoch = 210'866'760'000'000'000;
constexpr long long kCentisecond = 10'000;

long long microseconds_on(clockid_t clock) {
  timespec now{};
  clock_gettime(clock, &now);
  return (now.tv_sec * 1'000'000LL) + (now.tv_nsec / 1'000);
}

void tell_receive(const Process& process) {
  if (const auto receive = ReceiveFile::find(process)) receive->on_timers_changed();
}

[[noreturn]] void stop_self(long long completion_code, std::string_view text) {
  if (!text.empty()) {
    std::fwrite(text.data(), 1, text.size(), stderr);
    std::fputc('\n', stderr);
  }
  // The low byte alone could turn a failure into 0.
  std::exit(static_cast<int>(completion_code < 255 ? completion_code : 255));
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
    process.last_error = kOutOfBounds;
    return CCL;
  }
  const std::optional<short> timer =
      process.timers.set(time_after(timeout.value * kCentisecond), static_cast<short>(param1.value),
                         static_cast<std::int32_t>(value));
  if (!timer) {
    process.last_error = kNoResources;
    return CCL;
  }
  set_word(tag, *timer);
  tell_receive(process);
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

void DELAY(int32_t centiseconds) { PROCESS_DELAY_(centiseconds * kCentisecond); }

void PROCESS_DELAY_(long long microseconds) {
  // A kernel thread that makes no other calls has no sockets to attend to.
  Process* process = own_process();
  Events idle;
  Events& events = process != nullptr ? process->events : idle;
  if (microseconds > 0) {
    events.wait(nullptr, time_after(microseconds), [] { return false; });
  } else if (events.parks_threads()) {
    threadimp::personality::yield();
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
      return kUnixEpoch + microseconds_on(CLOCK_REALTIME);
    case 1:
    case 2: {
      static const long long boot =
          microseconds_on(CLOCK_REALTIME) - microseconds_on(CLOCK_BOOTTIME);
      return kUnixEpoch + boot;
    }
    case 3:
      return microseconds_on(CLOCK_BOOTTIME);
    default:
      return -1;
  }
}

short Guardian_PROCESS_STOP_(Guardian_Address processhandle, Guardian_Value specifier,
                             Guardian_Value options, Guardian_Value completion_code,
                             Guardian_Value /*termination_info*/, Guardian_Address /*spi_ssid*/,
                             Guardian_Address text, Guardian_Value length) {
  constexpr int kPartnerOnly = 2;
  constexpr int kAbendCode = 5;
  constexpr int kMaxTextLength = 80;
  if (!within(specifier, 0, kPartnerOnly) || !is_word(options) || completion_code.value < 0 ||
      !within(length, 0, kMaxTextLength)) {
    return kBadValue;
  }
  if (const Error error = check_buffer(text, length.value)) return error;
  if (specifier.value == kPartnerOnly) return kNoSuchProcess;
  zsys_ddl_phandle_def handle = null_handle();
  if (processhandle.address != nullptr) std::memcpy(&handle, processhandle.address, sizeof(short));
  if (handle.z_word[0] != -1) {
    std::memcpy(&handle, processhandle.address, sizeof(handle));
    if (!is_own(handle)) return kill_process(handle);
  }
  stop_self(value_or(completion_code, (options.value & 1) != 0 ? kAbendCode : 0),
            {static_cast<const char*>(text.address), static_cast<std::size_t>(length.value)});
}

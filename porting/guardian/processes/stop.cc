// PROCESS_STOP_.

#include "porting/guardian/processes/stop.h"

#include <poll.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>

#include "porting/guardian/messaging/birth.h"
#include "porting/guardian/processes/keeper.h"
#include "porting/guardian/processes/outcome.h"
#include "porting/guardian/processes/subject.h"

namespace guardian {

namespace {

bool has_reported = false;

void report(const Stop& stop) {
  const Birth* birth = own_birth();
  if (birth == nullptr || std::exchange(has_reported, true)) return;
  // The program may have closed the channel, and have another socket by that number.
  int type = 0;
  socklen_t size = sizeof(type);
  if (getsockopt(birth->channel, SOL_SOCKET, SO_TYPE, &type, &size) != 0 ||
      type != SOCK_SEQPACKET) {
    return;
  }
  Report report{};
  report.kind = Report::kStopping;
  report.stop = stop;
  syscall(SYS_sendto, birth->channel, &report, sizeof(report), MSG_DONTWAIT | MSG_NOSIGNAL, nullptr,
          0);
}

Stop stop_with(bool abends, long long completion_code, std::string_view text) {
  Stop stop{};
  stop.abends = abends ? 1 : 0;
  stop.completion_code =
      static_cast<short>(std::clamp<long long>(completion_code, INT16_MIN, INT16_MAX));
  stop.text_length = static_cast<short>(text.copy(stop.text, sizeof(stop.text)));
  return stop;
}

[[noreturn]] void stop_self(const Stop& stop, std::string_view text) {
  if (!text.empty()) {
    std::fwrite(text.data(), 1, text.size(), stderr);
    std::fputc('\n', stderr);
  }
  report(stop);
  // The low byte alone could turn a failure into 0.
  std::exit(std::min<int>(stop.completion_code, 255));
}

Error stop_another(std::uint64_t sequence, bool abends) {
  if (sequence == 0) return kBadValue;
  const Descriptor process(static_cast<int>(syscall(SYS_pidfd_open, pid_in(sequence), 0)));
  const std::optional<Subject> subject = Subject::find(sequence);
  if (!subject) return kNoSuchProcess;
  if (subject->keeper() != 0) Keeper::announce_stop(subject->keeper(), own_sequence(), abends);
  if (const Error error = kill_process(handle_of(sequence))) return error;
  // Its name should be free when the call returns.
  constexpr timespec kPatience = {1, 0};
  timespec left = kPatience;
  pollfd ended{process.get(), POLLIN, 0};
  if (process) syscall(SYS_ppoll, &ended, 1, &left, nullptr, 0);
  return kOk;
}

}  // namespace

void abend(std::string_view text) {
  stop_self(stop_with(true, ZSYS_VAL_PROCDEATH_ABEND, text), text);
}

void report_exit_codes() {
  on_exit([](int status, void*) { report(stop_with(false, status, "")); }, nullptr);
}

}  // namespace guardian

using namespace guardian;

short Guardian_PROCESS_STOP_(Guardian_Address handle, Guardian_Value specifier,
                             Guardian_Value options, Guardian_Value completion_code,
                             Guardian_Value termination_info, Guardian_Address subsystem,
                             Guardian_Address text, Guardian_Value length) {
  constexpr int kPartnerOnly = 2;
  if (!within(specifier, 0, kPartnerOnly) || !is_word(options) || completion_code.value < 0 ||
      !within(length, 0, kMaxTerminationText)) {
    return kBadValue;
  }
  if (const Error error = check_buffer(text, length.value)) return error;
  if (specifier.value == kPartnerOnly) return kNoSuchProcess;
  const bool abends = (options.value & 1) != 0;
  if (const std::uint64_t sequence = sequence_or_own(handle); sequence != own_sequence()) {
    return guarded(kNoResources, [&] { return stop_another(sequence, abends); });
  }
  const std::string_view words(static_cast<const char*>(text.address), length.value);
  Stop stop =
      stop_with(abends, value_or(completion_code, abends ? ZSYS_VAL_PROCDEATH_ABEND : 0), words);
  stop.termination_info = static_cast<short>(termination_info.value);
  if (subsystem.address != nullptr) stop.subsystem = load_structure<zsys_ddl_ssid_def>(subsystem);
  stop_self(stop, words);
}

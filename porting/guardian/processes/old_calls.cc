// The C-series calls that identify and stop processes. Those that stop go through PROCESS_STOP_.

#include <csignal>
#include <cstdio>

#include "porting/guardian/calls/arguments.h"
#include "porting/guardian/messaging/identity.h"
#include "porting/guardian/messaging/process.h"
#include "porting/guardian/messaging/process_id.h"

namespace guardian {

namespace {

struct Ending {
  Guardian_Value code;
  Guardian_Value info;
  Guardian_Address ssid;
  Guardian_Value length;
  Guardian_Address text;
};

Error stop(bool abends, Guardian_Address id, Guardian_Value stop_backup, const Ending& ending) {
  constexpr int kPartnerOnly = 2;
  std::optional<zsys_ddl_phandle_def> handle;
  if (id.address != nullptr && Result(id, 2).get() != 0) {
    ProcessId bytes;
    std::memcpy(bytes.data(), id.address, bytes.size());
    handle = find_process(bytes, is_big_endian(id));
    if (!handle) return kNotFound;
  }
  return static_cast<Error>(
      Guardian_PROCESS_STOP_(handle ? Guardian_Address{&*handle, 1} : Guardian_Address{},
                             {stop_backup.value == 1 ? kPartnerOnly : 0, 2}, {abends ? 1 : 0, 2},
                             ending.code, ending.info, ending.ssid, ending.text, ending.length));
}

_cc_status stop_and_report(bool abends, Guardian_Address id, Guardian_Value stop_backup,
                           Guardian_Address error, const Ending& ending) {
  const Error outcome =
      guarded(kNoResources, [&] { return stop(abends, id, stop_backup, ending); });
  set_word(error, outcome);
  return outcome == kOk ? CCE : CCL;
}

}  // namespace

}  // namespace guardian

using namespace guardian;

_cc_status Guardian_STOP(Guardian_Address id, Guardian_Value stop_backup, Guardian_Address error,
                         Guardian_Value code, Guardian_Value info, Guardian_Address ssid,
                         Guardian_Value length, Guardian_Address text) {
  return stop_and_report(false, id, stop_backup, error, {code, info, ssid, length, text});
}

_cc_status Guardian_ABEND(Guardian_Address id, Guardian_Value stop_backup, Guardian_Address error,
                          Guardian_Value code, Guardian_Value info, Guardian_Address ssid,
                          Guardian_Value length, Guardian_Address text) {
  return stop_and_report(true, id, stop_backup, error, {code, info, ssid, length, text});
}

short Guardian_MYPID() { return kHighPin; }

_cc_status Guardian_GETCRTPID(Guardian_Value cpu_and_pin, Guardian_Address id) {
  if (cpu_and_pin.value != kHighPin || id.address == nullptr) return CCL;
  ShortName name{};
  enter("GETCRTPID").own_name.name().copy(name.data(), name.size());
  const ProcessId own = process_id(handle_of(own_sequence()), name, is_big_endian(id));
  std::memcpy(id.address, own.data(), own.size());
  return CCE;
}

void Guardian_DEBUG() {
  std::fflush(stdout);
  std::fputs("DEBUG was called: the program stops here unless a debugger is attached\n", stderr);
  std::raise(SIGTRAP);
}

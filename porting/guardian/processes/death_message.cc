#include "porting/guardian/processes/death_message.h"

#include <sys/wait.h>

#include <csignal>
#include <cstddef>
#include <cstring>

#include "porting/guardian/messaging/process_id.h"
#include "porting/guardian/processes/outcome.h"
#include "porting/guardian/processes/subject.h"

namespace guardian {

namespace {

struct [[gnu::packed]] OldMessage {
  short number;
  char id[sizeof(ProcessId)];
  short header_length;
  std::int64_t cpu_microseconds;
  short jobid;
  short completion_code;
  short termination_info;
  zsys_ddl_ssid_def subsystem;
  short text_length;
  char text[kMaxTerminationText];
};

bool is_trap(int signal) {
  return signal == SIGILL || signal == SIGFPE || signal == SIGSEGV || signal == SIGBUS ||
         signal == SIGTRAP;
}

bool was_stopped_by_another(const Report& end) {
  return end.kind == Report::kEnded && WIFSIGNALED(end.number) && WTERMSIG(end.number) == SIGKILL &&
         end.stopper != 0;
}

Stop cause_of(const Report& end, const std::optional<Stop>& last_words) {
  Stop stop{};
  if (end.kind != Report::kEnded) {
    if (last_words) return *last_words;
    stop.abends = 1;
    stop.completion_code = ZSYS_VAL_PROCDEATH_CPUDOWN;
  } else if (WIFEXITED(end.number)) {
    if (last_words) return *last_words;
    stop.completion_code = WEXITSTATUS(end.number);
  } else if (was_stopped_by_another(end)) {
    stop.abends = end.stop.abends;
    stop.completion_code = ZSYS_VAL_PROCDEATH_EXTERNAL;
    stop.termination_info = static_cast<short>(end.stopper_user);
  } else {
    stop.abends = 1;
    stop.completion_code =
        is_trap(WTERMSIG(end.number)) ? ZSYS_VAL_PROCDEATH_TRAP : ZSYS_VAL_PROCDEATH_SIGNAL;
    stop.termination_info = WTERMSIG(end.number);
  }
  return stop;
}

Text new_text(const Deceased& process, const Report& end, const Stop& stop) {
  const std::string descriptor =
      process.name.empty() ? "" : descriptor_of(process.sequence, process.name);
  zsys_ddl_smsg_procdeath_def message{};
  message.u_z_msgnumber.z_msgnumber = ZSYS_VAL_SMSG_PROCDEATH;
  message.z_phandle = handle_of(process.sequence);
  message.z_cputime = end.cpu_microseconds;
  message.z_jobid = process.jobid;
  message.z_completion_code = stop.completion_code;
  message.u_z_termination_code.z_termination_code = stop.termination_info;
  message.z_subsystem = stop.subsystem;
  message.z_killer = handle_or_null(was_stopped_by_another(end) ? end.stopper : 0);
  message.z_termtext_len = stop.text_length;
  message.z_procname.zoffset =
      static_cast<short>(offsetof(zsys_ddl_smsg_procdeath_def, u_z_data) + stop.text_length);
  message.z_procname.zlen = static_cast<short>(descriptor.size());
  message.z_flags = stop.abends != 0 ? ZSYS_MSK_PDEATH_ABENDED : 0;
  message.z_osspid = pid_in(process.sequence);
  std::memcpy(message.u_z_data.z_termtext, stop.text, stop.text_length);
  descriptor.copy(message.u_z_data.z_termtext + stop.text_length, descriptor.size());
  return text_of(message, message.z_procname.zoffset + descriptor.size());
}

Text old_text(const Deceased& process, const Report& end, const Stop& stop) {
  constexpr Layout kNamed =
      "2"
      "1111112"
      "28222"
      "1111111122"
      "2";
  constexpr Layout kUnnamed =
      "2"
      "242"
      "28222"
      "1111111122"
      "2";
  constexpr short kHeaderLength = offsetof(OldMessage, text);
  ShortName name{};
  process.name.copy(name.data(), name.size());
  ProcessId id = process_id(handle_of(process.sequence), name, false);
  // With no backup, the name is gone too, which a last word of -1 says.
  if (!process.name.empty()) std::memset(&id[name.size()], -1, sizeof(short));
  OldMessage message{stop.abends != 0 ? kOldAbendMessage : kOldStopMessage,
                     {},
                     kHeaderLength,
                     end.cpu_microseconds,
                     process.jobid,
                     stop.completion_code,
                     stop.termination_info,
                     stop.subsystem,
                     stop.text_length,
                     {}};
  std::memcpy(message.id, id.data(), id.size());
  std::memcpy(message.text, stop.text, stop.text_length);
  return {Bytes(bytes_of(message).substr(0, kHeaderLength + stop.text_length)),
          process.name.empty() ? kUnnamed : kNamed};
}

}  // namespace

Notice death_notice(const Deceased& process, const Report& end,
                    const std::optional<Stop>& last_words) {
  const Stop stop = cause_of(end, last_words);
  return {new_text(process, end, stop), old_text(process, end, stop)};
}

}  // namespace guardian

// PROCESS_GETINFO_, of the caller.

#include <unistd.h>

#include <ctime>
#include <string>

#include "porting/guardian/calls/arguments.h"
#include "porting/guardian/devices/terminal.h"
#include "porting/guardian/messaging/identity.h"
#include "porting/guardian/messaging/process.h"

using namespace guardian;

short Guardian_PROCESS_GETINFO_(
    Guardian_Address handle, Guardian_Address descriptor, Guardian_Value descriptor_max,
    Guardian_Address descriptor_length, Guardian_Address priority, Guardian_Address mom,
    Guardian_Address hometerm, Guardian_Value hometerm_max, Guardian_Address hometerm_length,
    Guardian_Address cpu_time, Guardian_Address creator_id, Guardian_Address access_id,
    Guardian_Address gmom, Guardian_Address jobid, Guardian_Address /*program*/,
    Guardian_Value /*program_max*/, Guardian_Address program_length, Guardian_Address /*swap*/,
    Guardian_Value /*swap_max*/, Guardian_Address swap_length, Guardian_Address detail,
    Guardian_Address type, Guardian_Address oss_pid, Guardian_Value /*timeout*/) {
  enum : short { kSuccess = 0, kFileError = 1, kUnavailable = 4 };
  constexpr int kUsualPriority = 100;
  set_word(detail, 0);
  if (handle.address != nullptr && Result(handle, 2).get() != -1 &&
      !is_own(load_structure<zsys_ddl_phandle_def>(handle))) {
    return kUnavailable;
  }
  store_structure(handle, handle_of(own_sequence()));
  timespec used{};
  clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &used);
  Result(cpu_time, 8).set((used.tv_sec * 1'000'000) + (used.tv_nsec / 1000));
  Result(oss_pid, 4).set(getpid());
  set_word(priority, kUsualPriority);
  set_word(creator_id, getuid());
  set_word(access_id, geteuid());
  for (const Guardian_Address& none : {mom, gmom}) store_structure(none, null_handle());
  for (const Guardian_Address& zero : {jobid, program_length, swap_length, type}) set_word(zero, 0);
  const Error error = guarded(kNoResources, [&] {
    const std::string name = enter("PROCESS_GETINFO_").own_name.name();
    const std::string own = full_text({name.empty() ? "$:0:255" : name, own_sequence(), {}});
    if (const Error bad = give_text(own, descriptor, descriptor_max, descriptor_length)) return bad;
    return give_text(std::string(kNodePrefix).append(kHomeTerminal), hometerm, hometerm_max,
                     hometerm_length);
  });
  set_word(detail, error);
  return error == kOk ? kSuccess : kFileError;
}

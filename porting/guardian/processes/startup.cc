#include "porting/guardian/processes/startup.h"

#include <cextdecs.h>
#include <derror.h>
#include <guardian.h>
#include <guardian/startup.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <set>
#include <span>

#include "porting/guardian/devices/terminal.h"
#include "porting/guardian/devices/volumes.h"
#include "porting/guardian/messaging/birth.h"
#include "porting/guardian/messaging/process.h"
#include "porting/guardian/processes/subject.h"
#include "porting/guardian/protocol/startup_order.h"

namespace guardian {

namespace {

constexpr std::size_t kMaxAssigns = INT16_MAX;

constinit std::span<char*> arguments;

// Before the C run-time, and the program's own constructors.
[[gnu::constructor(200)]] void keep_arguments(int argc, char** argv) {
  if (argc > 1) arguments = {argv + 1, argv + argc};
}

std::set<std::string, std::less<>>& variables_from_startup() {
  static auto& names = *new std::set<std::string, std::less<>>;
  return names;
}

// ---- From a shell ----

// Those whose names a PARAM could have. Short ones go first, since not all may fit.
std::vector<Param> params_from_environment() {
  constexpr std::string_view kLetters = "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-^";
  std::vector<Param> params;
  for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry) {
    const std::string_view variable = *entry;
    const std::size_t end = variable.find_first_not_of(kLetters);
    if (end == 0 || end > kMaxLogicalName || variable[end] != '=') continue;
    const Param param{variable.substr(0, end), variable.substr(end + 1)};
    if (param.value.size() <= kMaxParamValue && !is_from_startup(param.name)) {
      params.push_back(param);
    }
  }
  std::ranges::sort(params, {},
                    [](const Param& each) { return std::pair(each.size(), each.name); });
  std::size_t bytes = 0;
  std::erase_if(params, [&](const Param& each) { return (bytes += each.size()) > kMaxParamBytes; });
  return params;
}

std::string make_from_shell(Startup& startup) {
  const std::optional<DiskName> defaults = resolve_disk_name("F");
  if (!defaults) return "GUARDIAN_VOLUME is not $VOLUME.SUBVOL";
  const std::string parameters = parameter_string({arguments.begin(), arguments.end()});
  if (parameters.size() > kMaxParameterString) return "the arguments are longer than 528 bytes";
  const InternalName terminal = internal_name(kHomeTerminal);
  startup.message =
      startup_message(internal_name(full_text(*defaults)), terminal, terminal, parameters);
  startup.params = param_message(params_from_environment());
  return {};
}

// ---- From $RECEIVE ----

// Takes a message into the sequence, unless it has no place there.
bool accept(std::string_view message, Startup& startup) {
  const StartupCode code = startup_code(message);
  if (startup.message.empty() != (code == kStartupCode)) return false;
  if (code == kStartupCode) {
    startup.message = message;
  } else if (code == kAssignCode && startup.assigns.size() < kMaxAssigns) {
    startup.assigns.emplace_back(message);
  } else if (code == kParamCode && startup.params.empty() && read_params(message)) {
    startup.params = message;
  } else {
    return false;
  }
  return true;
}

// The error of the read that is outstanding, or 40 if the time is up or the creator has gone.
short await_message(std::int32_t centiseconds, unsigned short& count) {
  constexpr std::int32_t kStep = 100;
  for (bool is_last_look = false;;) {
    const std::int32_t step = centiseconds < 0 ? kStep : std::min(centiseconds, kStep);
    short file = -1;
    short error = 0;
    AWAITIOX(&file, , &count, , is_last_look ? 0 : step);
    FILE_GETINFO_(file, &error);
    if (file == 0 || error != kTimedOut || is_last_look) return error;
    if (centiseconds > 0) centiseconds -= step;
    is_last_look = centiseconds == 0 || !Subject::find(own_birth()->creator);
  }
}

std::string read_sequence(const StartupWishes& wishes, Startup& startup) {
  // One byte more than the longest, so that a longer one is not taken for it.
  static char buffer[sizeof(param_msg_type) + 1];
  for (;;) {
    unsigned short count = 0;
    READUPDATEX(0, buffer, sizeof(buffer));
    const short error = await_message(wishes.centiseconds, count);
    if (error == kTimedOut) {
      return startup.message.empty() ? "no startup message came from the creator"
                                     : "the creator did not close the process after starting it";
    }
    if (error == kSystemMessage) {
      REPLYX();
      const bool is_close =
          std::string_view(buffer, count).starts_with(bytes_of(short{ZSYS_VAL_SMSG_CLOSE}));
      if (is_close && startup.message.empty()) return "the creator sent no startup message";
      if (is_close) return {};
    } else if (error != kOk) {
      return std::string("cannot read $RECEIVE: ").append(Guardian_Error_Text(error));
    } else if (const bool is_first = startup.message.empty(); accept({buffer, count}, startup)) {
      REPLYX(, , , , is_first && wishes.wants_assigns_and_params ? FECONTINUE : 0);
    } else {
      REPLYX(, , , , FEILLEGALREQUEST);
      return "a message of the startup sequence is malformed, or out of place";
    }
  }
}

std::string take_from_receive(const StartupWishes& wishes, Startup& startup) {
  const bool was_owner = own_process() != nullptr;
  Process& process = enter("INITIALIZER");
  if (process.files.find(0)) return "$RECEIVE is open already";
  process.admits_only_creator = true;
  short file = -1;
  const short error = FILE_OPEN_("$RECEIVE", 8, &file, , , 1, 1);
  std::string problem =
      error == kOk ? read_sequence(wishes, startup)
                   : std::string("cannot open $RECEIVE: ").append(Guardian_Error_Text(error));
  if (error == kOk) FILE_CLOSE_(file);
  process.admits_only_creator = false;
  process.callers.note(kOk);
  if (!was_owner) leave();
  return problem;
}

}  // namespace

const OwnStartup& own_startup(const StartupWishes& wishes) {
  static const OwnStartup& startup = [&]() -> OwnStartup& {
    OwnStartup made;
    made.problem = own_birth() != nullptr ? take_from_receive(wishes, made) : make_from_shell(made);
    return *new OwnStartup(std::move(made));
  }();
  return startup;
}

void set_from_startup(std::string_view name, std::string_view value) {
  const std::string variable(name);
  const bool is_new = std::getenv(variable.c_str()) == nullptr;
  // A name with a null or an = in it cannot be a variable's.
  if (variable.find('\0') == std::string::npos &&
      setenv(variable.c_str(), std::string(value).c_str(), 1) == 0 && is_new) {
    variables_from_startup().insert(variable);
  }
}

bool is_from_startup(std::string_view name) { return variables_from_startup().contains(name); }

}  // namespace guardian

// INITIALIZER, for a program that was started from a shell: its startup message is made from its
// arguments, and its PARAM message from its environment.

#include <unistd.h>

#include <algorithm>
#include <string>
#include <vector>

#include "porting/guardian/calls/arguments.h"
#include "porting/guardian/data_segment.h"
#include "porting/guardian/devices/terminal.h"
#include "porting/guardian/devices/volumes.h"
#include "porting/guardian/protocol/internal_name.h"
#include "threadimp/scheduler/interface.h"

namespace guardian {

namespace {

constexpr std::size_t kMaxParameterString = 528;
constexpr std::size_t kMaxParamMessage = 1028;

std::span<char*> arguments;

[[gnu::constructor]] void keep_arguments(int argc, char** argv) {
  if (argc > 1) arguments = {argv + 1, argv + argc};
}

std::string startup_message() {
  const std::optional<DiskName> defaults = resolve_disk_name("F");
  if (!defaults) threadimp::sched::fault("INITIALIZER", "GUARDIAN_VOLUME is not $VOLUME.SUBVOL");
  std::string parameters;
  for (const char* argument : arguments) (parameters += parameters.empty() ? "" : " ") += argument;
  if (parameters.size() > kMaxParameterString) {
    threadimp::sched::fault("INITIALIZER", "the arguments are longer than 528 bytes");
  }
  const InternalName terminal = internal_name(kHomeTerminal);
  return std::string(bytes_of(short{-1}))
      .append(internal_name(full_text(*defaults)).data(), 16)
      .append(bytes_of(terminal))
      .append(bytes_of(terminal))
      .append(parameters)
      .append(2 - (parameters.size() % 2), '\0');
}

// Empty if there is no PARAM. Short variables go first, since not all may fit.
std::string param_message() {
  constexpr std::string_view kLetters = "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-^";
  std::vector<std::string_view> variables;
  for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry) {
    variables.emplace_back(*entry);
  }
  std::ranges::stable_sort(variables, {}, &std::string_view::size);
  std::string entries;
  short count = 0;
  for (const std::string_view variable : variables) {
    const std::size_t end = variable.find_first_not_of(kLetters);
    if (end == 0 || end > 31 || variable[end] != '=' || variable.size() - end > 256) continue;
    if (4 + entries.size() + variable.size() + 1 > kMaxParamMessage) break;
    for (const std::string_view part : {variable.substr(0, end), variable.substr(end + 1)}) {
      entries.append(1, static_cast<char>(part.size())).append(part);
    }
    ++count;
  }
  return count == 0 ? "" : std::string(bytes_of(short{-3})).append(bytes_of(count)).append(entries);
}

void hand_over(const std::string& message, Layout layout, Guardian_Address procedure,
               Guardian_Address rucb, Guardian_Address passthru) {
  using Procedure = void(std::uint32_t mask, void* rucb, void* passthru, void* message,
                         short length, short match);
  if (message.empty()) return;
  char* copy = scratch_memory().data();
  message.copy(copy, message.size());
  if (is_big_endian(procedure)) reorder(copy, message.size(), layout);
  const std::uint32_t mask = 0b11100 | (given(rucb) ? 1 : 0) | (given(passthru) ? 2 : 0);
  reinterpret_cast<Procedure*>(procedure.address)(mask, rucb.address, passthru.address, copy,
                                                  static_cast<short>(message.size()), 0);
}

}  // namespace

}  // namespace guardian

using namespace guardian;

short Guardian_INITIALIZER(Guardian_Address rucb, Guardian_Address passthru,
                           Guardian_Address startup_proc, Guardian_Address params_proc,
                           Guardian_Address /*assign_proc*/, Guardian_Value flags,
                           Guardian_Value /*timelimit*/, Guardian_Value /*fcb_count*/,
                           Guardian_Address /*fcb_array*/) {
  constexpr int kNoParams = 16;
  const bool has_memory = guarded(false, [&] {
    if (startup_proc.address != nullptr) {
      hand_over(startup_message(), "2", startup_proc, rucb, passthru);
    }
    if (params_proc.address != nullptr && (flags.value & kNoParams) == 0) {
      hand_over(param_message(), "22", params_proc, rucb, passthru);
    }
    return true;
  });
  if (!has_memory) threadimp::sched::fault("INITIALIZER", "out of memory");
  return 0;
}

// Creating a process, and telling its creator of its end.

#ifndef PORTING_GUARDIAN_PROCESSES_CREATION_H_
#define PORTING_GUARDIAN_PROCESSES_CREATION_H_

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "porting/guardian/messaging/process.h"
#include "porting/guardian/processes/outcome.h"

namespace guardian {

// The statuses of PROCESS_CREATE_, beyond those of every Outcome.
enum CreationStatus : short {
  kBadHomeTerminal = 8,
  kProcessorDown = 10,
  kBadProcessName = 11,
  kNotAProgram = 12,
  kNoFreePin = 15,
  kUnnamedPrimary = 22,
};

struct Launch {
  std::string program;                   // A Guardian name, a DEFINE or a Linux path.
  std::vector<std::string> arguments{};  // After the program's name.
  std::string name{};                    // $NAME in upper case, or empty.
  int letters_to_choose = 0;             // 4 or 5, if the system is to name it.
  std::optional<short> priority{};
  std::optional<short> jobid{};
  bool inherits_defines = true;
  bool dies_with_creator = false;
  std::vector<std::string> variables{};  // NAME=VALUE, each in place of any that it would inherit.
  int folder = -1;                       // These are descriptors, or -1 for the creator's own.
  std::array<int, 3> standard_files = {-1, -1, -1};
};

struct Creation {
  Outcome outcome;
  std::uint64_t sequence = 0;
  std::string descriptor{};
};

// The process is sent nothing. When it ends, message -101 comes to the caller's $RECEIVE.
Creation create_process(Process& process, const Launch& launch);

// Why a launch failed, for a person to read.
std::string text_of(const Outcome& outcome, const Launch& launch);

// $NAME, if the text is that, with or without a node.
std::optional<std::string> bare_process_name(std::string_view text);

// One of the reserved names that no process has; empty if there is none.
std::string unused_name(int letters);

// The name, or the empty one, that a child had which has lately ended. Nothing for any other.
std::optional<std::string> name_of_ended_child(std::uint64_t sequence);

}  // namespace guardian

#endif  // PORTING_GUARDIAN_PROCESSES_CREATION_H_

// nonstop-tal's arguments.

#ifndef PORTING_TAL_COMMAND_COMMAND_LINE_H_
#define PORTING_TAL_COMMAND_COMMAND_LINE_H_

#include <string>
#include <string_view>

#include "porting/driver/subprocess.h"
#include "porting/tal/source/options.h"

namespace talc {

extern const std::string_view kHelp;

struct CommandLine {
  enum class Goal { kProgram, kObject, kCpp };

  Options options;
  Goal goal = Goal::kProgram;
  std::string optimization;  // The C++ compiler's option.
  bool debug = false;
  driver::Words files;
  driver::Words link_options;
  std::string output;
  bool writes_dependencies = false;
  std::string dependency_file;
};

// Throws driver::UsageError.
CommandLine parse_command_line(const driver::Words& arguments);

}  // namespace talc

#endif  // PORTING_TAL_COMMAND_COMMAND_LINE_H_

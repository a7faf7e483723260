// The system's compiler for one language, set up for NonStop's dialect.

#ifndef PORTING_CC_COMPILER_H_
#define PORTING_CC_COMPILER_H_

#include <filesystem>
#include <vector>

#include "porting/cc/command_line.h"
#include "porting/cc/include_path.h"

namespace cc {

// The predefined macros and the keywords that mean nothing here. The user's options go after them.
Words dialect_options(const CommandLine& line);

// The installed headers. They go after the user's options, so that a program's own come first.
Words header_options();

struct Compiler {
  // Asks the compiler where it looks for headers.
  Compiler(const CommandLine& line, bool is_cxx, const std::filesystem::path& scratch);

  Words program;
  Words command;  // With every option, but no stage, input or output.
  bool is_clang = false;
  std::vector<IncludeFolder> include_path;
};

}  // namespace cc

#endif  // PORTING_CC_COMPILER_H_

// Hands the translated C++ to the system's compiler and linker.

#ifndef PORTING_TAL_COMMAND_TOOLCHAIN_H_
#define PORTING_TAL_COMMAND_TOOLCHAIN_H_

#include <filesystem>

#include "porting/driver/subprocess.h"
#include "porting/tal/command/command_line.h"

namespace talc {

// Each returns whether it succeeded. The tool has then said what it had to.
bool compile(const CommandLine& line, const std::filesystem::path& cpp,
             const std::filesystem::path& object);
bool link(const CommandLine& line, const driver::Words& objects,
          const std::filesystem::path& program);

}  // namespace talc

#endif  // PORTING_TAL_COMMAND_TOOLCHAIN_H_

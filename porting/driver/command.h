// How a command starts and ends: --help, --version, its messages and its exit status.
//
//   int main(int argc, char** argv) {
//     return driver::run_command("nonstop-x", kHelp, argc, argv, compile);
//   }

#ifndef PORTING_DRIVER_COMMAND_H_
#define PORTING_DRIVER_COMMAND_H_

#include <functional>
#include <stdexcept>
#include <string>
#include <string_view>

#include "porting/driver/subprocess.h"

namespace driver {

// Ends the command with status 2. Any other exception ends it with 1.
struct UsageError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// "NAME (nonstop-gthread) 1.2.3" and a newline.
std::string version_text(std::string_view name);

// Answers --help and --version, or else returns what `body` does with the arguments after the
// command's name. An exception becomes "NAME: error: WHAT" on stderr.
int run_command(std::string_view name, std::string_view help, int argc, char** argv,
                const std::function<int(const Words&)>& body);

}  // namespace driver

#endif  // PORTING_DRIVER_COMMAND_H_

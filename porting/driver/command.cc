#include "porting/driver/command.h"

#include <algorithm>
#include <iostream>

namespace driver {

std::string version_text(std::string_view name) {
  constexpr const char* kVersion =
#include "porting/driver/version.inc"
      ;
  return std::string(name) + " (nonstop-gthread) " + kVersion + "\n";
}

int run_command(std::string_view name, std::string_view help, int argc, char** argv,
                const std::function<int(const Words&)>& body) {
  const Words arguments(argv + std::min(argc, 1), argv + argc);
  for (const std::string& argument : arguments) {
    if (argument != "--help" && argument != "--version") continue;
    std::cout << (argument == "--help" ? std::string(help) : version_text(name));
    return 0;
  }
  try {
    return body(arguments);
  } catch (const UsageError& error) {
    std::cerr << name << ": error: " << error.what() << "\nTry '" << name << " --help'.\n";
    return 2;
  } catch (const std::exception& error) {
    std::cerr << name << ": error: " << error.what() << "\n";
    return 1;
  }
}

}  // namespace driver

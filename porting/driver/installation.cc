#include "porting/driver/installation.h"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <iterator>
#include <sstream>
#include <stdexcept>
#include <string>

#include "porting/driver/command.h"

namespace driver {

namespace {

namespace fs = std::filesystem;

// Each before those that it needs.
constexpr const char* kModules[] = {"nonstop-gthread-tal", "nonstop-gthread-pathway",
                                    "nonstop-gthread-enscribe", "nonstop-gthread-guardian",
                                    "nonstop-gthread"};

Words split(const std::string& text) {
  std::istringstream stream(text);
  return {std::istream_iterator<std::string>(stream), {}};
}

Words compiler(const char* variable, const char* otherwise) {
  const char* value = std::getenv(variable);
  if (value == nullptr || split(value).empty()) return {otherwise};
  Words command = access(value, X_OK) == 0 ? Words{value} : split(value);
  if (fs::path(command[0]).filename() == "nonstop-cc") {
    throw UsageError(std::string(variable) + " must name the system's compiler, not nonstop-cc");
  }
  return command;
}

// A module's link options, from its pkg-config file. That file's own prefix is not used, since the
// installation may have moved.
Words link_options(const fs::path& description, const fs::path& libdir) {
  constexpr std::string_view kLibdir = "${libdir}";
  Words options;
  std::istringstream lines(read_file(description));
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with("Libs")) append(options, split(line.substr(line.find(':') + 1)));
  }
  for (std::string& option : options) {
    if (const auto at = option.find(kLibdir); at != std::string::npos) {
      option.replace(at, kLibdir.size(), libdir.string());
    }
    if (option.starts_with("-l") && std::ranges::count(kModules, option.substr(2)) != 0) {
      option = libdir / ("lib" + option.substr(2) + ".a");
    }
  }
  return options;
}

}  // namespace

Words c_compiler() { return compiler("NONSTOP_CC", "cc"); }

Words cxx_compiler() { return compiler("NONSTOP_CXX", "c++"); }

fs::path prefix() { return fs::read_symlink("/proc/self/exe").parent_path().parent_path(); }

std::vector<fs::path> include_folders() {
  std::vector<fs::path> folders;
  for (const char* module : kModules) {
    if (fs::path folder = prefix() / "include" / module; fs::is_directory(folder)) {
      folders.push_back(folder);
    }
  }
  return folders;
}

Words link_arguments() {
  const fs::path libdir = prefix() / "lib";
  if (const fs::path guardian = libdir / "libnonstop-gthread-guardian.a"; !fs::exists(guardian)) {
    throw std::runtime_error("the installation is incomplete: there is no " + guardian.string());
  }
  // Selectable segments start at 0x80000, and the largest has 127.5 MiB.
  Words arguments = {"-no-pie", "-Wl,-Ttext-segment=0x8000000", "-Wl,--start-group"};
  for (const std::string module : kModules) {
    const fs::path description = libdir / "pkgconfig" / (module + ".pc");
    if (fs::exists(description)) append(arguments, link_options(description, libdir));
  }
  arguments.emplace_back("-Wl,--end-group");
  return arguments;
}

}  // namespace driver

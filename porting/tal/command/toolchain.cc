#include "porting/tal/command/toolchain.h"

#include "porting/driver/installation.h"

namespace talc {

namespace {

// A name that begins with a dash would be an option.
std::string as_operand(const std::filesystem::path& path) {
  return std::filesystem::path(".") / path;
}

}  // namespace

bool compile(const CommandLine& line, const std::filesystem::path& cpp,
             const std::filesystem::path& object) {
  driver::Words command = driver::cxx_compiler();
  driver::append(command, {
#include "porting/tal/options.inc"
                          });
  driver::append(command, {"-fno-pie", line.optimization, line.debug ? "-g" : "-g1"});
  for (const std::filesystem::path& folder : driver::include_folders())
    driver::append(command, {"-isystem", folder});
  driver::append(command, {"-c", as_operand(cpp), "-o", as_operand(object)});
  return driver::run(command) == 0;
}

bool link(const CommandLine& line, const driver::Words& objects,
          const std::filesystem::path& program) {
  driver::Words command = driver::cxx_compiler();
  for (const std::string& object : objects) command.push_back(as_operand(object));
  driver::append(command, line.link_options);
  driver::append(command, driver::link_arguments());
  driver::append(command, {"-o", as_operand(program)});
  return driver::run(command) == 0;
}

}  // namespace talc

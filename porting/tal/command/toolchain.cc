#include "porting/tal/command/toolchain.h"

#include <set>
#include <sstream>
#include <string>

#include "porting/driver/installation.h"

namespace talc {

namespace {

// A name that begins with a dash would be an option.
std::string as_operand(const std::filesystem::path& path) {
  return std::filesystem::path(".") / path;
}

// Whether an assembler's .file directive names a header of the kit or of the C++ library.
bool names_header(const std::string& directive) {
  const bool is_kit =
      directive.find("/tal") != std::string::npos && directive.find(".h\"") != std::string::npos;
  return is_kit || directive.find("include/c++/") != std::string::npos;
}

// A debugger steps over a function that has no lines, so this leaves it only those of TAL.
std::string without_header_lines(const std::string& assembly) {
  std::istringstream lines(assembly);
  std::set<std::string> headers;
  std::string kept;
  char is_statement = '1';  // It holds from one .loc to the next, even if that one is dropped.
  for (std::string line; std::getline(lines, line);) {
    std::string directive;
    std::string file;
    if (line.starts_with("\t.file") || line.starts_with("\t.loc"))
      std::istringstream(line) >> directive >> file;
    if (directive == ".file" && names_header(line)) headers.insert(file);
    if (directive == ".loc") {
      line = line.substr(0, line.find_first_of("#/"));
      if (const auto at = line.find("is_stmt "); at != std::string::npos)
        is_statement = line[at + 8];
      if (headers.contains(file)) continue;
      (line += " is_stmt ") += is_statement;
    }
    (kept += line) += '\n';
  }
  return kept;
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
  std::filesystem::path source = cpp;
  if (line.debug && line.optimization == "-O0") {
    source.replace_extension(".s");
    driver::append(command, {"-S", as_operand(cpp), "-o", as_operand(source)});
    if (driver::run(command) != 0) return false;
    driver::write_file(source, without_header_lines(driver::read_file(source)));
    command = driver::cxx_compiler();
    // Clang warns that the files of #line have no checksums.
    driver::append(command, {"-gdwarf-5", "-Wa,--no-warn"});
  }
  driver::append(command, {"-c", as_operand(source), "-o", as_operand(object)});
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

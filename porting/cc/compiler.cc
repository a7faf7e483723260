#include "porting/cc/compiler.h"

#include <sstream>

#include "porting/cc/tokens.h"
#include "porting/driver/command.h"
#include "porting/driver/installation.h"

namespace cc {

namespace {

namespace fs = std::filesystem;

bool is_among(const fs::path& folder, const Words& folders) {
  return std::ranges::any_of(folders, [&](const std::string& each) {
    std::error_code absent;
    return fs::equivalent(folder, each, absent);
  });
}

Words installed_folders() {
  Words folders = {driver::prefix() / "include/nonstop-gthread-cc"};
  for (const fs::path& folder : driver::include_folders()) folders.push_back(folder);
  return folders;
}

}  // namespace

Words dialect_options(const CommandLine& line) {
  Words options = {"-D__TANDEM", "-D__INT32", "-D__XMEM", "-D_TNS_X_TARGET", "-D_TANDEM_ARCH_=3",
                   "-D_OSS_HOST", "-DGUARDIAN_ALL_NAMES",
                   // NonStop's programs lay structures over arrays of short.
                   "-fno-strict-aliasing"};
  const Words defined = line.values("-D");
  const auto is_defined = [&](const std::string& macro) {
    return std::ranges::any_of(
        defined, [&](const std::string& each) { return each.substr(0, each.find('=')) == macro; });
  };
  if (!is_defined("_OSS_TARGET")) {
    options.emplace_back("-D_GUARDIAN_TARGET");
  } else {
    // With _XOPEN_SOURCE alone, the C library would hide much that it offers by default.
    driver::append(options, {"-D_XOPEN_SOURCE=700", "-D_DEFAULT_SOURCE"});
  }
  for (const char* keyword : {"_far", "_near", "_baddr", "_waddr", "_procaddr", "_ptr32", "_ptr64",
                              "_lowmem", "_cspace", "_tal", "_resident"}) {
    options.push_back(std::string("-D") + keyword + '=');
  }
  // A second definition with another value would draw a warning.
  std::erase_if(options, [&](const std::string& option) {
    return is_defined(option.substr(2, option.find('=') - 2));
  });
  return options;
}

Words header_options() {
  Words options;
  for (const std::string& folder : installed_folders())
    driver::append(options, {"-isystem", folder});
  return options;
}

Compiler::Compiler(const CommandLine& line, bool is_cxx, const fs::path& scratch)
    : program(is_cxx ? driver::cxx_compiler() : driver::c_compiler()), command(program) {
  driver::append(command, dialect_options(line));
  driver::append(command, line.options());
  driver::append(command, header_options());

  Words question = command;
  driver::append(question, {"-w", "-E", "-v", "-x", is_cxx ? "c++" : "c", "/dev/null"});
  const int status = driver::run(question, {scratch / "answer.out", scratch / "answer.err"});

  const Words own = [&] {
    Words folders = line.values("-I");
    driver::append(folders, line.values("-iquote"));
    return folders;
  }();
  Words own_system = line.values("-isystem");
  driver::append(own_system, line.values("-idirafter"));

  // Each of the two lists starts with a line such as `#include <...> search starts here:`.
  std::istringstream answer(driver::read_file(scratch / "answer.err"));
  int list = 0;
  for (std::string text; std::getline(answer, text);) {
    is_clang |= text.find("clang version") != std::string::npos;
    if (const std::size_t at = text.find("error: ");
        status != 0 && list == 0 && at != std::string::npos) {
      throw driver::UsageError(text.substr(at + 7));
    }
    if (text.starts_with("#include ")) {
      ++list;
    } else if (list > 0 && !text.starts_with(' ')) {
      break;
    } else if (list > 0) {
      const fs::path folder = text.substr(1);
      const bool is_system = is_among(folder, own_system);
      const bool is_own =
          (is_system || is_among(folder, own)) && !is_among(folder, installed_folders());
      include_path.push_back({folder, list == 1, is_own, is_system});
    }
  }
  // Each step is given all the options, and Clang would name those that it has no use for.
  if (is_clang) {
    program.emplace_back("-Qunused-arguments");
    command.emplace_back("-Qunused-arguments");
  }
}

}  // namespace cc

// nonstop-cc: cc, for NonStop's dialect of C and C++.

#include <algorithm>
#include <filesystem>
#include <iostream>
#include <map>

#include "porting/cc/command_line.h"
#include "porting/cc/compiler.h"
#include "porting/cc/translation.h"
#include "porting/driver/command.h"
#include "porting/driver/installation.h"

namespace cc {

namespace {

namespace fs = std::filesystem;

constexpr std::string_view kHelp = R"(usage: nonstop-cc [OPTION...] FILE...

Compiles and links C and C++ in NonStop's dialect, with Guardian's headers and libraries.
It takes the options of cc, such as:

  -o FILE          Write the output to FILE
  -c, -S, -E       Stop before linking, before assembling, or after preprocessing
  -I DIR, -D NAME  Look for headers in DIR; define a macro
  -g, -O2, -Wall   Debug information, optimisation, warnings
  -MD, -MMD, -MM   Write rules for make
  --help           Print this
  --version        Print the version

NONSTOP_CC and NONSTOP_CXX name the system's compilers; by default they are cc and c++.
The exit status is 0, 1 if the input has errors, or 2 if the command has.
)";

void write_output(const std::string& file, const std::string& text) {
  if (!file.empty() && file != "-") return driver::write_file(file, text);
  if (!(std::cout << text << std::flush)) throw std::runtime_error("cannot write the output");
}

// Where -MD puts a source's rule.
std::string dependency_file(const CommandLine& line, const Argument& source) {
  if (!line.dependencies.file.empty()) return line.dependencies.file;
  fs::path file =
      line.output.empty() ? fs::path(source.words[0]).filename() : fs::path(line.output);
  return file.replace_extension(".d");
}

class Build {
 public:
  explicit Build(const CommandLine& line) : line_(line) {}

  bool run() {
    bool is_sound = true;
    for (const Argument& argument : line_.arguments) {
      if (argument.kind == Argument::kOption) {
        driver::append(arguments_, argument.words);
      } else if (argument.kind == Argument::kOtherFile) {
        driver::append(arguments_, {"-x", argument.language, argument.words[0]});
      } else if (!translate(argument)) {
        is_sound = false;
      }
    }
    if (!is_sound) return false;
    if (line_.dependencies.is_all_that_is_wanted) {
      write_output(line_.dependencies.file.empty() ? line_.output : line_.dependencies.file, text_);
    } else if (line_.only_preprocesses) {
      write_output(line_.output, text_);
    } else {
      return compile();
    }
    return true;
  }

 private:
  bool translate(const Argument& source) {
    // The compiler cannot see this for itself, since it may be given a copy.
    if (std::error_code absent; fs::equivalent(source.words[0], line_.output, absent) &&
                                fs::is_regular_file(line_.output)) {
      throw driver::UsageError("the output would overwrite the source " + source.words[0]);
    }
    const Compiler& compiler =
        compilers_.try_emplace(source.is_cxx(), line_, source.is_cxx(), scratch_.path())
            .first->second;
    Translation translation(line_, source, compiler, scratch_.path() / std::to_string(++sources_));
    if (!line_.dependencies.kind.empty()) {
      const auto rule = translation.dependencies();
      if (!rule) return false;
      if (line_.dependencies.is_all_that_is_wanted) {
        text_ += *rule;
        return true;
      }
      write_output(dependency_file(line_, source), *rule);
    }
    if (line_.only_preprocesses) {
      const auto text = translation.preprocessed();
      if (text) text_ += *text;
      return text.has_value();
    }
    const auto words = translation.arguments();
    if (words) driver::append(arguments_, *words);
    return words.has_value();
  }

  bool compile() {
    // The compiler for C++, if there is one, is last.
    Words command = compilers_.empty() ? driver::c_compiler() : compilers_.rbegin()->second.program;
    driver::append(command, dialect_options(line_));
    driver::append(command, arguments_);
    driver::append(command, header_options());
    driver::append(command, line_.stage);
    if (!line_.output.empty()) driver::append(command, {"-o", line_.output});
    // A shared library uses the Guardian of the program that loads it.
    if (line_.stage.empty() && !line_.has("-shared") && !line_.has("-r")) {
      driver::append(command, {"-x", "none"});
      // The C run-time, which takes the startup sequence before main. A library may hold main.
      driver::append(command, {"-Wl,--wrap=main,--undefined=main",
                               driver::prefix() / "lib/libnonstop-gthread-c-main.a"});
      driver::append(command, driver::link_arguments());
    }
    return driver::run(command) == 0;
  }

  const CommandLine& line_;
  driver::TemporaryFolder scratch_;
  std::map<bool, Compiler> compilers_;  // By whether it is for C++.
  int sources_ = 0;
  Words arguments_;
  std::string text_;  // Of -E or -M.
};

bool is_question(const Argument& option) {
  const std::string& word = option.words[0];
  return word == "-v" || word.starts_with("-dump") || word.starts_with("-print-") ||
         word.starts_with("--print-");
}

int run(const Words& words) {
  const CommandLine line = CommandLine::parse(words);
  if (std::ranges::any_of(line.arguments, [](const Argument& each) {
        return each.kind != Argument::kOption || each.words[0].starts_with("-l");
      })) {
    return Build(line).run() ? 0 : 1;
  }
  if (std::ranges::none_of(line.arguments, is_question)) throw driver::UsageError("no input files");
  Words command = driver::c_compiler();
  driver::append(command, words);
  return driver::run(command) == 0 ? 0 : 1;
}

}  // namespace

}  // namespace cc

int main(int argc, char** argv) {
  return driver::run_command("nonstop-cc", cc::kHelp, argc, argv, cc::run);
}

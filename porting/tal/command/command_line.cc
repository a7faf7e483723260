#include "porting/tal/command/command_line.h"

#include <getopt.h>

#include <array>
#include <map>

#include "porting/driver/command.h"

namespace talc {

const std::string_view kHelp = R"(usage: nonstop-tal [OPTION...] FILE... [-o OUT]

Compiles TAL, pTAL or EpTAL, and links it with Guardian and the thread package.
A FILE that is not an object or a library is source, whatever its name.

  --dialect tal|ptal|eptal  The language of the source; ptal by default
  -o OUT                    The output; by default a.out, FILE.o, or standard output
  -c                        Make an object, and do not link
  --emit-cpp                Write the C++, and do not compile it
  --no-lines                Leave #line out of that C++, to adopt it
  -I DIR                    Look in DIR too for the files of ?SOURCE
  --toggle NAME             Start with a toggle on, as ?SETTOG would
  -O0, -O2                  Optimisation; -O2 by default, and -O0 with -g
  -g                        Debug information for variables; lines always have it
  -MD, -MF FILE             Write a rule for make, to OUT's name with .d or to FILE
  -L DIR, -l NAME, -Wl,...  For the linker
  --system-dir DIR          Look in DIR for EXTDECS0, THREADS and the like
  --help, --version

NONSTOP_CXX names the system's C++ compiler; by default it is c++.
The exit status is 0, 1 if the input has errors, or 2 if the command has.
)";

namespace {

using driver::UsageError;

enum LongOption { kDialect = 256, kEmitCpp, kNoLines, kToggle, kSystemDir };

constexpr std::array<option, 6> kLongOptions = {
    {{"dialect", required_argument, nullptr, kDialect},
     {"emit-cpp", no_argument, nullptr, kEmitCpp},
     {"no-lines", no_argument, nullptr, kNoLines},
     {"toggle", required_argument, nullptr, kToggle},
     {"system-dir", required_argument, nullptr, kSystemDir},
     {}}};

Dialect dialect_named(const std::string& name) {
  static const std::map<std::string, Dialect> kDialects = {
      {"tal", Dialect::kTal}, {"ptal", Dialect::kPtal}, {"eptal", Dialect::kEptal}};
  if (!kDialects.contains(name))
    throw UsageError("there is no dialect '" + name + "'; choose tal, ptal or eptal");
  return kDialects.at(name);
}

void set_goal(CommandLine& line, CommandLine::Goal goal) {
  if (line.goal != CommandLine::Goal::kProgram && line.goal != goal)
    throw UsageError("give -c or --emit-cpp, not both");
  line.goal = goal;
}

}  // namespace

CommandLine parse_command_line(const driver::Words& arguments) {
  driver::Words words = {"nonstop-tal"};
  driver::append(words, arguments);
  std::vector<char*> argv;
  for (std::string& word : words) argv.push_back(word.data());
  const int argc = static_cast<int>(argv.size());
  argv.push_back(nullptr);

  CommandLine line;
  for (int code = 0; (code = getopt_long(argc, argv.data(), ":cgo:I:L:l:W:M:O::",
                                         kLongOptions.data(), nullptr)) != -1;) {
    const std::string value = optarg == nullptr ? "" : optarg;
    const std::string whole = std::string{'-', static_cast<char>(code)} + value;
    const auto unknown = [&](const std::string& option) {
      throw UsageError("unknown option " + option + "; see --help");
    };
    switch (code) {
      case kDialect:
        line.options.dialect = dialect_named(value);
        break;
      case kEmitCpp:
        set_goal(line, CommandLine::Goal::kCpp);
        break;
      case kNoLines:
        line.options.line_directives = false;
        break;
      case kToggle:
        line.options.toggles.push_back(value);
        break;
      case kSystemDir:
        line.options.system_folders.push_back(value);
        break;
      case 'c':
        set_goal(line, CommandLine::Goal::kObject);
        break;
      case 'g':
        line.debug = true;
        break;
      case 'o':
        line.output = value;
        break;
      case 'I':
        line.options.search_path.push_back(value);
        break;
      case 'O':
        if (value.size() > 1 || value.find_first_not_of("0123s") != std::string::npos)
          unknown(whole);
        line.optimization = whole;
        break;
      case 'W':
        if (!value.starts_with("l,")) unknown(whole);
        [[fallthrough]];
      case 'L':
      case 'l':
        line.link_options.push_back(whole);
        break;
      case 'M':
        if (value == "F" && optind == argc) throw UsageError("-MF needs a value");
        if (value != "D" && value != "MD" && value != "P" && !value.starts_with('F'))
          unknown(whole);
        if (value.starts_with('F'))
          line.dependency_file = value == "F" ? argv[optind++] : value.substr(1);
        line.writes_dependencies |= value != "P";
        break;
      case ':':
        throw UsageError(std::string(argv[optind - 1]) + " needs a value");
      default:
        unknown(optopt > 0 && optopt < kDialect ? std::string{'-', static_cast<char>(optopt)}
                                                : argv[optind - 1]);
    }
  }
  line.files.assign(argv.begin() + optind, argv.begin() + argc);
  if (line.files.empty()) throw UsageError("no file is given; see --help");
  const bool one_each = line.goal != CommandLine::Goal::kProgram && line.files.size() > 1;
  if (one_each && (!line.output.empty() || !line.dependency_file.empty() ||
                   line.goal == CommandLine::Goal::kCpp)) {
    throw UsageError(
        "with -c or --emit-cpp each file has its own output, so give one file at a time");
  }
  if (line.optimization.empty()) line.optimization = line.debug ? "-O0" : "-O2";
  return line;
}

}  // namespace talc

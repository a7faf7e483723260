#include "porting/guardian/processes/run/options.h"

#include <algorithm>
#include <filesystem>
#include <stdexcept>
#include <utility>

#include "porting/driver/command.h"
#include "porting/guardian/devices/defines.h"
#include "porting/guardian/devices/terminal.h"
#include "porting/guardian/utilities/file_name.h"

namespace guardian::run {

namespace {

using driver::UsageError;
using Setting = std::pair<std::string, std::string>;

FileName defaults() {
  const std::optional<FileName> subvolume = default_subvolume();
  if (!subvolume) throw std::runtime_error("GUARDIAN_VOLUME is not $VOLUME.SUBVOL");
  return *subvolume;
}

// With its volume, but no node: there is only one.
std::string full_name(const std::string& text) {
  const std::optional<FileName> name = parse_file_name(ascii::upshifted(text));
  if (!name) throw UsageError(text + " is not a Guardian file name");
  return resolved(*name, defaults()).text(FileName::kDevice);
}

void check_logical_name(const std::string& name, const std::string& option) {
  constexpr std::string_view kLetters = "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-^_";
  if (name.empty() || name.size() > kMaxLogicalName ||
      name.find_first_not_of(kLetters) != std::string::npos) {
    throw UsageError(option + " needs a name of 1 to 31 letters, digits, -, ^ or _, not '" + name +
                     "'");
  }
}

// A later setting of a name takes the place of an earlier one.
void set(std::vector<Setting>& settings, const std::string& option, const std::string& text) {
  const std::size_t equals = text.find('=', 1);
  if (equals == std::string::npos) throw UsageError(option + " needs NAME=VALUE, not " + text);
  const std::string name = ascii::upshifted(text.substr(0, equals));
  std::erase_if(settings, [&](const Setting& each) { return each.first == name; });
  settings.emplace_back(name, text.substr(equals + 1));
}

std::string params_of(const std::vector<Setting>& settings) {
  std::vector<Param> params;
  std::size_t bytes = 0;
  for (const auto& [name, value] : settings) {
    check_logical_name(name, "--param");
    if (value.size() > kMaxParamValue) {
      throw UsageError("the value of PARAM " + name + " is longer than 255 bytes");
    }
    bytes += params.emplace_back(Param{name, value}).size();
  }
  if (bytes > kMaxParamBytes) throw UsageError("the PARAMs take more than 1,024 bytes");
  return param_message(params);
}

// The name is LOGICAL, PROGRAM.LOGICAL or *.LOGICAL.
std::string assign_of(const Setting& setting) {
  const auto& [name, file] = setting;
  const std::size_t dot = name.find('.');
  const std::string program = dot == std::string::npos ? "" : name.substr(0, dot);
  if (dot != std::string::npos && program != "*") check_logical_name(program, "--assign");
  check_logical_name(name.substr(dot + 1), "--assign");
  return assign_message(program, name.substr(dot + 1), internal_name(full_name(file)));
}

std::string define_of(const Setting& setting) {
  const auto& [given, file] = setting;
  const std::string name = std::string(given.starts_with('=') ? "" : "=") + given;
  if (!parse_file_name(name)) throw UsageError(name + " cannot be the name of a DEFINE");
  if (file.starts_with('=') || file.find('\n') != std::string::npos) {
    throw UsageError("the DEFINE " + name + " must stand for a file");
  }
  const bool is_path = file.find('/') != std::string::npos;
  return name + '=' + (is_path ? std::filesystem::absolute(file).string() : full_name(file)) + '\n';
}

std::string standard_file(std::string file, const std::vector<Setting>& defines) {
  if (file.starts_with('=')) {
    const std::string name = ascii::upshifted(file);
    std::optional<std::string> found = find_define(name);
    for (const Setting& each : defines) {
      const std::string line = define_of(each);
      if (line.starts_with(name + '='))
        found = line.substr(name.size() + 1, line.size() - name.size() - 2);
    }
    if (!found) throw std::runtime_error("there is no DEFINE " + name);
    file = *found;
  }
  return is_guardian_name(file) ? full_name(file) : file;
}

// A Linux path takes the place of the home terminal, since a message has no room for it.
InternalName internal_standard_file(const std::string& file) {
  return internal_name(is_guardian_name(file) ? std::string_view(file) : kHomeTerminal);
}

}  // namespace

bool is_guardian_name(const std::string& file) {
  return file.starts_with('$') || file.starts_with('\\');
}

Options parse_options(const driver::Words& words) {
  Options options;
  std::vector<Setting> params;
  std::vector<Setting> assigns;
  std::vector<Setting> defines;
  auto word = words.begin();
  for (; word != words.end() && word->starts_with('-'); ++word) {
    if (*word == "--") {
      ++word;
      break;
    }
    const std::size_t equals = word->find('=');
    const std::string option = word->substr(0, equals);
    const auto value = [&] {
      if (equals != std::string::npos) return word->substr(equals + 1);
      if (++word == words.end() || word->empty()) throw UsageError(option + " needs a value");
      return *word;
    };
    if (option == "--name") {
      const std::string name = value();
      options.launch.name = bare_process_name(name).value_or("");
      if (options.launch.name.empty()) {
        throw UsageError("'" + name + "' is not a process name, such as '$ECHO' in quotes");
      }
    } else if (option == "--in" || option == "--out") {
      (option == "--in" ? options.in : options.out) = value();
    } else if (option == "--param" || option == "--assign" || option == "--define") {
      set(option == "--param" ? params : option == "--assign" ? assigns : defines, option, value());
    } else {
      throw UsageError("there is no option " + option);
    }
  }
  if (word == words.end()) throw UsageError("no program is named");
  options.launch.program = *word;
  options.launch.arguments.assign(word + 1, words.end());

  const std::string parameters = parameter_string(options.launch.arguments);
  if (parameters.size() > kMaxParameterString) {
    throw UsageError("the program's arguments are longer than 528 bytes");
  }
  for (const Setting& each : defines) options.defines += define_of(each);
  options.in = standard_file(options.in, defines);
  options.out = standard_file(options.out, defines);
  options.startup.message =
      startup_message(internal_name(full_name("F")), internal_standard_file(options.in),
                      internal_standard_file(options.out), parameters);
  for (const Setting& each : assigns) options.startup.assigns.push_back(assign_of(each));
  options.startup.params = params_of(params);
  return options;
}

}  // namespace guardian::run

// nonstop-tal: compiles and links TAL, as cc does C.

#include <filesystem>
#include <fstream>
#include <iostream>
#include <set>

#include "porting/driver/command.h"
#include "porting/driver/installation.h"
#include "porting/tal/command/command_line.h"
#include "porting/tal/command/toolchain.h"
#include "porting/tal/translate.h"

namespace talc {

namespace {

namespace fs = std::filesystem;
using Goal = CommandLine::Goal;

bool is_for_linker(const fs::path& file) {
  std::error_code ignored;
  if (!fs::is_regular_file(file, ignored)) return false;
  std::string start(8, '\0');
  std::ifstream(file, std::ios::binary).read(start.data(), std::ssize(start));
  return start.starts_with("\177ELF") || start == "!<arch>\n" || start == "!<thin>\n" ||
         (file.extension() == ".so" && start.starts_with("/*"));
}

std::string for_make(const std::string& path) {
  std::string escaped;
  for (const char c : path) {
    if (c == ' ' || c == '\t' || c == '#' || c == ':') escaped += '\\';
    escaped.append(c == '$' ? 2 : 1, c);
  }
  return escaped;
}

// Makes one output, and removes it again unless all goes well.
class Build {
 public:
  Build(const CommandLine& line, driver::Words files)
      : line_(line), files_(std::move(files)), output_(line.output) {
    if (output_.empty() && line.goal == Goal::kProgram) output_ = "a.out";
    if (output_.empty() && line.goal == Goal::kObject) output_ = fs::path(files_[0]).stem() += ".o";
    if (output_ == "-" && line.goal == Goal::kCpp) output_.clear();
  }
  Build(const Build&) = delete;
  Build& operator=(const Build&) = delete;

  ~Build() {
    std::error_code ignored;
    if (!keeps_output_ && fs::is_regular_file(fs::symlink_status(output_, ignored)))
      fs::remove(output_, ignored);
  }

  bool run() {
    refuse_to_overwrite(files_);
    bool is_sound = true;
    for (const std::string& file : files_) {
      if (is_for_linker(file)) {
        if (line_.goal != Goal::kProgram)
          throw driver::UsageError(file + " is not source, and there is no link");
        objects_.push_back(file);
        continue;
      }
      const Translation& unit = units_.emplace_back(translate(file, line_.options, std::cerr));
      refuse_to_overwrite(unit.files);
      is_sound &= unit.is_sound;
      keeps_output_ |= unit.is_sound && unit.checks_only;
    }
    if (!is_sound || keeps_output_) return is_sound;
    if (!produce()) return false;
    if (line_.writes_dependencies) write_dependencies();
    keeps_output_ = true;
    return true;
  }

 private:
  void refuse_to_overwrite(const driver::Words& inputs) {
    for (const std::string& input : inputs) {
      std::error_code ignored;
      if (!fs::equivalent(input, output_, ignored) || !fs::is_regular_file(input)) continue;
      keeps_output_ = true;
      throw driver::UsageError("the output " + output_.string() + " would overwrite the input " +
                               input);
    }
  }

  bool produce() {
    if (line_.goal == Goal::kCpp) {
      if (!output_.empty()) driver::write_file(output_, units_[0].cpp);
      if (output_.empty() && !(std::cout << units_[0].cpp << std::flush))
        throw std::runtime_error("cannot write the output");
      return true;
    }
    if (line_.goal == Goal::kProgram && !can_link()) return false;
    const driver::TemporaryFolder folder;
    driver::Words objects;
    for (const Translation& unit : units_) {
      const fs::path cpp = folder.path() / (std::to_string(objects.size()) + ".cc");
      objects.push_back(line_.goal == Goal::kObject ? output_
                                                    : fs::path(cpp).replace_extension(".o"));
      driver::write_file(cpp, unit.cpp);
      if (!compile(line_, cpp, objects.back())) return false;
    }
    driver::append(objects, objects_);
    return line_.goal == Goal::kObject || link(line_, objects, output_);
  }

  // What the linker would find, but in TAL's terms.
  [[nodiscard]] bool can_link() const {
    std::set<std::string> defined;
    std::map<std::string, long> lengths;
    std::string errors;
    bool has_main = false;
    for (const Translation& unit : units_) {
      has_main |= unit.has_main;
      for (const auto& [name, error] : unit.defines)
        errors += defined.insert(name).second ? "" : error;
      for (const auto& [name, block] : unit.blocks)
        errors +=
            lengths.try_emplace(name, block.first).first->second == block.first ? "" : block.second;
    }
    const bool is_whole = objects_.empty() && line_.link_options.empty();
    for (const Translation& unit : units_) {
      for (const auto& [name, error] : unit.needs)
        errors += is_whole && !defined.contains(name) ? error : "";
    }
    std::cerr << errors;
    if (is_whole && !has_main)
      throw std::runtime_error("no procedure is MAIN; to compile without linking, give -c");
    return errors.empty();
  }

  // Each sourced file is a target too, so that removing it does not stop make.
  void write_dependencies() const {
    const fs::path target = output_.empty() ? fs::path(files_[0]).stem() += ".cc" : output_;
    std::string rule = for_make(target) + ':';
    std::string empty_rules;
    for (const Translation& unit : units_) {
      for (const std::string& file : unit.files) {
        rule += " \\\n  " + for_make(file);
        if (&file != unit.files.data()) empty_rules += for_make(file) + ":\n";
      }
    }
    driver::write_file(line_.dependency_file.empty() ? fs::path(target).replace_extension(".d")
                                                     : fs::path(line_.dependency_file),
                       rule + '\n' + empty_rules);
  }

  const CommandLine& line_;
  driver::Words files_;
  fs::path output_;  // Empty for standard output.
  bool keeps_output_ = false;
  std::vector<Translation> units_;
  driver::Words objects_;
};

int build(const driver::Words& arguments) {
  CommandLine line = parse_command_line(arguments);
  line.options.system_folders.push_back(driver::prefix() / "share/nonstop-gthread/tal");
  if (line.goal == Goal::kProgram) return Build(line, line.files).run() ? 0 : 1;
  bool is_sound = true;
  for (const std::string& file : line.files) is_sound &= Build(line, {file}).run();
  return is_sound ? 0 : 1;
}

}  // namespace

}  // namespace talc

int main(int argc, char** argv) {
  return driver::run_command("nonstop-tal", talc::kHelp, argc, argv, talc::build);
}

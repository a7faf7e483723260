#include "porting/pathway/definition/definition.h"

#include <algorithm>
#include <sstream>

#include "porting/commands/reader.h"
#include "porting/guardian/processes/startup_messages.h"
#include "porting/guardian/protocol/ascii.h"

namespace pathway {

using commands::Command;
using commands::Error;

const Attribute& Definition::read_attribute(Command& command) const {
  for (const Attribute& attribute : attributes_) {
    if (command.accept(attribute.name)) return attribute;
  }
  const bool is_server = attributes_.data() == server_attributes().data();
  command.fail_expecting(is_server ? "an attribute of SERVER" : "an attribute of PATHWAY");
}

void Definition::read_one(Command& command, const Finder& like) {
  if (like && command.accept("LIKE")) {
    *this = like(read_class_name(command));
    settings_.erase("PROCESS");  // Two classes cannot have the same processes.
    return;
  }
  const Attribute& attribute = read_attribute(command);
  std::vector<Setting>& settings = settings_[attribute.name];
  do {
    Setting setting = attribute.read(command);
    const auto earlier = std::ranges::find(settings, setting.key, &Setting::key);
    (earlier != settings.end() ? *earlier : settings.emplace_back()) = std::move(setting);
  } while (attribute.is_list && command.accept(","));
}

void Definition::read(Command& command, const Finder& like) {
  Definition changed = *this;
  do {
    const bool is_enclosed = command.accept("(");
    changed.read_one(command, like);
    if (is_enclosed) command.expect(")");
  } while (command.accept(","));
  command.expect_end();
  *this = std::move(changed);
}

void Definition::reset(Command& command) {
  if (command.at_end()) return settings_.clear();
  auto left = settings_;
  do {
    std::vector<Setting>& settings = left[read_attribute(command).name];
    const std::string key =
        command.at_end() || command.next_is(",") ? "" : command.keyword("a name");
    std::erase_if(settings, [&](const Setting& each) {
      return key.empty() || guardian::ascii::upshifted(each.key) == key;
    });
  } while (command.accept(","));
  command.expect_end();
  settings_ = std::move(left);
}

void Definition::check_server() const {
  constexpr std::size_t kMaxParams = 120;
  constexpr std::size_t kMaxText = 60000;  // It must stay one command.
  if (word("PROGRAM").empty()) throw Error("a server class needs a PROGRAM");
  if (number("NUMSTATIC") > number("MAXSERVERS")) throw Error("NUMSTATIC is more than MAXSERVERS");
  if (number("MAXLINKS") != 0 && number("LINKDEPTH") > number("MAXLINKS")) {
    throw Error("LINKDEPTH is more than MAXLINKS");
  }
  const std::vector<Setting> params = all("PARAM");
  std::size_t bytes = 0;
  for (const Setting& each : params) bytes += guardian::Param{each.key, each.words[0]}.size();
  if (params.size() > kMaxParams) throw Error("there are more than 120 PARAMs");
  if (bytes > guardian::kMaxParamBytes) throw Error("the PARAMs take more than 1,024 bytes");
  if (text().size() > kMaxText) throw Error("the attributes take more than 60,000 bytes");
  const bool is_oss = word("PROCESSTYPE") == "OSS";
  for (const std::string name : {"ASSIGN", "IN", "OUT", "PARAM", "STARTUP"}) {
    if (is_oss && !all(name).empty()) throw Error(name + " is not for PROCESSTYPE OSS");
  }
  if (!is_oss && !all("ARGLIST").empty()) throw Error("ARGLIST needs PROCESSTYPE OSS");
}

std::string Definition::text() const {
  std::string text;
  for (const auto& [name, settings] : settings_) {
    for (const Setting& each : settings) {
      text.append(text.empty() ? "(" : ", (").append(name).append(" ").append(each.text) += ')';
    }
  }
  return text;
}

std::vector<std::vector<std::string>> Definition::rows() const {
  std::vector<std::vector<std::string>> rows;
  for (const Attribute& attribute : attributes_) {
    for (const Setting& each : all(attribute.name)) {
      rows.push_back({std::string(attribute.name), each.text});
    }
  }
  return rows;
}

std::vector<Setting> Definition::all(std::string_view name) const {
  const auto found = settings_.find(name);
  if (found != settings_.end() && !found->second.empty()) return found->second;
  const Attribute& attribute = *std::ranges::find(attributes_, name, &Attribute::name);
  if (attribute.usual.empty()) return {};
  Command usual = command_of(std::string(attribute.usual));
  return {attribute.read(usual)};
}

std::optional<int> Definition::number(std::string_view name) const {
  const std::vector<Setting> settings = all(name);
  return settings.empty() ? std::nullopt : std::optional(settings[0].numbers.at(0));
}

std::string Definition::word(std::string_view name) const {
  const std::vector<Setting> settings = all(name);
  return settings.empty() ? std::string() : settings[0].words.at(0);
}

Command command_of(const std::string& text) {
  std::istringstream input(text);
  std::optional<Command> command = commands::Reader(input, commands::Comments::kPathcom).next();
  if (!command) throw Error("there is no command");
  return *std::move(command);
}

}  // namespace pathway

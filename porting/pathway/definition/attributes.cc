#include "porting/pathway/definition/attributes.h"

#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "porting/commands/interpreter.h"
#include "porting/guardian/devices/volumes.h"
#include "porting/guardian/processes/creation.h"
#include "porting/guardian/processes/startup_messages.h"
#include "porting/guardian/utilities/file_name.h"
#include "porting/pathway/protocol.h"

namespace pathway {

namespace {

using commands::Command;
using commands::Error;
using commands::quote;
using guardian::FileName;
using guardian::ascii::upshifted;

// ---- Names ----

std::string guardian_name(const std::string& text) {
  const std::optional<FileName> name = guardian::parse_file_name(upshifted(text));
  if (!name || name->kind != FileName::kName) {
    throw Error(quote(text) + " is not a Guardian file name");
  }
  return resolved(*name, commands::default_subvolume()).text(FileName::kDevice);
}

std::string full_path(const std::string& text) {
  if (text.empty()) throw Error("a Linux path cannot be empty");
  std::string path = std::filesystem::absolute(text.starts_with("./") ? text.substr(2) : text);
  if (path.find_first_of("\r\n") != std::string::npos)
    throw Error(quote(path) + " is not one line");
  return path;
}

// A Linux path if it has a /, and else a Guardian name. A DEFINE stands for either.
std::string file_name(const std::string& text) {
  const std::string file = commands::resolve_define(text);
  return file.find('/') != std::string::npos ? full_path(file) : guardian_name(file);
}

std::string logical_name(const std::string& name) {
  constexpr std::string_view kLetters = "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-^_";
  if (name.empty() || name.size() > guardian::kMaxLogicalName ||
      name.find_first_not_of(kLetters) != std::string::npos) {
    throw Error(quote(name) + " is not a name of 1 to 31 letters, digits, -, ^ or _");
  }
  return name;
}

// ---- Plain values ----

Setting of_word(const std::string& word) { return {spelled(word), {word}}; }

template <int Least, int Most>
Setting number(Command& command) {
  const auto value = static_cast<int>(command.number("a number", Least, Most));
  return {std::to_string(value), {}, {value}};
}

Setting delay(Command& command) {
  const auto seconds = static_cast<int>(read_time(command).count());
  const bool is_minutes = seconds != 0 && seconds % 60 == 0;
  return {std::to_string(is_minutes ? seconds / 60 : seconds) + (is_minutes ? " MINS" : " SECS"),
          {},
          {seconds}};
}

Setting time_limit(Command& command) {
  Setting limit = delay(command);
  if (limit.numbers[0] == 0) throw Error("TIMEOUT must be at least 1 SECS");
  return limit;
}

Setting either(Command& command, const std::string& first, const std::string& second) {
  if (command.accept(first)) return of_word(first);
  if (!command.accept(second)) command.fail_expecting(first + " or " + second);
  return of_word(second);
}

Setting on_or_off(Command& command) { return either(command, "ON", "OFF"); }
Setting process_type(Command& command) { return either(command, "GUARDIAN", "OSS"); }
Setting text(Command& command) { return of_word(command.text("a name or a string")); }
Setting file(Command& command) { return of_word(file_name(command.text("a file name"))); }
Setting path(Command& command) { return of_word(full_path(command.text("a Linux path"))); }

// A bare name is Guardian's, unless only the working folder has such a file.
Setting program(Command& command) {
  const std::string name = command.text("a program file");
  const std::optional<guardian::DiskName> disk_name = guardian::resolve_disk_name(name);
  const bool is_guardians = disk_name && access(path_of(*disk_name).c_str(), F_OK) == 0;
  return of_word(!is_guardians && access(name.c_str(), F_OK) == 0 ? full_path(name)
                                                                  : file_name(name));
}

Setting volume(Command& command) {
  const std::string text = command.keyword("a subvolume");
  std::optional<FileName> name = guardian::parse_subvolume(text);
  if (name && name->kind == FileName::kName) {
    for (const int level : {FileName::kDevice, FileName::kSubvolume}) {
      if ((*name)[level].empty()) (*name)[level] = commands::default_subvolume()[level];
    }
    const std::string whole = name->text(FileName::kDevice);
    if (guardian::parse_disk_name(whole + ".F")) return of_word(whole);
  }
  throw Error(quote(text) + " is not a volume or a subvolume");
}

Setting startup(Command& command) {
  Setting setting = text(command);
  if (setting.words[0].size() > guardian::kMaxParameterString) {
    throw Error("STARTUP is longer than 528 bytes");
  }
  return setting;
}

// A name, or two numbers.
Setting owner(Command& command) {
  std::string id = spelled(command.text("a user"));
  const commands::Token* second = command.next_is(",") ? command.peek(1) : nullptr;
  if (second != nullptr && !second->text.empty() && guardian::ascii::is_digit(second->text[0])) {
    command.expect(",");
    id.append(",").append(std::to_string(command.number("a user's number", 0, 255)));
  }
  return {id};
}

Setting cpus(Command& command) {
  std::string list;
  command.one_or_list([&] {
    const std::string each = command.keyword("a CPU");
    if (each.find_first_not_of("0123456789:") != std::string::npos) {
      throw Error(quote(each) + " is not a CPU, or a pair such as 0:1");
    }
    list.append(list.empty() ? "(" : ", ").append(each);
  });
  return {list + ')'};
}

// ---- Values with commas of their own ----

Setting param(Command& command) {
  const std::string name = logical_name(command.keyword("the name of a PARAM"));
  const std::string value = command.text("the value of PARAM " + name);
  if (value.size() > guardian::kMaxParamValue) {
    throw Error("the value of PARAM " + name + " is longer than 255 bytes");
  }
  return {name + ' ' + spelled(value), {value}, {}, name};
}

// NAME=VALUE, in which the value or the whole may be a string.
Setting variable(Command& command) {
  std::string whole = command.text("NAME=VALUE");
  const commands::Token* next = command.peek();
  if (whole.ends_with('=') && next != nullptr && next->kind == commands::Token::kString) {
    whole += command.text("a value");
  }
  const std::size_t equals = whole.find('=');
  if (equals == 0 || equals == std::string::npos) throw Error(quote(whole) + " is not NAME=VALUE");
  return {spelled(whole), {whole}, {}, whole.substr(0, equals)};
}

Setting arguments(Command& command) {
  Setting list;
  do {
    list.words.push_back(command.text("an argument"));
    list.text.append(list.text.empty() ? "" : ", ").append(spelled(list.words.back()));
  } while (command.accept(","));
  return list;
}

// Takes ", KEYWORD" if that is next.
bool accept_spec(Command& command, std::string_view keyword) {
  return command.next_is(keyword, 1) && command.accept(",") && command.accept(keyword);
}

bool read_assign_spec(Command& command, Setting& assign) {
  enum Field { kPrimary, kSecondary, kCode, kExclusion, kAccess, kRecord, kBlock };
  constexpr struct {
    std::string_view keyword;
    Field field;
    int value;
  } kSpecs[] = {{"EXT", kPrimary, kNotGiven}, {"CODE", kCode, kNotGiven},
                {"REC", kRecord, kNotGiven},  {"BLOCK", kBlock, kNotGiven},
                {"SHARED", kExclusion, 0},    {"EXCLUSIVE", kExclusion, 1},
                {"PROTECTED", kExclusion, 3}, {"I-O", kAccess, 0},
                {"INPUT", kAccess, 1},        {"OUTPUT", kAccess, 2}};
  for (const auto& spec : kSpecs) {
    if (!accept_spec(command, spec.keyword)) continue;
    assign.text.append(", ").append(spec.keyword);
    const auto read_number = [&](Field field, const char* before) {
      assign.numbers[field] = static_cast<int>(command.number("a number", 0, UINT16_MAX));
      assign.text.append(before).append(std::to_string(assign.numbers[field]));
    };
    if (spec.value != kNotGiven) {
      assign.numbers[spec.field] = spec.value;
    } else if (spec.field == kPrimary && command.accept("(")) {
      read_number(kPrimary, " (");
      if (command.accept(",")) read_number(kSecondary, ", ");
      command.expect(")");
      assign.text += ')';
    } else {
      read_number(spec.field, " ");
    }
    return true;
  }
  return false;
}

// Its words are the program's name, which may be empty, the logical name and the file.
Setting assign(Command& command) {
  constexpr int kFields = 7;
  const std::string name = command.keyword("the name of an ASSIGN");
  const std::size_t dot = name.find('.');
  const std::string unit = dot == std::string::npos ? "" : name.substr(0, dot);
  if (dot != std::string::npos && unit != "*") logical_name(unit);
  const std::string logical = logical_name(name.substr(dot + 1));
  command.expect(",");
  const std::string file = guardian_name(command.text("a file name"));
  Setting setting{name + ", " + file, {unit, logical, file}, std::vector(kFields, kNotGiven), name};
  while (read_assign_spec(command, setting)) {
  }
  return setting;
}

Setting define(Command& command) {
  const std::string name = command.keyword("the name of a DEFINE");
  if (!name.starts_with('=') || !guardian::parse_file_name(name)) {
    throw Error(quote(name) + " is not the name of a DEFINE, such as =ORDERS");
  }
  if (accept_spec(command, "CLASS") && !command.accept("MAP")) {
    command.fail_expecting("MAP, the only class of DEFINE here");
  }
  command.expect(",");
  command.expect("FILE");
  const std::string file = file_name(command.text("a file name"));
  return {name + ", CLASS MAP, FILE " + spelled(file), {file}, {}, name};
}

// Its word, if it has one, is its own STARTUP.
Setting process(Command& command) {
  const std::string given = command.keyword("a process name");
  const std::optional<std::string> name = guardian::bare_process_name(given);
  if (!name) throw Error(quote(given) + " is not a process name, such as $SRV1");
  Setting setting{*name, {}, {}, *name};
  if (!command.next_is("(")) return setting;
  constexpr Attribute kOwn[] = {{"CPUS", cpus},
                                {"DEBUG", on_or_off},
                                {"HOMETERM", text},
                                {"PRI", number<1, 199>},
                                {"STARTUP", startup}};
  const char* before = " (";
  command.one_or_list([&] {
    const Attribute* own = std::ranges::find_if(
        kOwn, [&](const Attribute& each) { return command.accept(each.name); });
    if (own == std::end(kOwn)) command.fail_expecting("CPUS, DEBUG, HOMETERM, PRI or STARTUP");
    const Setting value = own->read(command);
    if (own->read == startup) setting.words = value.words;
    setting.text.append(std::exchange(before, ", ")).append(own->name).append(" ") += value.text;
  });
  setting.text += ')';
  return setting;
}

constexpr Attribute kServer[] = {
    {"PROCESSTYPE", process_type, "GUARDIAN"},
    {"ARGLIST", arguments},
    {"ASSIGN", assign},
    {"AUTORESTART", number<0, 32767>, "0"},
    {"CPUS", cpus},
    {"CREATEDELAY", delay, "1 MINS"},
    {"CWD", path},
    {"DEBUG", on_or_off},
    {"DEFINE", define},
    {"DELETEDELAY", delay, "10 MINS"},
    {"ENV", variable, "", true},
    {"HIGHPIN", on_or_off},
    {"HOMETERM", text},
    {"IN", file},
    {"LINKDEPTH", number<1, 255>, "1"},
    {"MAXLINKS", number<0, 4095>, "0"},
    {"MAXSERVERS", number<0, 4095>, "1"},
    {"NUMSTATIC", number<0, 4095>, "0"},
    {"OUT", file},
    {"OWNER", owner},
    {"PARAM", param, "", true},
    {"PRI", number<1, 199>},
    {"PROCESS", process},
    {"PROGRAM", program},
    {"SECURITY", text},
    {"STARTUP", startup},
    {"STDERR", path},
    {"STDIN", path},
    {"STDOUT", path},
    {"TIMEOUT", time_limit},
    {"TMF", on_or_off, "OFF"},
    {"VOLUME", volume},
};

constexpr auto kLimit = number<0, 32767>;

constexpr Attribute kPathway[] = {
    {"MAXASSIGNS", kLimit},
    {"MAXDEFINES", kLimit},
    {"MAXEXTERNALTCPS", kLimit},
    {"MAXLINKMONS", kLimit},
    {"MAXPARAMS", kLimit},
    {"MAXPATHCOMS", kLimit},
    {"MAXPROGRAMS", kLimit},
    {"MAXSERVERCLASSES", number<0, 4095>, "4095"},
    {"MAXSERVERPROCESSES", kLimit},
    {"MAXSPI", kLimit},
    {"MAXSTARTUPS", kLimit},
    {"MAXTCPS", kLimit},
    {"MAXTELLQUEUE", kLimit},
    {"MAXTELLS", kLimit},
    {"MAXTERMS", kLimit},
    {"MAXTMFRESTARTS", number<-1, 32767>},
    {"NODEINDEPENDENT", on_or_off},
    {"OWNER", owner},
    {"SECURITY", text},
};

}  // namespace

std::span<const Attribute> server_attributes() { return kServer; }
std::span<const Attribute> pathway_attributes() { return kPathway; }

std::chrono::seconds read_time(Command& command) {
  constexpr struct {
    std::string_view name;
    int seconds;
    int most;
  } kUnits[] = {{"SECS", 1, 16383}, {"MINS", 60, 1092}, {"HRS", 3600, 18}};
  for (const auto& unit : kUnits) {
    if (!command.next_is(unit.name, 1)) continue;
    const std::int64_t count = command.number("a number", 0, unit.most);
    command.expect(unit.name);
    return std::chrono::seconds(count * unit.seconds);
  }
  command.fail_expecting("a time: n SECS, n MINS or n HRS");
}

std::string read_class_name(Command& command) {
  std::string name = command.keyword("the name of a server class");
  if (is_class_name(name)) return name;
  throw Error(quote(name) + " is not a server class's name: a letter, and then up to 14 letters, " +
              "digits and hyphens");
}

std::string spelled(std::string_view text) {
  const auto is_plain = [](char c) {
    return guardian::ascii::is_alphanumeric(c) ||
           std::string_view("$#%*+-./:=\\^_").find(c) != std::string_view::npos;
  };
  if (!text.empty() && std::ranges::all_of(text, is_plain)) return std::string(text);
  std::string string = "\"";
  for (const char c : text) string.append(c == '"' ? 2 : 1, c);
  return string + '"';
}

}  // namespace pathway

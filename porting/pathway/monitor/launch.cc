#include "porting/pathway/monitor/launch.h"

#include <fcntl.h>
#include <guardian/startup.h>

#include <cerrno>
#include <csignal>
#include <cstring>
#include <system_error>

#include "porting/guardian/devices/defines.h"
#include "porting/guardian/devices/terminal.h"
#include "porting/guardian/processes/standard_files.h"

namespace pathway {

namespace {

using guardian::Descriptor;

bool is_path(const std::string& file) { return file.starts_with('/'); }

Descriptor require(Descriptor opened, const std::string& file) {
  if (!opened) throw std::system_error(errno, std::generic_category(), "cannot open " + file);
  return opened;
}

// No descriptor if the process is to have the monitor's, or to open the file for itself.
Descriptor open_standard_file(int fd, const std::string& file) {
  if (is_path(file)) {
    // A FIFO that has no other end must not stop the monitor.
    const int flags = fd == STDIN_FILENO ? O_RDONLY : O_WRONLY | O_CREAT | O_APPEND;
    Descriptor opened =
        require(Descriptor(open(file.c_str(), flags | O_CLOEXEC | O_NONBLOCK, 0666)), file);
    fcntl(opened.get(), F_SETFL, flags);
    return opened;
  }
  const std::optional<guardian::DiskName> name = guardian::parse_disk_name(file);
  return name ? require(guardian::open_standard_file(fd, *name), file) : Descriptor();
}

std::vector<std::string> variables_of(const Definition& definition) {
  std::vector<std::string> variables;
  for (const Setting& each : definition.all("ENV")) variables.push_back(each.words[0]);
  if (const std::string volume = definition.word("VOLUME"); !volume.empty()) {
    variables.push_back("GUARDIAN_VOLUME=" + volume);
  }
  const char* inherited = guardian::environment(guardian::kDefinesVariable);
  std::string defines = inherited != nullptr ? inherited : "";
  for (const Setting& each : definition.all("DEFINE")) {
    defines += '\n' + each.key + '=' + each.words[0];
  }
  if (!defines.empty()) variables.push_back(guardian::kDefinesVariable + ('=' + defines));
  return variables;
}

std::string assign_message(const Setting& assign) {
  assign_msg_type message{};
  guardian::assign_message(assign.words[0], assign.words[1],
                           guardian::internal_name(assign.words[2]))
      .copy(reinterpret_cast<char*>(&message), sizeof(message));
  short assign_msg_type::* const fields[] = {
      &assign_msg_type::primary_extent, &assign_msg_type::secondary_extent,
      &assign_msg_type::file_code,      &assign_msg_type::exclusion_spec,
      &assign_msg_type::access_spec,    &assign_msg_type::record_size,
      &assign_msg_type::block_size};
  for (std::size_t i = 0; i < std::size(fields); ++i) {
    if (assign.numbers[i] == kNotGiven) continue;
    message.*fields[i] = static_cast<short>(assign.numbers[i]);
    message.field_mask |= 0x40000000U >> i;
  }
  return std::string(guardian::bytes_of(message));
}

// A Linux path takes the place of the home terminal, since a message has no room for it.
guardian::InternalName internal_standard_file(const std::string& file) {
  return guardian::internal_name(file.empty() || is_path(file) ? guardian::kHomeTerminal
                                                               : std::string_view(file));
}

}  // namespace

guardian::Creation launch_server(guardian::Process& process, const Definition& definition,
                                 std::size_t index) {
  const auto file = [&](int fd, std::string_view name, std::string_view oss_name) {
    const std::string given = definition.word(name);
    return open_standard_file(fd, given.empty() ? definition.word(oss_name) : given);
  };
  const Descriptor in = file(STDIN_FILENO, "IN", "STDIN");
  const Descriptor out = file(STDOUT_FILENO, "OUT", "STDOUT");
  const Descriptor errors = open_standard_file(STDERR_FILENO, definition.word("STDERR"));
  Descriptor folder;
  if (const std::string path = definition.word("CWD"); !path.empty()) {
    folder = require(Descriptor(open(path.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC)), path);
  }
  guardian::Launch launch{.program = definition.word("PROGRAM"),
                          .letters_to_choose = 4,
                          .dies_with_creator = true,
                          .variables = variables_of(definition),
                          .folder = folder.get(),
                          .standard_files = {in.get(), out.get(), errors.get()}};
  for (const Setting& each : definition.all("ARGLIST")) launch.arguments = each.words;
  if (const std::vector<Setting> names = definition.all("PROCESS"); index < names.size()) {
    launch.name = names[index].key;
  }
  guardian::Creation creation = create_process(process, launch);
  if (!creation.outcome) return creation;
  throw commands::Error("cannot run " + launch.program + ": " + text_of(creation.outcome, launch));
}

std::optional<guardian::Startup> startup_of(const Definition& definition, std::size_t index) {
  if (definition.word("PROCESSTYPE") == "OSS") return std::nullopt;
  const std::vector<Setting> processes = definition.all("PROCESS");
  const bool has_own = index < processes.size() && !processes[index].words.empty();
  guardian::Startup startup{guardian::startup_message(
      guardian::internal_name(definition.word("VOLUME") + ".F"),
      internal_standard_file(definition.word("IN")), internal_standard_file(definition.word("OUT")),
      has_own ? processes[index].words[0] : definition.word("STARTUP"))};
  for (const Setting& each : definition.all("ASSIGN")) {
    startup.assigns.push_back(assign_message(each));
  }
  const std::vector<Setting> settings = definition.all("PARAM");
  std::vector<guardian::Param> params;
  params.reserve(settings.size());
  for (const Setting& each : settings) params.push_back({each.key, each.words[0]});
  startup.params = guardian::param_message(params);
  return startup;
}

Ending ending_of(std::string_view message) {
  zsys_ddl_smsg_procdeath_def death{};
  message.copy(reinterpret_cast<char*>(&death), sizeof(death));
  const bool abended = (death.z_flags & ZSYS_MSK_PDEATH_ABENDED) != 0;
  const int code = death.z_completion_code;
  const int signal = death.u_z_termination_code.z_termination_code;
  std::string cause = abended ? "abended" : "stopped";
  if (const std::uint64_t killer = guardian::sequence_in(death.z_killer)) {
    cause = "stopped by process " + std::to_string(guardian::pid_in(killer));
  } else if (abended && signal > 0 && signal < NSIG &&
             (code == ZSYS_VAL_PROCDEATH_TRAP || code == ZSYS_VAL_PROCDEATH_SIGNAL)) {
    cause = "ended by signal " + std::to_string(signal) + " (" + strsignal(signal) + ')';
  } else if (code != 0) {
    cause += " with completion code " + std::to_string(code);
  }
  if (death.z_termtext_len > 0) {
    cause.append(": ") += commands::quote(
        {death.u_z_data.z_termtext, static_cast<std::size_t>(death.z_termtext_len)});
  }
  return {guardian::sequence_in(death.z_phandle), abended || code != 0, cause};
}

}  // namespace pathway

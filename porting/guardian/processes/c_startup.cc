#include "porting/guardian/processes/c_startup.h"

#include <guardian/startup.h>
#include <unistd.h>

#include <bit>
#include <cerrno>
#include <cstdlib>
#include <cstring>

#include "porting/guardian/devices/terminal.h"
#include "porting/guardian/devices/volumes.h"
#include "porting/guardian/messaging/birth.h"
#include "porting/guardian/processes/standard_files.h"
#include "porting/guardian/processes/startup.h"
#include "porting/guardian/processes/stop.h"

namespace guardian {

namespace {

[[noreturn]] void fail(std::string_view problem) {
  abend(std::string(program_invocation_short_name).append(": ").append(problem));
}

// A blank name, as a server's often is, means the home terminal.
std::string name_in(const Guardian_Internal_Name_& field) {
  const bool is_blank = field.whole[0] == ' ' || field.whole[0] == '\0';
  return is_blank ? std::string(kHomeTerminal) : external_name(std::bit_cast<InternalName>(field));
}

// Only a disk file can take the place of a descriptor.
void redirect(int fd, const std::string& name) {
  const std::optional<DiskName> file = parse_disk_name(name);
  if (!file || file->volume.empty()) return;
  const Descriptor opened = open_standard_file(fd, *file);
  if (!opened || dup2(opened.get(), fd) < 0) {
    fail(std::string("cannot open ").append(name).append(": ").append(std::strerror(errno)));
  }
}

void set_defaults(const std::string& volume, const std::string& in, const std::string& out) {
  const auto set = [](const char* name, std::string_view value) {
    if (own_birth() != nullptr || std::getenv(name) == nullptr) set_from_startup(name, value);
  };
  set("DEFAULTS", volume);
  set("STDIN", in);
  set("STDOUT", out);
  set("STDERR", kHomeTerminal);
}

char** start(int argc, char** argv) {
  if (own_birth() == nullptr) {
    const std::optional<DiskName> defaults = resolve_disk_name("F");
    const std::string terminal(kHomeTerminal);
    if (defaults) set_defaults(defaults->volume + '.' + defaults->subvolume, terminal, terminal);
    return argv;
  }
  report_exit_codes();
  const OwnStartup& startup = own_startup();
  if (!startup.problem.empty()) fail(startup.problem);
  startup_msg_type message{};
  startup.message.copy(reinterpret_cast<char*>(&message), sizeof(message));
  InternalName defaults = internal_name("");
  std::memcpy(defaults.data(), message.defaults.whole, sizeof(message.defaults));
  set_defaults(external_name(defaults), name_in(message.infile), name_in(message.outfile));
  const std::vector<Param> params = read_params(startup.params).value_or(std::vector<Param>());
  for (const Param& param : params) set_from_startup(param.name, param.value);
  redirect(STDIN_FILENO, name_in(message.infile));
  redirect(STDOUT_FILENO, name_in(message.outfile));

  // nonstop-run has passed the words as they were, which a parameter string may not tell.
  if (argc != 1) return argv;
  static auto& words = *new std::vector<std::string>(
      words_of({message.param, strnlen(message.param, sizeof(message.param))}));
  static auto& arguments = *new std::vector<char*>{argv[0]};
  for (std::string& word : words) arguments.push_back(word.data());
  arguments.push_back(nullptr);
  return arguments.data();
}

}  // namespace

}  // namespace guardian

char** Guardian_Start_C_Program_(int argc, char** argv) {
  char** arguments = guardian::guarded(nullptr, [&] { return guardian::start(argc, argv); });
  if (arguments == nullptr) guardian::abend("out of memory");
  errno = 0;
  return arguments;
}

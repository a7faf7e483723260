// nonstop-run: NonStop's RUN command.

#include <cextdecs.h>
#include <guardian.h>
#include <threadimp.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <iostream>
#include <system_error>

#include "porting/driver/command.h"
#include "porting/guardian/devices/defines.h"
#include "porting/guardian/processes/run/options.h"
#include "porting/guardian/processes/standard_files.h"

namespace guardian::run {

namespace {

constexpr std::string_view kHelp = R"(usage: nonstop-run [OPTION...] PROGRAM [ARG...]

Starts a process, sends it the startup sequence, and exits with its completion code.
PROGRAM is a Guardian name or a Linux path.

  --name '$X'         Give the process this name
  --in FILE           Its IN file: a Guardian name that starts with $, \ or =, or a Linux path
  --out FILE          Its OUT file, likewise
  --param NAME=VALUE  Send it a PARAM
  --assign NAME=FILE  Send it an ASSIGN
  --define NAME=FILE  Give it the MAP DEFINE =NAME
  --help              Print this
  --version           Print the version

If the process cannot start, the exit status is 1, or 2 if the command is wrong.
A completion code outside 0 to 255, such as a trap's, becomes 255.
)";

std::atomic<pid_t> child = 0;

// What the terminal sends has reached the process already.
void pass_on(int signal, siginfo_t* info, void* /*context*/) {
  if (info->si_code != SI_KERNEL) kill(child, signal);
}

void pass_on_signals(pid_t pid) {
  child = pid;
  struct sigaction action{};
  action.sa_sigaction = pass_on;
  action.sa_flags = SA_SIGINFO | SA_RESTART;
  for (const int signal : {SIGHUP, SIGINT, SIGQUIT, SIGTERM}) sigaction(signal, &action, nullptr);
}

// A Guardian file is the program's to open, but it should be there by then.
void prepare_standard_file(int fd, const std::string& file) {
  bool is_ready = true;
  if (is_guardian_name(file)) {
    if (const std::optional<DiskName> name = parse_disk_name(file)) {
      is_ready = static_cast<bool>(open_standard_file(fd, *name));
    }
  } else if (!file.empty()) {
    const int flags = fd == STDIN_FILENO ? O_RDONLY : O_WRONLY | O_CREAT | O_TRUNC;
    const Descriptor opened(open(file.c_str(), flags | O_CLOEXEC, 0666));
    is_ready = opened && dup2(opened.get(), fd) >= 0;
  }
  if (!is_ready) throw std::system_error(errno, std::generic_category(), "cannot open " + file);
}

zsys_ddl_smsg_procdeath_def await_death() {
  for (zsys_ddl_smsg_def message{};;) {
    const _cc_status status = READX(0, reinterpret_cast<char*>(&message), sizeof(message));
    if (_status_lt(status)) throw std::runtime_error("cannot read $RECEIVE");
    if (_status_gt(status) && message.u_z_msg.z_msgnumber[0] == ZSYS_VAL_SMSG_PROCDEATH) {
      return message.u_z_msg.z_procdeath;
    }
  }
}

int exit_status(const zsys_ddl_smsg_procdeath_def& death, const std::string& program) {
  const int code = death.z_completion_code;
  const int signal = death.u_z_termination_code.z_termination_code;
  if ((death.z_flags & ZSYS_MSK_PDEATH_ABENDED) != 0 && signal > 0 && signal < NSIG &&
      (code == ZSYS_VAL_PROCDEATH_TRAP || code == ZSYS_VAL_PROCDEATH_SIGNAL)) {
    std::cerr << "nonstop-run: " << program << " abended: " << strsignal(signal) << '\n';
  }
  return code >= 0 && code < 255 ? code : 255;
}

int run(const driver::Words& words) {
  // The thread that sends the sequence may outlast this function.
  static Options options;
  static Creation creation;
  options = parse_options(words);
  options.launch.dies_with_creator = true;
  if (!options.defines.empty()) {
    const char* inherited = environment(kDefinesVariable);
    const std::string all =
        (inherited != nullptr ? inherited + std::string("\n") : "") + options.defines;
    setenv(kDefinesVariable, all.c_str(), 1);
  }
  prepare_standard_file(STDIN_FILENO, options.in);
  prepare_standard_file(STDOUT_FILENO, options.out);

  // A name in the environment is meant for the program.
  Process& process = enter("nonstop-run");
  if (options.launch.name.empty()) options.launch.name = process.own_name.name();
  process.own_name.release();
  unsetenv("GUARDIAN_NAME");

  short receive = -1;
  if (FILE_OPEN_("$RECEIVE", 8, &receive) != 0) throw std::runtime_error("cannot open $RECEIVE");
  creation = create_process(process, options.launch);
  if (creation.outcome) {
    throw std::runtime_error("cannot run " + options.launch.program + ": " +
                             text_of(creation.outcome, options.launch));
  }
  pass_on_signals(pid_in(creation.sequence));

  // A program need never read the sequence, so its end is awaited meanwhile.
  const auto send = [](intptr_t, intptr_t, intptr_t) {
    send_startup(creation.descriptor, options.startup);
  };
  if (Guardian_Park_Threads() != 0 || Thread_Create(send, 0, 0, 0) == nullptr) {
    throw std::runtime_error("cannot start a thread");
  }
  return exit_status(await_death(), options.launch.program);
}

}  // namespace

}  // namespace guardian::run

int main(int argc, char** argv) {
  // --help after the program's name is the program's, so only the options may ask for it.
  int options = 1;
  while (options < argc && argv[options][0] == '-' && std::strcmp(argv[options], "--") != 0) {
    options += std::strchr(argv[options], '=') != nullptr ? 1 : 2;
  }
  const driver::Words words(argv + std::min(argc, 1), argv + argc);
  return driver::run_command("nonstop-run", guardian::run::kHelp, std::min(argc, options), argv,
                             [&](const driver::Words&) { return guardian::run::run(words); });
}

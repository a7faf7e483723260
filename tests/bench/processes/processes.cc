// The whole life of a process.
//
// Ours is PROCESS_CREATE_, the open, startup message and close, and reading message -101; the child
// calls INITIALIZER and exits. The peer is posix_spawn and waitpid, and its child just exits. Both
// children are this same program, so loading it costs each side the same.

#define GUARDIAN_ALL_NAMES
#include <cextdecs.h>
#include <guardian/startup.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>
#include <zsysc.h>

#include <cstdlib>
#include <filesystem>
#include <stdexcept>
#include <string>

#include "tests/bench/harness.h"

namespace {

constexpr int kLives = 100;
constexpr const char* kRole = "BENCH_CHILD";

void require(bool condition, const char* what) {
  if (!condition) throw std::runtime_error(std::string(what) + " failed");
}

template <class Life>
double microseconds_per(const char* role, Life life) {
  setenv(kRole, role, 1);
  life();
  return bench::nanoseconds_per(kLives,
                                [&] {
                                  for (int i = 0; i < kLives; ++i) life();
                                }) /
         1000;
}

double spawn_and_wait(std::string program) {
  return microseconds_per("plain", [&] {
    char* arguments[] = {program.data(), nullptr};
    pid_t child = 0;
    int status = -1;
    require(posix_spawn(&child, program.c_str(), nullptr, nullptr, arguments, environ) == 0 &&
                waitpid(child, &status, 0) == child && status == 0,
            "posix_spawn");
  });
}

double create_and_read(const std::string& program, short name_option) {
  startup_msg_type startup{};
  short startup_length = 0;
  require(get_startup_msg(&startup, &startup_length) == 0, "get_startup_msg");
  return microseconds_per("guardian", [&] {
    char name[ZSYS_VAL_LEN_PROCESSDESCR];
    short length = 0;
    short file = -1;
    require(PROCESS_CREATE_(program.data(), program.size(), , , , , , , , , , , name_option, , ,
                            name, sizeof(name), &length) == 0 &&
                FILE_OPEN_(name, length, &file) == 0,
            "PROCESS_CREATE_");
    WRITEX(file, reinterpret_cast<char*>(&startup), startup_length);
    FILE_CLOSE_(file);
    zsys_ddl_smsg_procdeath_def death{};
    require(READX(0, reinterpret_cast<char*>(&death), sizeof(death)) == CCG &&
                death.u_z_msgnumber.z_msgnumber == ZSYS_VAL_SMSG_PROCDEATH &&
                death.z_completion_code == 0,
            "the child");
  });
}

}  // namespace

int main(int argc, char** argv) {
  if (const char* role = std::getenv(kRole)) return role[0] == 'g' ? INITIALIZER() : 0;
  const std::string program = std::filesystem::read_symlink("/proc/self/exe");
  std::string folder = std::filesystem::temp_directory_path() / "processes-XXXXXX";
  require(mkdtemp(folder.data()) != nullptr, "mkdtemp");
  setenv("GUARDIAN_DIR", folder.c_str(), 1);
  short receive = -1;
  require(FILE_OPEN_("$RECEIVE", 8, &receive) == 0, "FILE_OPEN_");

  const bench::Suite suite("Guardian processes", argc, argv);
  const auto against_spawn = [&](const char* name, short name_option) {
    suite.compare(name, "us", [&] { return create_and_read(program, name_option); },
                  {{"posix_spawn", [&] { return spawn_and_wait(program); }, bench::at_most(2)}});
  };
  against_spawn("create, start and end, unnamed", ZSYS_VAL_PCREATOPT_NONAME);
  against_spawn("create, start and end, named", ZSYS_VAL_PCREATOPT_NAMEDBYSYS);
  std::filesystem::remove_all(folder);
}

#include "tests/bench/server_process.h"

#include <sched.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <ctime>
#include <fstream>
#include <stdexcept>

namespace bench {

void require(bool condition, const char* what) {
  if (condition) return;
  std::fprintf(stderr, "%s failed\n", what);
  _exit(1);
}

void pin(bool first) {
  static const cpu_set_t allowed = [] {
    cpu_set_t set;
    sched_getaffinity(0, sizeof set, &set);
    return set;
  }();
  int cpu = first ? 0 : CPU_SETSIZE - 1;
  while (!CPU_ISSET(cpu, &allowed)) cpu += first ? 1 : -1;
  cpu_set_t one{};
  CPU_SET(cpu, &one);
  sched_setaffinity(0, sizeof one, &one);
}

void allow_connections(int count) {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = count + 100;
  if (setrlimit(RLIMIT_NOFILE, &limit) != 0) {
    throw std::runtime_error(std::to_string(count) +
                             " connections need a higher hard limit on descriptors");
  }
}

std::string output_of(const std::string& command) {
  FILE* pipe = popen(command.c_str(), "r");
  if (pipe == nullptr) throw std::runtime_error("cannot run " + command);
  std::string text(4096, 0);
  text.resize(std::fread(text.data(), 1, text.size(), pipe));
  if (pclose(pipe) != 0) throw std::runtime_error(command + " failed: " + text);
  return text;
}

ServerProcess::ServerProcess(const std::function<void()>& serve) : pid_(fork()) {
  if (pid_ < 0) throw std::runtime_error("cannot fork");
  if (pid_ > 0) return;
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  pin(true);
  serve();
  _exit(1);
}

ServerProcess::~ServerProcess() {
  kill(pid_, SIGKILL);
  waitpid(pid_, nullptr, 0);
}

double ServerProcess::processor_microseconds() const {
  clockid_t clock = 0;
  clock_getcpuclockid(pid_, &clock);
  timespec time{};
  clock_gettime(clock, &time);
  return (time.tv_sec * 1e6) + (time.tv_nsec / 1e3);
}

double ServerProcess::anonymous_bytes() const {
  std::ifstream rollup("/proc/" + std::to_string(pid_) + "/smaps_rollup");
  double kibibytes = 0;
  for (std::string word; rollup >> word;) {
    if (word == "Anonymous:" && rollup >> kibibytes) return kibibytes * 1024;
  }
  throw std::runtime_error("cannot read the server's memory");
}

}  // namespace bench

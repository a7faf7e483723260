// Invoking a resident program and waiting for it, against posix_spawn and waitpid of the same
// source, linked statically so that the process starts as fast as one can.

#include <resident.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <filesystem>
#include <string>

#include "tests/bench/harness.h"

extern "C" const Resident_Program resident_program_program;

namespace {

constexpr int kStatus = 2;

double time_runs(size_t runs, auto run_for_status) {
  return bench::nanoseconds_per(runs, [&] {
    for (size_t run = 0; run < runs; ++run) {
      if (run_for_status() != kStatus) std::abort();
    }
  });
}

}  // namespace

int main(int argc, char** argv) {
  const bench::Suite suite("Resident programs", argc, argv);
  if (Resident_Register("program", &resident_program_program) != 0) return 1;
  std::string path = std::filesystem::read_symlink("/proc/self/exe").replace_filename("process");
  const std::array<char*, 2> arguments{path.data(), nullptr};

  const auto invoke = [&] {
    int status = 0;
    Resident_Run("program", 1, arguments.data(), &status);
    return status;
  };
  const auto spawn = [&] {
    pid_t child = 0;
    int status = 0;
    if (posix_spawn(&child, path.c_str(), nullptr, nullptr, arguments.data(), environ) == 0) {
      waitpid(child, &status, 0);
    }
    return WEXITSTATUS(status);
  };
  suite.compare("invoke and wait, 4 KiB of data", "ns", [&] { return time_runs(50'000, invoke); },
                {{"posix_spawn", [&] { return time_runs(100, spawn); }, bench::at_most(0.01)}});
}

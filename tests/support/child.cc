#include "tests/support/child.h"

#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <boost/test/unit_test.hpp>
#include <cerrno>
#include <csignal>
#include <cstdio>

namespace support {
namespace {

constexpr unsigned kChildSeconds = 120;

std::string take_contents(int file) {
  std::string contents(lseek(file, 0, SEEK_END), '\0');
  BOOST_REQUIRE(pread(file, contents.data(), contents.size(), 0) >= 0);
  close(file);
  // The emulator adds a last line of its own when a signal ends the program.
  const size_t addition = contents.rfind("qemu: uncaught target signal");
  return addition == std::string::npos ? contents : contents.substr(0, addition);
}

// noexcept, so that an exception cannot carry the child back into the test runner.
[[noreturn]] void be_child(const std::function<void()>& body, int out, int err) noexcept {
  dup2(out, STDOUT_FILENO);
  dup2(err, STDERR_FILENO);
  const rlimit no_core{};
  setrlimit(RLIMIT_CORE, &no_core);
  alarm(kChildSeconds);
  body();
  std::fflush(nullptr);
  _exit(0);
}

}  // namespace

Outcome run_in_child(const std::function<void()>& body) {
  const int out = memfd_create("stdout", MFD_CLOEXEC);
  const int err = memfd_create("stderr", MFD_CLOEXEC);
  BOOST_REQUIRE(out >= 0 && err >= 0);
  std::fflush(nullptr);
  const pid_t child = fork();
  if (child == 0) be_child(body, out, err);
  BOOST_REQUIRE(child > 0);
  int status = 0;
  BOOST_REQUIRE(TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) == child);
  return {.status = WIFEXITED(status) ? WEXITSTATUS(status) : -1,
          .signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0,
          .out = take_contents(out),
          .err = take_contents(err)};
}

Outcome run_program(const std::vector<std::string>& arguments) {
  return run_in_child([&] {
    std::vector<char*> argv(arguments.size() + 1);
    std::ranges::transform(arguments, argv.begin(),
                           [](const std::string& text) { return const_cast<char*>(text.c_str()); });
    execvp(argv[0], argv.data());
    std::perror(argv[0]);
    _exit(127);
  });
}

void check_fault(const std::vector<std::string_view>& words, const std::function<void()>& body) {
  const Outcome outcome = run_in_child(body);
  BOOST_TEST_CONTEXT("stderr: " << outcome.err) {
    BOOST_TEST(outcome.signal == SIGILL);
    BOOST_TEST(std::ranges::count(outcome.err, '\n') == 1);
    for (const std::string_view word : words) {
      BOOST_TEST((outcome.err.find(word) != std::string::npos), "no mention of " << word);
    }
  }
}

}  // namespace support

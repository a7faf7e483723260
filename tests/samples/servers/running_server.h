// A sample server in a child process, on a loopback port of the system's choosing, and its clients.

#ifndef TESTS_SAMPLES_SERVERS_RUNNING_SERVER_H_
#define TESTS_SAMPLES_SERVERS_RUNNING_SERVER_H_

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <boost/test/unit_test.hpp>
#include <chrono>
#include <csignal>
#include <string>
#include <threadimp/io.hpp>
#include <utility>
#include <vector>

constexpr std::chrono::seconds kAmple{40};  // Reached only if something hangs.

// Up to and including `end`, or to the end of the input. It reads nothing beyond.
inline std::string read_until(const threadimp::Descriptor& source, std::string_view end) {
  std::string text;
  for (char byte = 0; !text.ends_with(end) && source.read({&byte, 1}, kAmple) == 1;) text += byte;
  return text;
}

class RunningServer {
 public:
  explicit RunningServer(const char* program, std::vector<const char*> arguments = {}) {
    arguments.insert(arguments.begin(), {program, "--listen", "127.0.0.1:0"});
    arguments.push_back(nullptr);
    std::array<int, 2> output{};
    BOOST_REQUIRE_EQUAL(pipe2(output.data(), O_CLOEXEC), 0);
    pid_ = fork();
    BOOST_REQUIRE_GE(pid_, 0);
    if (pid_ == 0) {
      prctl(PR_SET_PDEATHSIG, SIGKILL);
      dup2(output[1], STDOUT_FILENO);
      execv(program, const_cast<char**>(arguments.data()));
      _exit(127);
    }
    close(output[1]);
    const std::string line = read_until(threadimp::Descriptor(output[0]), "\n");
    BOOST_REQUIRE(line.starts_with("listening on 127.0.0.1:"));
    address_ = line.substr(line.rfind(' ') + 1);
    address_.pop_back();
  }

  RunningServer(const RunningServer&) = delete;

  ~RunningServer() {
    if (pid_ == 0) return;
    kill(pid_, SIGTERM);
    BOOST_CHECK_EQUAL(await_status(), 0);
  }

  [[nodiscard]] pid_t pid() const { return pid_; }
  [[nodiscard]] const std::string& address() const { return address_; }
  [[nodiscard]] threadimp::Socket connect() const {
    return threadimp::Socket::connect(address_, kAmple);
  }

  int await_status() {
    int status = -1;
    waitpid(std::exchange(pid_, 0), &status, 0);
    return status;
  }

 private:
  pid_t pid_;
  std::string address_;
};

#endif  // TESTS_SAMPLES_SERVERS_RUNNING_SERVER_H_

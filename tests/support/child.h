// Runs part of a test in a child process: for anything that ends the process or needs a new one.

#ifndef TESTS_SUPPORT_CHILD_H_
#define TESTS_SUPPORT_CHILD_H_

#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace support {

struct Outcome {
  int status = -1;  // The exit status, or -1 if a signal ended the child.
  int signal = 0;
  std::string out;
  std::string err;
};

// The child exits with 0 when `body` returns, and gets SIGALRM if it runs for two minutes.
// Boost.Test's checks do not reach the parent from there: print, and check the output.
Outcome run_in_child(const std::function<void()>& body);

// The same for a program, which is searched for on PATH.
Outcome run_program(const std::vector<std::string>& arguments);

// Checks that `body` stops with SIGILL after one line on stderr that holds each of `words`.
void check_fault(const std::vector<std::string_view>& words, const std::function<void()>& body);

}  // namespace support

#endif  // TESTS_SUPPORT_CHILD_H_

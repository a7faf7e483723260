// Runs small Rex or Empire programs, each in a new process, with static and with swapped threads.

#ifndef TESTS_THREADIMP_PERSONALITY_COMMON_SCENARIO_H_
#define TESTS_THREADIMP_PERSONALITY_COMMON_SCENARIO_H_

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "tests/support/child.h"

namespace common {

using Program = std::function<void()>;

// Prints a word of the program's log; the second form prints WORD=VALUE.
void say(std::string_view word);
void say(std::string_view word, long value);

// Passes the outcome of each run to `check`.
void run_both_ways(const Program& program,
                   const std::function<void(const support::Outcome&)>& check);

// Checks that the program logs `words` and exits with 0. Its stderr must be empty, or else hold
// `complaint`.
void expect(std::string_view words, const Program& program, std::string_view complaint = "");

void expect_fault(const std::vector<std::string_view>& words, const Program& program);

// For a program that is about to initialise: overrides the way that it is run.
void use_stacks(const char* kind);

struct Pipe {
  Pipe();
  void put() const;
  void take() const;

  int in = -1;
  int out = -1;
};

// The memory that the package holds for threads, once the dead are buried.
size_t bytes_held();

// Fills a large frame, calls `wait`, and says NAME=1 if the frame is intact afterwards.
void wait_with_pattern(const char* name, void (*wait)());

}  // namespace common

#endif  // TESTS_THREADIMP_PERSONALITY_COMMON_SCENARIO_H_

#include "tests/threadimp/personality/common/scenario.h"

#include <threadimp.h>
#include <unistd.h>

#include <array>
#include <boost/test/test_tools.hpp>
#include <cstdio>
#include <cstdlib>

namespace common {
namespace {

constexpr std::array kKinds{"static", "swapped"};

}  // namespace

void say(std::string_view word) {
  std::printf("%.*s ", static_cast<int>(word.size()), word.data());
}

void say(std::string_view word, long value) {
  say(std::string(word) + "=" + std::to_string(value));
}

void use_stacks(const char* kind) { setenv("GTHREAD_STACKS", kind, 1); }

void run_both_ways(const Program& program,
                   const std::function<void(const support::Outcome&)>& check) {
  for (const char* kind : kKinds) {
    const support::Outcome outcome = support::run_in_child([&] {
      use_stacks(kind);
      program();
    });
    BOOST_TEST_CONTEXT(kind << " threads; stderr: " << outcome.err) { check(outcome); }
  }
}

void expect(std::string_view words, const Program& program, std::string_view complaint) {
  run_both_ways(program, [&](const support::Outcome& outcome) {
    BOOST_TEST(outcome.out == std::string(words) + " ");
    BOOST_TEST(outcome.status == 0);
    BOOST_TEST(outcome.err.empty() == complaint.empty());
    BOOST_TEST(outcome.err.find(complaint) != std::string::npos);
  });
}

void expect_fault(const std::vector<std::string_view>& words, const Program& program) {
  for (const char* kind : kKinds) {
    support::check_fault(words, [&] {
      use_stacks(kind);
      program();
    });
  }
}

Pipe::Pipe() {
  std::array<int, 2> ends{};
  if (pipe(ends.data()) != 0) std::abort();
  in = ends[0];
  out = ends[1];
}

void Pipe::put() const {
  if (write(out, "x", 1) != 1) std::abort();
}

void Pipe::take() const {
  char byte = 0;
  if (read(in, &byte, 1) != 1) std::abort();
}

size_t bytes_held() {
  Thread_Dispatch();
  Thread_Counters counters{};
  Thread_Get_Counters(&counters, sizeof counters);
  return counters.bytes_held;
}

void wait_with_pattern(const char* name, void (*wait)()) {
  std::array<volatile char, 3000> frame;
  for (volatile char& byte : frame) byte = name[0];
  wait();
  bool intact = true;
  for (const volatile char& byte : frame) intact &= byte == name[0];
  say(name, intact ? 1 : 0);
}

}  // namespace common

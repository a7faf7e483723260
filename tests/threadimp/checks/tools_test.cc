// AddressSanitizer and Memcheck are silent on sound programs, and find what is planted in others.
// Only the client is built with the sanitizer, as it is against an installed library.

#include <array>
#include <boost/test/unit_test.hpp>
#include <csignal>
#include <string>
#include <vector>

#include "tests/support/child.h"

namespace {

using Words = std::vector<std::string>;

const Words kSanitized{"env", "ASAN_OPTIONS=detect_stack_use_after_return=0",
                       "tests/threadimp/checks/sanitized_scenes"};
const Words kWithFakeStack{"env", "ASAN_OPTIONS=detect_stack_use_after_return=1", kSanitized[2]};
const Words kWithLocalsCheck{"env", "GTHREAD_CHECK=locals", kSanitized[2]};
const Words kOnLanes{"env", "GTHREAD_LANES=3", kSanitized[2]};
const Words kMemcheck{"valgrind",
                      "--error-exitcode=1",
                      "--leak-check=full",
                      "--show-leak-kinds=definite",
                      "--errors-for-leak-kinds=definite",
                      "tests/threadimp/checks/scenes"};

support::Outcome play(Words command, const char* scene, const char* kind) {
  command.insert(command.end(), {scene, kind});
  return support::run_program(command);
}

bool says(const support::Outcome& outcome, const std::string& words) {
  return outcome.err.find(words) != std::string::npos;
}

void check_report(const Words& command, const char* scene, const char* kind, const Words& words) {
  const support::Outcome outcome = play(command, scene, kind);
  BOOST_TEST_CONTEXT(command[1] << ' ' << scene << ' ' << kind << ":\n" << outcome.err) {
    BOOST_TEST(outcome.status == 1);
    for (const std::string& word : words) BOOST_TEST(says(outcome, word), "no " << word);
  }
}

constexpr std::array kSoundScenes{"sound", "sound_on_another_stack", "sound_primitives"};
constexpr std::array kKinds{"swapped", "static"};

}  // namespace

BOOST_AUTO_TEST_CASE(the_sanitizer_is_silent_on_sound_programs) {
  for (const Words& command : {kSanitized, kWithFakeStack, kWithLocalsCheck, kOnLanes}) {
    for (const char* scene : kSoundScenes) {
      for (const char* kind : kKinds) {
        const support::Outcome outcome = play(command, scene, kind);
        BOOST_TEST_INFO(command[1] << ' ' << scene << ' ' << kind);
        BOOST_TEST(outcome.err + outcome.out + std::to_string(outcome.status) == "sound\n0");
      }
    }
  }
}

BOOST_AUTO_TEST_CASE(the_sanitizer_finds_an_overrun_of_a_local_after_a_switch) {
  for (const char* kind : kKinds) {
    const Words report{"stack-buffer-overflow", "'planted'"};
    for (const Words& command : {kSanitized, kWithFakeStack}) {
      check_report(command, "overrun_local", kind, report);
      check_report(command, "overrun_with_primitives", kind, report);
    }
    check_report(kWithLocalsCheck, "overrun_local", kind, report);
    check_report(kOnLanes, "overrun_local", kind, report);
  }
}

BOOST_AUTO_TEST_CASE(the_sanitizer_finds_what_an_ended_thread_has_leaked) {
  for (const char* kind : kKinds) check_report(kSanitized, "leak", kind, {"in 200 object(s)"});
}

BOOST_AUTO_TEST_CASE(the_sanitizer_gets_every_crash_but_an_overflow) {
  for (const char* kind : kKinds) {
    check_report(kSanitized, "wild_write", kind, {"AddressSanitizer: SEGV"});
    const support::Outcome outcome = play(kSanitized, "overflow", kind);
    BOOST_TEST(outcome.signal == SIGSEGV);
    BOOST_TEST(outcome.err.starts_with("nonstop-gthread: stack overflow"), outcome.err);
  }
}

BOOST_AUTO_TEST_CASE(memcheck_is_silent_on_sound_programs) {
  for (const char* scene : kSoundScenes) {
    const support::Outcome outcome = play(kMemcheck, scene, "static");
    BOOST_TEST_CONTEXT(scene << ":\n" << outcome.err) {
      BOOST_TEST((outcome.out == "sound\n" && outcome.status == 0));
      BOOST_TEST(!says(outcome, "switching stacks"));
    }
  }
}

BOOST_AUTO_TEST_CASE(memcheck_finds_faults_after_a_switch) {
  for (const char* kind : kKinds) {
    check_report(kMemcheck, "overrun_heap", kind,
                 {"0 bytes after a block of size 40", "SUMMARY: 1 errors"});
  }
  check_report(kMemcheck, "use_uninitialised", "swapped",
               {"uninitialised value", "SUMMARY: 1 errors"});
  check_report(kMemcheck, "leak", "swapped", {"definitely lost: 15,400 bytes in 200 blocks"});
}

// ForkLWP depends on the code that its caller was compiled to, so this compiles callers many ways.

#include <boost/test/unit_test.hpp>
#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <iterator>
#include <sstream>
#include <string>

#include "tests/support/child.h"

namespace {

const std::string kHere = "tests/threadimp/personality/lwp";
const std::string kCompilers[] = {"gcc", "clang-19"};

#ifdef __aarch64__
constexpr const char* kHardened =
    "-O2 -fstack-clash-protection -mbranch-protection=standard -fPIC -fno-plt";
constexpr const char* kLightlyOptimised = "-O1 -mbranch-protection=pac-ret+b-key -march=armv8.3-a";
constexpr const char* kNoUnwinding = " -fno-asynchronous-unwind-tables -fno-unwind-tables";
#else
constexpr const char* kHardened = "-O2 -fstack-clash-protection -fcf-protection -fPIC -fno-plt";
constexpr const char* kLightlyOptimised = "-O1";
constexpr const char* kNoUnwinding = " -fno-asynchronous-unwind-tables";
#endif

std::string program_path() { return std::string(std::getenv("TEST_TMPDIR")) + "/program"; }

support::Outcome compile(const std::string& command, const std::string& source) {
  std::istringstream words(command);
  std::vector<std::string> arguments{std::istream_iterator<std::string>(words), {}};
  const std::string folder = std::filesystem::absolute(kHere);
  arguments.insert(arguments.end(),
                   {"-Ithreadimp/personality/lwp/include", kHere + "/programs/" + source,
                    "-L" + folder, "-Wl,-rpath," + folder, "-lwhole_lwp", "-o", program_path()});
  return support::run_program(arguments);
}

support::Outcome run(const std::string& command, const std::string& source) {
  const support::Outcome built = compile(command, source);
  BOOST_TEST_REQUIRE(built.status == 0, command << ": " << built.err);
  return support::run_program({program_path()});
}

void check_output(const std::string& command, const std::string& source, const char* expected) {
  const support::Outcome outcome = run(command, source);
  BOOST_TEST((outcome.status == 0 && outcome.out == expected),
             command << ": signal " << outcome.signal << ", " << outcome.out << outcome.err);
}

}  // namespace

BOOST_AUTO_TEST_CASE(every_kind_of_frame_is_copied_at_every_optimisation_level) {
  for (const std::string& compiler : kCompilers) {
    for (const char* options : {"-O0", kLightlyOptimised, "-O2", "-O3", "-Os", "-Og",
                                "-O0 -fstack-protector-all -fomit-frame-pointer",
                                "-O2 -fno-omit-frame-pointer -fno-pie -no-pie", kHardened,
                                "-O3 -flto -fstack-protector-all -D_FORTIFY_SOURCE=2"}) {
      // Without the header's pragmas, the optimisers do their worst.
      check_output(compiler + " -DLWP_NO_PRAGMAS " + options, "frames.c", "ok\n");
    }
    check_output(compiler + " -O2", "frames.c", "ok\n");
  }
}

BOOST_AUTO_TEST_CASE(the_manuals_programs_run_with_their_own_figures) {
  for (const std::string& compiler : kCompilers) {
    for (const char* level : {" -O0", " -O2"}) {
      check_output(compiler + level + " -std=gnu89 -Wno-return-type -w", "old_style.c",
                   "there\nhi\nran 1\nran 0\n"
                   "100000 -2 3\n"
                   "hello\nfork returned\ngoodbye 10\n"
                   "open Charlie 1005\nhandle 77\n");
    }
  }
}

BOOST_AUTO_TEST_CASE(a_demand_to_inline_is_refused_or_ignored) {
  const support::Outcome refused = compile("gcc -O2", "inlining.c");
  BOOST_TEST(refused.status != 0);
  BOOST_TEST(refused.err.find("can never be inlined") != std::string::npos, refused.err);
  check_output("clang-19 -O2", "inlining.c", "main\nchild\n");
}

BOOST_AUTO_TEST_CASE(a_child_sees_later_stores_to_a_local_that_it_was_given) {
  for (const std::string& compiler : kCompilers) {
    for (const char* options : {" -O2 -DQUALIFIER=", " -O3 -flto -DQUALIFIER=",
                                " -O2 -DLWP_NO_PRAGMAS -DQUALIFIER=volatile"}) {
      check_output(compiler + options, "escape.c", "1\n");
    }
  }
}

BOOST_AUTO_TEST_CASE(a_caller_without_unwind_information_is_a_fault) {
  for (const std::string& compiler : kCompilers) {
    const support::Outcome outcome = run(compiler + " -DQUALIFIER=" + kNoUnwinding, "escape.c");
    BOOST_TEST(outcome.signal == SIGILL);
    BOOST_TEST(outcome.err.find("no usable unwind information") != std::string::npos, outcome.err);
  }
}

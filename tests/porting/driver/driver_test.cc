#include <boost/test/unit_test.hpp>
#include <csignal>
#include <cstdio>
#include <cstdlib>

#include "porting/driver/command.h"
#include "porting/driver/installation.h"
#include "porting/driver/subprocess.h"
#include "tests/support/child.h"

using driver::Words;

BOOST_AUTO_TEST_CASE(arguments_reach_a_program_as_they_are) {
  const driver::TemporaryFolder folder;
  BOOST_TEST(driver::run({"echo", "$HOME; *"}, {.out = folder.path() / "out"}) == 0);
  BOOST_TEST(driver::read_file(folder.path() / "out") == "$HOME; *\n");
  BOOST_TEST(driver::run({"false"}) == 1);
  BOOST_CHECK_THROW(driver::run({"/absent"}), std::system_error);
  BOOST_CHECK_THROW(driver::read_file(folder.path()), std::system_error);
}

BOOST_AUTO_TEST_CASE(a_signal_ends_the_command_after_its_folder_has_gone) {
  const support::Outcome outcome = support::run_in_child([] {
    const driver::TemporaryFolder folder;
    std::fputs(folder.path().c_str(), stderr);
    driver::write_file(folder.path() / "file", "text");
    std::raise(SIGTERM);
    try {
      driver::run({"sleep", "600"});
    } catch (const std::runtime_error&) {
      return;
    }
  });
  BOOST_TEST(outcome.signal == SIGTERM);
  BOOST_TEST(outcome.err.find("nonstop-") != std::string::npos);
  BOOST_TEST(!std::filesystem::exists(outcome.err));
}

BOOST_AUTO_TEST_CASE(the_environment_chooses_the_compiler) {
  setenv("NONSTOP_CC", " ccache  gcc", 1);
  BOOST_TEST(driver::c_compiler() == (Words{"ccache", "gcc"}));
  setenv("NONSTOP_CC", "", 1);
  BOOST_TEST(driver::c_compiler() == Words{"cc"});
  setenv("NONSTOP_CC", "nonstop-cc", 1);
  BOOST_CHECK_THROW(driver::c_compiler(), driver::UsageError);
}

BOOST_AUTO_TEST_CASE(exit_statuses) {
  const auto status = [](auto error) {
    return driver::run_command("x", "", 0, nullptr, [&](const Words&) -> int { throw error; });
  };
  BOOST_TEST(status(std::runtime_error("bad input")) == 1);
  BOOST_TEST(status(driver::UsageError("bad usage")) == 2);
  BOOST_TEST(driver::version_text("x").starts_with("x (nonstop-gthread) 0."));
}

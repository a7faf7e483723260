#include <boost/test/unit_test.hpp>
#include <cstdlib>

#include "tests/support/emulation.h"

int main(int argc, char** argv) {
  // Boost's signal handlers jump across stacks, and would hide the faults that tests look for.
  setenv("BOOST_TEST_CATCH_SYSTEM_ERRORS", "no", 0);
  setenv("BOOST_TEST_USE_ALT_STACK", "no", 0);
  support::check_branch_targets();
  return boost::unit_test::unit_test_main(support::skip_if_emulated, argc, argv);
}

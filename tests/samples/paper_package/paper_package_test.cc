#include <boost/test/unit_test.hpp>
#include <string>

#include "tests/support/child.h"

BOOST_AUTO_TEST_CASE(the_papers_package_runs_its_threads_and_buries_them) {
  const support::Outcome outcome = support::run_program({"samples/paper_package/paper_package"});
  const std::string expected =
      "A starts\nB starts\nC starts\n"
      "B: -5 + ... + 3 = -9\n"
      "C: 10 + ... + 40 = 775\n"
      "A: 1 + ... + 100 = 5050\n"
      "the supervisor saw A end\n"
      "the Undertaker disposed of 4 threads\n"
      "swap areas grew ";
  BOOST_CHECK_EQUAL(outcome.status, 0);
  BOOST_REQUIRE_EQUAL(outcome.out.substr(0, expected.size()), expected);
  BOOST_CHECK_GT(std::stoi(outcome.out.substr(expected.size())), 0);
}

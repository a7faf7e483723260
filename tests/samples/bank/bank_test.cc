#include <boost/test/unit_test.hpp>

#include "tests/support/child.h"

BOOST_AUTO_TEST_CASE(the_books_balance_after_every_kind_of_outcome) {
  const support::Outcome run = support::run_program({"samples/bank/bank", "--transfers", "8000"});
  BOOST_TEST_INFO_SCOPE(run.out + run.err);
  BOOST_CHECK(run.status == 0 && run.err.empty());
  for (const char* line : {" posted\n", " lacked funds\n", " timed out\n", " cancelled\n",
                           "100 of 100 accounts agree", "hold 100000.00 in all"}) {
    BOOST_CHECK_MESSAGE(run.out.find(line) != std::string::npos, line);
  }
  BOOST_CHECK(run.out.find("failed") == std::string::npos);
  BOOST_CHECK(run.out.ends_with("The books balance.\n"));
}

BOOST_AUTO_TEST_CASE(options_are_checked) {
  BOOST_CHECK(support::run_program({"samples/bank/bank", "--help"}).out.starts_with("usage:"));
  BOOST_CHECK(support::run_program({"samples/bank/bank", "--in-flight", "211"}).status == 2);
}

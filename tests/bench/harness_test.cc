#include "tests/bench/harness.h"

#include <unistd.h>

#include <array>
#include <boost/test/unit_test.hpp>
#include <stdexcept>

#include "tests/support/child.h"

BOOST_AUTO_TEST_CASE(one_outlier_moves_neither_median_nor_spread) {
  const bench::Summary summary = bench::summarize({1000, 10, 9, 11, 8});
  BOOST_TEST(summary.median == 10);
  BOOST_TEST(summary.spread == 0.1);
}

BOOST_AUTO_TEST_CASE(selected_rows_show_their_ratio_and_verdict) {
  const support::Outcome outcome = support::run_in_child([] {
    std::string program = "bench";
    std::string filter = "kept";
    std::array arguments{program.data(), filter.data()};
    const bench::Suite suite("Title", arguments.size(), arguments.data());
    suite.compare("kept row", "ns", [] { return 2; },
                  {{"slow", [] { return 8; }, bench::at_most(0.25)},
                   {"fast", [] { return 1; }, bench::at_most(1)}});
    suite.figure("kept figure", "B", [] { return 5; }, bench::at_least(6));
    suite.figure("dropped", "B", [] { return 5; });
  });
  BOOST_TEST_INFO_SCOPE(outcome.out);
  for (const char* text : {"0.25x  <= 0.25 met", "2.00x  <= 1 MISSED", ">= 6 MISSED"}) {
    BOOST_TEST(outcome.out.find(text) != std::string::npos);
  }
  BOOST_TEST(outcome.out.find("dropped") == std::string::npos);
}

BOOST_AUTO_TEST_CASE(a_child_returns_its_figure_or_its_failure) {
  int calls = 0;
  BOOST_TEST(bench::in_child([&] { return ++calls; }) == 1);
  BOOST_TEST(calls == 0);
  BOOST_CHECK_THROW(bench::in_child([]() -> double { _exit(3); }), std::runtime_error);
}

#include <algorithm>
#include <boost/test/unit_test.hpp>
#include <string>

#include "tests/support/child.h"

BOOST_AUTO_TEST_CASE(the_tour_shows_one_address_the_undertaker_and_a_million_threads) {
  const support::Outcome tour = support::run_program({"samples/tour/tour"});
  BOOST_TEST_REQUIRE(tour.status == 0);
  BOOST_TEST(std::ranges::count(tour.out, '\n') <= 24);

  const size_t first = tour.out.find("0x");
  const std::string address = tour.out.substr(first, tour.out.find(' ', first) - first);
  std::string turns;
  for (const int value : {100, 200, 300, 101, 201, 301}) {
    turns += std::string("   thread ") + static_cast<char>('A' + (value / 100) - 1) +
             ": its local at " + address + " holds " + std::to_string(value) + "\n";
  }
  for (const char* text :
       {turns.c_str(), "reaped 3 of 3", "ns a switch", "bytes each",
        "1000000 found their locals intact, and the Undertaker reaped 1000000"}) {
    BOOST_TEST((tour.out.find(text) != std::string::npos), "no " << text << " in " << tour.out);
  }
}

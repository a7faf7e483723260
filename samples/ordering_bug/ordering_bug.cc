// A test suite that finds a planted ordering bug by shuffling the schedule. One case fails, and
// prints the seed that replays it.

#define BOOST_TEST_DYN_LINK
#define BOOST_TEST_MODULE ordering_bug

#include <boost/test/unit_test.hpp>
#include <threadimp/testing.hpp>
#include <threadimp/threadimp.hpp>

namespace {

constexpr int64_t kHour = 3'600'000'000;

struct Shop {
  int stock = 0;
  int sold = 0;
  bool is_open = false;
};

// Stands for any call that waits, such as a write to a log.
void write_journal() { Thread_Yield(); }

// The bug: the doors open before the shelves are filled.
void open_carelessly(Shop* shop) {
  shop->is_open = true;
  write_journal();
  shop->stock = 2;
}

void open_carefully(Shop* shop) {
  shop->stock = 2;
  write_journal();
  shop->is_open = true;
}

void buy(Shop* shop) {
  while (!shop->is_open) Thread_Sleep(kHour);
  write_journal();
  if (shop->stock == 0) return;
  --shop->stock;
  ++shop->sold;
}

void check_both_customers_are_served(void (*open)(Shop*)) {
  Shop shop;
  threadimp::Scope scope;
  scope.spawn(open, &shop);
  scope.spawn(buy, &shop);
  scope.spawn(buy, &shop);
  scope.join();
  BOOST_TEST(shop.sold == 2);
}

}  // namespace

BOOST_FIXTURE_TEST_CASE(the_usual_order_hides_the_bug, threadimp::testing::Fixture) {
  run([] { check_both_customers_are_served(open_carelessly); });
}

BOOST_FIXTURE_TEST_CASE(shuffling_finds_it, threadimp::testing::Fixture) {
  explore(100, [] { check_both_customers_are_served(open_carelessly); });
}

BOOST_FIXTURE_TEST_CASE(the_fix_holds_in_every_order, threadimp::testing::Fixture) {
  explore(100, [] { check_both_customers_are_served(open_carefully); });
}

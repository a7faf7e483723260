#include <cextdecs.h>

#include <algorithm>
#include <array>
#include <boost/test/unit_test.hpp>
#include <cstdlib>
#include <ctime>
#include <random>
#include <vector>

#include "tests/support/child.h"

namespace {

using Fields = std::vector<short>;
constexpr long long kHour = 3'600'000'000;

long long stamp(Fields fields) {
  fields.resize(8);
  return COMPUTETIMESTAMP(fields.data());
}

unsigned short mask_of(Fields fields) {
  unsigned short mask = 1;
  fields.resize(8);
  COMPUTETIMESTAMP(fields.data(), &mask);
  return mask;
}

// A rule of its own, so that the test needs no zone files.
struct NewYork {
  NewYork() { setenv("TZ", "EST5EDT,M3.2.0,M11.1.0", 1); }
  ~NewYork() { unsetenv("TZ"); }
};

short by_first_word(void* a, void* b) { return *static_cast<short*>(a) < *static_cast<short*>(b); }

}  // namespace

BOOST_AUTO_TEST_SUITE(time_and_memory)

BOOST_AUTO_TEST_CASE(known_dates) {
  BOOST_TEST(stamp({1990, 4, 11, 13, 43}) == 211'506'601'380'000'000);
  BOOST_TEST(stamp({1974, 12, 31}) == 211'024'440'000'000'000);
  BOOST_TEST(stamp({1989, 13, 32}) == stamp({1990, 2, 1}));
  BOOST_TEST(COMPUTEJULIANDAYNO(1990, 4, 11) == 2'447'993);
  BOOST_TEST(DAYOFWEEK(2'447'993) == 3);
  BOOST_TEST(COMPUTEJULIANDAYNO(1900, 2, 29) == -1);
  BOOST_TEST(mask_of({2000, 2, 29}) == 0);
  BOOST_TEST(mask_of({1990, 4, 31}) == 0x6000);
  BOOST_TEST(mask_of({0, 1, 1, 24, 0, 0, 0, 1000}) == 0x9100);
  Fields t(8);
  INTERPRETJULIANDAYNO(3'182'395, &t[0], &t[1], &t[2]);
  BOOST_TEST(t == (Fields{4000, 12, 31, 0, 0, 0, 0, 0}));
  INTERPRETJULIANDAYNO(3'182'396, &t[0], &t[1], &t[2]);
  BOOST_TEST(t[0] == -1);
  BOOST_TEST(INTERPRETTIMESTAMP(INT64_MAX, t.data()) == -1);
  BOOST_TEST(INTERPRETINTERVAL((49 * kHour) + 62'003'004, &t[3], &t[4], &t[5], &t[6], &t[7]) == 2);
  BOOST_TEST(t == (Fields{-1, 0, 0, 1, 1, 2, 3, 4}));
  BOOST_TEST(INTERPRETINTERVAL(-1) == -1);
  BOOST_TEST(COMPUTETIMESTAMP() == -1);
}

BOOST_AUTO_TEST_CASE(random_stamps_agree_with_the_c_library) {
  std::mt19937_64 random(1);
  const long long first = stamp({1, 1, 1});
  for (int i = 0; i < 1000; ++i) {
    const long long chosen =
        first + static_cast<long long>(random() % (stamp({10001, 1, 1}) - first));
    Fields t(8);
    const int day = INTERPRETTIMESTAMP(chosen, t.data());
    const std::time_t since_1970 = (chosen / 1'000'000) - 210'866'760'000;
    std::tm c = {};
    gmtime_r(&since_1970, &c);
    BOOST_TEST(
        std::vector<int>(t.begin(), t.begin() + 6) ==
        (std::vector{c.tm_year + 1900, c.tm_mon + 1, c.tm_mday, c.tm_hour, c.tm_min, c.tm_sec}));
    BOOST_TEST(stamp(t) == chosen);
    BOOST_TEST(COMPUTEJULIANDAYNO(t[0], t[1], t[2]) == day);
    BOOST_TEST(DAYOFWEEK(day) == c.tm_wday);
  }
}

BOOST_FIXTURE_TEST_CASE(time_zones, NewYork) {
  short error = 9;
  const long long summer = stamp({2021, 7, 1, 12});
  BOOST_TEST(CONVERTTIMESTAMP(summer) == summer - (4 * kHour));
  BOOST_TEST(CONVERTTIMESTAMP(summer, 1) == summer - (5 * kHour));
  BOOST_TEST(CONVERTTIMESTAMP(summer, 2, -1, &error) == summer + (4 * kHour));
  BOOST_TEST(CONVERTTIMESTAMP(summer, 3) == summer + (5 * kHour));
  BOOST_TEST(error == 0);
  const auto error_of = [&](long long time, int direction, int node = -1) {
    CONVERTTIMESTAMP(time, direction, node, &error);
    return error;
  };
  BOOST_TEST(error_of(stamp({2021, 11, 7, 1, 30}), 2) == -1);
  BOOST_TEST(error_of(stamp({2021, 11, 7, 2}), 2) == 0);
  BOOST_TEST(error_of(stamp({2021, 3, 14, 2, 30}), 2) == -2);
  BOOST_TEST(error_of(summer, 4) == -3);
  BOOST_TEST(error_of(-1, 0) == -4);
  BOOST_TEST(error_of(summer, 0, 77) == -5);
}

BOOST_FIXTURE_TEST_CASE(the_time_of_day, NewYork) {
  short words[3];
  Fields now(8);
  Fields converted(8);
  const long long before = CONVERTTIMESTAMP(JULIANTIMESTAMP()) / 10'000 * 10'000;
  TIME(now.data());
  TIMESTAMP(words);
  const long long after = CONVERTTIMESTAMP(JULIANTIMESTAMP());
  CONTIME(converted.data(), words[0], words[1], words[2]);
  for (Fields& t : {std::ref(now), std::ref(converted)}) {
    t[6] *= 10;
    BOOST_TEST((stamp(t) >= before && stamp(t) <= after));
  }
  // Compiled TAL passes a negative size.
  Guardian_CONTIME({now.data(), -2}, {0, 2}, {0, 2}, {-1, 2});
  std::ranges::transform(now, now.begin(), [](short word) { return __builtin_bswap16(word); });
  BOOST_TEST(now == (Fields{1974, 12, 31, 0, 10, 55, 35, 0}));
}

BOOST_AUTO_TEST_CASE(sorting) {
  std::mt19937 random(1);
  for (const int count : {0, 1, 2, 3, 100}) {
    std::vector<std::array<short, 3>> rows(count);
    for (auto& row : rows) row.fill(static_cast<short>(random() % 50));
    auto expected = rows;
    std::ranges::sort(expected);
    BOOST_TEST(HEAPSORTX_(rows.data(), count, 3, by_first_word) == 0);
    BOOST_TEST((rows == expected));
  }
  Fields words = {2, 1};
  BOOST_TEST(HEAPSORTX_(words.data(), 2, 1) == 29);
  BOOST_TEST(HEAPSORTX_(words.data(), -2, 1, by_first_word) == 590);
  HEAPSORT(words.data(), 2, 1, by_first_word);
  BOOST_TEST(words == (Fields{1, 2}));
}

BOOST_AUTO_TEST_CASE(selectable_segments_take_turns) {
  volatile char* base = nullptr;
  short old = 0;
  BOOST_TEST_REQUIRE(SEGMENT_ALLOCATE_(1, 100, , , , , , &base) == 0);
  BOOST_TEST(reinterpret_cast<std::uintptr_t>(base) == 0x80000U);
  BOOST_TEST_REQUIRE(ALLOCATESEGMENT(2, 1 << 20) == 0);
  BOOST_TEST_REQUIRE(SEGMENT_USE_(1, &old) == 0);
  BOOST_TEST(old == -1);
  base[99] = 'a';
  BOOST_TEST(USESEGMENT(2) == 1);
  BOOST_TEST(+base[99] == 0);
  base[(1 << 20) - 1] = 'b';
  BOOST_TEST(USESEGMENT(1) == 2);
  BOOST_TEST(+base[99] == 'a');
  BOOST_TEST(SEGMENT_ALLOCATE_(1, 100) == 13);
  BOOST_TEST(SEGMENT_DEALLOCATE_(1) == 0);
  BOOST_TEST(USESEGMENT() == -1);
  BOOST_TEST(DEALLOCATESEGMENT(2) == CCE);
  BOOST_TEST(DEALLOCATESEGMENT(2) == CCL);
}

BOOST_AUTO_TEST_CASE(flat_segments_and_errors) {
  char* base = nullptr;
  short detail = 0;
  BOOST_TEST_REQUIRE(SEGMENT_ALLOCATE_(3, 5000, , , , , , &base, , 2) == 0);
  base[4999] = 'x';
  BOOST_TEST(SEGMENT_ALLOCATE_(4, 1, , , , , , &base, , 3) == 15);
  BOOST_TEST(SEGMENT_DEALLOCATE_(3) == 0);
  BOOST_TEST_REQUIRE(SEGMENT_ALLOCATE_(4, 5000, , , , , , &base, , 3) == 0);
  BOOST_TEST(base[4999] == 0);
  BOOST_TEST(SEGMENT_DEALLOCATE_(4) == 0);
  BOOST_TEST(SEGMENT_DEALLOCATE_(4, , &detail) == 4);
  BOOST_TEST(detail == 2);
  BOOST_TEST(SEGMENT_ALLOCATE_(1024, 1) == 4);
  BOOST_TEST(SEGMENT_ALLOCATE_(1, 0) == 5);
  BOOST_TEST(SEGMENT_ALLOCATE_(1, 128 << 20) == 5);
  BOOST_TEST(SEGMENT_ALLOCATE_(1, 1, , , &detail, , , , , 3) == 2);
  BOOST_TEST(detail == 7);
  BOOST_TEST(SEGMENT_USE_(9) == 4);
  BOOST_TEST(ALLOCATESEGMENT(1, -1) == -2);
}

BOOST_AUTO_TEST_CASE(segments_shared_by_name) {
  setenv("GUARDIAN_ROOT", getenv("TEST_TMPDIR"), 1);
  char* base = nullptr;
  short detail = 0;
  BOOST_TEST(SEGMENT_ALLOCATE_(5, , "shared", 6, &detail, , 4) == 1);
  BOOST_TEST(detail == 11);
  BOOST_TEST_REQUIRE(SEGMENT_ALLOCATE_(5, 100, "shared", 6, , , 2, &base, , 2) == 0);
  const support::Outcome other = support::run_in_child([] {
    char* own = nullptr;
    SEGMENT_DEALLOCATE_(5);
    SEGMENT_ALLOCATE_(6, , "$data.work.SHARED", 17, , , 2, &own);
    SEGMENT_USE_(6);
    own[99] = 'x';
  });
  BOOST_TEST(other.status == 0);
  BOOST_TEST(base[99] == 'x');
  BOOST_TEST(SEGMENT_DEALLOCATE_(5) == 0);
  BOOST_TEST(SEGMENT_ALLOCATE_(5, 101, "shared", 6, , , 4) == 5);
  BOOST_TEST_REQUIRE(SEGMENT_ALLOCATE_(5, , "shared", 6, , , 4, &base, , 2) == 0);
  BOOST_TEST(base[99] == 'x');
  BOOST_TEST(SEGMENT_DEALLOCATE_(5) == 0);
}

BOOST_AUTO_TEST_CASE(a_segment_shared_by_pin) {
  short handle[10];
  short pin = 0;
  char* base = nullptr;
  PROCESSHANDLE_GETMINE_(handle);
  PROCESSHANDLE_DECOMPOSE_(handle, , &pin);
  BOOST_TEST(SEGMENT_ALLOCATE_(7, , , , , pin) == 10);
  BOOST_TEST(SEGMENT_ALLOCATE_(7, , , , , 1) == 9);
  BOOST_TEST_REQUIRE(SEGMENT_ALLOCATE_(7, 100, , , , , , &base) == 0);
  BOOST_TEST_REQUIRE(SEGMENT_USE_(7) == 0);
  const support::Outcome other = support::run_in_child([&] {
    SEGMENT_DEALLOCATE_(7);
    if (SEGMENT_ALLOCATE_(7, , , , , pin) == 0 && SEGMENT_USE_(7) == 0) base[99] = 'x';
  });
  BOOST_TEST(other.status == 0);
  BOOST_TEST(base[99] == 'x');
  BOOST_TEST(SEGMENT_DEALLOCATE_(7) == 0);
}

BOOST_AUTO_TEST_SUITE_END()

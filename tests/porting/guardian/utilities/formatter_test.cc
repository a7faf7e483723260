#include <cextdecs.h>
#include <guardian.h>

#include <boost/test/unit_test.hpp>
#include <cmath>
#include <cstring>
#include <random>
#include <string>
#include <vector>

#include "tests/porting/guardian/utilities/parsers.h"

namespace {

struct Entry {
  const void* address;
  short type, bytes, count;
};

Entry entry(const int& value, int scale = 0) {
  return {&value, static_cast<short>((scale * 256) + 4), 4, 1};
}
Entry entry(const double& value) { return {&value, 10, 8, 1}; }
Entry entry(const char* text) { return {text, 0, static_cast<short>(std::strlen(text)), 1}; }

short convert(const std::string& format, char* internal, int conversion = 1) {
  short no_scales = 0;
  return FORMATCONVERTX(internal, 10 * format.size(), format.data(), format.size(), nullptr,
                        &no_scales, conversion);
}

// The buffers that were reached, with | between them; or the error.
std::string write(const std::string& format, const std::vector<Entry>& list) {
  char internal[400];
  char buffers[3][24];
  short lengths[3];
  if (const short size = convert(format, internal); size <= 0) return std::to_string(size);
  if (const short error =
          FORMATDATAX(buffers, 24, 3, lengths, internal, list.data(), list.size(), 0)) {
    return std::to_string(error);
  }
  std::string text(buffers[0], lengths[0]);
  for (int i = 1; i < 3 && lengths[i] >= 0; ++i) text.append("|").append(buffers[i], lengths[i]);
  return text;
}

short read(const std::string& format, std::string text, const std::vector<Entry>& list) {
  char internal[400];
  short length = 0;
  convert(format, internal);
  return FORMATDATAX(text.data(), text.size(), 1, &length, internal, list.data(), list.size(), 1);
}

}  // namespace

BOOST_AUTO_TEST_SUITE(formatter)

BOOST_AUTO_TEST_CASE(numbers) {
  BOOST_TEST(write("I7.2", {entry(-1)}) == "    -01");
  BOOST_TEST(write("i7.6.8", {entry(28)}) == " 000034");
  BOOST_TEST(write("I3.0,I3.1.16,I2", {entry(0), entry(255), entry(-10)}) == "    FF**");
  BOOST_TEST(write("F8.2", {entry(1.236)}) == "    1.24");
  BOOST_TEST(write("F6.2,F4.2,F5.1", {entry(9995, 3), entry(-0.5), entry(-0.04)}) ==
             " 10.00-.50  0.0");
  BOOST_TEST(write("I6,F4.0", {entry(12, -2), entry(NAN)}) == "  1200****");
  BOOST_TEST(write("2E11.3", {entry(8.76543e-6), entry(-999.6)}) == "  0.877E-05 -0.100E+04");
  BOOST_TEST(write("2G11.3", {entry(12.345), entry(1234.5)}) == "   12.3      0.123E+04");
}

BOOST_AUTO_TEST_CASE(masks) {
  BOOST_TEST(write("M\"99/99/99\"", {entry(103179)}) == "10/31/79");
  BOOST_TEST(write("M'Z,ZZ9.99'", {entry(32.009)}) == "   32.01");
  BOOST_TEST(write("2M<ZZ9.99>", {entry(-27.4), entry(0)}) == "-27.40  0.00");
  BOOST_TEST(write("M<$Z9V9ZZ>", {entry(1.5)}) == "$ 15  ");
  BOOST_TEST(write("M<99>,M<Z9>", {entry(-1), entry(100)}) == "****");
}

BOOST_AUTO_TEST_CASE(text_and_position) {
  BOOST_TEST(write("A,A2,A4,'it''s'", {entry("ab"), entry("cde"), entry("f")}) == "abcdf   it's");
  BOOST_TEST(write("T5,I1,T1,I1,1X,'x',3X", {entry(1), entry(2)}) == "2 x 1");
  BOOST_TEST(write("I1//I1,'!',I1,'never'", {entry(1), entry(2)}) == "1||2!");
  const short five[] = {1, 2, 3, 4, 5};
  BOOST_TEST(write("('n:',2(I2))", {{five, 2, 2, 5}}) == "n: 1 2| 3 4| 5");
}

BOOST_AUTO_TEST_CASE(errors) {
  const short five[] = {1, 2, 3, 4, 5};
  BOOST_TEST(write("I25", {entry(1)}) == "267");
  BOOST_TEST(write("I1", {{five, 2, 2, 5}}) == "268");
  BOOST_TEST(write("'x'", {entry(1)}) == "270");
  BOOST_TEST(write("A", {entry(1)}) == "271");
  BOOST_TEST(write("I1", {{five, 9, 2, 1}}) == "271");
  BOOST_TEST(write("I1", {{five, 6, 2, 1}}) == "271");
  BOOST_TEST(write("I1", {{nullptr, 2, 2, 1}}) == "22");
  BOOST_TEST(write("I5,Q", {}) == "-4");
  BOOST_TEST(write("F8", {}) == "-3");
  BOOST_TEST(write("I256", {}) == "-2");
  BOOST_TEST(write("2(I1", {}) == "-5");
  BOOST_TEST(write("9999(9999(T1))", {}) == "-10");
  char internal[80] = "not converted";
  BOOST_TEST(FORMATDATAX(internal, 1, 1, , internal, , 0, 0) == 273);
  BOOST_TEST(FORMATDATAX() == 29);
  BOOST_TEST(FORMATCONVERTX(internal, 5, "I5", 2, , , 1) == 0);
  BOOST_TEST(convert("[BZ]I5", internal) == -1);
  BOOST_TEST(convert("[BZ]I5", internal, 2) == 10);
}

BOOST_AUTO_TEST_CASE(scales) {
  char internal[40];
  short scales[4] = {9, 9, 9, 9};
  short count = 3;
  BOOST_TEST(FORMATCONVERTX(internal, 40, "M<9.9>,1X,3F8.2", 15, scales, &count, 1) == 19);
  BOOST_TEST(std::vector<short>(scales, scales + 4) == (std::vector<short>{1, 2, 2, 9}));
}

BOOST_AUTO_TEST_CASE(input) {
  int cents = 0;
  double real = 0;
  char text[] = "....";
  BOOST_TEST(read("F6.1,1X,E8.2,A2", " -1234,  1.5E+2ab",
                  {entry(cents, 2), entry(real), entry(text)}) == 0);
  BOOST_TEST(cents == -12340);
  BOOST_TEST(real == 150);
  BOOST_TEST(text == "ab  ");
  BOOST_TEST(read("I3", "1x3", {entry(cents)}) == 272);
  BOOST_TEST(read("I10", "2147483648", {entry(cents)}) == 274);
  BOOST_TEST(read("F6.0", "1E9999", {entry(real)}) == 274);
}

BOOST_AUTO_TEST_CASE(random_numbers_are_read_back) {
  std::mt19937_64 random(1);
  for (int i = 0; i < 300; ++i) {
    const long long value = static_cast<long long>(random()) >> (i % 64);
    const short type = static_cast<short>((i % 7 * 256) + 6);
    const std::string format =
        i % 7 == 0 ? "I24.1." + std::to_string(8 + (i % 9)) : "F24." + std::to_string(i % 7);
    long long back = 0;
    BOOST_TEST(read(format, write(format, {{&value, type, 8, 1}}), {{&back, type, 8, 1}}) == 0);
    BOOST_TEST(back == value);
    std::string damaged = "A,2(I20.3.2,M<Z,Z9.9Z>/T3,G12.4),'x',E9.1,F30.9";
    damaged[random() % damaged.size()] = "(),.'/X19"[random() % 9];
    try_as_format(damaged);
  }
}

// Compiled TAL passes negative sizes.
BOOST_AUTO_TEST_CASE(tal_lists_and_data_are_big_endian) {
  constexpr std::size_t kSegment = 0x20000;
  auto* memory = static_cast<char*>(Guardian_Allocate_32(2 * kSegment));
  char* segment = memory + (-reinterpret_cast<std::uintptr_t>(memory) % kSegment);
  const auto address = __builtin_bswap32(reinterpret_cast<std::uintptr_t>(segment + 8));
  std::memcpy(segment + 8, "\x01\x02ok", 4);
  std::memcpy(segment + 16, &address, 4);
  std::memcpy(segment + 20, "\1\2\0\2\0\1", 6);
  std::memcpy(segment + 32, "\0\4\1\2\0\2\0\1\0\12\0\0\0\2\0\1", 16);
  char internal[80];
  char line[8];
  char length[2];
  convert("F5.1,A", internal);
  const auto call = [&](auto entry, char* list, int count) {
    return entry({line, -1}, {8, 2}, {1, 2}, {length, -2}, {internal, -2}, {list, -2}, {count, 2},
                 {0, 2});
  };
  BOOST_TEST(call(Guardian_FORMATDATAX, segment + 16, 1) == 0);
  BOOST_TEST(std::string(line, length[1]) == " 25.8");
  BOOST_TEST(call(Guardian_FORMATDATA, segment + 32, 2) == 0);
  BOOST_TEST(std::string(line, length[1]) == " 25.8ok");
  Guardian_Free_32(memory, 2 * kSegment);
}

BOOST_AUTO_TEST_SUITE_END()

// The C-series calls, numbers, and the entries as compiled TAL calls them.

#define GUARDIAN_ALL_NAMES

#include <endian.h>
#include <unistd.h>

#include <boost/test/unit_test.hpp>
#include <csignal>
#include <cstring>
#include <random>

#include "porting/guardian/data_segment.h"
#include "tests/porting/guardian/scenario.h"

namespace {

using namespace scenario;
using scenario::open;

constexpr char kReceive[] = "$RECEIVE                ";

template <class T>
Guardian_Address tal(T* variable) {
  return {variable, -static_cast<int>(sizeof(T))};
}

Guardian_Value number(int value) { return {value, 2}; }
short swapped(int word) { return static_cast<short>(htobe16(word)); }

// The value, the status and the characters used.
std::array<long, 3> numin(const char* text, int base = 10) {
  short value = 0;
  short status = 9;
  const char* next = NUMIN(text, &value, base, &status);
  return {value, status, next - text};
}

BOOST_AUTO_TEST_SUITE(old_calls)

SCENARIO(open_gives_the_old_messages) {
  setenv("GUARDIAN_NAME", "$SELF", 1);
  short file = 0;
  short error = 0;
  EXPECT(OPEN("$NOONE                  ", &file) == CCL && file == -1);
  EXPECT(FILEINFO(-1, &error) == CCE && error == 14 && FILEINFO(3, &error) == CCL && error == 16);
  EXPECT(RECEIVEINFO() == CCL && OPEN(kReceive, &file, 040001, 2) == CCE && file == 0);
  EXPECT_EQ(OPEN("\\\1SELF  #A      B       ", &file, 02000 | 020 | 0200 | 3, 4), CCE);

  static short message[20];
  short count = 0;
  const auto next = [&] {
    short any = 0;
    EXPECT(READUPDATE(0, message, sizeof(message)) == CCE && AWAITIO(&any, , &count) == CCG);
    return message[0];
  };
  EXPECT(next() == -30 && count == 36 && message[1] == 02223 && message[2] == 4);
  EXPECT_EQ(std::memcmp(&message[9], "#A      B       ", 16), 0);
  short id[4];
  short own[4];
  short sender = 0;
  EXPECT(RECEIVEINFO(id, , , &sender) == CCE && sender == file && GETCRTPID(MYPID(), own) == CCE);
  EXPECT(std::memcmp(id, "$SELF ", 6) == 0 && std::memcmp(id, own, sizeof(id)) == 0);
  EXPECT(REPLY() == CCE && await().tag == -30);

  char name[24];
  short flags = 0;
  short following = 0;
  EXPECT_EQ(FILEINFO(file, , name, , , , , , , , , , &flags, , , , , , , , , , , , , &following),
            CCE);
  EXPECT(std::string(name, 24) == "$SELF   #A      B       " && flags == 02223 && following == -1);
  EXPECT(CONTROL(file, 11, 12, 13) == CCE && next() == -32 && message[1] == 11 && message[2] == 12);
  EXPECT(REPLY(, , , , 300) == CCE && await().error == 300);
  EXPECT(CLOSE(file) == CCE && next() == -31 && count == 2 && CLOSE(file) == CCL);

  EXPECT(CLOSE(0) == CCE && OPEN(kReceive, &file, 1, 1) == CCE);
  file = open("$SELF");
  EXPECT_STATUS(CONTROL(file, 1), CCG, file, 7);
  DEVICEINFO(kReceive, &flags, &count);
  EXPECT(flags == 2 * 64 && count == 132);
}

SCENARIO(stop_and_abend) {
  EXPECT_EQ(exit_status(spawn(nullptr, [] { ABEND(); })), 5);
  EXPECT_EQ(exit_status(spawn(nullptr, [] { STOP(0, , , 3); })), 3);
  open_self(0, 1);
  for (const char* name : {"$CHILD", ""}) {
    const pid_t child = spawn(name, [] { WRITEREADX(open("$SELF"), nullptr, 0, 0); });
    short id[4];
    short error = 0;
    EXPECT(receive().error == 0 && LASTRECEIVE(id) == CCE && STOP(id) == CCE && REPLY() == CCE);
    EXPECT(exit_status(child) == -SIGKILL && STOP(id, , &error) == CCL && error == 11);
  }
}

SCENARIO(tal_gets_big_endian_results_and_messages) {
  open_self(1, 2, 0);
  short file = 0;
  char name[] = "$SELF";
  EXPECT_EQ(Guardian_FILE_OPEN_(tal(name), number(5), tal(&file), {}, {}, number(1), {},
                                number(kNowaitOpen), {}, {}, {}, {}),
            0);
  EXPECT_EQ(file, swapped(1));

  // The call that starts a read decides its order, though C completes it.
  static short message[125];
  const auto read = [] {
    EXPECT_EQ(Guardian_READUPDATE(number(0), tal(message), number(250), {}, {}), CCE);
    return await(0).error;
  };
  EXPECT(read() == 6 && message[0] == swapped(-103) && message[3] == swapped(1));
  EXPECT(message[19] == swapped(60) && std::memcmp(&message[30], "\\LINUX.$SELF", 12) == 0);
  short label[] = {swapped(-103), swapped(7)};
  EXPECT(Guardian_REPLY(tal(label), number(4), {}, {}, {}) == CCE && await().tag == -30);

  static short data[] = {0x0102};
  EXPECT_EQ(Guardian_WRITEREAD(number(1), tal(data), number(2), number(2), {}, {0x01020304, 4}),
            CCE);
  EXPECT(read() == 0 && message[0] == 0x0102);
  short info[17];
  short native[17];
  EXPECT(Guardian_FILE_GETRECEIVEINFO_(tal(info), {}) == 0 && FILE_GETRECEIVEINFO_(native) == 0);
  EXPECT(info[0] == swapped(3) && info[4] == 0 && info[5] == swapped(1) && info[16] == swapped(7));
  EXPECT(info[6] == swapped(native[6]) && info[7] == swapped(native[7]));
  EXPECT_EQ(Guardian_REPLY(tal(message), number(2), {}, {}, {}), CCE);
  short address = 0;
  short count = 0;
  std::uint32_t tag = 0;
  EXPECT_EQ(Guardian_AWAITIO(tal(&file), tal(&address), tal(&count), tal(&tag), {}), CCE);
  EXPECT(data[0] == 0x0102 && count == swapped(2) && tag == htobe32(0x01020304));
  EXPECT_EQ(address, swapped(reinterpret_cast<std::intptr_t>(data) >> 1));

  EXPECT(SIGNALTIMEOUT(1, 5, 0x10002) == CCE && read() == 6 && message[1] == swapped(5));
  EXPECT(message[2] == swapped(1) && message[3] == swapped(2));

  static char scratch[1100];
  Guardian_Set_Data_Segment_(scratch, sizeof(scratch), [](const void* buffer, std::size_t) {
    return buffer == data ? 1 : 0;
  });
  EXPECT_STATUS(WRITEX(1, data, 2), CCL, 1, 22);
}

BOOST_AUTO_TEST_CASE(numbers_follow_the_manual) {
  char text[] = "..........";
  NUMOUT(text, 42, 10, 5);
  NUMOUT(text + 5, -1, 10, 3);
  BOOST_TEST(text == "00042535..");
  BOOST_TEST(DNUMOUT(text, 255, 16) == 2);
  BOOST_TEST(DNUMOUT(text + 2, 0, 10, 3, 1) == 3);
  SHIFTSTRING(text, 1, 1);
  BOOST_TEST(text == "fF  0535..");

  using Outcome = std::array<long, 3>;
  for (const auto& [input, wanted] : {std::pair{"-32768,", Outcome{-32768, 0, 6}},
                                      {"32768", {0, -1, 5}},
                                      {"%177777", {-1, 0, 7}},
                                      {"%h1f ", {31, 0, 4}},
                                      {"-%B101", {-5, 0, 6}},
                                      {"%19", {0, -1, 3}},
                                      {"99999999999999999999999", {0, -1, 23}},
                                      {"+x", {0, 1, 0}}}) {
    BOOST_TEST(numin(input) == wanted, input);
  }
  BOOST_TEST(numin("1", 11)[1] == -1);
}

BOOST_AUTO_TEST_CASE(numbers_make_the_round_trip) {
  std::mt19937 random(1);
  for (int i = 0; i < 5000; ++i) {
    const std::uint32_t value = random() >> (random() % 32);
    const int base = 2 + static_cast<int>(random() % 35);
    char text[34] = {};
    const short length = DNUMOUT(text, value, base);
    BOOST_REQUIRE(std::strtoul(text, nullptr, base) == value);
    std::uint32_t back = 0;
    short status = 9;
    BOOST_REQUIRE(DNUMIN(text, &back, base, &status, 1) == text + length);
    BOOST_REQUIRE(status == 0 && back == value);
  }
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace

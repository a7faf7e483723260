// Speaks to the server in the bytes that a NonStop requester would send.

#include <unistd.h>

#include <boost/test/unit_test.hpp>

#include "tests/porting/guardian/scenario.h"

namespace {

using namespace scenario;
using namespace std::string_literals;

constexpr int kReserve = 0x1000;
constexpr int kReserveOrWait = 0x1001;
constexpr int kDeliver = 0x2000;

std::string buffers[3];

std::string word(int value) { return {static_cast<char>(value >> 8), static_cast<char>(value)}; }

void send(short file, int tag, int control, const char* part, int quantity, int patience = 0) {
  buffers[tag] = word(control) + part + word(quantity) + word(patience >> 16) + word(patience);
  buffers[tag].resize(28);
  EXPECT_EQ(WRITEREADX(file, buffers[tag].data(), 16, 28, , tag), CCE);
}

short ask(short file, int control, const char* part, int quantity, int patience = 0) {
  send(file, 0, control, part, quantity, patience);
  const Completed done = await();
  EXPECT_EQ(done.tag, 0);
  return done.error;
}

void reserves_waits_and_times_out(const char* program) {
  const pid_t server = spawn("$STOCK", [program] { execl(program, program, nullptr); });
  short file = 0;
  while ((file = scenario::open("$STOCK", 3)) == -14) DELAY(1);
  SETMODE(file, 30, 1);

  EXPECT_EQ(ask(file, kReserve, "BOLT    ", 8), 0);
  EXPECT(buffers[0] == "\0\0\0\0\0\0\x01\x18"s + "BOLT RESERVED       ");  // 2.80
  EXPECT_EQ(ask(file, kReserve, "BOLT    ", 3), 302);
  EXPECT_EQ(ask(file, kReserve, "BOLTS   ", 1), 301);
  EXPECT_EQ(ask(file, 0x7000, "BOLT    ", 1), 300);
  EXPECT_EQ(ask(file, kDeliver, "WASHER  ", 32767), 300);

  send(file, 1, kReserveOrWait, "NUT     ", 300, 100'000);
  EXPECT_EQ(ask(file, kReserveOrWait, "BOLT    ", 3, 1), 302);
  EXPECT_EQ(ask(file, kDeliver, "NUT     ", 299), 0);
  send(file, 2, kDeliver, "NUT     ", 1);
  EXPECT(await().error == 0 && await().error == 0);
  EXPECT(buffers[1] == "\0\0\0\0\0\0\x0B\xB8"s + "NUT RESERVED        ");  // 30.00

  EXPECT(FILE_CLOSE_(file) == 0 && exit_status(server) == 0);
}

SCENARIO(the_compiled_server) { reserves_waits_and_times_out("samples/stock/server"); }

SCENARIO(the_hand_port) { reserves_waits_and_times_out("samples/stock/hand_port"); }

}  // namespace

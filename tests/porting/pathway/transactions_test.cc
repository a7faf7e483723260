// How a transaction travels with a send, and what aborts it.

#define GUARDIAN_ALL_NAMES

#include <boost/test/unit_test.hpp>
#include <csignal>
#include <cstring>

#include "tests/porting/pathway/rig.h"

using namespace rig;
using scenario::await;
using scenario::open_self;

namespace {

void begin() { EXPECT_EQ(BEGINTRANSACTION(), 0); }

long long current() {
  long long id = 0;
  return GETTRANSID(reinterpret_cast<short*>(&id)) == 0 ? id : 0;
}

}  // namespace

BOOST_AUTO_TEST_SUITE(transactions)

SCENARIO(it_passes_through_the_monitor_and_the_server) {
  open_self(1, 5);
  const Monitor monitor("TMF ON");
  std::int32_t tag = 0;
  EXPECT_EQ(BEGINTRANSACTION(&tag), 0);
  const long long id = current();
  start("call", 1);
  EXPECT_EQ(ENDTRANSACTION(), 81);
  EXPECT_EQ(RESUMETRANSACTION(0), 0);
  const Held held = await_call();
  EXPECT(id != 0 && current() == id);
  held.release();
  EXPECT_EQ(await().error, 0);
  EXPECT_EQ(RESUMETRANSACTION(tag), 0);
  // A reply is the server's consent, whatever its error.
  EXPECT_FAILURE(send("error 300"), 904, 300);
  EXPECT_EQ(ENDTRANSACTION(), 0);

  start("call", 2);
  await_call();
  EXPECT_EQ(current(), 0);
}

SCENARIO(a_class_without_tmf_refuses_one) {
  const Monitor monitor;
  std::int32_t dialog = 0;
  begin();
  EXPECT_FAILURE(send("x"), 917, 0);
  EXPECT_FAILURE(begin_dialog(dialog, "x"), 917, 0);
  EXPECT_EQ(ENDTRANSACTION(), 0);
}

SCENARIO(a_lost_request_aborts_it) {
  open_self(1, 5);
  Monitor monitor("TMF ON, TIMEOUT 1 SECS");
  begin();
  EXPECT_FAILURE(send("abend"), 904, 201);
  EXPECT_EQ(ENDTRANSACTION(), 90);
  begin();
  EXPECT_FAILURE(send("call"), 904, 40);
  EXPECT_EQ(ENDTRANSACTION(), 90);
  begin();
  EXPECT_FAILURE(send("x", 1), 918, 40);
  EXPECT_EQ(ENDTRANSACTION(), 90);
  begin();
  EXPECT_EQ(CANCEL(start("x", 1)), CCE);
  EXPECT_EQ(ENDTRANSACTION(), 90);
  begin();
  kill(monitor.pid(), SIGSTOP);
  start("x", 1);
  kill(monitor.pid(), SIGKILL);
  EXPECT_FAILURE(await().error, 902, 201);
  EXPECT_EQ(ENDTRANSACTION(), 90);
  EXPECT_EQ(monitor.exit_status(), -SIGKILL);
}

SCENARIO(a_dialog_is_tied_to_it) {
  const Monitor monitor("TMF ON");
  std::int32_t dialog = 0;
  std::int32_t tag = 0;
  EXPECT_EQ(BEGINTRANSACTION(&tag), 0);
  EXPECT_EQ(begin_dialog(dialog, "error 70"), 70);
  EXPECT_EQ(ENDTRANSACTION(), 81);
  EXPECT_EQ(RESUMETRANSACTION(0), 0);
  EXPECT_FAILURE(send_in_dialog(dialog, "x"), 930, 0);
  EXPECT_FAILURE(SERVERCLASS_DIALOG_ABORT_(dialog), 930, 0);
  EXPECT_EQ(RESUMETRANSACTION(tag), 0);
  EXPECT_EQ(send_in_dialog(dialog, "x"), 0);
  EXPECT_EQ(ENDTRANSACTION(), 0);
  EXPECT_EQ(SERVERCLASS_DIALOG_END_(dialog), 0);

  begin();
  EXPECT_EQ(begin_dialog(dialog, "error 70"), 70);
  EXPECT_EQ(SERVERCLASS_DIALOG_ABORT_(dialog), 0);
  EXPECT_EQ(ENDTRANSACTION(), 90);
  begin();
  EXPECT_FAILURE(begin_dialog(dialog, "error 1"), 929, 1);
  EXPECT_EQ(ENDTRANSACTION(), 90);

  begin();
  EXPECT_EQ(begin_dialog(dialog, "error 70"), 70);
  EXPECT_EQ(ABORTTRANSACTION(), 0);
  EXPECT_FAILURE(send_in_dialog(dialog, "x"), 934, 0);
  EXPECT_EQ(SERVERCLASS_DIALOG_ABORT_(dialog), 0);
}

SCENARIO(flag_2_frees_a_dialog) {
  const Monitor monitor("TMF ON");
  std::int32_t dialog = 0;
  begin();
  EXPECT_EQ(begin_dialog(dialog, "error 70", 2), 70);
  EXPECT_EQ(ENDTRANSACTION(), 0);
  begin();
  EXPECT_EQ(send_in_dialog(dialog, "error 70"), 70);
  EXPECT_EQ(SERVERCLASS_DIALOG_ABORT_(dialog), 0);
  EXPECT_EQ(ENDTRANSACTION(), 0);
}

BOOST_AUTO_TEST_SUITE_END()

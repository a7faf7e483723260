// Pathsend and server classes, through the calls and PATHCOM.

#include <threadimp.h>
#include <unistd.h>

#include <boost/test/unit_test.hpp>
#include <csignal>
#include <cstring>
#include <random>
#include <set>
#include <vector>

#include "tests/porting/pathway/rig.h"

using namespace rig;
using scenario::await;
using scenario::Completed;
using scenario::open_self;

namespace {

char buffer[100];

short send_to(const char* monitor, const char* server_class) {
  return SERVERCLASS_SEND_(monitor, std::strlen(monitor), server_class, std::strlen(server_class),
                           buffer, 0, 0);
}

}  // namespace

BOOST_AUTO_TEST_SUITE(sends)

SCENARIO(bad_arguments_are_refused_by_the_call) {
  short error = 0;
  short cause = -1;
  EXPECT_EQ(SERVERCLASS_SEND_INFO_(&error, &cause), 0);
  EXPECT(error == FEScNoSendEverCalled && cause == 0);
  EXPECT_EQ(SERVERCLASS_SEND_INFO_(&error), 29);
  for (const char* name : {"", " ", "9S", "A B", "A_B", "SIXTEEN-LETTERS-"}) {
    EXPECT_FAILURE(send_to("$PM", name), 900, 2);
  }
  for (const char* name : {"", "$", "PM", "$PM.#A", "%DOMAIN", "$TOOLONG", "$PM:1"}) {
    EXPECT_FAILURE(send_to(name, "S"), 901, 2);
  }
  EXPECT_FAILURE(SERVERCLASS_SEND_("$PM", 3, "S", 1, buffer, 0, 0, , , 2), 909, 2);
  EXPECT_FAILURE(SERVERCLASS_SEND_("$PM", 3, "S", 1, buffer, 0), 910, 29);
  EXPECT_FAILURE(SERVERCLASS_SEND_("$PM", 3, "S", 1, buffer, -1, 0), 911, 21);
  EXPECT_FAILURE(SERVERCLASS_SEND_("$PM", 3, "S", 1, buffer, 0, 32768), 911, 21);
  EXPECT_FAILURE(SERVERCLASS_SENDL_("$PM", 3, "S", 1, buffer, , 2097153, 0), 911, 21);
  EXPECT_FAILURE(SERVERCLASS_SEND_("$PM", 3, "S", 1, nullptr, 1, 0), 912, 22);
  EXPECT_FAILURE(SERVERCLASS_SEND_("$PM", 3, "S", 1, buffer, 0, 0, , -2), 919, 2);
  short number = 0;
  EXPECT_FAILURE(SERVERCLASS_SEND_("$PM", 3, "S", 1, buffer, 0, 0, , 0, 1, &number), 919, 2);
  EXPECT_EQ(number, -1);
  EXPECT_FAILURE(SERVERCLASS_DIALOG_SEND_(7, buffer, 0, 0), 926, 0);
  EXPECT_FAILURE(SERVERCLASS_DIALOG_END_(7), 926, 0);
}

SCENARIO(a_monitor_that_is_absent_or_is_none) {
  EXPECT_FAILURE(send("x"), 902, 14);
  const Completed done = await(start("x", 1));
  EXPECT_EQ(done.code, CCL);
  EXPECT_FAILURE(done.error, 902, 14);
  scenario::spawn_server("$PM", 1, 0, scenario::echo);
  EXPECT_FAILURE(send("x"), 903, 0);
  EXPECT_TEXT(pathcom("STATUS PATHWAY"), "is not a Pathway monitor.*status 1");
}

SCENARIO(a_waited_send) {
  const Monitor monitor;
  short count = 0;
  short number = 0;
  std::strcpy(buffer, "hello there");
  EXPECT_EQ(SERVERCLASS_SEND_("\\any.$pm  ", 10, "s   ", 4, buffer, 11, 5, &count, , , &number), 0);
  EXPECT(count == 5 && number == -1);
  EXPECT_EQ(SERVERCLASS_SEND_INFO_(&count, &number), 0);
  EXPECT(count == 0 && number == 0);
  EXPECT(send("") == 0 && reply.empty());
  EXPECT(send("state") == 0 && reply == "0 1 0");
  EXPECT_FAILURE(send("error 300"), 904, 300);
  EXPECT_FAILURE(send("error 70"), 904, 70);
  EXPECT_FAILURE(send_to("$PM", "OTHER"), 914, 0);
  // No file number was taken.
  EXPECT_EQ(scenario::open("$PM"), 1);
  EXPECT_STATUS(WRITEX(1, "rubbish", 7), CCG, 1, 2);
}

SCENARIO(two_megabytes_each_way) {
  const Monitor monitor;
  constexpr int kSize = 2 << 20;
  std::vector<char> request(kSize);
  for (int i = 0; i < kSize; ++i) request[i] = static_cast<char>(i % 251);
  std::vector<char> answer(kSize);
  int count = 0;
  EXPECT_EQ(
      SERVERCLASS_SENDL_("$PM", 3, "S", 1, request.data(), answer.data(), kSize, kSize, &count), 0);
  EXPECT(count == kSize && answer == request);
  answer.assign(kSize, 0);
  short number = -1;
  long long tag = 0;
  EXPECT_EQ(SERVERCLASS_SENDL_("$PM", 3, "S", 1, request.data(), answer.data(), kSize, kSize, , , 1,
                               &number, 1LL << 40),
            0);
  EXPECT_EQ(await(number).error, 2);
  EXPECT_EQ(AWAITIOXL(&number, , &count, &tag), 0);
  EXPECT(count == kSize && tag == 1LL << 40 && answer == request);
}

SCENARIO(nowait_sends_complete_in_any_order) {
  open_self(1, 5);
  const Monitor monitor("MAXSERVERS 2, NUMSTATIC 2");
  const short number = start("call", 1);
  const Held held = await_call();
  EXPECT_EQ(start("quick", 2), number);
  EXPECT_EQ(start("error 9", 3), number);
  const Completed quick = await(number);
  EXPECT(quick.code == CCE && quick.tag == 2 && quick.count == 5);
  const Completed refused = await();
  EXPECT(refused.file == number && refused.code == CCL && refused.tag == 3);
  EXPECT_FAILURE(refused.error, 904, 9);
  EXPECT_EQ(await(number, 0).error, 40);
  EXPECT_EQ(await(-1, 1).error, 40);
  EXPECT_STATUS(READX(number, buffer, 1), CCL, number, 2);
  held.release("at last");
  const Completed slow = await();
  EXPECT(slow.tag == 1 && std::string(buffer_of(1), slow.count) == "at last");
  EXPECT_EQ(await(number).error, 26);
}

SCENARIO(at_most_255_are_outstanding) {
  const Monitor monitor("LINKDEPTH 4, NUMSTATIC 1");
  for (int tag = 0; tag < 255; ++tag) start(std::to_string(tag), tag);
  EXPECT_FAILURE(SERVERCLASS_SEND_("$PM", 3, "S", 1, buffer, 0, 0, , , 1), 924, 0);
  std::set<long> tags;
  while (tags.size() < 255) {
    const Completed done = await();
    EXPECT(tags.insert(done.tag).second);
    EXPECT(std::string(buffer_of(done.tag), done.count) == std::to_string(done.tag));
  }
}

SCENARIO(each_limit_of_time) {
  open_self(1, 5);
  const Monitor monitor;
  const pid_t server = server_pid();
  const short number = start("call", 1);
  const Held held = await_call();
  // These wait for the link, and never reach the server.
  EXPECT_FAILURE(send("exit 1", 2), 918, 40);
  start("exit 2", 2, 2);
  const Completed late = await(number);
  EXPECT_EQ(late.tag, 2);
  EXPECT_FAILURE(late.error, 918, 40);
  start("exit 3", 3);
  await_status("THAWED +1 +1 +1 +1 +1\n");
  EXPECT_EQ(CANCELREQ(number, 3), CCE);
  await_status("THAWED +1 +1 +1 +1 +0\n");
  const Completed oldest = await(number, 1);
  EXPECT(oldest.error == 40 && oldest.tag == 1);
  await_status("THAWED +1 +1 +1 +0 +0\n");
  held.release();
  EXPECT_EQ(server_pid(), server);
  // The requester keeps the time, so it does not depend on the monitor.
  kill(monitor.pid(), SIGSTOP);
  EXPECT_FAILURE(send("x", 2), 918, 40);
  kill(monitor.pid(), SIGCONT);
  EXPECT_EQ(server_pid(), server);
}

SCENARIO(the_timeout_of_a_class) {
  open_self(1, 5);
  const Monitor monitor("TIMEOUT 1 SECS");
  EXPECT_FAILURE(send("call"), 904, 40);
  await_call().release();
  EXPECT_EQ(send("x"), 0);
}

SCENARIO(a_timer_and_a_timeout_do_not_disturb_each_other) {
  open_self(1, 5);
  const Monitor monitor;
  const short number = start("call", 1);
  await_call();
  EXPECT_EQ(SIGNALTIMEOUT(5), CCE);
  start("x", 2, 1);
  start("x", 3, 10);
  EXPECT_EQ(scenario::receive().word(0), ZSYS_VAL_SMSG_TIMESIGNAL);
  EXPECT_EQ(await(number).tag, 2);
  EXPECT_EQ(await(number).tag, 3);
}

SCENARIO(parked_threads_have_their_own_outcomes) {
  const Monitor monitor("MAXSERVERS 3, NUMSTATIC 3");
  EXPECT_EQ(Guardian_Park_Threads(), 0);
  const auto body = [](intptr_t index, intptr_t, intptr_t) {
    const std::string request = "error " + std::to_string(300 + index);
    const short result = send(request);
    Thread_Yield();
    EXPECT_FAILURE(result, 904, 300 + index);
    EXPECT(send(std::to_string(index)) == 0 && reply == std::to_string(index));
    char local[8];
    EXPECT_FAILURE(SERVERCLASS_SEND_("$PM", 3, "S", 1, local, 0, 8, , , 1), 912, 22);
  };
  for (int i = 0; i < 400; ++i) Thread_Create(body, i, 0, 0);
  Thread_Run();
}

SCENARIO(a_full_monitor_refuses_sends_and_still_obeys) {
  const Monitor monitor;
  static std::int32_t dialog = 0;
  static int refused = 0;
  EXPECT_EQ(begin_dialog(dialog, "error 70"), 70);
  EXPECT_EQ(Guardian_Park_Threads(), 0);
  const auto body = [](intptr_t, intptr_t, intptr_t) {
    const short result = send("x");
    if (result == 0) return;
    EXPECT_FAILURE(result, 924, 0);
    if (++refused < 10) return;
    EXPECT_TEXT(pathcom("STATUS S"), " 1 +4000\n");
    EXPECT_EQ(SERVERCLASS_DIALOG_ABORT_(dialog), 0);
  };
  for (int i = 0; i < 4010; ++i) Thread_Create(body, 0, 0, 0);
  Thread_Run();
  EXPECT_EQ(refused, 10);
}

SCENARIO(a_cancelled_thread_withdraws_its_send) {
  open_self(1, 5);
  const Monitor monitor;
  EXPECT_EQ(Guardian_Park_Threads(), 0);
  const auto body = [](intptr_t, intptr_t, intptr_t) { EXPECT_FAILURE(send("call"), 918, 593); };
  ThreadImp* thread = Thread_Create(body, 0, 0, 0);
  await_call();
  Thread_Cancel(thread);
  Thread_Run();
  await_status("THAWED +1 +1 +1 +0 +0\n");
}

SCENARIO(a_child_has_sends_of_its_own) {
  const Monitor monitor;
  start("parent", 1);
  const pid_t child = scenario::spawn(nullptr, [] {
    EXPECT(send("child") == 0 && reply == "child");
    EXPECT_EQ(await(start("x", 2)).tag, 2);
  });
  EXPECT_EQ(scenario::exit_status(child), 0);
  EXPECT_EQ(await().tag, 1);
}

BOOST_AUTO_TEST_SUITE_END()

BOOST_AUTO_TEST_SUITE(dialogs)

SCENARIO(the_server_steers) {
  const Monitor monitor("MAXSERVERS 2, NUMSTATIC 2");
  std::int32_t dialog = 0;
  EXPECT(begin_dialog(dialog, "error 70") == 70 && reply == "4 1 0");
  const pid_t other = server_pid();
  EXPECT_EQ(server_pid(), other);
  EXPECT(send_in_dialog(dialog, "error 70") == 70 && reply == "8 1 0");
  EXPECT_FAILURE(SERVERCLASS_DIALOG_END_(dialog), 933, 0);
  EXPECT(send_in_dialog(dialog, "pid") == 0 && std::stoi(reply) != other);
  EXPECT_FAILURE(send_in_dialog(dialog, "x"), 931, 0);
  EXPECT_EQ(SERVERCLASS_DIALOG_END_(dialog), 0);
  EXPECT_FAILURE(SERVERCLASS_DIALOG_END_(dialog), 926, 0);

  EXPECT(begin_dialog(dialog, "error 70", 2) == 70 && reply == "6 1 0");
  EXPECT_FAILURE(send_in_dialog(dialog, "error 1"), 929, 1);
  EXPECT_FAILURE(send_in_dialog(dialog, "x"), 929, 1);
  EXPECT_EQ(SERVERCLASS_DIALOG_ABORT_(dialog), 0);
  await_status("THAWED +2 +2 +2 +0 +0\n");

  // This closes the link, so the server stops.
  EXPECT_FAILURE(begin_dialog(dialog, "error 400"), 904, 400);
  await_status("THAWED +1 +2 +1 +0 +0\n");
}

SCENARIO(the_server_hears_of_each_abort) {
  open_self(1, 5);
  const Monitor monitor;
  std::int32_t dialog = 0;
  EXPECT_EQ(begin_dialog(dialog, "error 70"), 70);
  EXPECT_EQ(SERVERCLASS_DIALOG_ABORT_(dialog), 0);
  EXPECT(send("state") == 0 && reply == "0 1 1");

  const auto die = [&] { EXPECT_EQ(begin_dialog(dialog, "error 70"), 70); };
  EXPECT_EQ(scenario::exit_status(scenario::spawn(nullptr, die)), 0);
  EXPECT(send("state") == 0 && reply == "0 1 2");

  short number = -1;
  EXPECT_EQ(SERVERCLASS_DIALOG_BEGINL_(&dialog, "$PM", 3, "S", 1, std::strcpy(buffer, "error 70"), ,
                                       8, 100, , , 1, &number, 5),
            0);
  EXPECT_FAILURE(send_in_dialog(dialog, "x"), 928, 0);
  EXPECT_FAILURE(SERVERCLASS_DIALOG_ABORT_(dialog), 928, 0);
  const Completed first = await(number);
  EXPECT(first.error == 70 && first.tag == 5 && first.count == 5);
  EXPECT_EQ(SERVERCLASS_DIALOG_SENDL_(dialog, std::strcpy(buffer, "call"), , 4, 100, , , 1), 0);
  const Held held = await_call();
  EXPECT_EQ(CANCEL(number), CCE);
  EXPECT_TEXT(pathcom("STATUS S"), "THAWED +1 +1 +1 +1 +0\n");
  held.release();
  EXPECT(send("state") == 0 && reply == "0 1 3");
  EXPECT_FAILURE(send_in_dialog(dialog, "x"), 929, 40);
}

SCENARIO(a_server_dies_between_sends) {
  const Monitor monitor;
  const pid_t server = server_pid();
  std::int32_t dialog = 0;
  EXPECT_EQ(begin_dialog(dialog, "error 70"), 70);
  kill(server, SIGKILL);
  await_status("STOPPED");
  EXPECT(server_pid() != server);
  EXPECT_FAILURE(send_in_dialog(dialog, "x"), 929, 201);
  await_status("THAWED +1 +1 +1 +0 +0\n");
}

SCENARIO(there_are_256_ids) {
  const Monitor monitor;
  std::int32_t dialog = 0;
  for (int i = 0; i < 300; ++i) EXPECT_FAILURE(begin_dialog(dialog, "error 1"), 929, 1);
  for (int i = 0; i < 256; ++i) EXPECT_EQ(begin_dialog(dialog, "ended at once"), 0);
  std::int32_t none = 0;
  EXPECT_FAILURE(begin_dialog(none, "x"), 927, 0);
  EXPECT_EQ(none, -1);
  EXPECT_EQ(SERVERCLASS_DIALOG_END_(dialog), 0);
  EXPECT_EQ(begin_dialog(dialog, "x"), 0);
}

BOOST_AUTO_TEST_SUITE_END()

BOOST_AUTO_TEST_SUITE(classes)

SCENARIO(a_guardian_server_gets_the_startup_sequence) {
  const Monitor monitor(
      "STARTUP \"a \"\"b\"\"\", VOLUME $V.S, (PARAM OTHER 1, my-param \"x, y\"), PROCESS $SRV1, "
      "(ASSIGN LOG, LOGS.TODAY, EXT (2, 3), PROTECTED, REC 80), OUT $V.S.OUT, "
      "DEFINE =D, CLASS MAP, FILE $A.B.C");
  EXPECT_EQ(send("startup"), 0);
  EXPECT_TEXT(reply, R"(^\[\$V      S       ]\[a "b"]\[x, y])"
                     R"(\[\$DATA   LOGS    TODAY    ea000000 3 3 80]\$V.S.=D=\$A.B.C$)");
  EXPECT_TEXT(read_file("v/s/out"), "^to standard output\n$");
  EXPECT_TEXT(pathcom("STATUS S, DETAIL"), "S +\\$SRV1 +[0-9]+ +DYNAMIC +RUNNING +1 +1 +0\n");
}

SCENARIO(an_oss_server_gets_arguments_and_no_shell) {
  setenv("EXTRA", "inherited", 1);
  const Monitor monitor(
      "PROCESSTYPE OSS, (ARGLIST -v, \"$(id); *\"), (ENV OSS=1, EXTRA=\"a b\"), "
      "CWD /, STDOUT \"" +
      folder() + "/out\"");
  EXPECT(send("startup") == 0 && reply == "[][]<-v><$(id); *> a b /");
  EXPECT_TEXT(read_file("out"), "^to standard output\n$");
}

SCENARIO(static_links_come_first_and_dynamic_ones_go_again) {
  open_self(1, 5);
  const Monitor monitor("MAXSERVERS 3, NUMSTATIC 2, CREATEDELAY 1 SECS, DELETEDELAY 0 SECS");
  EXPECT_TEXT(pathcom("START S; STATUS S"), "THAWED +2 +3 +0 +0 +0\n");
  const std::int64_t began = Thread_Now();
  for (int tag = 1; tag <= 4; ++tag) start("call", tag);
  const Held held[] = {await_call(), await_call(), await_call()};
  EXPECT(Thread_Now() - began >= 1'000'000);
  EXPECT_TEXT(pathcom("STATUS S, DETAIL"),
              "THAWED +3 +3 +3 +3 +1\n.* " + std::to_string(held[2].pid) + " +DYNAMIC");
  held[0].release();
  const Held fourth = await_call();
  EXPECT_EQ(fourth.pid, held[0].pid);
  for (const Held& each : {held[1], held[2], fourth}) each.release();
  for (int i = 0; i < 4; ++i) EXPECT_EQ(await().error, 0);
  await_status("THAWED +2 +3 +2 +0 +0\n.*DYNAMIC +STOPPED +0 +0 +0 +stopped\n");
  EXPECT(is_gone(held[2].pid) && !is_gone(held[0].pid) && !is_gone(held[1].pid));
}

SCENARIO(a_dynamic_server_is_filled_before_the_next_starts) {
  const Monitor monitor("MAXSERVERS 2, LINKDEPTH 2, CREATEDELAY 0 SECS");
  std::int32_t dialog = 0;
  for (const char* expected : {"4 1 0", "4 2 0", "4 1 0", "4 2 0"}) {
    EXPECT(begin_dialog(dialog, "error 70") == 70 && reply == expected);
  }
  EXPECT_FAILURE(send("x", 5), 918, 40);
}

SCENARIO(a_server_that_refuses_opens) {
  const Monitor monitor("NUMSTATIC 1, LINKDEPTH 3, ENV OPENS=1");
  for (int tag = 1; tag <= 9; ++tag) start("x", tag);
  for (int i = 0; i < 9; ++i) EXPECT_EQ(await().error, 0);
  EXPECT_TEXT(pathcom("FREEZE S; STOP S; THAW S; ALTER SERVER S, ENV OPENS=0"), "^$");
  EXPECT_FAILURE(send("x"), 904, 12);
  EXPECT_TEXT(pathcom("FREEZE S; STOP S; STATUS S"), "FROZEN +0 ");
  EXPECT_TEXT(read_file("log"),
              "cannot be opened: error 12.*killed, since it refuses to be opened");
}

SCENARIO(no_server_can_be_had) {
  const Monitor monitor("MAXSERVERS 0");
  EXPECT_FAILURE(send("x"), 905, 0);
  EXPECT_TEXT(pathcom("ALTER SERVER S, MAXSERVERS 2, NUMSTATIC 1, PROGRAM /no/such; START S"),
              "cannot run /no/such: File.* not found.*status 1");
  EXPECT_FAILURE(send("x"), 916, 0);
  EXPECT_TEXT(pathcom("ALTER SERVER S, PROGRAM /bin/false; START S"),
              "S did not start: stopped with completion code 1\nstatus 1");
  for (int tag = 1; tag <= 5; ++tag) start("x", tag);
  for (int i = 0; i < 5; ++i) EXPECT_FAILURE(await().error, 916, 0);
}

SCENARIO(a_server_whose_name_is_taken_leaves_the_work_to_the_others) {
  const Monitor monitor("MAXSERVERS 2, NUMSTATIC 2, PROCESS $SELF, PROCESS $FREE");
  open_self(1, 5);
  for (int i = 0; i < 3; ++i) EXPECT_EQ(send("x"), 0);
  EXPECT_TEXT(pathcom("STATUS SERVER S, DETAIL"), "FREE .*RUNNING");
}

SCENARIO(a_server_ends_and_the_log_says_why) {
  const Monitor monitor;
  EXPECT_FAILURE(send("exit 3"), 904, 201);
  EXPECT_FAILURE(send("abend"), 904, 201);
  const pid_t idle = server_pid();
  kill(idle, SIGKILL);
  eventually([&] { return is_gone(idle); });
  EXPECT(server_pid() != idle);
  EXPECT_TEXT(read_file("log"),
              "S \\$[XY]... \\(pid [0-9]+\\): stopped with completion code 3\n.*"
              ": abended with completion code 5: 'out of luck'\n.*"
              ": ended by signal 9 \\(Killed\\)\n");
}

SCENARIO(autorestart_has_a_limit) {
  const Monitor monitor("NUMSTATIC 1, AUTORESTART 2");
  EXPECT_FAILURE(send("exit 0"), 904, 201);
  await_status("STOPPED +0 +0 +0 +stopped\n");
  for (const char* status : {"RUNNING +0 +0 +1 ", "RUNNING +0 +0 +2 ", "STOPPED +0 +0 +2 "}) {
    EXPECT_FAILURE(send("abend"), 904, 201);
    await_status(status);
  }
  EXPECT_TEXT(read_file("log"), "AUTORESTART is used up");
  EXPECT_EQ(send("x"), 0);
}

SCENARIO(freeze_stop_and_thaw) {
  open_self(1, 5);
  const Monitor monitor("MAXSERVERS 2, NUMSTATIC 2");
  EXPECT_TEXT(pathcom("START S; STOP S"), "1062.*status 1");
  EXPECT_TEXT(pathcom("THAW S"), "1060.*status 1");
  EXPECT_TEXT(pathcom("ALTER SERVER S, PRI 5"), "S is running.*status 1");
  EXPECT_TEXT(pathcom("DELETE S"), "S is running.*status 1");
  start("call", 1);
  const Held held = await_call();
  EXPECT_TEXT(pathcom("FREEZE S; STATUS S; STOP S"), "FREEZE-PENDING.*1059.*status 1");
  EXPECT_FAILURE(send("x"), 913, 0);
  const pid_t waiter = scenario::spawn(nullptr, [] {
    EXPECT_TEXT(pathcom("FREEZE S, WAIT; STOP S, WAIT 1 MINS; STATUS S"), "FROZEN +0 +2 +0 ");
  });
  held.release();
  EXPECT_EQ(await().error, 0);
  EXPECT_EQ(scenario::exit_status(waiter), 0);
  // The server that never had a link has stopped by itself too.
  EXPECT_TEXT(pathcom("STATUS S, DETAIL"), "stopped\n.*stopped\n");
  EXPECT_TEXT(pathcom("START S"), "1063.*status 1");
  EXPECT_TEXT(pathcom("THAW S"), "^$");
  EXPECT_EQ(send("x"), 0);
  EXPECT_TEXT(pathcom("FREEZE S; STOP S; DELETE S"), "^$");
  EXPECT_FAILURE(send("x"), 914, 0);
}

SCENARIO(an_orderly_shutdown_finishes_the_work_in_hand) {
  open_self(1, 5);
  Monitor monitor("MAXSERVERS 2, NUMSTATIC 2");
  std::int32_t dialog = 0;
  EXPECT_EQ(begin_dialog(dialog, "error 70"), 70);
  start("call", 1);
  const Held held = await_call();
  start("queued", 2);
  await_status("THAWED +2 +2 +2 +2 +1\n");
  const pid_t pathcom_pid =
      scenario::spawn(nullptr, [] { EXPECT_TEXT(pathcom("SHUTDOWN2"), "^$"); });
  EXPECT(await().tag == 2 && scenario::last_error(1) == 0);
  EXPECT_FAILURE(send("x"), 915, 0);
  held.release();
  EXPECT_EQ(await().error, 0);
  EXPECT_EQ(scenario::exit_status(pathcom_pid), 0);
  EXPECT(is_gone(held.pid));
  EXPECT_FAILURE(send("x"), 902, 14);
  EXPECT_EQ(monitor.exit_status(), 0);
  EXPECT_TEXT(read_file("log"), "\\): stopped\n.*\\): stopped\n.*\\$PM: stopped\n$");
}

SCENARIO(an_immediate_shutdown_ends_a_stubborn_server) {
  Monitor monitor("ENV STUBBORN=1");
  const pid_t server = server_pid();
  EXPECT_TEXT(pathcom("FREEZE S; STOP S, WAIT 0 SECS"), "has not stopped.*status 1");
  kill(monitor.pid(), SIGTERM);
  eventually([] { return matches(pathcom("STATUS PATHWAY"), "SHUTTING-DOWN"); });
  EXPECT_TEXT(pathcom("STATUS S, DETAIL; SHUTDOWN2, MODE IMMEDIATE"), "PENDING[^\n]*\n$");
  EXPECT(is_gone(server));
  EXPECT_EQ(monitor.exit_status(), 0);
}

SCENARIO(servers_die_with_the_monitor_and_requesters_find_the_next) {
  open_self(1, 5);
  Monitor first;
  start("call", 1);
  const Held held = await_call();
  kill(first.pid(), SIGKILL);
  EXPECT_FAILURE(await().error, 902, 201);
  EXPECT_EQ(first.exit_status(), -SIGKILL);
  eventually([&] { return is_gone(held.pid); });
  const Monitor second;
  EXPECT_EQ(send("x"), 0);
}

SCENARIO(a_requester_that_was_idle_finds_the_next_monitor_too) {
  for (int i = 0; i < 2; ++i) {
    const Monitor monitor;
    EXPECT_EQ(send("x"), 0);
  }
}

// Whatever goes wrong around it, a reply is that of its own request, and no link is lost.
SCENARIO(random_sends_amid_deaths_and_cancellations) {
  Monitor monitor("MAXSERVERS 4, NUMSTATIC 2, LINKDEPTH 2, CREATEDELAY 0 SECS, AUTORESTART 999");
  EXPECT_EQ(Guardian_Park_Threads(), 0);
  static int echoes = 0;
  const auto body = [](intptr_t seed, intptr_t, intptr_t) {
    std::minstd_rand random(seed);
    for (int step = 0; step < 100 && Thread_Cancelled() == 0; ++step) {
      const std::string text = std::to_string(random());
      const int timeout = random() % 4 == 0 ? 1 : -1;
      const char* request = random() % 50 != 0 ? text.c_str() : random() % 2 ? "exit 1" : "error 5";
      std::int32_t dialog = -1;
      const bool is_dialog = random() % 3 == 0 && begin_dialog(dialog, "error 70") == 70;
      if (random() % 5 != 0 &&
          (is_dialog ? send_in_dialog(dialog, request, timeout) : send(request, timeout)) == 0) {
        EXPECT(reply == text);
        ++echoes;
      }
      if (dialog != -1) EXPECT_EQ(SERVERCLASS_DIALOG_ABORT_(dialog), 0);
    }
  };
  for (int seed = 1; seed <= 20; ++seed) Thread_Create(body, seed, 0, 0);
  for (int seed = 21; seed <= 60; ++seed) {
    const Thread_Options joinable = {sizeof(joinable), nullptr, 0, 0, THREAD_JOINABLE};
    ThreadImp* thread = Thread_Create_With(&joinable, body, seed, 0, 0);
    PROCESS_DELAY_(1000);
    Thread_Cancel(thread);
    Thread_Detach(thread);
  }
  Thread_Run();
  EXPECT(echoes > 500);
  await_status("THAWED +[0-4] +4 +[0-8] +0 +0\n");
  EXPECT_TEXT(pathcom("SHUTDOWN2"), "^$");
  EXPECT_EQ(monitor.exit_status(), 0);
}

SCENARIO(another_user_is_refused) {
  if (geteuid() != 0) return;  // Only root can be two users.
  const Monitor monitor;
  const pid_t stranger = scenario::spawn(nullptr, [] {
    constexpr uid_t kNobody = 65534;
    if (setuid(kNobody) == 0) EXPECT_FAILURE(send("x"), 902, 48);
  });
  EXPECT_EQ(scenario::exit_status(stranger), 0);
  EXPECT_TEXT(pathcom("STATUS S"), "THAWED +0 ");
}

BOOST_AUTO_TEST_SUITE_END()

// Each call's results, in programs that have no threads.

#include <sys/resource.h>
#include <tal/kit.h>
#include <unistd.h>

#include <boost/test/unit_test.hpp>
#include <csignal>
#include <cstring>
#include <ctime>

#include "tests/porting/guardian/scenario.h"
#include "tests/support/child.h"

extern "C" int nonstop_c_calls();

namespace {

using namespace scenario;
using scenario::open;

char buffer[57344];

void post(short file, const char* text, long tag) {
  EXPECT_EQ(WRITEX(file, text, std::strlen(text), , tag), CCE);
}

void answer(const Received& message, short error = 0) {
  EXPECT_EQ(REPLYX(, , , message.tag(), error), CCE);
}

// An open of $SELF, when open messages are on.
short open_and_accept(int nowait_depth) {
  const short file = open("$SELF", nowait_depth, kNowaitOpen);
  answer(receive());
  EXPECT_EQ(await(file).error, 0);
  return file;
}

BOOST_AUTO_TEST_SUITE(messages)

SCENARIO(parameters_are_omitted_as_in_nonstop_c) {
  setenv("GUARDIAN_NAME", "$SELF", 1);
  EXPECT_EQ(nonstop_c_calls(), 0);
}

SCENARIO(parameters_are_omitted_from_cxx_and_take_kit_types) {
#define OMIT /**/
  open_self(0, 2);
  tal::Int file;
  EXPECT_EQ(FILE_OPEN_("$SELF", tal::Int(5), &file, OMIT, /* exclusion */, 2), 0);
  EXPECT_EQ(WRITEX(file, "a", 1, nullptr, tal::Int32(-5)), CCE);
  EXPECT_EQ(WRITEX(file, "b", 1, NULL, tal::$OPTIONAL(true, 6)), CCE);
  receive();
  receive();
  EXPECT_STATUS(REPLYX(, , , tal::$OPTIONAL(false, 0)), CCL, 0, 29);
  EXPECT_EQ(REPLYX(, , , tal::$OPTIONAL(true, 0)), CCE);
  EXPECT_EQ(REPLYX(), CCE);
  tal::Int32 tag;
  EXPECT(AWAITIOX(&file, OMIT, 0, &tag) == CCE && tag == -5);
  EXPECT(AWAITIOX(&file, , , tal::$OPTIONAL(true, &tag)) == CCE && tag == 6);
}

SCENARIO(a_waited_round_trip_between_processes) {
  spawn_server("$ECHO", 1, 0, echo);
  const short file = open("\\node1.$echo");
  EXPECT_EQ(file, 1);
  for (const int size : {0, 1, 32768, 57344}) {
    for (int i = 0; i < size; ++i) buffer[i] = static_cast<char>((i + size) / 7);
    const std::string sent(buffer, size);
    short count = -1;
    EXPECT_EQ(WRITEREADX(file, buffer, static_cast<short>(size), 57344, &count), CCE);
    EXPECT(std::string_view(buffer, static_cast<unsigned short>(count)) == sent);
  }
  EXPECT_STATUS(WRITEREADX(file, buffer, 57345, 0), CCL, file, 21);
  EXPECT_STATUS(WRITEREADX(file, buffer, 0, -1), CCL, file, 21);
  EXPECT_STATUS(WRITEX(file, buffer, 65536), CCL, file, 21);
  EXPECT_STATUS(WRITEX(file, nullptr, 1), CCL, file, 22);
  EXPECT_STATUS(WRITEX(file, , 1), CCL, file, 29);
  EXPECT_STATUS(READUPDATEX(file, buffer, 1), CCL, file, 2);
  EXPECT(await(file).error == 25 && CANCEL(file) == CCL && last_error(file) == 25);
  EXPECT_STATUS(WRITEX(9, buffer, 1), CCL, 9, 16);
}

SCENARIO(open_checks_its_parameters) {
  short file = 0;
  EXPECT_EQ(open("$NONE"), -14);
  EXPECT_EQ(last_error(-1), 14);
  EXPECT_EQ(open("$:1:2:3"), -14);
  for (const char* name : {"", "1ECHO", "$", "$TOOLONG", "$1A", "$A/B", "$A.B", "$A.#", "$A:01",
                           "\\.$A", "\\TOOLONG1.$A", "$A.#B.C.D", "$A ", "$A:12345678901234"}) {
    EXPECT_EQ(open(name), -13);
  }
  EXPECT_EQ(FILE_OPEN_("$A", -1, &file), 13);
  EXPECT_EQ(open("$A", 16), -28);
  EXPECT_EQ(open("$A", -1), -590);
  EXPECT_EQ(open("$A", 0, kNowaitOpen), -590);
  EXPECT_EQ(FILE_OPEN_("$A", 2, &file, 3), 590);
  EXPECT_EQ(FILE_OPEN_("$A", 2, &file, , , , 16), 590);
  EXPECT_EQ(open("$RECEIVE", 2), -28);
  EXPECT_EQ(open("$RECEIVE", 0, kQuiet | ZSYS_VAL_OPENOPT_NOTRANS), -590);
  EXPECT_EQ(FILE_OPEN_("$RECEIVE", 8, &file, , , , 4048), 590);
  EXPECT_STATUS(REPLYX(), CCL, 0, 16);
  EXPECT_EQ(FILE_GETRECEIVEINFO_(buffer), 16);
  EXPECT_EQ(open("$receive"), 0);
  EXPECT_EQ(open("$RECEIVE"), -12);
  EXPECT_STATUS(READUPDATEX(0, buffer, 1), CCL, 0, 2);
  EXPECT_STATUS(REPLYX(), CCL, 0, 2);
  EXPECT_STATUS(WRITEX(0, buffer, 1), CCL, 0, 2);
}

SCENARIO(file_numbers_are_the_lowest_free) {
  open_self(0, 1);
  EXPECT(open("$SELF") == 1 && open("$SELF") == 2 && open("$self.#a.b") == 3);
  EXPECT(FILE_CLOSE_(2) == 0 && FILE_CLOSE_(1) == 0 && FILE_CLOSE_(1) == 16);
  EXPECT(open("$SELF") == 1 && open("$SELF") == 2 && open("$SELF") == 4);
  short length = 0;
  short type[5];
  EXPECT_EQ(FILE_GETINFO_(3, , buffer, 47, &length, type), 0);
  EXPECT(std::string_view(buffer, length) == "\\LINUX.$SELF.#A.B" && type[0] == 0 && type[4] == -1);
  EXPECT(FILE_GETINFO_(0, , , , , type) == 0 && type[0] == 2);
  EXPECT(FILE_GETINFO_(3, , buffer, 4, &length) == 563 && FILE_GETINFO_(3, , buffer) == 29);
}

SCENARIO(the_open_and_close_messages) {
  open_self(1, 2, 0);
  short file = 0;
  EXPECT_EQ(FILE_OPEN_("$SELF.#abc.d", 12, &file, 1, 3, 5, 2, kNowaitOpen), 0);
  EXPECT_STATUS(WRITEX(file, "early", 5), CCL, file, 2);
  const Received opening = receive();
  EXPECT(opening.error == 6 && opening.info.z_iotype == 0 && opening.info.z_filenum == file);
  const short fixed[] = {-103, 1, 3, 5, 2, kNowaitOpen};
  EXPECT(std::memcmp(opening.text.data(), fixed, sizeof(fixed)) == 0 && opening.word(8) == -1);
  EXPECT(opening.text.substr(60, opening.word(18)) == "#ABC.D");
  const std::string opener = opening.text.substr(opening.word(19), opening.word(20));
  EXPECT(opener.starts_with("\\LINUX.$SELF:"));
  EXPECT_EQ(await(file, 0).error, 40);
  const zsys_ddl_smsg_open_reply_def reply{ZSYS_VAL_SMSG_OPEN, 77};
  EXPECT_EQ(REPLYX(&reply, sizeof(reply)), CCE);
  const Completed opened = await();
  EXPECT(opened.file == file && opened.error == 0 && opened.tag == ZSYS_VAL_AWAITIOTAG_OPEN);

  post(file, "x", 0);
  const Received request = receive();
  EXPECT(request.info.z_openlabel == 77 && request.info.z_syncid == 1);
  answer(request);
  EXPECT_EQ(FILE_CLOSE_(file, 3), 0);
  const Received closing = receive();
  EXPECT(closing.word(0) == -104 && closing.word(1) == 3 && closing.info.z_openlabel == 77);
  EXPECT(std::memcmp(&closing.info.z_sender, &opening.info.z_sender, 20) == 0);
  answer(closing);

  // The sequence number tells this holder of the name from any other.
  file = open("$SELF:1", 1, kNowaitOpen);
  EXPECT(await(file).error == 14 && FILE_CLOSE_(file) == 0);
  file = open(opener, 1, kNowaitOpen);
  answer(receive());
  EXPECT_EQ(await(file).error, 0);
}

SCENARIO(an_open_can_be_refused_or_given_up) {
  open_self(1, 2, 0);
  short file = open("$SELF", 1, kNowaitOpen);
  answer(receive(), 12);
  EXPECT(await(file).error == 12 && FILE_CLOSE_(file) == 0 && nothing_to_receive());

  file = open("$SELF", 1, kNowaitOpen);
  receive();
  EXPECT(REPLYX("too long", 8) == CCE && await(file).error == 21 && FILE_CLOSE_(file) == 0);

  // Unread, the server never knows. Read and then accepted, it is owed a close.
  EXPECT(FILE_CLOSE_(open("$SELF", 1, kNowaitOpen)) == 0 && nothing_to_receive());
  file = open("$SELF", 1, kNowaitOpen);
  const Received opening = receive();
  EXPECT(await(file, 1).tag == -30 && nothing_to_receive());
  answer(opening);
  EXPECT_EQ(receive().word(0), -104);
}

SCENARIO(a_close_is_read_before_what_was_sent_after_it) {
  open_self(1, 3, 0);
  const short file = open_and_accept(1);
  const short other = open_and_accept(1);
  EXPECT(FILE_CLOSE_(file) == 0 && open("$SELF", 1, kNowaitOpen) == file);
  post(other, "last", 0);
  EXPECT_EQ(receive().word(0), -104);
  EXPECT_EQ(receive().word(0), -103);
  EXPECT(receive().text == "last");
}

SCENARIO(old_format_messages_have_their_own_numbers) {
  open_self(1, 1, ZSYS_VAL_OPENOPT_OLDFMTSYSMSG | kNowaitOpen);
  EXPECT_EQ(await().tag, -30);
  const short file = open("$SELF", 1, kNowaitOpen);
  EXPECT(receive().word(0) == -30 && REPLYX() == CCE && FILE_CLOSE_(file) == 0);
  EXPECT_EQ(receive().word(0), -31);
}

SCENARIO(each_kind_of_request_and_reply) {
  open_self(0, 3);
  const short file = open("$SELF", 3);
  static char reads[8] = "-------";
  static char both[8] = "request";
  post(file, "written", 1);
  EXPECT(READX(file, reads, 4, , 2) == CCE && WRITEREADX(file, both, 7, 6, , 3) == CCE);
  EXPECT_STATUS(WRITEX(file, "", 0), CCL, file, 28);

  short count = 0;
  EXPECT(READUPDATEX(0, buffer, 5, &count) == CCE && count == 5);
  zsys_ddl_recvinformation2_def write;
  EXPECT(FILE_GETRECEIVEINFOL_(&write) == 0 && write.z_iotype == 1 && write.z_maxreplycount == 0);
  const Received read = receive();
  EXPECT(read.info.z_iotype == 2 && read.text.empty() && read.info.z_maxreplycount == 4);
  const Received write_read = receive();
  EXPECT(write_read.info.z_iotype == 3 && write_read.text == "request");
  EXPECT(write_read.info.z_syncid == 3 && write_read.info.z_openlabel == -1);
  EXPECT_STATUS(READUPDATEX(0, buffer, 1), CCL, 0, 74);
  EXPECT_STATUS(REPLYX(, , , 3), CCL, 0, 74);
  EXPECT_STATUS(REPLYX(, , , -1), CCL, 0, 74);
  EXPECT_STATUS(REPLYX(buffer, 57345, , 0), CCL, 0, 21);

  EXPECT_EQ(REPLYX("answer", 6, , write_read.tag(), 300), CCE);
  EXPECT(REPLYXL("too long", 8, &count, read.tag(), 1) == 0 && count == 4);
  EXPECT_EQ(await(file, 0).error, 40);  // The oldest holds the others back.
  EXPECT_EQ(REPLYX("ignored", 7, , write.z_messagetag), CCE);
  EXPECT_STATUS(REPLYX(, , , write.z_messagetag), CCL, 0, 74);

  Completed done = await();
  EXPECT(done.tag == 1 && done.code == CCE && done.count == 5);
  done = await();
  EXPECT(done.tag == 2 && done.code == CCG && done.error == 1 &&
         std::strcmp(reads, "too ---") == 0);
  done = await();
  EXPECT(done.tag == 3 && done.code == CCL && done.error == 300 && done.count == 6);
  EXPECT(await().error == 26 && await(file).error == 26);
}

SCENARIO(readx_completes_the_sender) {
  open_self(0, 0, 0);
  const short file = open("$SELF", 1, kNowaitOpen);
  EXPECT_STATUS(READX(0, buffer, 250), CCG, 0, 6);
  EXPECT_EQ(await(file).error, 0);
  post(file, "abc", 0);
  EXPECT(READX(0, buffer, 2) == CCE && await(file).count == 2);
}

SCENARIO(setmode_30_completes_in_any_order) {
  open_self(0, 2);
  const short file = open("$SELF", 2);
  short last[2] = {9, 9};
  EXPECT(SETMODE(file, 30, 1, , last) == CCE && last[0] == 0);
  EXPECT(SETMODE(file, 30, , , last) == CCE && last[0] == 1);
  EXPECT_STATUS(SETMODE(file, 30, 2), CCL, file, 590);
  EXPECT_STATUS(SETMODE(0, 99), CCL, 0, 2);
  EXPECT_STATUS(SETMODE(file, 99), CCG, file, 7);
  post(file, "a", 1);
  post(file, "b", 2);
  EXPECT_STATUS(SETMODE(file, 30, 0), CCL, file, 27);
  receive();
  answer(receive());
  EXPECT_EQ(await(file).tag, 2);
}

SCENARIO(other_setmodes_go_to_the_server) {
  spawn_server("$SRV", 1, 0, [] {
    answer(receive());
    const Received mode = receive();
    EXPECT(mode.word(0) == -33 && mode.word(1) == 99 && mode.word(3) == 8 && mode.text.size() == 8);
    const short reply[] = {-33, 4, 5};
    REPLYX(reply, sizeof(reply));
  });
  short last[2] = {};
  EXPECT(SETMODE(open("$SRV"), 99, , 8, last) == CCE && last[0] == 4 && last[1] == 5);
}

SCENARIO(receive_is_in_order_of_sending_or_of_priority) {
  open_self(0, 0);
  const short first = open("$SELF", 2);
  const int niceness = nice(0);
  const bool is_nicer = nice(1) > niceness;
  const short nicer = open("$SELF", 2);
  const auto order_read = [&] {
    post(nicer, "a", 0);
    post(first, "b", 0);
    post(nicer, "c", 0);
    for (int i = 0; i < 3; ++i) EXPECT_EQ(READX(0, buffer + i, 1), CCE);
    for (int i = 0; i < 3; ++i) EXPECT_EQ(await().error, 0);
    return std::string(buffer, 3);
  };
  EXPECT(order_read() == "abc");
  EXPECT_EQ(SETMODE(0, 36, 1), CCE);
  EXPECT(order_read() == (is_nicer ? "bac" : "abc"));
}

SCENARIO(time_limits) {
  open_self(1, 2);
  const short file = open("$SELF", 2);
  post(file, "a", 11);
  post(file, "b", 12);
  EXPECT(await(file, -2).error == 590 && await(-1, -2).error == 590 && await(7).error == 16);
  EXPECT_EQ(await(file, 0).error, 40);
  const long long start = JULIANTIMESTAMP(3);
  Completed done = await(-1, 2);
  EXPECT(done.code == CCL && done.error == 40 && done.file == -1);
  EXPECT(JULIANTIMESTAMP(3) - start >= 20'000);
  done = await(file, 1);
  EXPECT(done.error == 40 && done.tag == 11);
  EXPECT(receive().text == "b" && nothing_to_receive());
}

SCENARIO(what_a_server_sees_of_a_cancellation) {
  open_self(1, 3, 0);
  const short file = open_and_accept(4);
  EXPECT_STATUS(CANCEL(file), CCL, file, 26);
  for (const char* text : {"1", "2", "3", "4"}) post(file, text, *text - '0');
  const Received first = receive();
  EXPECT(MESSAGESTATUS() == 0 && MESSAGESTATUS(2) == -1);
  EXPECT_STATUS(CANCELREQ(file, 9), CCL, file, 26);
  EXPECT(CANCELREQL(file, 2) == 0 && CANCELREQ(file, 0) == CCE);
  EXPECT_EQ(MESSAGESTATUS(first.tag()), 1);
  const Received third = receive();
  EXPECT(third.text == "3" && third.info.z_syncid == 3);
  EXPECT_EQ(REPLYX("late", 4, , first.tag()), CCE);
  const Received fourth = receive();
  EXPECT(nothing_to_receive());

  EXPECT(SETMODE(0, 80, 4) == CCE && CANCEL(file) == CCE);
  const Received notice = receive();
  EXPECT(notice.error == 6 && notice.word(0) == -38 && notice.word(1) == third.tag());
  EXPECT_EQ(notice.info.z_filenum, -1);
  answer(notice);
  answer(third);

  // Once the request is answered, an unread notice would name the wrong message.
  EXPECT(CANCEL(file) == CCE && MESSAGESTATUS(fourth.tag()) == 1);
  answer(fourth);
  EXPECT(nothing_to_receive() && await().error == 26);
}

SCENARIO(cancelling_a_read_of_receive_loses_nothing) {
  open_self(1, 1);
  EXPECT_EQ(READUPDATEX(0, buffer, 8), CCE);
  EXPECT_STATUS(READUPDATEX(0, buffer, 8), CCL, 0, 28);
  const short file = open("$SELF", 1);
  post(file, "kept", 0);
  EXPECT(await(file, 0).error == 40 && CANCEL(0) == CCE && receive().text == "kept");
}

SCENARIO(the_xl_forms) {
  open_self(1, 1);
  const short file = open("$SELF", 1);
  static char large[2097152];
  EXPECT_EQ(READUPDATEXL(0, large, sizeof(large) + 1), 21);
  EXPECT_EQ(READUPDATEXL(0, large, sizeof(large), , 1LL << 40), 0);
  EXPECT(await().error == 26 && await(0).error == 2);
  EXPECT_EQ(WRITEX(file, buffer, 40000, , 0x80000001U), CCE);
  EXPECT_EQ(await(-1, 0).error, 40);
  short done = -1;
  short segment = 0;
  int count = 0;
  long long tag = 0;
  long long address = 0;
  EXPECT_EQ(FILE_AWAITIO64_(&done, &address, &count, &tag, , &segment), 0);
  EXPECT(done == 0 && address == reinterpret_cast<long>(large) && count == 40000);
  EXPECT(tag == 1LL << 40 && segment == -1 && REPLYX() == CCE);
  done = file;
  EXPECT(AWAITIOXL(&done, , , &tag) == 0 && tag == INT32_MIN + 1);
}

SCENARIO(a_server_holds_4047_requests) {
  open_self(0, 4047);
  EXPECT(CONTROLMESSAGESYSTEM(2, 1) == 2 && CONTROLMESSAGESYSTEM(1, 0) == 21);
  EXPECT(CONTROLMESSAGESYSTEM(1, 16384) == 21 && CONTROLMESSAGESYSTEM(1, 4095) == 0);
  static int values[4047];
  short file = 0;
  for (int i = 0; i < 4047; ++i) {
    if (i % 15 == 0) file = open("$SELF", 15);
    values[i] = i;
    EXPECT_EQ(WRITEREADX(file, &values[i], sizeof(int), sizeof(int), , i), CCE);
  }
  static int by_tag[4047];
  for (int i = 0; i < 4047; ++i) {
    const Received message = receive();
    std::memcpy(&by_tag[message.tag()], message.text.data(), sizeof(int));
  }
  EXPECT_STATUS(READUPDATEX(0, buffer, 1), CCL, 0, 74);
  for (int tag = 4046; tag >= 0; --tag) {
    const int reply = ~by_tag[tag];
    EXPECT_EQ(REPLYX(&reply, sizeof(reply), , tag), CCE);
  }
  for (int i = 0; i < 4047; ++i) {
    const Completed done = await();
    EXPECT(done.error == 0 && values[done.tag] == ~done.tag);
  }
  EXPECT_EQ(await().error, 26);
}

SCENARIO(message_limits_give_error_30) {
  open_self(0, 1);
  short file = 0;
  for (int i = 0; i < 1023; ++i) {
    if (i % 15 == 0) SETMODE(file = open("$SELF", 15), 30, 1);
    post(file, "", i);
  }
  EXPECT_STATUS(WRITEX(file, "", 0), CCL, file, 30);
  for (int i = 255; i < 1023; ++i) {
    const Completed done = await();
    EXPECT(done.error == 30 && done.tag >= 255);
  }
  EXPECT_EQ(await(-1, 0).error, 40);
  EXPECT_EQ(CONTROLMESSAGESYSTEM(0, 256), 0);
  post(file, "", 1);
  post(file, "", 2);
  EXPECT_EQ(await().tag, 2);
}

SCENARIO(timers) {
  EXPECT(SIGNALTIMEOUT(0) == CCG && SIGNALTIMEOUT(-1) == CCG && CANCELTIMEOUT(5) == CCG);
  short late = 0;
  short cancelled = 0;
  const long long start = JULIANTIMESTAMP(3);
  EXPECT(SIGNALTIMEOUT(1, 1, , &cancelled) == CCE && SIGNALTIMEOUT(1) == CCE);
  EXPECT_EQ(SIGNALTIMEOUT(3, -2, 0x12345678, &late), CCE);
  open_self(1, 1);
  DELAY(1);
  EXPECT_EQ(CANCELTIMEOUT(cancelled), CCE);
  EXPECT_EQ(CANCELTIMEOUT(cancelled), CCG);
  const Received plain = receive();
  EXPECT(plain.error == 6 && plain.word(0) == -22 && plain.word(1) == 0 && plain.word(2) == 0);
  EXPECT(plain.info.z_filenum == -1 && plain.info.z_sender.z_word[9] == -1 && REPLYX() == CCE);
  const Received full = receive();
  EXPECT(full.word(1) == -2 && full.word(2) == 0x5678 && full.word(3) == 0x1234);
  EXPECT(JULIANTIMESTAMP(3) - start >= 30'000 && CANCELTIMEOUT(late) == CCG);

  for (int i = 0; i < 32767; ++i) EXPECT_EQ(SIGNALTIMEOUT(1), CCE);
  EXPECT(SIGNALTIMEOUT(1) == CCL && CANCELTIMEOUT(-1) == CCE && await().error == 26);
  PROCESS_DELAY_(10'000);
  EXPECT(nothing_to_receive());
}

SCENARIO(signals_do_not_cut_a_wait_short) {
  spawn_server("$SLOW", 1, kQuiet, [] {
    receive();
    DELAY(2);
    REPLYX();
  });
  struct sigaction action{};
  action.sa_handler = [](int) {};
  sigaction(SIGUSR1, &action, nullptr);
  sigevent event{};
  event.sigev_signo = SIGUSR1;
  timer_t timer{};
  const itimerspec often{{0, 1'000'000}, {0, 1'000'000}};
  EXPECT(timer_create(CLOCK_MONOTONIC, &event, &timer) == 0);
  timer_settime(timer, 0, &often, nullptr);
  EXPECT_EQ(WRITEX(open("$SLOW"), "", 0), CCE);
  const long long start = JULIANTIMESTAMP(3);
  DELAY(2);
  EXPECT(JULIANTIMESTAMP(3) - start >= 20'000);
  timer_delete(timer);
}

SCENARIO(julian_timestamps) {
  short error = 9;
  const long long unix_seconds =
      (JULIANTIMESTAMP(, , &error) - 210'866'760'000'000'000) / 1'000'000;
  EXPECT(error == 0 && std::abs(unix_seconds - std::time(nullptr)) < 60);
  EXPECT(std::abs(JULIANTIMESTAMP(1) + JULIANTIMESTAMP(3) - JULIANTIMESTAMP()) < 60'000'000);
  EXPECT(JULIANTIMESTAMP(4, , &error) == -1 && error == -1);
  EXPECT(std::strcmp(Guardian_Error_Text(40), "Timed out") == 0);
}

SCENARIO(process_stop) {
  EXPECT_EQ(exit_status(spawn(nullptr, [] { _exit(PROCESS_STOP_(, , 1) + 100); })), 5);
  EXPECT_EQ(exit_status(spawn(nullptr, [] { _exit(PROCESS_STOP_() + 100); })), 0);
  const auto stopped = support::run_in_child([] { PROCESS_STOP_(, , , 256, , , "why %s!", 6); });
  EXPECT(stopped.status == 255 && stopped.err == "why %s\n");
  EXPECT(PROCESS_STOP_(, , , -1) == 590 && PROCESS_STOP_(, 2) == 14);
  EXPECT_EQ(PROCESS_STOP_(, , , , , , buffer, 81), 590);

  open_self(0, 1);
  const pid_t child = spawn(nullptr, [] { WRITEX(open("$SELF"), "", 0); });
  const Received request = receive();
  EXPECT(PROCESS_STOP_(&request.info.z_sender) == 0 && exit_status(child) == -SIGKILL);
  EXPECT_EQ(PROCESS_STOP_(&request.info.z_sender), 14);
}

SCENARIO(messages_of_two_mebibytes) {
  constexpr int kSize = 2 << 20;
  static char sent[kSize + 1];
  static char got[kSize];
  for (int i = 0; i < kSize; ++i) sent[i] = static_cast<char>(i % 251);
  spawn_server("$BIG", 1, kQuiet, [] {
    for (int count = 0; FILE_READUPDATE64_(0, got, kSize, &count) == 0;) {
      const bool is_intact = std::memcmp(got, sent, count) == 0;
      EXPECT_EQ(FILE_REPLY64_(sent, kSize, , , is_intact ? 0 : 300), 0);
    }
  });
  const short file = open("$BIG");
  int count = 0;
  EXPECT(FILE_WRITE64_(file, sent, kSize, &count) == 0 && count == kSize);
  EXPECT(FILE_READ64_(file, got, kSize, &count) == 0 && count == kSize);
  EXPECT_EQ(std::memcmp(got, sent, kSize), 0);
  EXPECT(FILE_WRITE64_(file, sent, kSize + 1) == 21 &&
         FILE_WRITEREAD64_(file, sent, got, 57345, 0) == 21);
  EXPECT_EQ(FILE_WRITEREAD64_(file, got, got + 1, 2, 2), 590);

  const short nowait = open("$BIG", 2);
  long long tag = 0;
  short any = -1;
  EXPECT_EQ(FILE_WRITE64_(nowait, sent, kSize, , 1LL << 40), 0);
  EXPECT(FILE_WRITEREAD64_(nowait, sent, got + 9, 100, 50) == 0 && await().error == 26);
  EXPECT(FILE_AWAITIO64_(&any, , &count, &tag) == 0 && count == kSize && tag == 1LL << 40);
  EXPECT(FILE_AWAITIO64_(&any, , &count) == 0 && count == 50 &&
         std::memcmp(got + 9, sent, 50) == 0);
}

SCENARIO(an_unsigned_tag_fits_its_variable) {
  open_self(0, 1);
  short file = open("$SELF", 1);
  unsigned short tag = 0;
  EXPECT(WRITEX(file, "", 0, , 65535) == CCE && receive().error == 0 && REPLYX() == CCE);
  EXPECT(AWAITIOX(&file, , , &tag) == CCE && tag == 65535);
}

SCENARIO(setmode_has_its_flags_only_on_request) {
  spawn_server("$SRV", 1, 0, [] {
    EXPECT(SETMODE(0, 80, 1) == CCE && receive().word(0) == -103 && REPLYX() == CCE);
    REPLYX(, , , , 300 + receive().word(4));
  });
  const short file = open("$SRV");
  EXPECT_STATUS(SETMODE(file, 99, 1), CCL, file, 300 + ZSYS_MSK_SETMD_PARM1_VALID);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace

#include "tests/samples/servers/running_server.h"
#include "tests/support/child.h"

namespace {

using threadimp::Socket;

constexpr const char* kProgram = "samples/chat_server/chat_server";

std::string hear(const Socket& guest) { return read_until(guest, "\n"); }

// Two guests who have heard all that there is so far.
struct Room {
  Room() {
    BOOST_REQUIRE_EQUAL(hear(first), "* you are guest 1\n");
    BOOST_REQUIRE_EQUAL(hear(second), "* you are guest 2\n");
    BOOST_REQUIRE_EQUAL(hear(first), "* guest 2 joined\n");
  }

  // Waits until the server has greeted the guest, so that the order of arrival is certain.
  [[nodiscard]] Socket enter() const {
    const Socket guest = server.connect();
    guest.wait_readable(kAmple);
    return guest;
  }

  RunningServer server{kProgram};
  Socket first = enter();
  Socket second = enter();
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(chat_server_sample, Room)

BOOST_AUTO_TEST_CASE(lines_reach_the_others_whole_and_in_order) {
  first.write_all("one\r\ntw");
  BOOST_CHECK_EQUAL(hear(second), "guest 1: one\n");
  second.write_all("meanwhile\n");
  BOOST_CHECK_EQUAL(hear(first), "guest 2: meanwhile\n");
  first.write_all("o\n");
  first.close();
  BOOST_CHECK_EQUAL(hear(second), "guest 1: two\n");
  BOOST_CHECK_EQUAL(hear(second), "* guest 1 left\n");
}

BOOST_AUTO_TEST_CASE(a_burst_longer_than_the_outbox_loses_nobody) {
  first.write_all(std::string(3000, '\n'));
  std::string expected;
  for (int count = 0; count < 3000; ++count) expected += "guest 1: \n";
  std::string heard(expected.size(), 0);
  BOOST_CHECK_EQUAL(second.read_all(heard, kAmple), heard.size());
  BOOST_CHECK(heard == expected);
}

BOOST_AUTO_TEST_CASE(a_crowd_that_speaks_at_once_loses_nobody) {
  constexpr int kSpeakers = 100;
  constexpr int kLines = 50;
  std::vector<Socket> crowd;
  while (crowd.size() < kSpeakers) {
    crowd.push_back(enter());
    BOOST_REQUIRE(hear(first).ends_with("joined\n"));
  }
  // Stopped, so that it finds all the lines together.
  kill(server.pid(), SIGSTOP);
  waitpid(server.pid(), nullptr, WUNTRACED);
  for (const Socket& guest : crowd) guest.write_all(std::string(kLines, '\n'));
  kill(server.pid(), SIGCONT);
  int heard = 0;
  while (heard < kSpeakers * kLines && hear(first).starts_with("guest ")) ++heard;
  BOOST_CHECK_EQUAL(heard, kSpeakers * kLines);
}

BOOST_AUTO_TEST_CASE(a_guest_who_never_reads_holds_up_nobody_and_is_dropped) {
  const Socket deaf = enter();
  BOOST_REQUIRE_EQUAL(hear(first), "* guest 3 joined\n");
  BOOST_REQUIRE_EQUAL(hear(second), "* guest 3 joined\n");
  const std::string line = std::string(4000, 'x') + '\n';
  std::string heard(line.size() + 9, 0);
  for (int count = 0; count < 20'000 && !first.wait_readable(threadimp::Deadline::at_once());
       ++count) {
    first.write_all(line, kAmple);
    BOOST_REQUIRE_EQUAL(second.read_all(heard, kAmple), heard.size());
  }
  BOOST_CHECK(hear(first).starts_with("* guest 3 left"));
}

BOOST_AUTO_TEST_CASE(an_endless_line_ends_its_guest) {
  first.write_all(std::string(5000, 'x'));
  BOOST_CHECK_EQUAL(hear(second), "* guest 1 left: line too long\n");
}

BOOST_AUTO_TEST_CASE(a_signal_ends_it_and_help_names_the_default_address) {
  kill(server.pid(), SIGINT);
  BOOST_CHECK_EQUAL(hear(first), "");
  BOOST_CHECK_EQUAL(server.await_status(), 0);
  BOOST_CHECK(support::run_program({kProgram, "--help"}).out.find("127.0.0.1:7000") !=
              std::string::npos);
}

BOOST_AUTO_TEST_SUITE_END()

// Terminals, text files and sockets, and a kind of file that is added from outside.

#define GUARDIAN_ALL_NAMES

#include <fcntl.h>
#include <in.h>
#include <socket.h>
#include <termios.h>
#include <unistd.h>

#include <boost/test/unit_test.hpp>
#include <cstring>
#include <filesystem>
#include <fstream>

#include "porting/guardian/messaging/file_kinds.h"
#include "tests/porting/guardian/scenario.h"

namespace {

using namespace scenario;
using scenario::open;

char buffer[256];

// The line, or the error's number.
std::string read_line(short file, int count = 80) {
  short size = -1;
  const _cc_status code = READX(file, buffer, count, &size);
  EXPECT_EQ(code, last_error(file) == 0 ? CCE : last_error(file) == 1 ? CCG : CCL);
  return code == CCE ? std::string(buffer, size) : "error " + std::to_string(last_error(file));
}

// Puts pipes in the place of standard input and output, for as long as it lives.
class Pipes {
 public:
  Pipes() {
    EXPECT(pipe(in_) == 0 && pipe2(out_, O_NONBLOCK) == 0);
    EXPECT(dup2(in_[0], STDIN_FILENO) >= 0 && dup2(out_[1], STDOUT_FILENO) >= 0);
  }
  ~Pipes() { dup2(former_output_, STDOUT_FILENO); }

  void type(std::string_view text) const {
    EXPECT_EQ(write(in_[1], text.data(), text.size()), std::ssize(text));
  }
  void end_input() const { close(in_[1]); }
  [[nodiscard]] std::string shown() const {
    char text[256];
    return {text,
            static_cast<std::size_t>(std::max<ssize_t>(read(out_[0], text, sizeof(text)), 0))};
  }

 private:
  int former_output_ = dup(STDOUT_FILENO);
  int in_[2] = {};
  int out_[2] = {};
};

std::string make_text_file(std::string_view text) {
  const std::string root = std::getenv("GUARDIAN_DIR");
  setenv("GUARDIAN_ROOT", root.c_str(), 1);
  unsetenv("GUARDIAN_VOLUME");
  std::filesystem::create_directories(root + "/data/work");
  std::ofstream(root + "/data/work/notes") << text;
  return root + "/data/work/notes";
}

// Reads as its own name.
class Mirror final : public guardian::File {
 public:
  using File::File;

 private:
  guardian::Error admit(const guardian::Request& /*request*/) override { return guardian::kOk; }
  void begin(guardian::Operation& operation) override {
    operation.input = guardian::Bytes(name());
    settle(operation, guardian::kOk, name().size());
  }
};

const guardian::FileKind mirrors([](guardian::Process& process, std::string_view name,
                                    guardian::Opening& opening) -> std::optional<guardian::Error> {
  if (name != "$MIRROR") return std::nullopt;
  return add_file(process, std::make_shared<Mirror>(process, "me", opening, guardian::FileType()));
});

// A socket that listens on loopback. `address` gets its port.
short listener(sockaddr_in& address) {
  address = {
      .sin_family = AF_INET, .sin_port = 0, .sin_addr = {htonl(INADDR_LOOPBACK)}, .sin_zero = {}};
  const auto file = static_cast<short>(socket_nw(AF_INET, SOCK_STREAM, 0, 2, 0));
  int length = sizeof(address);
  EXPECT(bind_nw(file, &address, length, 1) == 0 && await(file).code == CCE);
  EXPECT(getsockname_nw(file, &address, &length, 2) == 0 && await(file).tag == 2);
  return file;
}

BOOST_AUTO_TEST_SUITE(devices)

SCENARIO(a_terminal_reads_and_writes_lines) {
  const Pipes pipes;
  short name[12];
  short file = -1;
  short type[5];
  MYTERM(name);
  EXPECT(OPEN(name, &file) == CCE && FILE_GETINFO_(file, , , , , type) == 0 && type[0] == 6);
  std::printf("stdio ");
  EXPECT(WRITEX(file, "one", 3) == CCE && WRITEX(file, "", 0) == CCE &&
         CONTROL(file, 1, 18) == CCE);
  EXPECT(SETMODE(file, 6, 0) == CCE && WRITEX(file, "two", 3) == CCE && SETMODE(file, 28) == CCE);
  EXPECT(SETMODE(file, 27, 1) == CCE && WRITEX(file, "three", 5) == CCE);
  EXPECT(pipes.shown() == "stdio one\n\n\n\ntwo\nthree");

  pipes.type("Ann\r\n\nabcdefg\nabcd\r\n\x19\nfor read\nlast");
  pipes.end_input();
  short count = 0;
  std::strcpy(buffer, "Name? ");
  EXPECT(WRITEREADX(file, buffer, 6, 80, &count) == CCE && pipes.shown() == "Name? ");
  EXPECT(std::string(buffer, count) == "Ann" && read_line(file).empty());
  EXPECT(read_line(file, 4) == "abcd" && read_line(file, 4) == "efg" &&
         read_line(file, 4) == "abcd");
  EXPECT(read_line(file) == "error 1");
  EXPECT(read(STDIN_FILENO, buffer, 9) == 9 && std::string(buffer, 9) == "for read\n");
  EXPECT(read_line(file) == "last" && read_line(file) == "error 1");
  EXPECT_STATUS(READUPDATEX(file, buffer, 1), CCL, file, 2);
  EXPECT_EQ(FILE_WRITE64_(file, buffer, 32756), 21);
}

SCENARIO(a_nowait_terminal_read_completes_beside_receive) {
  const Pipes pipes;
  open_self(1, 1);
  const short file = open("\\LINUX.$ztty", 1);
  static char message[8];
  EXPECT(READX(file, buffer, 80, , 5) == CCE && SIGNALTIMEOUT(1) == CCE);
  EXPECT(READX(0, message, 8) == CCE && await().file == 0);
  pipes.type("hal");
  EXPECT_EQ(await(file, 1).error, 40);
  EXPECT(READX(file, buffer, 80, , 6) == CCE && await(-1, 0).error == 40);
  pipes.type("f\n");
  const Completed line = await();
  EXPECT(line.file == file && line.tag == 6 && std::string(buffer, line.count) == "half");
}

SCENARIO(echo_is_put_back_when_the_terminal_is_closed) {
  const int master = posix_openpt(O_RDWR | O_NOCTTY);
  EXPECT(master >= 0 && unlockpt(master) == 0);
  EXPECT(dup2(::open(ptsname(master), O_RDWR | O_NOCTTY), STDIN_FILENO) >= 0);
  const auto echoes = [] {
    termios settings{};
    return tcgetattr(STDIN_FILENO, &settings) == 0 && (settings.c_lflag & ECHO) != 0;
  };
  const short file = open("$ZTTY");
  short last[2] = {};
  EXPECT(SETMODE(file, 20, 0, , last) == CCE && last[0] == 1 && !echoes());
  EXPECT_EQ(write(master, "secret\n\4more\n", 13), 13);
  EXPECT(read_line(file) == "secret" && read_line(file) == "error 1" && read_line(file) == "more");
  EXPECT(FILE_CLOSE_(file) == 0 && echoes());
}

SCENARIO(no_descriptor_takes_the_place_of_closed_input) {
  close(STDIN_FILENO);
  open_self(1, 1);
  EXPECT(open("$SELF") > 0 && fcntl(STDIN_FILENO, F_GETFD) < 0);
  EXPECT(read_line(open("$ZTTY")) == "error 66");
}

SCENARIO(a_text_file_is_read_as_it_was_saved) {
  const std::string path = make_text_file("\xEF\xBB\xBFone\r\n" + std::string(300, 'x') + "\nend");
  EXPECT(open("missing") == -11 && open("$DATA.NOTES") == -13);
  short file = open("Notes");
  short length = 0;
  EXPECT_EQ(FILE_GETINFO_(file, , buffer, sizeof(buffer), &length), 0);
  EXPECT(std::string(buffer, length) == "\\LINUX.$DATA.WORK.NOTES");
  EXPECT(read_line(file) == "one" && read_line(file, 200).size() == 200);
  EXPECT(read_line(file, 200).size() == 100 && read_line(file) == "end");
  EXPECT(read_line(file) == "error 1" && WRITEX(file, "added", 5) == CCE);
  EXPECT_EQ(std::filesystem::file_size(path), 8 + 301 + 4 + 6);

  short other = -1;
  EXPECT_EQ(FILE_OPEN_("work.notes", 10, &other, , ZSYS_VAL_OPENEXCL_EXCLUSIVE), 12);
  EXPECT(CONTROL(file, 20) == CCE && WRITEX(file, "new", 3) == CCE);
  EXPECT_EQ(FILE_OPEN_("$data.work.notes", 16, &file, ZSYS_VAL_OPENACC_READONLY, , 1), 0);
  EXPECT_STATUS(WRITEX(file, "no", 2), CCL, file, 49);
  EXPECT(READX(file, buffer, 80) == CCE && await().count == 3 &&
         std::memcmp(buffer, "new", 3) == 0);
}

SCENARIO(a_kind_of_file_can_be_added) {
  EXPECT(read_line(open("$MIRROR")) == "me");
  const short file = open("$MIRROR", 1, kNowaitOpen);
  EXPECT(await().tag == -30 && READX(file, buffer, 8, , 3) == CCE && await().count == 2);
}

void converse_by_sockets() {
  sockaddr_in address{};
  static sockaddr_in from;
  int length = sizeof(from);
  const short server = listener(address);
  EXPECT(listen(server, 5) == 0 && accept_nw(server, &from, &length, 10) == 0);
  EXPECT_EQ(await(-1, 0).error, 40);
  const auto client = static_cast<short>(socket_nw(AF_INET, SOCK_STREAM, 0, 0202, 0));
  EXPECT(await().tag == -30 && connect_nw(client, &address, sizeof(address), 11) == 0);
  EXPECT(await(client).code == CCE && await().tag == 10 && from.sin_family == AF_INET);
  const auto peer = static_cast<short>(socket_nw(AF_INET, SOCK_STREAM, 0, 2, 0));
  EXPECT(accept_nw2(peer, &from, 12) == 0 && await().code == CCE && SETMODE(peer, 30, 1) == CCE);

  static struct {
    short sent;
    char text[4];
  } out = {0, "abc"};
  EXPECT(recv_nw(peer, buffer, sizeof(buffer), 0, 13) == 0 && send_nw2(peer, "hi", 2, 0, 14) == 0);
  EXPECT(recv_nw(peer, buffer, 1, 0, 0) == -1 && errno == EALREADY);
  EXPECT(await().tag == 14 && socket_get_len(peer) == 2 &&
         send_nw(client, out.text, 3, 0, 15) == 0);
  EXPECT(await(client).count == 2 && out.sent == 3);
  EXPECT(await().count == 3 && std::memcmp(buffer, "abc", 3) == 0);
  EXPECT(recv_nw(peer, buffer, 1, 0, 16) == 0 && shutdown_nw(client, 1, 17) == 0);
  EXPECT(await(client).tag == 17 && await().count == 0);

  // A send that finds the socket full waits for the reader.
  static char block[50'000];
  long unread = 2;
  while (send_nw2(peer, block, sizeof(block), 0, 18) == 0 && await(peer, 0).code == CCE) {
    unread += socket_get_len(peer);
  }
  for (; unread > 0; unread -= await(client).count) recv_nw(client, block, sizeof(block), 0, 19);
  EXPECT_EQ(await(peer).tag, 18);

  EXPECT(FILE_CLOSE_(server) == 0 && FILE_CLOSE_(client) == 0);
  const auto late = static_cast<short>(socket_nw(AF_INET, SOCK_STREAM, 0, 1, 0));
  EXPECT(connect_nw(late, &address, sizeof(address), 0) == 0 && await(late).error == ECONNREFUSED);
  EXPECT(recv_nw(99, buffer, 1, 0, 0) == -1 && errno == EBADF);
  EXPECT(recv_nw(open("$0"), buffer, 1, 0, 0) == -1 && errno == ENOTSOCK);
}

SCENARIO(sockets_complete_through_awaitiox) { converse_by_sockets(); }

SCENARIO(sockets_work_with_parked_threads) {
  EXPECT_EQ(Guardian_Park_Threads(), 0);
  converse_by_sockets();
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace

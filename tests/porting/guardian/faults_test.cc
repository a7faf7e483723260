// Names, deaths, peers that misbehave, and seeded fuzzing.

#include <fcntl.h>
#include <poll.h>
#include <regex.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include <boost/test/unit_test.hpp>
#include <csignal>
#include <cstdio>
#include <cstring>

#include "porting/guardian/protocol/frame.h"
#include "porting/guardian/protocol/name.h"
#include "tests/porting/guardian/scenario.h"
#include "tests/support/child.h"

namespace {

using namespace scenario;
using guardian::bytes_of;
using guardian::Frame;
using guardian::Kind;
using scenario::open;

char buffer[57344];
unsigned seed = 1;

int random_below(int limit) { return rand_r(&seed) % limit; }

std::string in_folder(const char* entry) {
  return std::string(std::getenv("GUARDIAN_DIR")) + "/" + entry;
}

short claim(const char* name) {
  setenv("GUARDIAN_NAME", name, 1);
  return open("$RECEIVE");
}

bool echoes(short file) {
  char text[] = "still here";
  short count = 0;
  return WRITEREADX(file, text, 10, 10, &count) == CCE && count == 10;
}

std::string encode(Frame frame, std::string_view payload = {}) {
  frame.length = payload.size();
  return std::string(bytes_of(frame)).append(payload);
}

std::string open_frame(short nowait_depth = 0) {
  return encode({.kind = Kind::kOpen},
                bytes_of(guardian::OpenRequest{.filenum = 1, .nowait_depth = nowait_depth}));
}

// A socket to, or in the place of, a process of the test's own folder.
int raw_socket(const char* entry, decltype(connect) attach = connect) {
  EXPECT_EQ(chdir(std::getenv("GUARDIAN_DIR")), 0);
  sockaddr_un address{AF_UNIX, {}};
  std::string_view(entry).copy(address.sun_path, 8);
  const int fd = socket(AF_UNIX, SOCK_STREAM, 0);
  EXPECT_EQ(attach(fd, reinterpret_cast<sockaddr*>(&address), sizeof(address)), 0);
  return fd;
}

void send_raw(int fd, std::string_view bytes) {
  send(fd, bytes.data(), bytes.size(), MSG_NOSIGNAL);
}

void wait_for_hang_up(int fd) {
  while (read(fd, buffer, sizeof(buffer)) > 0) continue;
  close(fd);
}

BOOST_AUTO_TEST_SUITE(faults)

SCENARIO(a_name_has_one_holder_and_is_free_at_its_death) {
  const Gate forked;
  const pid_t holder = spawn_server("$SRV", 1, kQuiet, [&] {
    // A child that outlives it must keep neither the name nor the opens.
    receive();
    if (fork() == 0) {
      forked.pass();
      _exit(0);
    }
    REPLYX();
    echo();
  });
  EXPECT_EQ(claim("$srv"), -12);
  const short file = open("$SRV");
  EXPECT(WRITEX(file, "", 0) == CCE && echoes(file));
  kill_and_reap(holder);
  EXPECT_STATUS(WRITEX(file, "", 0), CCL, file, 201);
  // The orphan may not have run yet, and then its copy of the listener gives 201.
  setenv("GUARDIAN_NAME", "", 1);
  const short stale = open("$SRV");
  EXPECT(stale == -14 || stale == -201 || (stale > 0 && !echoes(stale)));
  EXPECT_EQ(claim("$SRV"), 0);
  forked.open();
}

SCENARIO(only_a_plain_unreserved_name_can_be_claimed) {
  for (const char* name : {"SRV", "$../X", "$A:1", "$A.#B", "$ZA", "$X1234", "$RECEIVE"}) {
    EXPECT_EQ(claim(name), -13);
  }
  close(creat(in_folder("NOTES").c_str(), 0600));
  EXPECT(claim("$NOTES") == -12 && access(in_folder("NOTES").c_str(), F_OK) == 0);
  EXPECT_EQ(claim("$Z"), 0);
}

SCENARIO(an_open_waits_for_the_server_to_open_receive) {
  const Gate named;
  const Gate go;
  spawn("$LATE", [&] {
    open("$NONE");  // Any open takes the name, as the start of a new program does.
    named.open();
    go.pass();
    open("$RECEIVE", 1, kQuiet);
    go.pass();
    READX(0, buffer, 1);
    pause();
  });
  named.pass();
  const short file = open("$LATE", 1, kNowaitOpen);
  EXPECT_EQ(await(-1, 2).error, 40);
  go.open();
  // With open messages suppressed, only a nowait open from before waits for the first read.
  EXPECT(open("$LATE") > 0 && await(open("$LATE", 1, kNowaitOpen)).error == 0);
  EXPECT_EQ(await(file, 0).error, 40);
  go.open();
  EXPECT_EQ(await(file).error, 0);
}

SCENARIO(a_program_has_its_name_before_it_makes_a_call) {
  setenv("GUARDIAN_NAME", "$EARLY", 1);
  EXPECT_EQ(support::run_program({"/proc/self/exe", "--version"}).status, 0);
  EXPECT_EQ(access(in_folder("EARLY").c_str(), F_OK), 0);
}

SCENARIO(the_folder_is_private_and_its_path_may_be_long) {
  std::string deep = in_folder(std::string(200, 'd').c_str());
  mkdir(deep.c_str(), 0700);
  setenv("TMPDIR", deep.c_str(), 1);
  unsetenv("GUARDIAN_DIR");
  const std::string folder = deep + "/guardian-" + std::to_string(geteuid());
  EXPECT(symlink(".", folder.c_str()) == 0 && claim("$A") == -48 && unlink(folder.c_str()) == 0);
  EXPECT(mkdir(folder.c_str(), 0700) == 0 && chmod(folder.c_str(), 0755) == 0);
  EXPECT(claim("$A") == -48 && open("$A") == -48 && rmdir(folder.c_str()) == 0);
  umask(0);
  spawn_server("$ECHO", 1, 0, echo);
  EXPECT(echoes(open("$ECHO")));
  for (const std::string& path : {folder, folder + "/ECHO", folder + "/ECHO.lock"}) {
    struct stat status{};
    EXPECT(stat(path.c_str(), &status) == 0 && (status.st_mode & 077) == 0);
  }
}

bool become_another_user() {
  constexpr uid_t kNobody = 65534;
  return geteuid() != kNobody && setuid(kNobody) == 0;
}

void connect_as_another_user() {
  spawn_server("$ECHO", 1, 0, echo);
  EXPECT(chdir(std::getenv("GUARDIAN_DIR")) == 0 && chmod(".", 0755) == 0);
  EXPECT_EQ(chmod("ECHO", 0666), 0);
  setenv("GUARDIAN_DIR", ".", 1);
  const pid_t stranger = spawn(nullptr, [] {
    EXPECT(become_another_user());
    EXPECT_EQ(open("$ECHO"), -48);
    const int fd = raw_socket("ECHO");
    send_raw(fd, open_frame());
    Frame reply;
    EXPECT(read(fd, &reply, sizeof(reply)) == sizeof(reply) && reply.code == 48);
  });
  EXPECT(exit_status(stranger) == 0 && echoes(open("$ECHO")));
}

BOOST_AUTO_TEST_CASE(another_user_is_refused_even_if_the_modes_let_it_in) {
  if (support::run_in_child([] { _exit(become_another_user() ? 0 : 1); }).status != 0) {
    std::puts("SKIPPED: the refusal of another user, since this process cannot change its user");
    return;
  }
  const std::string report = scenario::run(connect_as_another_user);
  BOOST_CHECK_MESSAGE(report.empty(), report);
}

SCENARIO(a_killed_server_gives_201_to_each_request) {
  const Gate holding;
  const pid_t server = spawn_server("$SRV", 4, kQuiet, [&] {
    receive();
    REPLYX();
    receive();
    receive();
    holding.open();
    pause();
  });
  const short file = open("$SRV", 4);
  for (int tag = 0; tag < 2; ++tag) WRITEX(file, "", 0, , tag);
  const pid_t waiting = spawn(nullptr, [] {
    const short own = open("$SRV");
    EXPECT_STATUS(WRITEX(own, "", 0), CCL, own, 201);
  });
  holding.pass();
  WRITEX(file, "unread", 6, , 2);
  kill_and_reap(server);
  WRITEX(file, "too late", 8, , 3);
  for (int tag = 0; tag < 4; ++tag) {
    const Completed done = await();
    EXPECT(done.tag == tag && done.error == (tag == 0 ? 0 : 201));
  }
  EXPECT(exit_status(waiting) == 0 && open("$SRV") == -14);
}

SCENARIO(a_killed_requester_gives_a_close_message) {
  open_self(1, 3, 0);
  SETMODE(0, 80, 4);
  const Gate sent;
  const pid_t requester = spawn(nullptr, [&] {
    const short file = open("$SELF", 2);
    WRITEX(file, "read", 4);
    WRITEX(file, "unread", 6);
    sent.open();
    pause();
  });
  EXPECT(receive().word(20) == 0 && REPLYX() == CCE);
  sent.pass();
  const Received request = receive();
  kill_and_reap(requester);
  EXPECT(receive().word(0) == -38 && receive().word(0) == -104 && nothing_to_receive());
  EXPECT_EQ(REPLYX("x", 1, , request.tag()), CCE);
}

SCENARIO(closing_receive_fails_its_requests_and_keeps_the_name) {
  open_self(0, 1);
  const short file = open("$SELF", 2);
  EXPECT(WRITEX(file, "", 0) == CCE && WRITEX(file, "", 0) == CCE);
  receive();
  EXPECT(FILE_CLOSE_(0) == 0 && await().error == 201 && await().error == 201);
  const short next = open("$SELF", 1, kNowaitOpen);
  EXPECT_EQ(await(-1, 0).error, 40);
  open_self(1, 1);
  EXPECT(nothing_to_receive() && await(next).error == 0);
}

SCENARIO(a_bad_frame_closes_only_its_connection) {
  spawn_server("$ECHO", 1, kQuiet, echo);
  const short good = open("$ECHO");
  const std::string request = encode({.kind = Kind::kWrite, .id = 1});
  guardian::OpenRequest unterminated{.filenum = 1};
  std::memset(unterminated.qualifier, '#', sizeof(unterminated.qualifier));
  const std::string streams[] = {
      "GET / HTTP/1.1\r\nHost: localhost\r\n\r\n",
      request,
      encode({.mark = 2, .kind = Kind::kOpen}, open_frame().substr(sizeof(Frame))),
      encode({.kind = Kind::kOpen}, bytes_of(unterminated)),
      open_frame() + open_frame(),
      open_frame() + encode({.kind = Kind::kReply}),
      open_frame() + encode({.kind = Kind{99}}),
      open_frame() + encode({.kind = Kind::kRead, .count = guardian::kMaxPayload + 1}),
      open_frame() +
          std::string(bytes_of(Frame{.kind = Kind::kWrite, .length = guardian::kMaxPayload + 1})),
      open_frame() + std::string(bytes_of(Frame{.kind = Kind::kWrite, .length = UINT32_MAX})),
      open_frame(1) + request + request,
  };
  for (const std::string& stream : streams) {
    const int fd = raw_socket("ECHO");
    send_raw(fd, stream);
    wait_for_hang_up(fd);
    EXPECT(echoes(good));
  }
}

SCENARIO(a_reply_cannot_overrun_its_buffer) {
  const int listener = raw_socket("FAKE", bind);
  listen(listener, 1);
  const short file = open("$FAKE", 1, kNowaitOpen);
  const int fd = accept(listener, nullptr, nullptr);
  send_raw(fd, encode({.kind = Kind::kReply}));
  static char reply[8] = "-------";
  EXPECT(await().error == 0 && READX(file, reply, 2) == CCE);
  send_raw(fd, encode({.kind = Kind::kReply, .id = 1}, "123"));
  EXPECT(await().error == 201 && std::strcmp(reply, "-------") == 0);
}

SCENARIO(a_requester_that_stops_reading_holds_up_no_other) {
  spawn_server("$ECHO", 1, kQuiet, echo);
  const short good = open("$ECHO");
  send_raw(raw_socket("ECHO"), open_frame() + "half a frame");
  const int deaf = raw_socket("ECHO");
  send_raw(deaf, open_frame());
  std::string request = encode({.kind = Kind::kWriteRead}, {buffer, sizeof(buffer)});
  // The server stops listening to it, so its replies cannot pile up without end.
  std::size_t sent = 0;
  for (int refusals = 0; refusals < 20; EXPECT(sent < (32 << 20) && echoes(good))) {
    const std::size_t offset = sent % request.size();
    const auto id = static_cast<std::uint32_t>(1 + (sent / request.size()));
    request = encode({.kind = Kind::kWriteRead, .id = id, .count = sizeof(buffer)},
                     {buffer, sizeof(buffer)});
    const ssize_t size = send(deaf, &request[offset], request.size() - offset, MSG_DONTWAIT);
    refusals = size > 0 ? 0 : refusals + 1;
    sent += size > 0 ? size : 0;
  }
  // Nor is any of them lost.
  for (std::size_t due = sizeof(Frame) + (sent / request.size() * request.size()); due > 0;) {
    const ssize_t size = read(deaf, buffer, sizeof(buffer));
    EXPECT(size > 0);
    due -= size;
  }
}

SCENARIO(replies_that_overflow_the_socket_outlive_the_servers_exit) {
  constexpr std::uint32_t kRequests = 48;
  const Gate replied;
  spawn_server("$SRV", kRequests, kQuiet, [&] {
    for (std::uint32_t i = 0; i < kRequests; ++i) receive();
    for (std::uint32_t tag = 0; tag < kRequests; ++tag) REPLYX(buffer, sizeof(buffer), , tag);
    replied.open();
    PROCESS_STOP_();
  });
  const int fd = raw_socket("SRV");
  send_raw(fd, open_frame());
  for (std::uint32_t id = 1; id <= kRequests; ++id) {
    send_raw(fd, encode({.kind = Kind::kRead, .id = id, .count = sizeof(buffer)}));
  }
  replied.pass();
  std::size_t total = 0;
  for (ssize_t size = 0; (size = read(fd, buffer, sizeof(buffer))) > 0;) total += size;
  EXPECT_EQ(total, sizeof(Frame) + (kRequests * (sizeof(Frame) + sizeof(buffer))));
}

SCENARIO(a_server_out_of_descriptors_refuses_opens_and_recovers) {
  spawn_server("$ECHO", 1, 0, [] {
    // A whole open first: UBSan needs descriptors the first time that it checks each type.
    for (int i = 0; i < 3; ++i) REPLYX(, , , receive().tag());
    const int lowest_free = dup(0);
    const rlimit few{static_cast<rlim_t>(lowest_free) + 8, static_cast<rlim_t>(lowest_free) + 8};
    setrlimit(RLIMIT_NOFILE, &few);
    echo();
  });
  short file = open("$ECHO");
  EXPECT(WRITEX(file, "", 0) == CCE && FILE_CLOSE_(file) == 0);
  while ((file = open("$ECHO")) > 0) EXPECT(file < 10);
  EXPECT(file == -31 && echoes(1) && FILE_CLOSE_(2) == 0 && echoes(1) && echoes(open("$ECHO")));
}

// Holds requests and answers them in random order, each with its number negated.
void shuffle_replies() {
  std::vector<Received> held;
  SETMODE(0, 80, 4);
  for (SIGNALTIMEOUT(1);;) {
    const Received message = receive();
    held.push_back(message);
    const bool tick = message.error == 6 && message.word(0) == -22;
    if (tick) SIGNALTIMEOUT(1);
    while (!held.empty() && (tick || held.size() > 7 || random_below(3) == 0)) {
      std::swap(held[random_below(std::ssize(held))], held.back());
      Received& chosen = held.back();
      if (chosen.error != 0) chosen.text.clear();
      for (char& byte : chosen.text) byte = static_cast<char>(~byte);
      EXPECT_EQ(REPLYX(chosen.text.data(), chosen.text.size(), , chosen.tag()), CCE);
      held.pop_back();
    }
  }
}

// The requests that one requester has outstanding. Each must end exactly once.
class Ledger {
 public:
  static constexpr int kSlots = 15;

  void start(short file, int slot, long serial) {
    Slot& request = slots_[slot];
    request = {serial, file, std::string(random_below(20) == 0 ? 57344 : 8, 'x')};
    std::memcpy(request.buffer.data(), &serial, sizeof(serial));
    const std::size_t size = request.buffer.size();
    EXPECT_EQ(WRITEREADX(file, request.buffer.data(), size, size, , (serial * kSlots) + slot), CCE);
  }

  void cancel(int slot) {
    EXPECT_EQ(CANCELREQ(slots_[slot].file, (slots_[slot].serial * kSlots) + slot), CCE);
    slots_[slot] = {};
    ++cancelled;
  }

  Completed complete() {
    const Completed done = await();
    if (done.error == 26) return done;
    Slot& request = slots_[done.tag % kSlots];
    EXPECT(request.serial == done.tag / kSlots && request.file == done.file);
    if (done.error == 0) {
      const long expected = ~request.serial;
      EXPECT(done.count == std::ssize(request.buffer) &&
             request.buffer.starts_with(bytes_of(expected)));
      ++answered;
    } else {
      EXPECT_EQ(done.error, 201);
      ++failed;
    }
    request = {};
    return done;
  }

  [[nodiscard]] bool is_busy(int slot) const { return slots_[slot].serial != 0; }

  long answered = 0;
  long failed = 0;
  long cancelled = 0;

 private:
  struct Slot {
    long serial = 0;
    short file = 0;
    std::string buffer;
  };

  Slot slots_[kSlots];
};

SCENARIO(under_kills_and_cancellations_each_request_ends_once) {
  const auto start_server = [] { return spawn_server("$SRV", 8, 0, shuffle_replies); };
  const auto start_rival = [] {
    return spawn(nullptr, [] {
      for (short file = 0;; FILE_CLOSE_(file)) {
        file = open("$SRV", 1);
        if (file < 0) DELAY(1);
        while (file > 0 && WRITEX(file, buffer, 100) == CCE && await().error == 0) continue;
      }
    });
  };
  pid_t server = start_server();
  pid_t rival = start_rival();
  short file = open("$SRV", 15);
  Ledger ledger;
  long started = 0;
  for (int step = 0; step < 4000; ++step) {
    const int slot = random_below(Ledger::kSlots);
    const int action = random_below(200);
    if (action == 0) {
      kill_and_reap(server);
      server = start_server();
      file = open("$SRV", 15);
      SETMODE(file, 30, random_below(2));
    } else if (action == 1) {
      kill_and_reap(rival);
      rival = start_rival();
    } else if (!ledger.is_busy(slot)) {
      ledger.start(file, slot, ++started);
    } else if (action < 50) {
      ledger.cancel(slot);
    } else if (action < 120) {
      ledger.complete();
    }
  }
  while (ledger.complete().error != 26) continue;
  EXPECT(ledger.answered > 0 && ledger.failed > 0 && ledger.cancelled > 0);
  EXPECT_EQ(ledger.answered + ledger.failed + ledger.cancelled, started);
  kill_and_reap(server);
  kill_and_reap(rival);
}

// Changes, drops or repeats a few bytes.
std::string mutate(std::string text, std::string_view alphabet = {}) {
  for (int edits = random_below(4); edits > 0 && !text.empty(); --edits) {
    const int at = random_below(std::ssize(text));
    const char byte = alphabet.empty() ? static_cast<char>(random_below(256))
                                       : alphabet[random_below(std::ssize(alphabet))];
    const int edit = random_below(4);
    text.replace(at, edit == 0 ? 0 : 1, edit == 1 ? 0 : 1, byte);
  }
  return text;
}

SCENARIO(fuzzed_names_agree_with_the_grammar) {
  regex_t grammar;
  EXPECT_EQ(regcomp(&grammar,
                    R"(^(\\[a-z][a-z0-9]{0,6}\.)?\$()"
                    R"([a-z][a-z0-9]{0,4}(:(0|[1-9][0-9]{0,12}))?)"
                    R"((\.#[a-z][a-z0-9]{0,6}(\.[a-z][a-z0-9]{0,7})?)?|)"
                    R"(:(0|[1-9][0-9]?):(0|[1-9][0-9]{0,4}):(0|[1-9][0-9]{0,12}))$)",
                    REG_EXTENDED | REG_ICASE | REG_NOSUB),
            0);
  const char* const seeds[] = {"\\NODE123.$ab123:1234567890123.#qual567.qual5678", "$a.#b", "$Z:9",
                               "\\N.$:15:300:77"};
  int accepted = 0;
  for (int i = 0; i < 30'000; ++i) {
    const std::string text = mutate(seeds[i % 4], "\\$:.#aZ019/ \xE9");
    const auto name = guardian::parse_process_name(text);
    EXPECT_EQ(name.has_value(), regexec(&grammar, text.c_str(), 0, nullptr, 0) == 0);
    if (!name || name->name.empty()) continue;
    ++accepted;
    EXPECT(full_text(*guardian::parse_process_name(full_text(*name))) == full_text(*name));
  }
  regfree(&grammar);
  EXPECT(accepted > 3000 && !guardian::parse_process_name({"$A\0B", 4}));
}

std::string random_conversation() {
  std::string stream = open_frame();
  for (std::uint32_t id = 1; id < 6; ++id) {
    const std::string frames[] = {encode({.kind = Kind::kWriteRead, .id = id, .count = 9},
                                         std::string(random_below(40), 'x')),
                                  encode({.kind = Kind::kRead, .id = id}),
                                  encode({.kind = Kind::kSetMode, .id = id}, "0123456789"),
                                  encode({.kind = Kind::kCancel, .id = id - 1})};
    stream += frames[random_below(4)];
  }
  return stream;
}

struct Transcript final : guardian::FrameReader::Handler {
  bool on_frame(const Frame& frame, guardian::Payload whole) override {
    const std::string_view payload = whole.view();
    EXPECT(payload.size() == frame.length && frame.length <= 2097152 && frame.version == 2);
    bytes.append(bytes_of(frame)).append(payload);
    return frame.kind != Kind::kOpen || guardian::parse_open_request(payload);
  }

  std::string bytes;
};

SCENARIO(fuzzed_frames_parse_alike_however_they_are_cut) {
  int refused = 0;
  for (int i = 0; i < 5000; ++i) {
    const std::string original = random_conversation();
    const std::string stream = mutate(original);
    Transcript whole;
    const bool is_sound = guardian::FrameReader().feed(stream, whole);
    EXPECT(stream.starts_with(whole.bytes) && (stream != original || whole.bytes == stream));
    Transcript cut;
    guardian::FrameReader reader;
    bool still_sound = true;
    for (std::size_t at = 0, size = 0; still_sound && at < stream.size(); at += size) {
      size = 1 + random_below(60);
      still_sound = reader.feed(stream.substr(at, size), cut);
    }
    EXPECT(still_sound == is_sound && cut.bytes == whole.bytes);
    refused += is_sound ? 0 : 1;
  }
  EXPECT(refused > 500 && refused < 4500);
}

SCENARIO(a_live_server_survives_fuzzed_frames) {
  for (const int options : {0, kQuiet}) {
    const pid_t server = spawn_server("$ECHO", 1, options, echo);
    const short good = open("$ECHO");
    for (int i = 0; i < 200; ++i) {
      const int fd = raw_socket("ECHO");
      const std::string stream = mutate(random_conversation());
      // The pauses let the server accept the open, and read some of the requests.
      for (std::size_t at = 0; at < stream.size(); at += open_frame().size()) {
        send_raw(fd, stream.substr(at, open_frame().size()));
        EXPECT(echoes(good));
      }
      close(fd);
    }
    kill_and_reap(server);
  }
}

SCENARIO(another_version_is_named_as_the_cause) {
  spawn_server("$ECHO", 1, kQuiet, echo);
  const int fd = raw_socket("ECHO");
  send_raw(fd, encode({.version = 1, .kind = Kind::kOpen}).substr(0, 32));
  Frame reply;
  EXPECT(read(fd, &reply, 32) == 32 && reply.version == 1 && reply.code == 565);
  // This is how a server of version 1 leaves its lock.
  EXPECT(truncate(in_folder("ECHO.lock").c_str(), 1) == 0 && open("$ECHO") == -565);
  EXPECT(std::strstr(Guardian_Error_Text(565), "version") != nullptr);
}

SCENARIO(a_missing_parent_folder_is_not_a_missing_process) {
  const std::string folder = in_folder("names");
  setenv("GUARDIAN_DIR", folder.c_str(), 1);
  EXPECT_EQ(open("$SRV"), -14);
  setenv("GUARDIAN_DIR", (folder + "/below").c_str(), 1);
  EXPECT(open("$SRV") == -11 && claim("$SRV") == -11);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace

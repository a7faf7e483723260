#include "tests/porting/guardian/scenario.h"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <filesystem>

#include "tests/support/child.h"

namespace scenario {

namespace {

bool receive_is_nowait = false;

}  // namespace

std::string run(const std::function<void()>& body) {
  const char* scratch = std::getenv("TEST_TMPDIR");
  std::string folder = std::string(scratch != nullptr ? scratch : "/tmp") + "/guardian-XXXXXX";
  if (mkdtemp(folder.data()) == nullptr) return "cannot make " + folder;
  const support::Outcome outcome = support::run_in_child([&] {
    setenv("GUARDIAN_DIR", folder.c_str(), 1);
    unsetenv("GUARDIAN_NAME");
    body();
    std::fputs("finished", stdout);
    std::fflush(stdout);
  });
  std::filesystem::remove_all(folder);
  if (outcome.status == 0 && outcome.out == "finished" && outcome.err.empty()) return "";
  return outcome.err + "status " + std::to_string(outcome.status) + ", signal " +
         std::to_string(outcome.signal);
}

void expect_equal(long long actual, long long wanted, const char* file, int line) {
  if (actual == wanted) return;
  std::fprintf(stderr, "%s:%d: %lld, not %lld\n", file, line, actual, wanted);
  _exit(1);
}

pid_t spawn(const char* name, const std::function<void()>& body) {
  const pid_t parent = getpid();
  const pid_t child = fork();
  EXPECT(child >= 0);
  if (child > 0) return child;
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != parent) _exit(1);
  setenv("GUARDIAN_NAME", name != nullptr ? name : "", 1);
  receive_is_nowait = false;
  body();
  _exit(0);
}

int exit_status(pid_t child) {
  int status = 0;
  EXPECT_EQ(waitpid(child, &status, 0), child);
  return WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status);
}

void kill_and_reap(pid_t child) {
  kill(child, SIGKILL);
  EXPECT_EQ(exit_status(child), -SIGKILL);
}

pid_t spawn_server(const char* name, int depth, int options, const std::function<void()>& body) {
  const Gate started;
  const pid_t child = spawn(name, [&] {
    short file = -1;
    const short error = FILE_OPEN_("$RECEIVE", 8, &file, , , , depth, options);
    started.open();
    EXPECT_EQ(error, 0);
    body();
  });
  started.pass();
  return child;
}

void echo() {
  for (;;) {
    const Received message = receive();
    const std::size_t size = message.error == 0 ? message.text.size() : 0;
    EXPECT_EQ(REPLYX(message.text.data(), size, , message.tag()), CCE);
  }
}

Gate::Gate() : pipe_{} { EXPECT_EQ(pipe(pipe_), 0); }

void Gate::open() const { EXPECT_EQ(write(pipe_[1], "", 1), 1); }

void Gate::pass() const {
  char byte = 0;
  EXPECT_EQ(read(pipe_[0], &byte, 1), 1);
}

short last_error(short file) {
  short error = -1;
  FILE_GETINFO_(file, &error);
  return error;
}

void open_self(int nowait_depth, int receive_depth, int options) {
  setenv("GUARDIAN_NAME", "$SELF", 1);
  short file = -1;
  EXPECT_EQ(FILE_OPEN_("$RECEIVE", 8, &file, , , nowait_depth, receive_depth, options), 0);
  EXPECT_EQ(file, 0);
  receive_is_nowait = nowait_depth > 0;
}

short open(std::string_view name, int nowait_depth, int options) {
  short file = 0;
  const short error = FILE_OPEN_(name.data(), name.size(), &file, , , nowait_depth, , options);
  EXPECT((error != 0) == (file == -1));
  return error != 0 ? static_cast<short>(-error) : file;
}

short Received::word(int index) const {
  short value = 0;
  EXPECT(text.size() >= (index + 1) * sizeof(value));
  std::memcpy(&value, &text[index * sizeof(value)], sizeof(value));
  return value;
}

Received receive() {
  static char buffer[57344];
  unsigned short count = 0;
  short file = 0;
  _cc_status code = READUPDATEX(0, buffer, sizeof(buffer), &count);
  if (receive_is_nowait && code == CCE) code = AWAITIOX(&file, , &count);
  Received message{last_error(0), {buffer, count}, {}};
  EXPECT_EQ(code, message.error == 0 ? CCE : CCG);
  EXPECT_EQ(FILE_GETRECEIVEINFO_(reinterpret_cast<short*>(&message.info)), 0);
  return message;
}

bool nothing_to_receive() {
  static char buffer[ZSYS_VAL_SMSG_LEN];
  EXPECT_EQ(READX(0, buffer, sizeof(buffer)), CCE);
  return await(0, 0).error == 40 && CANCEL(0) == CCE;
}

Completed await(short file, int timelimit) {
  Completed result{.file = file, .code = 0, .error = 0, .count = -1, .tag = -1};
  result.code = AWAITIOX(&result.file, , &result.count, &result.tag, timelimit);
  result.error = last_error(result.file);
  return result;
}

}  // namespace scenario

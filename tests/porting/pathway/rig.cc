#include "tests/porting/pathway/rig.h"

#include <fcntl.h>
#include <regex.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <fstream>
#include <iterator>
#include <utility>

#include "tests/support/child.h"

namespace rig {

namespace {

constexpr const char* kPathcom = "porting/pathway/pathcom/nonstop-pathcom";
constexpr int kBufferBytes = 1000;

// Makes a waited send with a buffer among the caller's locals.
template <class Call>
short exchange(std::string_view request, Call call) {
  char buffer[kBufferBytes];
  short count = -1;
  const short result = call(buffer, request.copy(buffer, sizeof(buffer)), &count);
  reply.assign(buffer, count);
  return result;
}

}  // namespace

std::string reply;

bool matches(const std::string& text, const std::string& pattern) {
  regex_t expression;
  EXPECT_EQ(regcomp(&expression, pattern.c_str(), REG_EXTENDED | REG_NOSUB), 0);
  const bool is_found = regexec(&expression, text.c_str(), 0, nullptr, 0) == 0;
  regfree(&expression);
  return is_found;
}

void expect_match(const std::string& text, const std::string& pattern, const char* file, int line) {
  if (matches(text, pattern)) return;
  std::fprintf(stderr, "%s:%d: /%s/ is not in:\n%s\n", file, line, pattern.c_str(), text.c_str());
  _exit(1);
}

void expect_failure(short result, short error, short file_error, const char* file, int line) {
  short info[2] = {};
  SERVERCLASS_SEND_INFO_(&info[0], &info[1]);
  scenario::expect_equal(result, 233, file, line);
  scenario::expect_equal(info[0], error, file, line);
  scenario::expect_equal(info[1], file_error, file, line);
}

std::string folder() { return std::getenv("GUARDIAN_DIR"); }

std::string read_file(const std::string& name) {
  std::ifstream file(folder() + '/' + name);
  return {std::istreambuf_iterator<char>(file), {}};
}

Monitor::Monitor(const std::string& attributes) {
  setenv("GUARDIAN_ROOT", folder().c_str(), 1);
  pid_ = scenario::spawn(nullptr, [] {
    const int log = ::open((folder() + "/log").c_str(), O_WRONLY | O_CREAT | O_APPEND, 0600);
    dup2(log, STDOUT_FILENO);
    dup2(log, STDERR_FILENO);
    closefrom(STDERR_FILENO + 1);
    execl(kPathcom, kPathcom, "--monitor", "$PM", nullptr);
  });
  eventually([] { return FILE_CLOSE_(scenario::open("$PM")) == 0; });
  EXPECT_TEXT(pathcom("START PATHWAY COLD !; SET SERVER PROGRAM tests/porting/pathway/server; "
                      "ADD SERVER S" +
                      (attributes.empty() ? attributes : ", " + attributes)),
              "^$");
}

Monitor::~Monitor() {
  if (pid_ == 0) return;
  // A sanitizer's report would have ended it.
  EXPECT_TEXT(waitpid(pid_, nullptr, WNOHANG) == 0 ? "running" : read_file("log"), "^running$");
  scenario::kill_and_reap(pid_);
}

int Monitor::exit_status() { return scenario::exit_status(std::exchange(pid_, 0)); }

std::string pathcom(const std::string& commands) {
  const support::Outcome outcome = support::run_program({kPathcom, "$PM", commands});
  return outcome.out + outcome.err +
         (outcome.status != 0 ? "status " + std::to_string(outcome.status) : "");
}

void eventually(const std::function<bool()>& holds) {
  const std::time_t start = std::time(nullptr);
  while (!holds()) {
    EXPECT_TEXT(std::time(nullptr) < start + 60 ? "in time" : read_file("log"), "^in time$");
    usleep(10'000);
  }
}

void await_status(const std::string& pattern) {
  const std::time_t start = std::time(nullptr);
  eventually([&] {
    const std::string status = pathcom("STATUS SERVER S, DETAIL");
    if (std::time(nullptr) > start + 30) EXPECT_TEXT(status, pattern);
    return matches(status, pattern);
  });
}

bool is_gone(pid_t pid) {
  std::string status;
  std::getline(std::ifstream("/proc/" + std::to_string(pid) + "/stat"), status);
  return status.empty() || matches(status, "\\) Z ");
}

short send(std::string_view request, int timeout) {
  return exchange(request, [&](char* buffer, int size, short* count) {
    return SERVERCLASS_SEND_("$PM", 3, "S", 1, buffer, size, kBufferBytes, count, timeout);
  });
}

short begin_dialog(std::int32_t& dialog, std::string_view request, int flags) {
  return exchange(request, [&](char* buffer, int size, short* count) {
    return SERVERCLASS_DIALOG_BEGIN_(&dialog, "$PM", 3, "S", 1, buffer, size, kBufferBytes, count, ,
                                     flags);
  });
}

short send_in_dialog(std::int32_t dialog, std::string_view request, int timeout) {
  return exchange(request, [&](char* buffer, int size, short* count) {
    return SERVERCLASS_DIALOG_SEND_(dialog, buffer, size, kBufferBytes, count, timeout);
  });
}

pid_t server_pid() {
  EXPECT_EQ(send("pid"), 0);
  return std::stoi(reply);
}

char* buffer_of(long tag) {
  static char buffers[300][kBufferBytes];
  return buffers[tag];
}

short start(std::string_view request, int tag, int timeout) {
  short count = -1;
  short number = -1;
  EXPECT_EQ(SERVERCLASS_SEND_("$PM", 3, "S", 1, buffer_of(tag), request.copy(buffer_of(tag), 100),
                              kBufferBytes, &count, timeout, 1, &number, tag),
            0);
  EXPECT(count == 0 && number > 0);
  return number;
}

void Held::release(std::string_view answer) const {
  EXPECT_EQ(REPLYX(answer.data(), answer.size(), , tag), CCE);
}

Held await_call() {
  const scenario::Received message = scenario::receive();
  return {std::stoi(message.text), message.tag()};
}

}  // namespace rig

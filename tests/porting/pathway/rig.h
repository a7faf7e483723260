// A monitor for one scenario, and short ways to send to it. The servers are server.c.

#ifndef TESTS_PORTING_PATHWAY_RIG_H_
#define TESTS_PORTING_PATHWAY_RIG_H_

#include <pathsend.h>

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "tests/porting/guardian/scenario.h"

#define EXPECT_TEXT(text, pattern) rig::expect_match(text, pattern, __FILE__, __LINE__)

// That a call returned 233, for these reasons.
#define EXPECT_FAILURE(result, error, file_error) \
  rig::expect_failure(result, error, file_error, __FILE__, __LINE__)

namespace rig {

// `pattern` is an extended regular expression, to be found anywhere in the text.
bool matches(const std::string& text, const std::string& pattern);
void expect_match(const std::string& text, const std::string& pattern, const char* file, int line);
void expect_failure(short result, short error, short file_error, const char* file, int line);

// $PM, with the class S, which has these attributes too. It dies with the scenario's process.
class Monitor {
 public:
  explicit Monitor(const std::string& attributes = "");
  Monitor(const Monitor&) = delete;
  Monitor& operator=(const Monitor&) = delete;
  ~Monitor();

  [[nodiscard]] pid_t pid() const { return pid_; }
  int exit_status();

 private:
  pid_t pid_;
};

std::string folder();
std::string read_file(const std::string& name);  // In that folder. The monitor's is "log".

// What PATHCOM prints, and then "status N" unless that is 0.
std::string pathcom(const std::string& commands);

// Waits for something that sends no message. After a minute it fails.
void eventually(const std::function<bool()>& holds);
void await_status(const std::string& pattern);  // Of STATUS SERVER S, DETAIL.
bool is_gone(pid_t pid);

// A waited send to S. The reply stays in `reply`.
extern std::string reply;
short send(std::string_view request, int timeout = -1);
short begin_dialog(std::int32_t& dialog, std::string_view request, int flags = 0);
short send_in_dialog(std::int32_t dialog, std::string_view request, int timeout = -1);
pid_t server_pid();

// A nowait send to S, whose reply comes to buffer_of(tag). Returns the operation number.
short start(std::string_view request, int tag, int timeout = -1);
char* buffer_of(long tag);

// A server that was sent "call", and waits for the test. $RECEIVE must be open, by open_self.
struct Held {
  pid_t pid;
  short tag;

  void release(std::string_view answer = "done") const;
};

Held await_call();

}  // namespace rig

#endif  // TESTS_PORTING_PATHWAY_RIG_H_

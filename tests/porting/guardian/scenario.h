// Guardian's state belongs to a process, so each test runs in a new one, with a private folder of
// names. Most open their own $RECEIVE nowait, which puts both sides' steps in a known order.

#ifndef TESTS_PORTING_GUARDIAN_SCENARIO_H_
#define TESTS_PORTING_GUARDIAN_SCENARIO_H_

#include <cextdecs.h>
#include <guardian.h>
#include <sys/types.h>
#include <zsysc.h>

#include <functional>
#include <string>
#include <string_view>

#define SCENARIO(name)                                     \
  void name##_body();                                      \
  BOOST_AUTO_TEST_CASE(name) {                             \
    const std::string report = scenario::run(name##_body); \
    BOOST_CHECK_MESSAGE(report.empty(), report);           \
  }                                                        \
  void name##_body()

// These end the process that they fail in, and the test with it.
#define EXPECT(...) scenario::expect_equal(static_cast<bool>(__VA_ARGS__), 1, __FILE__, __LINE__)
#define EXPECT_EQ(actual, wanted) scenario::expect_equal(actual, wanted, __FILE__, __LINE__)

// For a call that returns a condition code: both that and the error number on `file`.
#define EXPECT_STATUS(call, code, file, error) \
  (EXPECT_EQ(call, code), EXPECT_EQ(scenario::last_error(file), error))

namespace scenario {

// What went wrong, or nothing.
std::string run(const std::function<void()>& body);

void expect_equal(long long actual, long long wanted, const char* file, int line);

// A child process, with the given name if any. It dies with its parent.
pid_t spawn(const char* name, const std::function<void()>& body);
int exit_status(pid_t child);
void kill_and_reap(pid_t child);

// A child that has opened $RECEIVE, waited, by the time this returns.
pid_t spawn_server(const char* name, int depth, int options, const std::function<void()>& body);

// Answers each request with itself.
[[noreturn]] void echo();

// Lets one process hold another up.
class Gate {
 public:
  Gate();
  void open() const;
  void pass() const;

 private:
  int pipe_[2];
};

constexpr int kQuiet = ZSYS_VAL_OPENOPT_NOSYSTEMMSGS;
constexpr int kNowaitOpen = ZSYS_VAL_OPENOPT_NOWAITOPEN;

short last_error(short file);

// Opens $RECEIVE under the name $SELF.
void open_self(int nowait_depth, int receive_depth, int options = kQuiet);

// The file number; or, negated, the error.
short open(std::string_view name, int nowait_depth = 0, int options = 0);

struct Received {
  short error;
  std::string text;
  zsys_ddl_receiveinformation_def info;

  [[nodiscard]] short tag() const { return info.z_messagetag; }
  [[nodiscard]] short word(int index) const;
};

// READUPDATEX, on a waited or a nowait $RECEIVE.
Received receive();

// Whether a nowait $RECEIVE has nothing to read now.
bool nothing_to_receive();

struct Completed {
  short file;
  _cc_status code;
  short error;
  int count;
  long tag;
};

Completed await(short file = -1, int timelimit = -1);

}  // namespace scenario

#endif  // TESTS_PORTING_GUARDIAN_SCENARIO_H_

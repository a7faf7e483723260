// A resident program behaves as it would in a process of its own, and leaves the host as it was.

#include <fcntl.h>
#include <resident.h>
#include <sys/wait.h>
#include <threadimp.h>

#include <csignal>
#include <cstdlib>
#include <cstring>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include "tests/faults/check.h"
#include "tests/faults/personalities/list_options.h"
#include "threadimp/scheduler/interface.h"

extern "C" const Resident_Program resident_program_tool;
extern "C" void host_closes(FILE* stream) { std::fclose(stream); }

namespace {

using Words = std::vector<std::string>;

// A stream in memory, which has no descriptor, or on a file.
class Capture {
 public:
  explicit Capture(bool in_memory)
      : stream(in_memory ? open_memstream(&text_, &size_) : std::tmpfile()) {}
  ~Capture() {
    std::fclose(stream);
    std::free(text_);
  }

  std::string text() {
    std::fflush(stream);
    if (text_ != nullptr) return {text_, size_};
    std::string all(4096, 0);
    return all.substr(0, pread(fileno(stream), all.data(), all.size(), 0));
  }

 private:
  char* text_ = nullptr;
  size_t size_ = 0;

 public:
  FILE* const stream;
};

struct Outcome {
  int status = 0;
  std::string out = {};
  std::string err = {};
};

std::vector<char*> pointers_to(Words& words) {
  std::vector<char*> argv;
  for (std::string& word : words) argv.push_back(word.data());
  return argv;
}

Resident_Invocation* start(Words words, const Resident_Options* options = nullptr) {
  Resident_Invocation* invocation = nullptr;
  CHECK(Resident_Start("tool", words.size(), pointers_to(words).data(), options, &invocation) == 0);
  return invocation;
}

Outcome run(const Words& words, bool in_memory = true) {
  Capture out(in_memory);
  Capture err(in_memory);
  FILE* input = in_memory ? fmemopen(nullptr, 16, "w+") : std::tmpfile();
  std::fputs("one two", input);
  std::rewind(input);
  const Resident_Options options{sizeof options, 0, input, out.stream, err.stream};
  int status = -1;
  CHECK(Resident_Wait(start(words, &options), -1, &status) == 0);
  CHECK(std::fclose(input) == 0);
  return {status, out.text(), err.text()};
}

int open_descriptors() {
  int count = 0;
  for (int fd = 0; fd < 256; ++fd) count += fcntl(fd, F_GETFD) >= 0;
  return count;
}

std::string take_file() {
  std::string text(64, 0);
  const int fd = open("file", O_RDONLY);
  CHECK(fd >= 0 && unlink("file") == 0);
  text.resize(read(fd, text.data(), text.size()));
  close(fd);
  return text;
}

void check_idioms(bool in_memory) {
  const std::string missing = std::strerror(ENOENT);
  const std::pair<std::string, Outcome> idioms[] = {
      {"err", {7, "", "tool: no luck: " + missing + "\n"}},
      {"errx", {7, "", "tool: no luck\n"}},
      {"error", {7, "", "/bin/tool: no luck: " + missing + "\n"}},
      {"error_at_line", {7, "", "/bin/tool:in.c:3: no luck\n"}},
      {"abort", {128 + SIGABRT}},
      {"raise", {128 + SIGTERM}},
      {"on_exit", {7, "status 7bye"}},
      {"quick_exit", {7, "bye"}},
      {"pthread_exit", {0, "first;later;"}},
      {"exec", {7, "one two", "oh\n"}},
      {"daemon", {0}},
      {"file_exit", {0}},
      {"file_return", {0}},
      {"file_errx", {1, "", "tool: oh\n"}},
      {"file_terminate", {0}},
      {"file_freopen", {0}},
      {"file_dup2", {0, "back"}},
      {"file_buffer", {0}},
      {"file_closed_by_host", {0}},
      {"cat", {0, "one two"}},
      {"thread_cat", {0, "one two"}},
      {"vectors", {0, "one ", "42"}},
      {"inspect", {0, "7 0"}},
      {"close", {0}},
      {"fdopen", {0, "said"}},
      {"merge", {0, "said"}},
      {"unbuffered", {0, "said"}},
      {"warn", {0, "", "tool: one: " + missing + "\ntool: two\n"}},
      {"fork", {7}},
      {"vfork", {7}},
      {"child_returns", {7, "once;child;"}},
      {"child_complains", {7, "", "exec: " + missing + "\n"}},
      {"pipeline", {0, "LOUD"}},
      {"posix_spawn", {0, "one two"}},
      {"system", {0, "<one two7>"}},
      {"popen", {7, "a\nb\nc"}}};
  const pid_t host = getpid();
  for (const auto& [idiom, expected] : idioms) {
    const int descriptors = open_descriptors();
    const Outcome got = run({"/bin/tool", idiom}, in_memory);
    CHECK(getpid() == host);
    dprintf(1, "%s: %d [%s] [%s]\n", idiom.c_str(), got.status, got.out.c_str(), got.err.c_str());
    CHECK(got.status == expected.status && got.out == expected.out && got.err == expected.err);
    // The daemon's process is collected in the background.
    while (idiom == "daemon" && open_descriptors() > descriptors) Thread_Sleep(1000);
    CHECK(open_descriptors() == descriptors);
    if (idiom.starts_with("file_")) CHECK(take_file() == "result");
  }
}

void check_what_invocations_share() {
  run({"/bin/tool", "file_far_open"});
  run({"/bin/tool", "file_far_close"});
  CHECK(take_file() == "result");

  Capture out(true);
  const Resident_Options options{sizeof options, 0, nullptr, out.stream, nullptr};
  Resident_Invocation* first = start({"/bin/tool", "strtok"}, &options);
  CHECK(Resident_Wait(start({"/bin/tool", "strtok"}, &options), -1, nullptr) == 0);
  CHECK(Resident_Wait(first, -1, nullptr) == 0 && out.text() == "aabb");

  const Outcome failed = run({"/bin/tool", "assert"});
  CHECK(failed.status == 128 + SIGABRT && failed.err.find("idiom == NULL") != std::string::npos);

  Resident_Invocation* sleeper = start({"/bin/tool", "exec_sleep"});
  CHECK(Resident_Wait(sleeper, 20'000, nullptr) == ETIMEDOUT);
  Resident_Cancel(sleeper);
  int status = 0;
  CHECK(Resident_Wait(sleeper, -1, &status) == 0 && status == 128 + SIGTERM);
}

void check_killed_waiters() {
  Resident_Invocation* invocation = start({"/bin/tool", "suspend"});
  const auto wait = [](intptr_t handle, intptr_t, intptr_t) {
    Resident_Wait(reinterpret_cast<Resident_Invocation*>(handle), -1, nullptr);
  };
  const auto run_one = [](intptr_t, intptr_t, intptr_t) {
    static Words words{"/bin/tool", "suspend"};
    static const std::vector<char*> argv = pointers_to(words);
    Resident_Run("tool", 2, argv.data(), nullptr);
  };
  ThreadImp* waiter = Thread_Create(wait, reinterpret_cast<intptr_t>(invocation), 0, 0);
  ThreadImp* runner = Thread_Create(run_one, 0, 0, 0);
  Thread_Dispatch();
  CHECK(Resident_Wait(invocation, 0, nullptr) == EBUSY);
  threadimp::sched::kill(waiter);
  threadimp::sched::kill(runner);
  Resident_Cancel(invocation);
  CHECK(Resident_Wait(invocation, -1, nullptr) == 0 && Thread_Run() == 0);
}

void check_that_a_real_exit_is_named() {
  Capture err(false);
  if (fork() == 0) {
    dup2(fileno(err.stream), 2);
    void (*leave)() = [] { std::exit(0); };
    run({"/bin/tool", "exit_in_library", std::to_string(reinterpret_cast<uintptr_t>(leave))});
    _exit(1);
  }
  CHECK(wait(nullptr) > 0);
  CHECK(err.text().find("/bin/tool called a function outside it") != std::string::npos);
}

// The C library's message for an ambiguous option goes on to list the candidates.
std::string without_candidates(std::string text) {
  for (size_t at = 0; (at = text.find("; possibilities")) != std::string::npos;) {
    text.erase(at, text.find('\n', at) - at);
  }
  return text;
}

void check_getopt_against_the_c_library() {
  const Words pieces{
      "-a",      "-b",    "-ab",       "-ba",    "-c",    "-cx",  "-z",      "-azb",
      "x",       "y",     "-",         "--",     "--all", "--al", "--allow", "--allow=1",
      "--all=1", "--col", "--color=2", "--flag", "--no",  "-all", "-col",    "-f",
      "-W",      "-Wall", "-Wno",      "-:",     "",      "--=",  "-allo"};
  const Words signs{"", "+", "-", ":", "+:"};
  std::mt19937 random(1);
  for (int round = 0; round < 5000; ++round) {
    Words words{"SLO"[random() % 3] + signs[random() % signs.size()] + "ab:c::W;"};
    for (int count = random() % 7; count > 0; --count) {
      words.push_back(pieces[random() % pieces.size()]);
    }
    const Outcome got = run(words);
    Capture out(true);
    Capture err(true);
    FILE* const real_stderr = std::exchange(stderr, err.stream);
    optind = 0;
    list_options(out.stream, words.size(), pointers_to(words).data());
    stderr = real_stderr;
    if (got.out == out.text() && got.err == without_candidates(err.text())) continue;
    dprintf(2, "%s gave\n%s%sand not\n%s%s", words[0].c_str(), got.out.c_str(), got.err.c_str(),
            out.text().c_str(), err.text().c_str());
    _exit(1);
  }
}

}  // namespace

int main() {
  CHECK(chdir(std::getenv("TMPDIR")) == 0);
  CHECK(Resident_Register("tool", &resident_program_tool) == 0);
  CHECK(Thread_Module_Init(nullptr) == 0 && Thread_Loop_Fd() >= 0);
  check_that_a_real_exit_is_named();
  check_idioms(true);
  check_idioms(false);
  check_what_invocations_share();
  check_killed_waiters();
  check_getopt_against_the_c_library();
  CHECK(Resident_Unload("tool") == 0);
  std::puts("ok");
}

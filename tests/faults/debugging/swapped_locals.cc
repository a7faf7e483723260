// Natural ways to give another thread a swapped thread's local. Each is refused where it is made,
// or else caught by GTHREAD_CHECK=locals; and each is right in a static thread.

#include <sys/resource.h>
#include <sys/wait.h>

#include <array>
#include <atomic>
#include <cstdlib>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <ranges>
#include <span>
#include <string>
#include <system_error>
#include <threadimp/threadimp.hpp>
#include <vector>

#include "tests/faults/check.h"

namespace {

using threadimp::Channel;
using threadimp::spawn;

enum Outcome { kRan, kRefused, kReported, kOther };

#if __has_builtin(__builtin_clear_padding)
constexpr Outcome kRefusedWithGcc = kRefused;
#else
constexpr Outcome kRefusedWithGcc = kReported;
#endif

struct Counter {
  void add(int amount) { total += amount; }
  void add_in_thread(int amount) {
    spawn([this, amount] { add(amount); }).join();
  }

  int total = 0;
};

struct Job {
  int id;
  int* result;
};

int* volatile published;

// Has another thread receive the value and use it.
template <typename T>
void send(T value, void (*use)(T&)) {
  const Channel<T> channel(1);
  const auto receiver = spawn([channel, use] {
    auto received = channel.receive();
    if (received) use(*received);
  });
  channel.send(std::move(value));
  receiver.join();
}

// Each is given a local of its thread's, which it must set to 1.
struct Mistake {
  const char* name;
  Outcome outcome;
  void (*make)(int& x);
};

// clang-format off
const Mistake kMistakes[] = {
    {"[&]", kRefused, [](int& x) { spawn([&] { x = 1; }).join(); }},
    {"[&x, i]", kRefusedWithGcc, [](int& x) { int i = 1; spawn([&x, i] { x = i; }).join(); }},
    {"a pointer", kRefused, [](int& x) { spawn([](int* p) { *p = 1; }, &x).join(); }},
    {"std::ref", kRefused, [](int& x) { spawn([](int& r) { r = 1; }, std::ref(x)).join(); }},
    {"a member function", kRefused, [](int& x) {
       Counter counter;
       spawn(&Counter::add, &counter, 1).join();
       x = counter.total;
     }},
    {"a view of a short string", kRefused, [](int& x) {
       const std::string text = "1";
       x = spawn([](std::string_view view) { return view[0] - '0'; }, std::string_view(text)).join();
     }},
    {"a span", kRefused, [](int& x) { send<std::span<int>>({&x, 1}, [](auto& s) { s[0] = 1; }); }},
    {"back_inserter", kRefused, [](int& x) {
       std::vector<int> all;
       spawn([](auto out) { *out = 1; }, std::back_inserter(all)).join();
       x = all.at(0);
     }},
    {"views::all", kRefused, [](int& x) {
       std::vector<int> all{1};
       x = spawn([](auto range) { return range[0]; }, std::views::all(all)).join();
     }},
    {"a pair", kRefused, [](int& x) {
       send<std::pair<std::string, int*>>({"id", &x}, [](auto& job) { *job.second = 1; });
     }},
    {"std::tie", kRefused, [](int& x) {
       std::string text;
       spawn([](auto out) { out = std::tuple(1, "one"); }, std::tie(x, text)).join();
     }},
    {"an optional", kRefused, [](int& x) { send<std::optional<int*>>(&x, [](auto& p) { **p = 1; }); }},
    {"a vector of pointers", kRefused, [](int& x) {
       send<std::vector<int*>>({&x}, [](auto& all) { *all[0] = 1; });
     }},
    {"a vector of std::ref", kRefused, [](int& x) {
       send<std::vector<std::reference_wrapper<int>>>({x}, [](auto& all) { all[0].get() = 1; });
     }},
    {"a map of views", kRefused, [](int& x) {
       const std::string text = "1";
       const std::map<int, std::string_view> fields{{0, text}};
       x = spawn([](auto all) { return all[0][0] - '0'; }, fields).join();
     }},
    {"[&x, channel]", kReported, [](int& x) {
       const Channel<int> channel(1);
       channel.send(1);
       spawn([&x, channel] { x = *channel.receive(); }).join();
     }},
    {"[this, i]", kReported, [](int& x) {
       Counter counter;
       counter.add_in_thread(1);
       x = counter.total;
     }},
    {"[=] with a pointer", kReported, [](int& x) {
       int* p = &x;
       int i = 1;
       spawn([=] { *p = i; }).join();
     }},
    {"a struct", kReported, [](int& x) { send<Job>({1, &x}, [](Job& job) { *job.result = job.id; }); }},
    {"a struct on the heap", kReported, [](int& x) {
       send<std::unique_ptr<Job>>(std::make_unique<Job>(Job{1, &x}), [](auto& job) { *job->result = 1; });
     }},
    {"std::function", kReported, [](int& x) {
       send<std::function<void()>>([&] { x = 1; }, [](auto& task) { task(); });
     }},
    {"std::bind", kRefusedWithGcc, [](int& x) { spawn(std::bind([](int* p, int i) { *p = i; }, &x, 1)).join(); }},
    {"a global", kReported, [](int& x) { published = &x, spawn([] { *published = 1; }).join(); }},
    {"a helper's call", kReported, [](int& x) {
       static std::atomic<bool> another_has_run = false;
       spawn([] { another_has_run = true, another_has_run.notify_one(); });
       threadimp::call_blocking([&x, text = std::string("1")] {
         another_has_run.wait(false);
         x = std::stoi(text);
       });
     }}};
// clang-format on

Outcome attempt(const Mistake& mistake, size_t stack_bytes, const char* check) {
  std::array<int, 2> ends{};
  CHECK(pipe(ends.data()) == 0);
  if (fork() == 0) {
    const rlimit no_core{0, 0};
    setrlimit(RLIMIT_CORE, &no_core);
    setenv("GTHREAD_CHECK", check, 1);
    dup2(ends[1], STDERR_FILENO);
    spawn({.stack_bytes = stack_bytes}, [&mistake] {
      try {
        int x = 0;
        mistake.make(x);
        _exit(x == 1 ? kRan : kOther);
      } catch (const std::system_error& error) {
        _exit(error.code().value() == EFAULT ? kRefused + 10 : kOther);
      }
    }).join();
  }
  close(ends[1]);
  std::string report;
  for (char byte = 0; read(ends[0], &byte, 1) == 1;) report += byte;
  close(ends[0]);
  int status = 0;
  CHECK(wait(&status) > 0);
  if (status == 0) return kRan;
  if (WIFEXITED(status) && WEXITSTATUS(status) == kRefused + 10) return kRefused;
  return report.find("a local of a swapped thread") != std::string::npos ? kReported : kOther;
}

}  // namespace

int main() {
  for (const Mistake& mistake : kMistakes) {
    dprintf(STDOUT_FILENO, "%s\n", mistake.name);
    CHECK(attempt(mistake, 256 << 10, "locals") == kRan);
    CHECK(attempt(mistake, 0, "locals") == mistake.outcome);
    if (mistake.outcome == kRefused) CHECK(attempt(mistake, 0, "") == kRefused);
  }
  std::puts("ok");
}

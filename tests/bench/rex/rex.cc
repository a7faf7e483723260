// Rex and Empire beside the package that they run on, swapcontext and State Threads. Each figure
// comes from a new process, since a personality changes its scheduler for good.
//
// Switch: threads of one priority yield in the same loop on every side, and the time is divided by
// the number of yields. Thread_Yield's threads are of the same kind, static or swapped.
// Create: one thread at a time is created, runs a procedure that only counts, and ends before its
// creator goes on. creatp does that by itself; State Threads' creator waits on a condition,
// which takes fewer switches than a join.
// Semaphore: swapped threads all block on one semaphore, and then all finish.

#include <st.h>
#include <threadimp.h>
#include <ucontext.h>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <vector>

#include "tests/bench/harness.h"
#include "threadimp/personality/empire/include/lwp.h"
#include "threadimp/personality/rex/include/lwp.h"

namespace {

constexpr size_t kYields = 500'000;
constexpr int kYieldRepeats = 21;  // Many short runs keep the sides under the same conditions.
constexpr size_t kLives = 200'000;
constexpr size_t kCrowd = 100'000;
constexpr int kStackBytes = 8192;

size_t threads = 0;  // That take turns.
size_t finished = 0;
double yield_cost = 0;

// The threads meet at their first yield, so each one's time spans the yields of all.
template <void (*Yield)()>
void take_turns() {
  Yield();
  const double cost = bench::nanoseconds_per(kYields, [] {
    for (size_t left = kYields / threads; left > 0; --left) Yield();
  });
  if (finished++ == 0) yield_cost = cost;
}

double checked(double figure, size_t expected) {
  if (finished != expected) std::abort();
  return figure;
}

double package_yield(bool swapped) {
  if (Thread_Module_Init(nullptr) != 0) std::abort();
  Thread_Options options = THREAD_OPTIONS_INIT;
  options.stack_bytes = swapped ? 0 : kStackBytes;
  for (size_t index = 0; index < threads; ++index) {
    Thread_Create_With(
        &options, [](intptr_t, intptr_t, intptr_t) { take_turns<Thread_Yield>(); }, 0, 0, 0);
  }
  Thread_Run();
  return checked(yield_cost, threads);
}

double rex_yield(bool /*swapped*/) {
  initlp(2);
  for (size_t index = 0; index < threads; ++index) {
    creatp(1, take_turns<yieldp>, kStackBytes, 0, nullptr, nullptr);
  }
  prisetp(0);
  return checked(yield_cost, threads);
}

double empire_yield(bool /*swapped*/) {
  static void* context;
  std::array<char, 8> name{"player"};
  lwpInitSystem(2, &context, 0, nullptr);
  for (size_t index = 0; index < threads; ++index) {
    lwpCreate(
        1, [](void*) { take_turns<lwpYield>(); }, kStackBytes, 0, name.data(), 0, nullptr, nullptr);
  }
  lwpSetPriority(0);
  return checked(yield_cost, threads);
}

double context_switch(bool /*swapped*/) {
  constexpr size_t kSwitches = 10'000;
  static ucontext_t first;
  static ucontext_t second;
  std::vector<char> stack(64 << 10);
  getcontext(&second);
  second.uc_stack = {stack.data(), 0, stack.size()};
  makecontext(
      &second,
      [] {
        while (true) swapcontext(&second, &first);
      },
      0);
  return bench::nanoseconds_per(kSwitches, [] {
    for (size_t turn = 0; turn < kSwitches / 2; ++turn) swapcontext(&first, &second);
  });
}

double time_lives(auto live) {
  const double cost = bench::nanoseconds_per(kLives, [&] {
    for (size_t index = 0; index < kLives; ++index) live();
  });
  return checked(cost, kLives);
}

double rex_life(bool /*swapped*/) {
  initlp(1);
  return time_lives([] { creatp(1, +[] { ++finished; }, kStackBytes, 0, nullptr, nullptr); });
}

double state_threads_life(bool /*swapped*/) {
  if (st_init() != 0) std::abort();
  st_cond_t ended = st_cond_new();
  const auto count = [](void* condition) -> void* {
    ++finished;
    st_cond_signal(static_cast<st_cond_t>(condition));
    return nullptr;
  };
  return time_lives([&] {
    st_thread_create(count, ended, 0, kStackBytes);
    st_cond_wait(ended);
  });
}

void wait_and_finish(int /*argc*/, char** /*argv*/, sem* gate) {
  waits(gate);
  ++finished;
}

// Returns the bytes for each blocked thread.
double crowd(bool /*swapped*/) {
  initlp(1);
  sem* gate = creats(0);
  const size_t before = bench::resident_bytes();
  for (size_t index = 0; index < kCrowd; ++index) {
    creatp(1, wait_and_finish, kStackBytes, 0, nullptr, gate);
  }
  const size_t bytes = bench::resident_bytes() - before;
  for (size_t index = 0; index < kCrowd; ++index) signals(gate);
  yieldp();
  return checked(static_cast<double>(bytes) / kCrowd, kCrowd);
}

bench::Measurement apart(double (*measure)(bool swapped), bool swapped = false) {
  return [=] {
    return bench::in_child([=] {
      setenv("GTHREAD_STACKS", swapped ? "swapped" : "static", 1);
      return measure(swapped);
    });
  };
}

}  // namespace

int main(int argc, char** argv) {
  using bench::at_most;
  const bench::Suite suite("Rex and Empire", argc, argv);
  std::vector<std::string> table;
  for (const bool swapped : {false, true}) {
    const std::string kind = swapped ? "swapped" : "static";
    const std::vector<bench::Peer> peers{
        {"Thread_Yield", apart(package_yield, swapped), at_most(1.5)},
        {"swapcontext", apart(context_switch), at_most(0.05)}};
    std::vector<bench::Summary> yield;
    for (const size_t count : {100, 2}) {
      threads = count;
      const std::string among = std::to_string(count) + " " + kind + " threads";
      yield =
          suite.compare("yieldp, " + among, "ns", apart(rex_yield, swapped), peers, kYieldRepeats);
      suite.compare("lwpYield, " + among, "ns", apart(empire_yield, swapped), peers, kYieldRepeats);
    }
    const auto life = suite.compare("creatp and exit, " + kind, "ns", apart(rex_life, swapped),
                                    {{"State Threads", apart(state_threads_life), at_most(1.5)}});
    if (yield.empty() || life.empty()) continue;
    std::array<char, 80> row{};
    std::snprintf(row.data(), row.size(), "  %-8s %8.4f %8.4f  %s threads", "here",
                  yield[0].median / 1000, life[0].median / 1000, kind.c_str());
    table.emplace_back(row.data());
  }
  suite.figure("100,000 swapped on a semaphore, each", "B", apart(crowd, true));

  if (table.empty()) return 0;
  std::printf("\n  In the form of the Rex manual's table, in microseconds:\n");
  std::printf("  %-8s %8s %8s  %s\n", "Arch", "ctxsw", "creat", "comment");
  std::printf("  %-8s %8d %8d  %s\n", "mips", 17, 85, "Decstation, the manual's best");
  for (const std::string& row : table) std::puts(row.c_str());
}

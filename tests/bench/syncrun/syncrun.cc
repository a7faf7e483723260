// Stackless threads, a million at a time.
//
// Step: every side adds one to a counter a million times a pass, after a pass to warm up. Ours is a
// thread function that opens with handlesignal_syncthread. One peer calls an array of pointers to a
// function with no arguments. The other pops a C++20 coroutine from a ring, resumes it, and pushes
// it back unless it is done.
//
// Memory: the growth of a fresh process's resident set, so it includes pages that malloc keeps. The
// events are the client's, and are made beforehand. An awaited child needs a waiting parent, so
// that row is for the pair.
//
// Scaling: each thread starts, yields, waits on a list, wakes and exits, in a fresh process. The
// figure is per thread, so a ratio of 1 means that ten times the threads take ten times as long.
// The chain is of parents that each start a child and wait for its exit.

#include "C-kern/api/task/syncrun.h"

#include <coroutine>
#include <exception>
#include <stdexcept>
#include <type_traits>
#include <vector>

#include "C-kern/api/task/syncthread.h"
#include "C-kern/api/task/syncwait.h"
#include "tests/bench/harness.h"

namespace {

constexpr size_t kThreads = 1'000'000;
constexpr size_t kPasses = 10;

syncrun_t srun = syncrun_FREE;
syncwlist_t list = syncwlist_FREE;
size_t counter = 0;

void require(bool condition) {
  if (!condition) throw std::logic_error("the threads did not do the work that was measured");
}

void start(size_t count, syncrun_f function) {
  for (size_t i = 0; i < count; ++i) require(startthread_syncrun(&srun, function, nullptr) == 0);
}

template <typename Pass>
double time_steps(Pass pass) {
  pass();
  counter = 0;
  const double time = bench::nanoseconds_per(kThreads * kPasses, [&] {
    for (size_t i = 0; i < kPasses; ++i) pass();
  });
  require(counter == kThreads * kPasses);
  return time;
}

int count_for_ever(syncthread_t* /*self*/, uint32_t signal) {
  handlesignal_syncthread(signal, continuelabel_syncrun(&srun), run, run, aborted);
run:
  ++counter;
aborted:
  return 0;
}

double time_our_step() {
  start(kThreads, count_for_ever);
  const double time = time_steps([] { runall_syncrun(&srun); });
  free_syncrun(&srun);
  return time;
}

double time_function_pointers() {
  std::vector<void (*)()> functions(kThreads, [] { ++counter; });
  bench::do_not_optimize(functions);
  return time_steps([&] {
    for (auto* function : functions) function();
  });
}

struct Coroutine {
  struct promise_type {
    Coroutine get_return_object() {
      return {std::coroutine_handle<promise_type>::from_promise(*this)};
    }
    std::suspend_always initial_suspend() { return {}; }
    std::suspend_always final_suspend() noexcept { return {}; }
    void return_void() {}
    void unhandled_exception() { std::terminate(); }
  };

  std::coroutine_handle<> handle;
};

Coroutine count_in_coroutine() {
  for (;;) {
    ++counter;
    co_await std::suspend_always{};
  }
}

double time_coroutines() {
  constexpr size_t kRingSize = size_t{1} << 20;
  static_assert(kRingSize >= kThreads);
  std::vector<std::coroutine_handle<>> ring(kRingSize);
  size_t head = 0;
  size_t tail = 0;
  while (tail < kThreads) ring[tail++] = count_in_coroutine().handle;
  const double time = time_steps([&] {
    for (const size_t end = tail; head != end;) {
      const std::coroutine_handle<> handle = ring[head++ % kRingSize];
      handle.resume();
      if (!handle.done()) ring[tail++ % kRingSize] = handle;
    }
  });
  while (head != tail) ring[head++ % kRingSize].destroy();
  return time;
}

int wait_for_event(syncthread_t* self, uint32_t signal) {
  handlesignal_syncthread(signal, continuelabel_syncrun(&srun), yield, run, yield);
run:
  waitforevent_syncrun(&srun, static_cast<syncevent_t*>(state_syncthread(self)));
yield:
  return 0;
}

int live_a_life(syncthread_t* /*self*/, uint32_t signal) {
  handlesignal_syncthread(signal, continuelabel_syncrun(&srun), yield, run, yield);
run:
  waitforlist_syncrun(&srun, &list);
  ++counter;
  exitthread_syncrun(&srun, 0);
yield:
  return 0;
}

int await_running_child(syncthread_t* /*self*/, uint32_t signal) {
  handlesignal_syncthread(signal, continuelabel_syncrun(&srun), run, run, aborted);
run:
  startthread_syncrun(&srun, count_for_ever, nullptr);
  waitforexit_syncrun(&srun);
aborted:
  return 0;
}

double bytes_each(syncrun_f function, size_t running, size_t waiting) {
  std::vector<syncevent_t> events(kThreads);
  bench::do_not_optimize(events);
  const size_t before = bench::resident_bytes();
  for (syncevent_t& event : events) startthread_syncrun(&srun, function, &event);
  runall_syncrun(&srun);
  runall_syncrun(&srun);
  require(lenrunqueue_syncrun(&srun) == running && lenwaitqueue_syncrun(&srun) == waiting);
  return static_cast<double>(bench::resident_bytes() - before) / kThreads;
}

double time_lives(size_t count) {
  counter = 0;
  const double time = bench::nanoseconds_per(count, [count] {
    start(count, live_a_life);
    runall_syncrun(&srun);
    runall_syncrun(&srun);
    signalall_syncrun(&srun, &list);
    runall_syncrun(&srun);
  });
  require(counter == count);
  return time;
}

size_t links_to_add = 0;

int be_a_link(syncthread_t* /*self*/, uint32_t signal) {
  handlesignal_syncthread(signal, continuelabel_syncrun(&srun), run, run, aborted);
run:
  if (links_to_add-- > 0) {
    startthread_syncrun(&srun, be_a_link, nullptr);
    if (waitforexit_syncrun(&srun) == 0) ++counter;
  }
  exitthread_syncrun(&srun, 0);
aborted:
  return 0;
}

double time_chain(size_t parents) {
  counter = 0;
  links_to_add = parents;
  start(1, be_a_link);
  const double time = bench::nanoseconds_per(parents, [] { runall_syncrun(&srun); });
  require(counter == parents);
  return time;
}

template <typename... Arguments>
bench::Measurement in_fresh_process(double (*measure)(Arguments...),
                                    std::type_identity_t<Arguments>... arguments) {
  return [=] { return bench::in_child([=] { return measure(arguments...); }); };
}

}  // namespace

int main(int argc, char** argv) {
  using bench::at_most;
  const bench::Suite suite("SyncRun", argc, argv);
  suite.compare("step, 1,000,000 threads", "ns", in_fresh_process(time_our_step),
                {{"function pointers", in_fresh_process(time_function_pointers), at_most(2)},
                 {"C++20 coroutines", in_fresh_process(time_coroutines), at_most(1)}});
  suite.figure("running thread", "B", in_fresh_process(bytes_each, count_for_ever, kThreads, 0),
               at_most(24));
  suite.figure("thread waiting for an event", "B",
               in_fresh_process(bytes_each, wait_for_event, 0, kThreads), at_most(64));
  suite.figure("thread waiting on a list", "B",
               in_fresh_process(bytes_each, live_a_life, 0, kThreads), at_most(64));
  suite.figure("waiting parent and running child", "B",
               in_fresh_process(bytes_each, await_running_child, kThreads, kThreads),
               at_most(64 + 24));
  suite.compare("whole life, each of 1,000,000", "ns", in_fresh_process(time_lives, kThreads),
                {{"each of 100,000", in_fresh_process(time_lives, kThreads / 10), at_most(1.5)}});
  suite.compare("chain of parents, each of 1,000,000", "ns", in_fresh_process(time_chain, kThreads),
                {{"each of 100,000", in_fresh_process(time_chain, kThreads / 10), at_most(1.5)}});
}

// C++ objects at exit, in a fork and on other kernel threads; and failures that must not be lost.

#include <fcntl.h>
#include <pthread.h>
#include <sys/socket.h>
#include <threadimp.h>

#include <array>
#include <atomic>
#include <chrono>
#include <memory>
#include <optional>
#include <stdexcept>
#include <threadimp/threadimp.hpp>
#include <utility>

#include "tests/faults/process/scenes.h"

namespace {

using namespace std::chrono_literals;
using threadimp::CoreChannel;
using threadimp::Scope;
using threadimp::Socket;
using threadimp::Workers;
using threadimp::this_thread::sleep_for;

// Each kind of callable is compiled once.
using Body = void (*)();

void wait_for_ever() { sleep_for(1h); }
void wait_in_worker(size_t /*index*/) { wait_for_ever(); }
void fail() { throw std::runtime_error("the disk is full"); }
void leave() { std::exit(7); }

void exit_in_worker() {
  static std::atomic<bool> is_built = false;
  static const Workers workers(
      {.count = 2}, +[](size_t index) {
        while (index != 0 || !is_built) sleep_for(1ms);
        leave();
      });
  is_built = true;
  workers.join();
}

void exit_among_globals(Body exiting) {
  static const threadimp::Signals signals{SIGUSR1};
  static const threadimp::Mutex mutex;
  static const Workers workers({.count = 1}, &wait_in_worker);
  static const Scope scope;
  mutex.lock();
  scope.spawn(+[] { signals.wait(); });
  scope.spawn(+exiting);
  scope.join();
}

void exit_in_child_of_scope() { exit_among_globals(leave); }
void exit_in_blocking_call() {
  exit_among_globals([] { threadimp::await_blocking(&leave); });
}
void pthread_exit_in_thread() {
  threadimp::spawn(+[] { pthread_exit(nullptr); }).join();
}

void workers_in_child_of_fork() {
  pid_t child = 0;
  {
    const Workers workers({.count = 1}, &wait_in_worker);
    child = fork();
    workers.cancel();
  }
  if (child == 0) _exit(7);
  CHECK(end_of(child) == 7);
}

template <bool kWorkerEndsFirst>
void core_channel_socket() {
  static const CoreChannel<Socket> connections(1);
  static const CoreChannel<bool> served(1);
  std::array<int, 2> ends{};
  CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data()) == 0);
  const Workers workers(
      {.count = 1}, +[](size_t /*index*/) {
        connections.receive()->write_all("x");
        served.send(true);
        if (!kWorkerEndsFirst) wait_for_ever();
      });
  {
    Socket connection(ends[0]);
    connections.send(std::move(connection));
    served.receive();
    if (kWorkerEndsFirst) workers.join();
  }
  std::array<char, 2> bytes{};
  CHECK(Socket(ends[1]).read_all(bytes) == 1);
  workers.cancel();
}

void blocking_errno() {
  const Body check = [] {
    const auto open_nothing = +[] { return open("", O_RDONLY); };
    errno = EDOM;
    CHECK(threadimp::call_blocking(open_nothing) == -1 && errno == ENOENT);
    errno = EDOM;
    CHECK(threadimp::await_blocking(open_nothing) == -1 && errno == ENOENT);
  };
  check();
  threadimp::spawn(+check).join();
}

void blocking_call_ends_before_its_scope() {
  static std::atomic<int> stage = 0;
  const Scope scope;
  scope.spawn(+[] {
    threadimp::await_blocking(+[] {
      stage = 1;
      usleep(30'000);
      stage = 2;
    });
  });
  while (stage == 0) sleep_for(1ms);
  scope.cancel();
  scope.join();
  CHECK(stage == 2);
}

// The scenes' stderr is a file.
void exit_once_told() {
  while (lseek(STDERR_FILENO, 0, SEEK_END) == 0) sleep_for(1ms);
  _exit(0);
}

void failed_worker() {
  const Workers workers({.count = 1}, +[](size_t /*index*/) { fail(); });
  exit_once_told();
}

void failed_child() {
  const Scope scope;
  scope.spawn(&fail);
  exit_once_told();
}

void failed_child_that_is_joined() try {
  Scope().spawn(&fail);
  _exit(1);
} catch (const std::runtime_error&) {
  _exit(7);
}

void failed_call_that_was_left() {
  static std::atomic<int> stage = 0;
  const auto caller = threadimp::spawn(+[] {
    threadimp::call_blocking(+[] {
      for (stage = 1; stage != 2;) usleep(500);
      fail();
    });
  });
  while (stage == 0) sleep_for(1ms);
  caller.cancel();
  caller.join();
  stage = 2;
  exit_once_told();
}

void run_cancelled(Body body) {
  const auto thread = threadimp::spawn(+body);
  thread.cancel();
  thread.join();
}

void cancelled_owners() {
  run_cancelled([] {
    Scope().spawn(&wait_for_ever);
    _exit(1);
  });
  run_cancelled([] {
    {
      const Workers workers({.count = 1}, &wait_in_worker);
    }
    _exit(2);
  });
  run_cancelled([] {
    try {
      Scope().spawn(&wait_for_ever);
    } catch (const std::exception&) {
      _exit(3);
    }
    _exit(4);
  });
  run_cancelled([] {
    std::make_unique<Scope>()->spawn(&wait_for_ever);
    _exit(7);
  });
}

// Each of these would end the program if the destructor threw.
void cancelled_owners_that_cannot_throw() {
  static int went_on = 0;
  static constexpr Body leave_scope = [] {
    Scope().spawn(&wait_for_ever);
    ++went_on;
  };
  run_cancelled([] {
    std::optional<Scope>(std::in_place)->spawn(&wait_for_ever);
    ++went_on;
  });
  static const volatile Body opaque = leave_scope;
  run_cancelled([]() noexcept { opaque(); });
  Thread_Cancel(Thread_Create([](intptr_t, intptr_t, intptr_t) { leave_scope(); }, 0, 0, 0));
  threadimp::run();
  _exit(went_on == 3 ? 7 : 1);
}

void swallowed_cancellation() {
  const auto stubborn = threadimp::spawn(
      {.priority = 1}, +[] {
        while (true) {
          try {
            wait_for_ever();
          } catch (...) {  // NOLINT(bugprone-empty-catch)
          }
        }
      });
  stubborn.cancel();
  exit_once_told();
}

// Returns the virtual minutes that it has taken.
int64_t simulate(Body body) {
  Thread_Simulation_Options options = THREAD_SIMULATION_OPTIONS_INIT;
  options.flags = THREAD_VIRTUAL_CLOCK;
  Thread_Module_Init(nullptr);
  CHECK(Thread_Simulate(&options) == 0);
  const int64_t began = Thread_Now();
  body();
  return (Thread_Now() - began + 30'000'000) / 60'000'000;
}

template <typename Clock>
void tick_ten_times() {
  auto next = Clock::now();
  while (next.time_since_epoch() % 1ms == 0ms && !std::is_same_v<Clock, threadimp::SchedulerClock>)
    next = Clock::now();
  for (int tick = 0; tick < 10; ++tick) threadimp::this_thread::sleep_until(next += 1min);
}

void virtual_clock_chrono() {
  CHECK(simulate(tick_ten_times<std::chrono::steady_clock>) == 10);
  CHECK(simulate(tick_ten_times<std::chrono::system_clock>) == 10);
  CHECK(simulate(tick_ten_times<threadimp::SchedulerClock>) == 10);
}

void virtual_clock_and_fresh_readings() {
  CHECK(simulate([] {
          for (int tick = 0; tick < 2; ++tick)
            threadimp::this_thread::sleep_until(std::chrono::steady_clock::now() + 1min);
        }) == 2);
}

}  // namespace

int main() {
  SCENE(exit_in_worker, 7, "");
  SCENE(exit_in_child_of_scope, 7, "");
  SCENE(exit_in_blocking_call, 7, "");
  SCENE(pthread_exit_in_thread, -SIGILL, "pthread_exit");
  SCENE(workers_in_child_of_fork, 0, "");
  SCENE(core_channel_socket<false>, 0, "");
  SCENE(core_channel_socket<true>, 0, "");
  SCENE(blocking_errno, 0, "");
  SCENE(blocking_call_ends_before_its_scope, 0, "");
  SCENE(failed_worker, 0, "the disk is full");
  SCENE(failed_child, 0, "the disk is full");
  SCENE(failed_child_that_is_joined, 7, "");
  SCENE(failed_call_that_was_left, 0, "the disk is full");
  SCENE(cancelled_owners_that_cannot_throw, 7, "");
  SCENE(cancelled_owners, 7, "");
  SCENE(swallowed_cancellation, 0, "catch (...)");
  SCENE(virtual_clock_chrono, 0, "");
  SCENE(virtual_clock_and_fresh_readings, 0, "SchedulerClock");
  return finish_scenes();
}

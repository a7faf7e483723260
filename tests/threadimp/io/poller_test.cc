// Waiting for descriptors, against the events, errors and limits of epoll(7), epoll_ctl(2) and
// epoll_wait(2); and running inside another event loop.

#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>

#include <algorithm>
#include <csignal>
#include <ctime>
#include <thread>
#include <vector>

#include "tests/support/child.h"
#include "tests/threadimp/io/fixture.h"

namespace {

int next_registration_error = 0;
int registrations = 0;

constexpr int kStillWaiting = -1;

// Starts a thread that waits, and lets it get that far.
void start_waiter(int fd, short events, int& result) {
  result = kStillWaiting;
  start([fd, events, &result] { result = Thread_Wait_Fd(fd, events, kAmple); });
  Thread_Dispatch();
}

// Checks that a wait lasts until `cause`, and that a later one finds the state still there.
void check_event(int fd, short events, const std::function<void()>& cause) {
  int result = 0;
  start_waiter(fd, events, result);
  BOOST_CHECK_EQUAL(result, kStillWaiting);
  cause();
  run_all();
  BOOST_CHECK_EQUAL(result, 0);
  BOOST_CHECK_EQUAL(Thread_Wait_Fd(fd, events, kAmple), 0);
  BOOST_CHECK_EQUAL(Thread_Wait_Fd(fd, events, 0), 0);
}

bool is_readable(int fd, int milliseconds = 0) {
  pollfd request{fd, POLLIN, 0};
  return poll(&request, 1, milliseconds) == 1;
}

// For a test that needs a scheduler which has not opened its descriptors, or will embed it.
void on_new_scheduler(const std::function<void()>& body) {
  std::thread([&] {
    const Package package;
    body();
  }).join();
}

}  // namespace

// Stands in front of libc's, for the limits that a test cannot reach.
extern "C" int epoll_ctl(int epoll_fd, int operation, int fd, epoll_event* event) {
  ++registrations;
  if (next_registration_error == 0) return syscall(SYS_epoll_ctl, epoll_fd, operation, fd, event);
  errno = std::exchange(next_registration_error, 0);
  return -1;
}

BOOST_FIXTURE_TEST_SUITE(poller, Package)

BOOST_AUTO_TEST_CASE(each_event_ends_the_wait_for_it) {
  for (const bool attached : {false, true}) {
    const Ends tcp = tcp_ends();
    Ends reading = pipe_ends();
    Ends writing = pipe_ends();
    if (attached) {
      for (const int fd : {tcp.near, reading.near, writing.far}) Thread_Attach_Fd(fd);
    }
    check_event(tcp.near, POLLIN, [&] { put(tcp.far, "x"); });
    check_event(tcp.near, POLLPRI, [&] { send(tcp.far, "!", 1, MSG_OOB); });
    check_event(tcp.near, POLLRDHUP, [&] { shutdown(tcp.far, SHUT_WR); });
    fill(writing.far);
    check_event(writing.far, POLLOUT, [&] {
      while (get(writing.near).size() == 256 && is_readable(writing.near)) {
      }
    });
    // A hang-up and an error are reported without being asked for.
    check_event(reading.near, 0, [&] { Ends::close(reading.far); });
    check_event(writing.far, 0, [&] { Ends::close(writing.near); });
  }
}

BOOST_AUTO_TEST_CASE(input_that_is_left_over_is_reported_again) {
  for (Ends (*open)() : {+[] { return pipe_ends(); }, tcp_ends}) {
    const Ends ends = open();
    Thread_Attach_Fd(ends.near);
    check_event(ends.near, POLLIN, [&] { put(ends.far, "two"); });
    BOOST_CHECK_EQUAL(read_error(ends.near), 0);
    BOOST_CHECK_EQUAL(Thread_Wait_Fd(ends.near, POLLIN, kAmple), 0);
  }
}

BOOST_AUTO_TEST_CASE(an_attached_socket_is_registered_once) {
  const Ends ends = tcp_ends();
  Thread_Attach_Fd(ends.near);
  const auto exchange = [&] {
    int result = 0;
    start_waiter(ends.near, POLLIN, result);
    put(ends.far, "x");
    run_all();
    BOOST_CHECK_EQUAL(get(ends.near), "x");
  };
  const int at_start = registrations;
  exchange();
  const int before = registrations;
  BOOST_CHECK_GT(before, at_start);
  exchange();
  exchange();
  BOOST_CHECK_EQUAL(registrations, before);
}

BOOST_AUTO_TEST_CASE(a_reader_and_a_writer_share_a_full_socket) {
  const Ends ends = local_ends();
  fill(ends.near);
  std::string read;
  bool written = false;
  start([&] { read = get(ends.near); });
  start([&] { written = Thread_Write(ends.near, "w", 1, kAmple) == 1; });
  Thread_Dispatch();
  put(ends.far, "r");
  Thread_Dispatch();
  BOOST_CHECK(read == "r" && !written);
  std::array<char, 4096> buffer{};
  while (Thread_Read(ends.far, buffer.data(), buffer.size(), 0) > 0) {
  }
  run_all();
  BOOST_CHECK(written);
}

BOOST_AUTO_TEST_CASE(readers_of_one_descriptor_are_served_in_order) {
  const Ends ends = pipe_ends();
  Thread_Attach_Fd(ends.near);
  std::array<std::string, 3> seen;
  for (std::string& text : seen) start([&] { text = get(ends.near); });
  for (const char* letter : {"a", "b", "c"}) {
    Thread_Dispatch();
    put(ends.far, letter);
  }
  run_all();
  BOOST_CHECK_EQUAL(seen[0] + seen[1] + seen[2], "abc");
}

BOOST_AUTO_TEST_CASE(a_reused_number_starts_afresh) {
  const auto detach_and_close = [](int fd) {
    Thread_Detach_Fd(fd);
    return close(fd);
  };
  for (int (*close_it)(int) : {Thread_Close, +detach_and_close, close}) {
    for (const bool attach_successor : {false, true}) {
      const Ends old = pipe_ends();
      const Ends successor = pipe_ends();
      const Ends duplicate(dup(old.near), -1);  // Keeps the old registration alive.
      if (close_it != close) Thread_Attach_Fd(old.near);
      int old_result = 0;
      start_waiter(old.near, POLLIN, old_result);
      close_it(old.near);
      dup2(successor.near, old.near);
      if (attach_successor) Thread_Attach_Fd(old.near);

      std::string seen;
      start([&] { seen = get(old.near); });
      int new_result = 0;
      start_waiter(old.near, POLLIN, new_result);
      put(old.far, "stale");
      Thread_Dispatch();
      BOOST_CHECK_EQUAL(old_result, EBADF);
      BOOST_CHECK_EQUAL(new_result, kStillWaiting);
      put(successor.far, "fresh");
      run_all();
      BOOST_CHECK_EQUAL(seen, "fresh");
    }
  }
}

BOOST_AUTO_TEST_CASE(a_registration_that_outlived_its_close_is_taken_over) {
  const Ends ends = pipe_ends();
  const Ends duplicate(dup(ends.near), -1);
  Thread_Wait_Fd(ends.near, POLLIN, 1);
  Thread_Close(ends.near);
  dup2(duplicate.near, ends.near);
  check_event(ends.near, POLLIN, [&] { put(ends.far, "x"); });
}

BOOST_AUTO_TEST_CASE(what_epoll_refuses_is_answered_as_poll_would) {
  const Ends files(memfd_create("file", 0), open(".", O_RDONLY));
  BOOST_CHECK_EQUAL(Thread_Wait_Fd(files.near, POLLOUT, kAmple), 0);
  BOOST_CHECK_EQUAL(Thread_Wait_Fd(files.far, POLLIN, kAmple), 0);
  BOOST_CHECK_EQUAL(Thread_Wait_Fd(files.near, POLLPRI, kBrief), ETIMEDOUT);
  const int closed = pipe_ends().near;
  for (const int fd : {-1, closed, 1'000'000'000}) {
    BOOST_CHECK_EQUAL(Thread_Wait_Fd(fd, POLLIN, kAmple), EBADF);
    BOOST_CHECK_EQUAL(Thread_Wait_Fd(fd, POLLIN, 0), EBADF);
  }
}

BOOST_AUTO_TEST_CASE(a_failed_registration_fails_that_wait_alone) {
  const Ends ends = pipe_ends();
  for (const int limit : {ENOSPC, ENOMEM}) {
    next_registration_error = limit;
    BOOST_CHECK_EQUAL(Thread_Wait_Fd(ends.near, POLLIN, kAmple), limit);
  }
  check_event(ends.near, POLLIN, [&] {
    next_registration_error = ENOMEM;
    BOOST_CHECK_EQUAL(Thread_Wait_Fd(ends.near, POLLPRI, kAmple), ENOMEM);
    put(ends.far, "x");
  });
}

BOOST_AUTO_TEST_CASE(epoll_instances_nest_but_do_not_loop) {
  on_new_scheduler([] {
    const Ends ends = pipe_ends();
    const Ends instances(epoll_create1(0), epoll_create1(0));
    epoll_event interest{EPOLLIN, {}};
    epoll_ctl(instances.near, EPOLL_CTL_ADD, ends.near, &interest);
    check_event(instances.near, POLLIN, [&] { put(ends.far, "x"); });

    epoll_ctl(instances.far, EPOLL_CTL_ADD, Thread_Loop_Fd(), &interest);
    BOOST_CHECK_EQUAL(Thread_Wait_Fd(instances.far, POLLIN, kAmple), ELOOP);
    BOOST_CHECK_EQUAL(Thread_Wait_Fd(Thread_Loop_Fd(), POLLIN, kAmple), EBADF);
    BOOST_CHECK_EQUAL(Thread_Wait_Fd(Thread_Loop_Fd(), POLLIN, 0), EBADF);
    BOOST_CHECK_EQUAL(error_of(Thread_Close(Thread_Loop_Fd())), EBADF);
  });
}

BOOST_AUTO_TEST_CASE(more_events_than_one_call_returns_all_beat_their_timeouts) {
  std::vector<int> fds(600);
  size_t ready = 0;
  for (int& fd : fds) {
    fd = eventfd(1, EFD_NONBLOCK);
    start([&] { ready += Thread_Wait_Fd(fd, POLLIN, 1) == 0 ? 1 : 0; });
  }
  run_all();
  BOOST_CHECK_EQUAL(ready, fds.size());

  // Now the events all come at once, and the poller looks only when the time is up.
  // On a loaded machine some may time out before all wait, so it tries again with more time.
  bool all_waited = false;
  for (int64_t timeout = 100'000; !all_waited; timeout *= 2) {
    size_t ended = 0;
    ready = 0;
    for (const int fd : fds) {
      eventfd_t count = 0;
      eventfd_read(fd, &count);
      start([&, fd] {
        ready += Thread_Wait_Fd(fd, POLLIN, timeout) == 0 ? 1 : 0;
        ++ended;
      });
    }
    Thread_Dispatch();
    all_waited = ended == 0;
    for (const int fd : fds) eventfd_write(fd, 1);
    usleep(timeout);
    run_all();
    BOOST_REQUIRE(all_waited || timeout < kAmple / 8);
  }
  BOOST_CHECK_EQUAL(ready, fds.size());
  for (const int fd : fds) Thread_Close(fd);
}

BOOST_AUTO_TEST_CASE(a_flood_of_events_keeps_its_order_but_priority_comes_first) {
  enum Raised { kNever, kBeforeItWaits, kWhileItWaits };
  for (const Raised last_is_raised : {kNever, kBeforeItWaits, kWhileItWaits}) {
    on_new_scheduler([&] {
      std::vector<int> fds(600);
      std::vector<int> served;
      ThreadImp* last = nullptr;
      for (int& fd : fds) {
        fd = eventfd(0, EFD_NONBLOCK);
        last = start([&] {
          if (Thread_Wait_Fd(fd, POLLIN, -1) == 0) served.push_back(fd);
        });
      }
      if (last_is_raised == kBeforeItWaits) Thread_Set_Priority(last, 1);
      Thread_Dispatch();
      if (last_is_raised == kWhileItWaits) Thread_Set_Priority(last, 1);
      for (const int fd : fds) eventfd_write(fd, 1);
      run_all();
      if (last_is_raised != kNever) std::rotate(fds.begin(), fds.end() - 1, fds.end());
      BOOST_CHECK(served == fds);
      for (const int fd : fds) Thread_Close(fd);
    });
  }
}

BOOST_AUTO_TEST_CASE(the_first_wait_reports_a_lack_of_descriptors_and_the_next_recovers) {
  on_new_scheduler([] {
    const Ends ends = pipe_ends();
    rlimit limit{};
    getrlimit(RLIMIT_NOFILE, &limit);
    // Room for the first of the poller's descriptors only.
    const rlimit low{static_cast<rlim_t>(pipe_ends().near + 1), limit.rlim_max};
    setrlimit(RLIMIT_NOFILE, &low);
    const int error = Thread_Wait_Fd(ends.near, POLLIN, kAmple);
    setrlimit(RLIMIT_NOFILE, &limit);
    BOOST_CHECK_EQUAL(error, EMFILE);
    check_event(ends.near, POLLIN, [&] { put(ends.far, "x"); });
  });
}

BOOST_AUTO_TEST_CASE(losing_the_epoll_descriptor_is_a_fault) {
  support::check_fault({"poller", "closed"}, [] {
    const Ends ends = pipe_ends();
    int result = 0;
    start_waiter(ends.near, POLLIN, result);
    close(Thread_Loop_Fd());
    Thread_Dispatch();
  });
}

BOOST_AUTO_TEST_CASE(signals_neither_cut_a_wait_short_nor_restart_it) {
  const Ends ends = pipe_ends();
  struct sigaction action = {};
  action.sa_handler = [](int) {};
  struct sigaction before = {};
  sigaction(SIGALRM, &action, &before);
  itimerval timer{{0, 1000}, {0, 1000}};
  setitimer(ITIMER_REAL, &timer, nullptr);
  const int64_t began = Thread_Now();
  BOOST_CHECK_EQUAL(Thread_Sleep(30'000), 0);
  BOOST_CHECK_EQUAL(read_error(ends.near, 30'000), ETIMEDOUT);
  BOOST_CHECK_GE(Thread_Now() - began, 60'000);
  timer = {};
  setitimer(ITIMER_REAL, &timer, nullptr);
  sigaction(SIGALRM, &before, nullptr);
}

BOOST_AUTO_TEST_CASE(input_that_came_during_an_interruption_beats_the_timeout) {
  const Ends ends = pipe_ends();
  static int far;
  static volatile sig_atomic_t written;
  far = ends.far;
  struct sigaction action = {};
  // As when the process is stopped and continued.
  action.sa_handler = [](int) {
    written = write(far, "x", 1);
    poll(nullptr, 0, 1000);
  };
  struct sigaction before = {};
  sigaction(SIGALRM, &action, &before);
  const itimerval timer{{}, {0, 10'000}};
  setitimer(ITIMER_REAL, &timer, nullptr);
  BOOST_CHECK_EQUAL(Thread_Wait_Fd(ends.near, POLLIN, 1'000'000), 0);
  BOOST_CHECK(written == 1);
  sigaction(SIGALRM, &before, nullptr);
}

BOOST_AUTO_TEST_CASE(an_idle_scheduler_uses_no_processor_though_a_descriptor_stays_ready) {
  const Ends ignored = pipe_ends();
  check_event(ignored.near, POLLIN, [&] { put(ignored.far, "x"); });
  const Ends silent = pipe_ends();
  const std::clock_t before = std::clock();
  BOOST_CHECK_EQUAL(Thread_Wait_Fd(silent.near, POLLIN, 100'000), ETIMEDOUT);
  BOOST_CHECK_LT(std::clock() - before, CLOCKS_PER_SEC / 50);
}

BOOST_AUTO_TEST_CASE(the_longest_timeout_does_not_overflow) {
  const Ends ends = pipe_ends();
  std::thread writer([&] {
    usleep(5000);
    [[maybe_unused]] const ssize_t count = write(ends.far, "x", 1);
  });
  BOOST_CHECK_EQUAL(Thread_Wait_Fd(ends.near, POLLIN, INT64_MAX / 2000), 0);
  BOOST_CHECK_EQUAL(read_error(ends.near, INT64_MAX), 0);
  writer.join();
}

BOOST_AUTO_TEST_CASE(threads_that_only_yield_starve_neither_timers_nor_input) {
  for (const int yielders : {1, 2}) {
    const Ends ends = pipe_ends();
    std::string seen;
    for (int count = 0; count < yielders; ++count) {
      start([&] {
        while (seen.empty()) Thread_Yield();
      });
    }
    start([&] { seen = get(ends.near); });
    start([&] {
      Thread_Sleep(kBrief);
      put(ends.far, "x");
    });
    run_all();
    BOOST_CHECK_EQUAL(seen, "x");
  }
}

BOOST_AUTO_TEST_CASE(a_forked_child_has_a_poller_of_its_own) {
  const Ends inherited = tcp_ends();
  const Ends dropped = pipe_ends();
  Thread_Attach_Fd(inherited.near);
  int inherited_result = 0;
  int dropped_result = 0;
  start_waiter(inherited.near, POLLIN, inherited_result);
  start_waiter(dropped.near, POLLIN, dropped_result);

  const pid_t child = fork();
  const Ends own = pipe_ends();
  if (child == 0) {
    close(dropped.near);
    put(own.far, "child");
    const bool served = Thread_Wait_Fd(own.near, POLLIN, kAmple) == 0;
    put(inherited.far, "x");
    _exit(served && Thread_Run() == 0 && inherited_result == 0 && dropped_result == EBADF ? 0 : 1);
  }
  int own_result = 0;
  start_waiter(own.near, POLLIN, own_result);
  int status = -1;
  waitpid(child, &status, 0);
  BOOST_CHECK_EQUAL(status, 0);
  Thread_Dispatch();
  BOOST_CHECK_EQUAL(inherited_result, 0);
  BOOST_CHECK_EQUAL(own_result, kStillWaiting);
  put(own.far, "x");
  put(dropped.far, "x");
  run_all();
  BOOST_CHECK_EQUAL(own_result | dropped_result, 0);
}

BOOST_AUTO_TEST_SUITE_END()
BOOST_AUTO_TEST_SUITE(embedding)

BOOST_AUTO_TEST_CASE(the_descriptor_and_the_timeout_say_when_to_step) {
  on_new_scheduler([] {
    const int loop = Thread_Loop_Fd();
    BOOST_CHECK_EQUAL(Thread_Loop_Timeout(), -1);
    const Ends ends = pipe_ends();
    std::string seen;
    start([&] { seen = get(ends.near); });
    BOOST_CHECK_EQUAL(Thread_Loop_Timeout(), 0);
    Thread_Step();
    BOOST_CHECK(0 < Thread_Loop_Timeout() && Thread_Loop_Timeout() <= kAmple);
    BOOST_CHECK(!is_readable(loop));
    put(ends.far, "x");
    BOOST_CHECK(is_readable(loop));
    Thread_Step();
    BOOST_CHECK_EQUAL(seen, "x");
    BOOST_CHECK(!is_readable(loop));
    BOOST_CHECK_EQUAL(Thread_Loop_Timeout(), -1);
  });
}

BOOST_AUTO_TEST_CASE(a_foreign_loop_serves_timers_signals_and_blocking_calls_without_spinning) {
  on_new_scheduler([] {
    const int loop = Thread_Loop_Fd();
    bool done = false;
    start([&] {
      const int number = SIGUSR1;
      Thread_Signals* signals = Thread_Signals_New(&number, 1);
      BOOST_CHECK_EQUAL(Thread_Sleep(10'000), 0);
      const auto pause = [](const void*, void*) { usleep(10'000); };
      BOOST_CHECK_EQUAL(Thread_Call_Blocking(pause, nullptr, nullptr, 0, nullptr, 0, -1), 0);
      std::thread([] {
        usleep(10'000);
        std::raise(SIGUSR1);
      }).detach();
      BOOST_CHECK_EQUAL(Thread_Signals_Wait(signals, nullptr, -1), 0);
      Thread_Signals_Free(signals);
      done = true;
    });
    int steps = 0;
    while (!done) {
      ++steps;
      const int64_t timeout = Thread_Loop_Timeout();
      is_readable(loop, timeout < 0 ? -1 : static_cast<int>((timeout + 999) / 1000));
      Thread_Step();
    }
    BOOST_CHECK_LE(steps, 12);
  });
}

BOOST_AUTO_TEST_CASE(a_forked_child_is_told_to_step_for_a_wait_that_it_cannot_take_over) {
  const support::Outcome outcome = support::run_in_child([] {
    const Package package;
    const Ends ends = pipe_ends();
    int result = kStillWaiting;
    start([&] { result = Thread_Wait_Fd(ends.near, POLLIN, -1); });
    Thread_Dispatch();
    if (fork() == 0) {
      close(ends.near);
      const bool told = is_readable(Thread_Loop_Fd()) || Thread_Loop_Timeout() == 0;
      Thread_Step();
      _exit(told && result == EBADF ? 0 : 1);
    }
    int status = -1;
    wait(&status);
    _exit(status == 0 ? 0 : 1);
  });
  BOOST_CHECK_EQUAL(outcome.status, 0);
}

BOOST_AUTO_TEST_CASE(a_step_returns_however_busy_the_threads_are) {
  on_new_scheduler([] {
    const Ends zeros(open("/dev/zero", O_RDONLY), -1);
    bool stop = false;
    int turns = 0;
    start([&] {
      while (!stop) {
        Thread_Yield();
        ++turns;
      }
    });
    start([&] {
      while (!stop) read_error(zeros.near);
    });
    Thread_Step();
    BOOST_CHECK_GT(turns, 0);
    BOOST_CHECK_EQUAL(Thread_Loop_Timeout(), 0);
    stop = true;
    run_all();
  });
}

BOOST_AUTO_TEST_SUITE_END()

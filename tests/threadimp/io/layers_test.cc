// What the poller offers to other modules: a wait on several descriptors, and a loop of its own.

#include <poll.h>

#include <cstdio>
#include <thread>
#include <vector>

#include "tests/threadimp/io/fixture.h"
#include "threadimp/io/descriptor_wait.h"
#include "threadimp/poller/event_loop.h"
#include "threadimp/poller/sys.h"

namespace {

namespace io = threadimp::io;
namespace sched = threadimp::sched;

sched::Deadline ample() { return sched::deadline_after(kAmple); }

struct RegularFile {
  ~RegularFile() { std::fclose(stream); }

  std::FILE* stream = std::tmpfile();
  int fd = fileno(stream);
};

// A watch that keeps the results which its callback gets.
struct Recorder : io::EventLoop::Watch {
  explicit Recorder(io::EventLoop& loop) : Watch(loop, keep, this) {}

  static void keep(void* self, int result) {
    static_cast<Recorder*>(self)->results.push_back(result);
  }

  std::vector<int> results;
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(several_descriptors, Package)

BOOST_AUTO_TEST_CASE(a_swapped_thread_learns_which_are_ready) {
  const Ends quiet = pipe_ends();
  const Ends first = pipe_ends();
  const Ends second = local_ends();
  std::vector<int> seen;
  start([&] {
    std::array<pollfd, 5> requests{{{quiet.near, POLLIN, 0},
                                    {-1, POLLIN, 0},
                                    {first.near, POLLIN, 0},
                                    {second.near, POLLIN, 0},
                                    {second.near, POLLPRI, 0}}};
    seen.push_back(io::wait_for_any(requests, ample()));
    for (const pollfd& request : requests) seen.push_back(request.revents);
  });
  Thread_Dispatch();
  BOOST_TEST(seen.empty());
  put(first.far, "x");
  put(second.far, "y");
  run_all();
  BOOST_TEST(seen == (std::vector{0, 0, 0, POLLIN, POLLIN, 0}));
}

BOOST_AUTO_TEST_CASE(the_wait_ends_by_time_cancel_close_or_kill) {
  Ends ends = pipe_ends();
  const RegularFile file;
  std::vector<int> results;
  const auto start_waiting = [&](sched::Deadline deadline) {
    ThreadImp* thread = start([&, deadline] {
      std::array<pollfd, 2> requests{{{file.fd, POLLPRI, 0}, {ends.near, POLLIN, 0}}};
      results.push_back(io::wait_for_any(requests, deadline));
    });
    Thread_Dispatch();
    return thread;
  };
  start_waiting(sched::deadline_after(kBrief));
  run_all();
  Thread_Cancel(start_waiting(ample()));
  // It has no closure on the heap, which a kill would leak.
  const auto wait = [](intptr_t fd, intptr_t, intptr_t) {
    pollfd request{static_cast<int>(fd), POLLIN, 0};
    io::wait_for_any({&request, 1}, ample());
  };
  ThreadImp* victim = Thread_Create(wait, ends.near, 0, 0);
  Thread_Dispatch();
  sched::kill(victim);
  start_waiting(ample());
  Ends::close(ends.near);
  run_all();
  BOOST_TEST(results == (std::vector{ETIMEDOUT, ECANCELED, EBADF}));
}

BOOST_AUTO_TEST_CASE(reads_go_through_the_layer_of_system_calls) {
  const Ends ends = local_ends();
  put(ends.far, "x");
  const auto original = threadimp::sys::recv;
  threadimp::sys::recv = [](int, void*, size_t, int) -> ssize_t {
    errno = EDOM;
    return -1;
  };
  BOOST_TEST(read_error(ends.near) == EDOM);
  threadimp::sys::recv = original;
  BOOST_TEST(get(ends.near) == "x");
}

BOOST_AUTO_TEST_SUITE_END()

BOOST_AUTO_TEST_CASE(a_loop_serves_descriptors_and_timers_with_no_scheduler) {
  const Ends ends = pipe_ends();
  const RegularFile file;
  io::EventLoop loop;
  Recorder input(loop);
  Recorder timer(loop);
  Recorder withdrawn(loop);
  BOOST_TEST(input.arm_on_descriptor(file.fd, POLLIN) == io::kAlwaysReady);
  BOOST_TEST(input.arm_on_descriptor(ends.near, POLLIN, ample()) == 0);
  const sched::Deadline soon = sched::deadline_after(kBrief);
  BOOST_TEST(timer.arm(soon) == 0);
  BOOST_TEST(withdrawn.arm(soon) == 0);
  withdrawn.disarm();

  // A new kernel thread has no scheduler, whatever earlier cases have done.
  bool needed_scheduler = true;
  std::thread([&] {
    while (timer.armed() && loop.run_once(sched::kForever) == 0) {
    }
    needed_scheduler = sched::is_initialised();
  }).join();
  BOOST_TEST(!needed_scheduler);
  BOOST_TEST(sched::now() >= soon);
  BOOST_TEST(timer.results == std::vector{ETIMEDOUT});
  BOOST_TEST(withdrawn.results.empty());
  BOOST_TEST(input.results.empty());

  BOOST_TEST(write(ends.far, "x", 1) == 1);
  BOOST_TEST(loop.run_once(sched::kForever) == 0);
  BOOST_TEST(input.ready_events() == POLLIN);
  BOOST_TEST(loop.earliest() == sched::kForever);
  BOOST_TEST(input.arm_on_descriptor(ends.near, POLLPRI) == 0);
  loop.forget(ends.near);
  BOOST_TEST(loop.run_once(sched::kForever) == 0);
  BOOST_TEST(input.results == (std::vector{0, EBADF}));
}

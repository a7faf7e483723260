// What the hooks do that a kernel thread's calls have no counterpart of.

#include <dlfcn.h>
#include <netdb.h>
#include <poll.h>
#include <sys/resource.h>
#include <sys/select.h>
#include <sys/wait.h>
#include <threadimp.h>

#include <atomic>
#include <boost/test/unit_test.hpp>
#include <chrono>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <thread>
#include <vector>

#include "tests/support/child.h"
#include "tests/threadimp/io/fixture.h"

namespace {

constexpr size_t kStatic = 64 << 10;

uint64_t switches() {
  Thread_Counters counters;
  Thread_Get_Counters(&counters, sizeof counters);
  return counters.switches;
}

int error_of_read(int fd) {
  char byte = 0;
  return error_of(read(fd, &byte, 1));
}

void make_blocking(int fd) { BOOST_REQUIRE_EQUAL(fcntl(fd, F_SETFL, 0), 0); }

size_t open_descriptors() {
  return std::distance(std::filesystem::directory_iterator("/proc/self/fd"), {});
}

pid_t start_idle_child() {
  const pid_t child = fork();
  if (child == 0) _exit(static_cast<int>(sleep(60)));
  return child;
}

void end_child(pid_t child) {
  kill(child, SIGKILL);
  BOOST_TEST(waitpid(child, nullptr, 0) == child);
}

// One call of each kind that would wait for ever. Each returns its errno.
std::vector<std::function<int()>> endless_calls(int fd, pid_t child) {
  return {
      [=] { return error_of_read(fd); },
      [=] {
        pollfd request{fd, POLLIN, 0};
        sigset_t mask;
        sigemptyset(&mask);
        return error_of(ppoll(&request, 1, nullptr, &mask));
      },
      [=] {
        fd_set set;
        FD_ZERO(&set);
        FD_SET(fd, &set);
        return error_of(select(fd + 1, &set, nullptr, nullptr, nullptr));
      },
      [] { return sleep(1000) > 900 ? errno : 0; },
      [=] { return error_of(waitpid(child, nullptr, 0)); },
  };
}

}  // namespace

BOOST_FIXTURE_TEST_SUITE(hooks, Package)

BOOST_AUTO_TEST_CASE(a_library_that_is_loaded_later_finds_the_hooks) {
  for (const char* name : {"read", "__read_chk", "sendfile64", "select", "usleep", "waitid"}) {
    Dl_info found{}, program{};
    BOOST_REQUIRE(dladdr(dlsym(RTLD_DEFAULT, name), &found) != 0);
    BOOST_REQUIRE(dladdr(reinterpret_cast<void*>(switches), &program) != 0);
    BOOST_TEST(found.dli_fbase == program.dli_fbase, name);
  }
}

BOOST_AUTO_TEST_CASE(the_cpp_library_sleeps_and_reads_through_them) {
  const Ends ends = pipe_ends(0);
  std::string line;
  start([&] {
    std::getline(*std::make_unique<std::ifstream>("/proc/self/fd/" + std::to_string(ends.near)),
                 line);
  });
  int sleeping = 0;
  start([&] {
    ++sleeping;
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
    --sleeping;
  });
  start([&] { put(ends.far, std::to_string(sleeping) + " asleep\n"); });
  run_all();
  BOOST_TEST(line == "1 asleep");
}

BOOST_AUTO_TEST_CASE(other_threads_run_during_a_lookup) {
  bool has_run = false;
  start([&] {
    addrinfo* found = nullptr;
    BOOST_REQUIRE_EQUAL(getaddrinfo("localhost", nullptr, nullptr, &found), 0);
    freeaddrinfo(found);
    BOOST_TEST(has_run);
  });
  start([&] { has_run = true; });
  run_all();
}

BOOST_AUTO_TEST_CASE(the_master_blocks_and_lets_no_thread_run) {
  bool has_run = false;
  start([&] { has_run = true; });
  usleep(1000);
  poll(nullptr, 0, 1);
  BOOST_TEST(!has_run);
  run_all();
}

BOOST_AUTO_TEST_CASE(output_files_and_nonblocking_calls_never_switch) {
  const Ends blocking = pipe_ends(0);
  const Ends nonblocking = local_ends();
  start([&] {
    const int file = open("/proc/self/exe", O_RDONLY);
    const uint64_t before = switches();
    for (int count = 0; count < 200; ++count) {
      BOOST_REQUIRE(write(blocking.far, "x", 1) == 1 && error_of_read(file) == 0);
      BOOST_REQUIRE(write(nonblocking.far, "x", 1) == 1 && error_of_read(nonblocking.near) == 0);
      BOOST_REQUIRE(error_of_read(nonblocking.near) == EAGAIN && poll(nullptr, 0, 0) == 0);
    }
    BOOST_TEST(switches() == before);
    close(file);
  });
  start([] {});
  run_all();
}

BOOST_AUTO_TEST_CASE(input_that_never_runs_out_starves_no_one) {
  const Ends local = local_ends(SOCK_STREAM);
  const Ends pipe = pipe_ends(0);
  for (const Ends* ends : {&local, &pipe}) {
    put(ends->far, std::string(1000, 'x'));
    for (const bool polls : {false, true}) {
      bool has_run = false;
      start([&] {
        pollfd request{ends->near, POLLIN, 0};
        for (int count = 0; count < 100; ++count)
          polls ? poll(&request, 1, -1) : error_of_read(ends->near);
        BOOST_TEST(has_run);
      });
      start([&] { has_run = true; });
      run_all();
    }
  }
}

BOOST_AUTO_TEST_CASE(cancelling_or_readying_a_thread_ends_its_call) {
  const Ends ends = local_ends(SOCK_STREAM);
  const pid_t child = start_idle_child();
  for (const auto& call : endless_calls(ends.near, child)) {
    for (const int expected : {ECANCELED, EINTR}) {
      int error = 0;
      ThreadImp* thread = start([&] { error = call(); });
      Thread_Dispatch();
      (expected == EINTR ? Thread_Ready : Thread_Cancel)(thread);
      run_all();
      BOOST_TEST(error == expected);
    }
  }
  end_child(child);
}

BOOST_AUTO_TEST_CASE(a_cancelled_thread_that_sleeps_again_lets_others_run) {
  bool has_run = false;
  Thread_Cancel(start([&] {
    while (!has_run) sleep(1000);
  }));
  start([&] { has_run = true; });
  run_all();
}

BOOST_AUTO_TEST_CASE(a_killed_thread_leaves_no_descriptor) {
  const Ends ends = local_ends(SOCK_STREAM);
  const pid_t child = start_idle_child();
  start([] { poll(nullptr, 0, 1); });
  start([&] { Thread_Wait_Fd(ends.near, POLLIN, 1); });
  run_all();
  const size_t before = open_descriptors();
  static const auto calls = endless_calls(ends.near, child);
  for (size_t index = 0; index < calls.size(); ++index) {
    Thread_Create([](intptr_t which, intptr_t, intptr_t) { calls[which](); }, index, 0, 0);
  }
  Thread_Dispatch();
  BOOST_TEST(open_descriptors() > before);
  Thread_Kill_All();
  run_all();
  BOOST_TEST(open_descriptors() == before);
  end_child(child);
}

BOOST_AUTO_TEST_CASE(close_wakes_those_who_wait_and_spares_the_next_holder) {
  for (const bool by_master : {false, true}) {
    Ends ends = local_ends(SOCK_STREAM);
    const int fd = std::exchange(ends.near, -1);
    start([&] { BOOST_TEST(error_of_read(fd) == EBADF); });
    start([&] { BOOST_TEST(read_error(fd) == EBADF); }, kStatic);
    Thread_Dispatch();
    const auto replace = [&] {
      close(fd);
      BOOST_TEST((ends.near = open("/dev/zero", O_RDONLY)) == fd);
    };
    by_master ? replace() : static_cast<void>(start(replace));
    run_all();
  }
}

BOOST_AUTO_TEST_CASE(a_close_that_lingers_holds_up_only_its_caller) {
  Ends ends = tcp_ends();
  const linger setting{1, 60};
  setsockopt(ends.far, SOL_SOCKET, SO_LINGER, &setting, sizeof setting);
  fill(ends.far);
  bool is_reading = false;
  start([&] {
    BOOST_TEST(close(std::exchange(ends.far, -1)) == 0);
    BOOST_TEST(is_reading);
  });
  start([&] {
    is_reading = true;
    while (!get(ends.near).empty()) {
    }
  });
  run_all();
}

BOOST_AUTO_TEST_CASE(an_attached_socket_loses_no_input) {
  const Ends ends = tcp_ends();
  for (const int fd : {ends.near, ends.far}) {
    make_blocking(fd);
    BOOST_REQUIRE_EQUAL(Thread_Attach_Fd(fd), 0);
    start([fd] {
      std::array<char, 8> bytes{};
      for (int round = 0; round < 100; ++round) {
        BOOST_REQUIRE_EQUAL(write(fd, "abc", 3), 3);
        for (ssize_t left = 3; left > 0;) left -= read(fd, bytes.data(), round % 2 ? left : 1);
      }
      BOOST_REQUIRE(write(fd, "a", 1) == 1 && read(fd, bytes.data(), 8) == 1);
      fcntl(fd, F_SETFL, O_NONBLOCK);
      BOOST_TEST(error_of_read(fd) == EAGAIN);
    });
  }
  run_all();
}

BOOST_AUTO_TEST_CASE(the_child_of_a_fork_is_alone_until_it_uses_the_package) {
  bool has_run = false;
  start([&] {
    const pid_t child = fork();
    if (child == 0) {
      usleep(1000);
      if (has_run) _exit(1);
      Thread_Create([](intptr_t, intptr_t, intptr_t) {}, 0, 0, 0);
      usleep(1000);
      _exit(has_run ? 0 : 2);
    }
    int status = -1;
    BOOST_TEST((waitpid(child, &status, 0) == child && status == 0));
  });
  start([&] { has_run = true; });
  run_all();
}

BOOST_AUTO_TEST_CASE(a_close_in_the_child_of_vfork_leaves_the_parents_threads_alone) {
  const Ends ends = local_ends(SOCK_STREAM);
  start([&] { BOOST_TEST(error_of_read(ends.near) == 0); });
  start([&] {
    const pid_t child = vfork();  // NOLINT(bugprone-unsafe-functions,clang-analyzer-*)
    if (child == 0) _exit(close(ends.near));
    BOOST_TEST(waitpid(child, nullptr, 0) == child);
    put(ends.far, "x");
  });
  run_all();
}

BOOST_AUTO_TEST_CASE(a_handler_that_finds_the_scheduler_idle_blocks) {
  static std::atomic<int> slept;
  const Ends ends = local_ends(SOCK_STREAM);
  const auto old = std::signal(SIGUSR2, [](int) { slept += usleep(100) == 0; });
  std::atomic<bool> is_waiting = false;
  const std::jthread sender([&, target = pthread_self(), id = gettid()] {
    for (std::string call; !is_waiting || call.empty() || call == "running" || call == "-1";) {
      std::ifstream("/proc/self/task/" + std::to_string(id) + "/syscall") >> call;
      if (!is_waiting) call.clear();
    }
    pthread_kill(target, SIGUSR2);
    while (slept == 0) usleep(100);
    send(ends.far, "x", 1, 0);
  });
  start([&] {
    is_waiting = true;
    BOOST_TEST(error_of_read(ends.near) == 0);
  });
  run_all();
  std::signal(SIGUSR2, old);
}

BOOST_AUTO_TEST_CASE(so_does_one_on_the_signal_stack_though_that_lies_just_below_a_lane) {
  const support::Outcome outcome = support::run_in_child([] {
    std::thread([] {
      const Thread_Module_Options options{sizeof options, 0, THREAD_MODULE_LANES(8)};
      Thread_Module_Init(&options);
      struct sigaction action{};
      action.sa_handler = [](int) {
        const uint64_t before = switches();
        usleep(100);
        _exit(switches() == before ? 0 : 1);
      };
      action.sa_flags = SA_ONSTACK;
      sigaction(SIGUSR2, &action, nullptr);
      Thread_Create([](intptr_t, intptr_t, intptr_t) { raise(SIGUSR2); }, 0, 0, 0);
      Thread_Create([](intptr_t, intptr_t, intptr_t) {}, 0, 0, 0);
      Thread_Run();
    }).join();
    _exit(2);
  });
  BOOST_TEST(outcome.status == 0, outcome.err);
}

BOOST_AUTO_TEST_CASE(a_call_waits_even_if_the_poller_can_get_no_descriptor) {
  const Ends ends = local_ends(SOCK_STREAM);
  const support::Outcome outcome = support::run_in_child([&] {
    const rlimit few{3, 3};
    setrlimit(RLIMIT_NOFILE, &few);
    start([&] { _exit(error_of_read(ends.near)); });
    start([&] { send(ends.far, "x", 1, 0); });
    Thread_Run();
    _exit(1);
  });
  BOOST_TEST(outcome.status == 0, outcome.err);
}

BOOST_AUTO_TEST_CASE(processes_that_share_a_blocking_listener_are_never_stuck_in_accept) {
  constexpr int kServers = 3;
  const Ends listener(Thread_Listen("127.0.0.1:0", 0), -1);
  make_blocking(listener.near);
  const Ends questions = local_ends(SOCK_DGRAM);
  std::vector<pid_t> servers;
  while (servers.size() < kServers) {
    servers.push_back(fork());
    if (servers.back() != 0) continue;
    start([&] {
      while (true) close(accept(listener.near, nullptr, nullptr));
    });
    // A server that is stuck cannot answer.
    start([&] { _exit(error_of_read(questions.near)); });
    alarm(60);
    Thread_Run();
  }
  for (int count = 0; count < 300; ++count) {
    const Ends client(Thread_Connect_To(address_of(listener.near).c_str(), kAmple), -1);
    BOOST_REQUIRE_EQUAL(get(client.near), "");
  }
  for (int count = 0; count < kServers; ++count) put(questions.far, "x");
  for (const pid_t server : servers) {
    int status = -1;
    BOOST_TEST((waitpid(server, &status, 0) == server && status == 0));
  }
}

BOOST_AUTO_TEST_CASE(a_fortified_call_still_stops_an_overrun) {
  const auto checked =
      reinterpret_cast<ssize_t (*)(int, void*, size_t, size_t)>(dlsym(RTLD_DEFAULT, "__read_chk"));
  char byte = 0;
  BOOST_TEST(support::run_in_child([&] { checked(-1, &byte, 2, 1); }).signal == SIGABRT);
}

BOOST_AUTO_TEST_CASE(a_sanitizer_still_sees_the_call, *boost::unit_test::precondition([](auto) {
                       return dlsym(RTLD_DEFAULT, "__asan_init") != nullptr;
                     })) {
  const Ends ends = local_ends(SOCK_STREAM);
  put(ends.far, "too long");
  const volatile size_t size = 8;
  const support::Outcome outcome = support::run_in_child([&] {
    start([&] { _exit(read(ends.near, std::vector<char>(size / 2).data(), size) < 0); });
    Thread_Run();
  });
  BOOST_TEST(outcome.err.find("heap-buffer-overflow") != std::string::npos, outcome.err);
}

BOOST_AUTO_TEST_SUITE_END()

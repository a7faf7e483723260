// Backtraces, the dump, and the reports that use it.

#include <dlfcn.h>
#include <sys/mman.h>
#include <threadimp.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <boost/test/unit_test.hpp>
#include <csignal>
#include <cstdio>
#include <map>
#include <random>
#include <span>
#include <string>
#include <thread>
#include <threadimp/testing.hpp>
#include <vector>

#include "tests/support/child.h"
#include "tests/threadimp/inspection/threads.h"
#include "threadimp/scheduler/interface.h"

namespace inspection_test {
// libunwind replaces backtrace, with one that may not know of signed return addresses.
extern "C" int glibc_backtrace(void** addresses, int most) __asm__("__backtrace");

namespace {

using Action = std::function<void()>;

// After a call, it also keeps that from being a tail call.
void touch(auto* memory) { asm volatile("" : : "r"(memory) : "memory"); }

[[gnu::noinline]] void innermost(const Action& action) { action(), touch("innermost"); }

// Its frame is found through a saved register, not by its size.
[[gnu::noinline]] void middle(size_t padding, const Action& action) {
  void* bytes = __builtin_alloca(padding);
  touch(bytes), innermost(action), touch(bytes);
}

[[gnu::noinline]] void outermost(const Action& action, size_t padding = 100) {
  touch(&padding), middle(padding, action), touch("outermost");
}

void park() { outermost(Thread_Suspend); }

void check_three_calls(std::string_view text) {
  check_in_order(text, {"::innermost(", "::middle(unsigned long", "::outermost("});
}

std::string written_by(const std::function<int(int)>& write) {
  const int fd = memfd_create("text", 0);
  BOOST_TEST(write(fd) == 0);
  std::string text(lseek(fd, 0, SEEK_END), '\0');
  BOOST_TEST(pread(fd, text.data(), text.size(), 0) == std::ssize(text));
  close(fd);
  return text;
}

std::string backtrace_text(const ThreadImp* thread) {
  return written_by([=](int fd) { return Thread_Write_Backtrace(thread, fd); });
}

std::vector<void*> addresses_of(const ThreadImp* thread) {
  std::vector<void*> addresses(200);
  addresses.resize(Thread_Backtrace(thread, addresses.data(), addresses.size()));
  return addresses;
}

size_t occurrences(std::string_view text, std::string_view piece) {
  size_t count = 0;
  for (size_t at = text.find(piece); at != text.npos; at = text.find(piece, at + 1)) ++count;
  return count;
}

Thread_Info info_of(const ThreadImp* thread) {
  Thread_Info info;
  Thread_Get_Info(thread, &info, sizeof info);
  return info;
}

// Lets whatever a test has left waiting run to its end.
struct Parking : threadimp::testing::Fixture {
  ~Parking() {
    for (ThreadImp* at = Thread_Next(nullptr); at != nullptr; at = Thread_Next(at)) {
      Thread_Cancel(at);
    }
    Thread_Dispatch();
  }
};

void never_started(intptr_t /*p1*/, intptr_t /*p2*/, intptr_t /*p3*/) { touch("never_started"); }

// Two frames of one size, and a stack for each sequence of them.
template <int Side>
[[gnu::noinline]] void branch(unsigned path) {
  using Step = void (*)(unsigned);
  static constexpr std::array<Step, 2> kSides{branch<0>, branch<1>};
  path > 1 ? kSides[path % 2](path / 2) : Thread_Suspend();
  touch(Side == 0 ? "left" : "right");
}

[[gnu::noinline]] void recurse(int depth) {
  depth > 0 ? recurse(depth - 1) : Thread_Suspend();
  touch("recurse");
}

[[gnu::noinline]] void spin_until(const std::atomic<bool>& flag) {
  while (!flag) touch("spin_until");
}

}  // namespace

BOOST_FIXTURE_TEST_SUITE(backtraces, Parking)

BOOST_AUTO_TEST_CASE(a_waiting_thread_shows_its_calls_wherever_its_frames_are) {
  const ThreadImp* on_own_stack = start("static", kStatic, park);
  const ThreadImp* copied_out = start("copied out", kSwapped, park);
  const ThreadImp* in_place = start("in place", kSwapped, [] { outermost(Thread_Suspend, 3000); });
  // A static thread runs while the last swapped one's frames have not been copied.
  start("viewer", kStatic, [=] {
    for (const ThreadImp* thread : {on_own_stack, copied_out, in_place}) {
      check_three_calls(backtrace_text(thread));
    }
  });
  Thread_Dispatch();
  check_three_calls(backtrace_text(in_place));
}

BOOST_AUTO_TEST_CASE(a_running_thread_shows_its_calls_and_none_of_the_library) {
  for (const size_t kind : {kSwapped, kStatic}) {
    start("running", kind, [] {
      outermost([] {
        const std::string text = backtrace_text(nullptr);
        check_three_calls(text);
        BOOST_TEST(occurrences(text, "threadimp::") == 0, text);
      });
    });
  }
  Thread_Dispatch();
}

BOOST_AUTO_TEST_CASE(the_addresses_are_those_that_the_thread_itself_would_find) {
  for (const size_t kind : {kSwapped, kStatic}) {
    std::vector<void*> own(200);
    const ThreadImp* thread = start("thread", kind, [&] {
      outermost([&] {
        own.resize(glibc_backtrace(own.data(), static_cast<int>(own.size())));
        Thread_Suspend(), touch("resumed");
      });
    });
    Thread_Dispatch();
    const std::vector<void*> found = addresses_of(thread);
    BOOST_REQUIRE(own.size() >= 5 && found.size() >= 5);
    BOOST_TEST(std::equal(own.end() - 4, own.end(), found.end() - 4));

    std::array<void*, 3> few{};
    BOOST_TEST(Thread_Backtrace(thread, few.data(), 2) == 2);
    BOOST_TEST((few == std::array<void*, 3>{found[0], found[1], nullptr}));
    BOOST_TEST(Thread_Backtrace(thread, nullptr, 0) == 0);
  }
}

BOOST_AUTO_TEST_CASE(before_its_start_a_thread_shows_its_procedure_and_after_its_end_nothing) {
  const Thread_Options options{sizeof options, nullptr, 0, 0, THREAD_JOINABLE};
  ThreadImp* thread = Thread_Create_With(&options, never_started, 0, 0, 0);
  check_in_order(backtrace_text(thread), {"#0 ", "never_started(long, long, long)"});
  Thread_Dispatch();
  BOOST_TEST(backtrace_text(thread).empty());
  Thread_Detach(thread);
}

BOOST_AUTO_TEST_CASE(recursion_takes_one_line) {
  const ThreadImp* thread = start("deep", kSwapped, [] { recurse(1000); });
  Thread_Dispatch();
  const std::string text = backtrace_text(thread);
  check_in_order(text, {"::recurse(int)", " times\n    ...\n"});
  BOOST_TEST(occurrences(text, "\n") < 12);
}

BOOST_AUTO_TEST_CASE(damaged_frames_end_a_backtrace_and_not_the_process) {
  ThreadImp* thread = start("damaged", kSwapped, park);
  Thread_Dispatch();
  GThread_CB cb = reinterpret_cast<GThread_CB>(thread);
  const std::span words(reinterpret_cast<uintptr_t*>(cb->SwapArea), cb->StackUsed / 8);
  const size_t whole = addresses_of(thread).size();
  size_t shortest = whole;
  for (uintptr_t& word : words) {
    const uintptr_t saved = std::exchange(word, 0x7000'0000'1000);
    shortest = std::min(shortest, addresses_of(thread).size());
    word = saved;
  }
  BOOST_TEST(shortest >= 1);
  BOOST_TEST(shortest < whole);
}

BOOST_AUTO_TEST_CASE(exceptions_are_unwound_by_libgcc) {
  Dl_info unwinder{};
  void* next = dlsym(RTLD_NEXT, "_Unwind_Resume");
  BOOST_REQUIRE(dladdr(next, &unwinder) != 0);
  check_in_order(unwinder.dli_fname, {"libgcc_s"});
}

BOOST_AUTO_TEST_CASE(the_dump_groups_equal_stacks_and_says_what_they_wait_for) {
  Thread_Semaphore* semaphore = Thread_Semaphore_New(0);
  std::array<int, 2> ends{};
  BOOST_REQUIRE(pipe(ends.data()) == 0);
  std::vector<ThreadImp*> crowd;
  for (size_t index = 0; index < 2000; ++index) {
    crowd.push_back(start("worker", index % 100 == 0 ? kStatic : kSwapped,
                          [=] { outermost(Thread_Suspend, 100 + (index % 5 * 64)); }));
  }
  start("taker", kSwapped, [=] { Thread_Semaphore_Wait(semaphore, -1); });
  start("reader", kSwapped, [=] { Thread_Wait_Fd(ends[0], 1, kHour); });
  start("joiner", kStatic, [&] { Thread_Join(crowd[1], -1); });
  Thread_Dispatch();
  start("late", kSwapped, [] {});

  size_t bytes = 0;
  for (const ThreadImp* thread : crowd) bytes += info_of(thread).live_bytes;
  std::array<char, 32> address{};
  std::snprintf(address.data(), address.size(), "%p,", static_cast<void*>(semaphore));
  const std::string dump = written_by(Thread_Dump);
  check_in_order(dump, {"has 2004 threads\n", "The master running\n", "main"});
  check_in_order(dump, {"\n1 thread waiting for semaphore ", address.data(), "\"taker\""});
  check_in_order(dump, {"\n1 thread waiting for descriptor " + std::to_string(ends[0]) + ",",
                        "\"reader\" (3600000000 us left)"});
  check_in_order(dump, {"for thread #" + std::to_string(info_of(crowd[1]).id), "\"joiner\""});
  check_in_order(dump, {"\n1 thread ready, 0 live bytes", "\"late\"",
                        "\n2000 threads waiting for Thread_Ready, " + std::to_string(bytes),
                        "\"worker\" and 1992 more\n", "innermost", "middle", "outermost"});
  BOOST_TEST(occurrences(dump, "innermost") == 1);
  BOOST_TEST(occurrences(dump, "#0 threadimp::") == 0);

  Thread_Semaphore_Post(semaphore);
  Thread_Close(ends[0]), close(ends[1]);
  Thread_Dispatch();
  Thread_Semaphore_Free(semaphore);
}

BOOST_AUTO_TEST_CASE(the_dump_tells_apart_stacks_that_differ_in_one_frame) {
  std::mt19937 random(8);
  std::map<unsigned, size_t> threads_on_path;
  for (int index = 0; index < 300; ++index) {
    const unsigned path = 16 + (random() % 16);
    ++threads_on_path[path];
    start(nullptr, random() % 4 == 0 ? kStatic : kSwapped, [=] { branch<0>(path); });
  }
  Thread_Dispatch();
  // The library's own innermost frames may differ too, so the unshared way says what is equal.
  std::map<std::vector<void*>, size_t> threads_with_backtrace;
  for (ThreadImp* at = Thread_Next(nullptr); at != nullptr; at = Thread_Next(at)) {
    ++threads_with_backtrace[addresses_of(at)];
  }
  BOOST_TEST(threads_with_backtrace.size() >= threads_on_path.size());
  std::map<size_t, size_t> groups_of_size;
  for (const auto& [addresses, count] : threads_with_backtrace) ++groups_of_size[count];

  const std::string dump = written_by(Thread_Dump);
  BOOST_TEST(occurrences(dump, " live bytes") == threads_with_backtrace.size());
  for (const auto& [size, groups] : groups_of_size) {
    BOOST_TEST(occurrences(dump, "\n" + std::to_string(size) + " thread") == groups);
  }
}

BOOST_AUTO_TEST_CASE(a_thread_with_the_least_stack_can_dump_and_names_stay_text) {
  start("a\"\n\x1b[2J\xc3\xa9\xff\xc2\x9b", 1, [] {
    errno = EDOM;
    char* text = Thread_Dump_Text();
    BOOST_TEST(errno == EDOM);
    check_in_order(text, {"The master waiting for the threads", "#0", "1 thread running",
                          R"("a\"\u000a\u001b[2Jé\ufffd\u009b")"});
    std::free(text);
  });
  Thread_Dispatch();
}

BOOST_AUTO_TEST_CASE(bad_arguments_are_refused) {
  BOOST_TEST(Thread_Dump(-1) == EBADF);
  BOOST_TEST(Thread_Write_Backtrace(nullptr, -1) == EBADF);
  BOOST_TEST(Thread_Dump_On_Signal(SIGUSR1, -1) == EBADF);
  for (const int number : {0, -1, SIGKILL, SIGSEGV, 1000}) {
    BOOST_TEST(Thread_Dump_On_Signal(number, STDERR_FILENO) == EINVAL);
  }
  support::check_fault({"GTHREAD_DUMP", "\"yes\"", "USR1, USR2 or QUIT"}, [] {
    setenv("GTHREAD_DUMP", "yes", 1);
    std::thread([] { Thread_Module_Init(nullptr); }).join();
  });
}

BOOST_AUTO_TEST_CASE(a_reader_that_has_gone_raises_no_signal) {
  const support::Outcome outcome = support::run_in_child([] {
    std::signal(SIGPIPE, SIG_DFL);
    std::array<int, 2> ends{};
    if (pipe(ends.data()) != 0) std::abort();
    close(ends[0]);
    Thread_Dump_On_Signal(SIGUSR1, ends[1]);
    std::raise(SIGUSR1);
    Thread_Dispatch();
    std::printf("%d %d", Thread_Dump(ends[1]) == EPIPE,
                Thread_Write_Backtrace(nullptr, ends[1]) == EPIPE);
  });
  BOOST_TEST(outcome.signal == 0);
  BOOST_TEST(outcome.out == "1 1");
}

BOOST_AUTO_TEST_CASE(a_signal_shows_a_thread_that_never_switches_and_later_all_of_them) {
  const support::Outcome outcome = support::run_in_child([] {
    static std::atomic<bool> spinning = false;
    static std::atomic<bool> signalled = false;
    Thread_Dump_On_Signal(SIGUSR1, STDOUT_FILENO);
    // Its handler runs once the dump's, which blocks it, has returned.
    std::signal(SIGUSR2, [](int /*number*/) { signalled = true; });
    std::thread sender([target = pthread_self()] {
      spin_until(spinning);
      pthread_kill(target, SIGUSR1), pthread_kill(target, SIGUSR2);
    });
    start("parked", kSwapped, Thread_Suspend);
    start("spinner", 1, [] { outermost([] { spinning = true, spin_until(signalled); }); });
    Thread_Dispatch();
    sender.join();
  });
  BOOST_TEST(outcome.status == 0);
  check_in_order(outcome.out, {"is running #", "\"spinner\"", "::innermost(", "::outermost(",
                               "has 1 thread\n", "waiting for Thread_Ready", "\"parked\""});
}

BOOST_AUTO_TEST_CASE(a_signal_to_the_process_reaches_every_idle_scheduler) {
  const support::Outcome outcome = support::run_in_child([] {
    std::array<int, 2> dumps{};
    std::array<int, 2> finish{};
    if (pipe(dumps.data()) != 0 || pipe(finish.data()) != 0) std::abort();
    Thread_Simulate(nullptr);
    Thread_Dump_On_Signal(SIGUSR1, dumps[1]);
    std::atomic<bool> started = false;
    std::thread other([&] {
      Thread_Module_Init(nullptr);
      start("far", kSwapped, [&] { started = true, Thread_Wait_Fd(finish[0], 1, -1); });
      Thread_Run();
    });
    while (!started) Thread_Sleep(1000);
    start("near", kSwapped, Thread_Suspend);
    kill(getpid(), SIGUSR1);
    std::string text;
    while (occurrences(text, " has 1 thread") < 2 && Thread_Wait_Fd(dumps[0], 1, -1) == 0) {
      std::array<char, 1 << 16> bytes{};
      text.append(bytes.data(), read(dumps[0], bytes.data(), bytes.size()));
    }
    close(finish[1]);
    other.join();
    std::puts(text.c_str());
  });
  BOOST_TEST(outcome.status == 0);
  check_in_order(outcome.out, {"\"near\""});
  check_in_order(outcome.out, {"waiting for descriptor", "\"far\""});
}

BOOST_AUTO_TEST_CASE(a_deadlock_is_left_as_it_is_for_the_dump) {
  start("stuck", kSwapped, park);
  BOOST_TEST(Thread_Run() == EDEADLK);
  check_three_calls(written_by(Thread_Dump));
}

BOOST_AUTO_TEST_CASE(a_deadlock_that_the_master_cannot_hear_of_is_reported_with_the_dump) {
  const support::Outcome outcome = support::run_in_child([] {
    threadimp::sched::adopt_master();
    start("stuck", 1, park);
    Thread_Suspend();
  });
  BOOST_TEST(outcome.signal == SIGILL);
  check_in_order(outcome.err, {"The master waiting for Thread_Ready", "\"stuck\"", "innermost",
                               "middle", "outermost", "deadlock"});
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace inspection_test

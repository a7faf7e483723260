// Stack overflow, the program's own SIGSEGV handler, GTHREAD_CHECK=locals and profilers.

#include <execinfo.h>
#include <malloc.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <threadimp.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <boost/test/unit_test.hpp>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <functional>
#include <sstream>
#include <string>
#include <thread>
#include <threadimp/testing.hpp>
#include <vector>

#include "tests/support/child.h"
#include "tests/threadimp/core/threads.h"
#include "threadimp/scheduler/interface.h"

// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" void* __libc_malloc(size_t size);

namespace {
void (*volatile in_next_malloc)() = nullptr;
volatile bool is_in_malloc = false;
}  // namespace

// The real one would survive most re-entries, and hang on the others.
extern "C" [[gnu::noinline, gnu::used]] void* malloc(size_t size) noexcept {
  if (is_in_malloc) _exit(3);
  if (void (*const interruption)() = in_next_malloc) {
    in_next_malloc = nullptr;
    is_in_malloc = true;
    interruption();
    is_in_malloc = false;
  }
  return __libc_malloc(size);
}

namespace core_test {
namespace {

namespace package = threadimp::sched;
using support::Outcome;
using support::run_in_child;

constexpr size_t kMasterBytes = 2 << 20;
volatile bool forever = true;

[[gnu::noinline]] int recurse(size_t frame_bytes, void (*at_each_level)() = nullptr) {
  auto* frame = static_cast<volatile char*>(__builtin_alloca(frame_bytes));
  frame[0] = 1;
  if (at_each_level != nullptr) at_each_level();
  return forever ? recurse(frame_bytes, at_each_level) + frame[0] : 0;
}

void limit_master_stack() {
  unsetenv("GTHREAD_LANES");  // These reports are of the master stack.
  const rlimit limit{kMasterBytes, kMasterBytes};
  setrlimit(RLIMIT_STACK, &limit);
}

void initialise() {
  limit_master_stack();
  Thread_Module_Init(nullptr);
}

void initialise_with_check(const char* check = "locals") {
  setenv("GTHREAD_CHECK", check, 1);
  initialise();
}

// Prints the size that a report must give.
void run_glutton(size_t kind, const std::function<void()>& body) {
  ThreadImp* thread = start(kind, body);
  Thread_Set_Name(thread, "glutton");
  dprintf(STDOUT_FILENO, "%zu", kind == kStatic ? info_of(thread).stack_bytes : kMasterBytes);
  Thread_Dispatch();
}

// The words must come in this order.
void check_crash(const Outcome& outcome, const std::vector<std::string>& words) {
  BOOST_TEST_CONTEXT("stderr: " << outcome.err.substr(0, 3000)) {
    BOOST_TEST(outcome.signal == SIGSEGV);
    size_t place = 0;
    for (const std::string& word : words) {
      place = outcome.err.find(word, place);
      BOOST_TEST(place != std::string::npos, "no mention of " << word);
    }
  }
}

void check_glutton(const std::function<void()>& program) {
  const Outcome outcome = run_in_child(program);
  check_crash(outcome,
              {"stack overflow", "\"glutton\"", " " + outcome.out + " bytes\n", "recurse"});
}

// A program's handler that mends one page, and passes anything else to the one that it replaced.
struct sigaction replaced;
volatile char* mendable = nullptr;

void mend(int signal, siginfo_t* info, void* context) {
  if (info->si_addr == mendable) {
    mprotect(info->si_addr, 1, PROT_READ | PROT_WRITE);
    return;
  }
  dprintf(STDOUT_FILENO, "[not mine]");
  if (replaced.sa_handler == SIG_DFL) return void(std::signal(SIGSEGV, SIG_DFL));
  replaced.sa_sigaction(signal, info, context);
}

void initialise_with_handler(bool handler_first) {
  mendable = static_cast<char*>(mmap(nullptr, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  struct sigaction action{};
  action.sa_sigaction = mend;
  action.sa_flags = SA_SIGINFO;
  if (!handler_first) initialise();
  sigaction(SIGSEGV, &action, &replaced);
  if (handler_first) initialise();
}

int* volatile shared = nullptr;

[[gnu::noinline]] void lend_local(void (*meanwhile)()) {
  int local = 1;
  shared = &local;
  meanwhile();
  touch(&local);
}

[[gnu::noinline]] void write_through_pointer() { *shared = 2; }

[[gnu::noinline]] void allocate_aligned_until(const std::atomic<bool>& done) {
  while (!done) {
    void* block = std::aligned_alloc(64, 1 << 20);
    touch(block);
    std::free(block);
  }
}

[[gnu::noinline]] void allocate_with(void (*interruption)()) {
  void* (*const volatile allocate)(size_t) = std::malloc;
  in_next_malloc = interruption;
  std::free(allocate(1));
}

void start_lender(void (*meanwhile)() = Thread_Suspend) {
  Thread_Set_Name(start(kSwapped, [=] { lend_local(meanwhile); }), "lender");
}

}  // namespace

BOOST_AUTO_TEST_SUITE(overflow)

BOOST_AUTO_TEST_CASE(the_crash_handler_can_be_turned_off) {
  const auto overflow = [](uint64_t flags, const char* setting) {
    return run_in_child([=] {
      limit_master_stack();
      std::signal(SIGSEGV, SIG_DFL);
      stack_t stack{nullptr, SS_DISABLE, 0};
      sigaltstack(&stack, nullptr);
      setenv("GTHREAD_CRASH_HANDLER", setting, 1);
      const Thread_Module_Options options{sizeof options, 0, flags};
      Thread_Module_Init(&options);
      start(kStatic, [&] {
        struct sigaction action{};
        sigaction(SIGSEGV, nullptr, &action);
        sigaltstack(nullptr, &stack);
        dprintf(STDOUT_FILENO, "handler %d, stack %d", action.sa_handler != SIG_DFL ? 1 : 0,
                stack.ss_flags != SS_DISABLE ? 1 : 0);
        recurse(100);
      });
      Thread_Run();
    });
  };
  for (const Outcome& outcome :
       {overflow(THREAD_MODULE_NO_CRASH_HANDLER, "on"), overflow(0, "off")}) {
    BOOST_TEST(outcome.signal == SIGSEGV);
    BOOST_TEST(outcome.out == "handler 0, stack 0");
    BOOST_TEST(outcome.err == "");
  }
  const Outcome on = overflow(0, "on");
  BOOST_TEST(on.out == "handler 1, stack 1");
  check_crash(on, {"stack overflow"});
  BOOST_TEST(overflow(0, "no").err.find("use on or off") != std::string::npos);
}

BOOST_AUTO_TEST_CASE(the_report_names_the_thread_and_its_stack_size) {
  for (const size_t kind : kKinds) {
    for (const size_t frame_bytes : {64, 20'000, 3'000'000}) {
      check_glutton([=] {
        initialise();
        run_glutton(kind, [=] { recurse(frame_bytes); });
      });
    }
  }
}

BOOST_AUTO_TEST_CASE(the_right_thread_is_named_when_a_switch_is_the_last_straw) {
  for (const size_t frame_bytes : {16, 32, 48, 64}) {
    const Outcome outcome = run_in_child([=] {
      initialise();
      for (int other = 0; other < 2; ++other) {
        // Their swap areas are replaced at every turn, on whichever stack is being left.
        start(kSwapped, [] {
          while (forever) {
            for (const size_t bytes : {1, 3000}) deeper_by(bytes, Thread_Yield);
          }
        });
        if (other == 0) {
          Thread_Set_Name(start(4096, [=] { recurse(frame_bytes, Thread_Yield); }), "glutton");
        }
      }
      Thread_Dispatch();
    });
    check_crash(outcome, {"stack overflow", "\"glutton\" has used up its stack"});
  }
}

BOOST_AUTO_TEST_CASE(so_it_is_when_a_signal_is) {
  check_glutton([] {
    initialise();
    std::signal(SIGUSR1, [](int) {});
    run_glutton(kStatic, [] { recurse(200, [] { kill(getpid(), SIGUSR1); }); });
  });
}

BOOST_AUTO_TEST_CASE(the_master_stack_may_be_used_up_by_the_master_or_by_a_borrower) {
  const Outcome by_master = run_in_child([] {
    initialise();
    recurse(100);
  });
  check_crash(by_master, {"overflow: the master has used up the master stack of 2097152 bytes"});
  const Outcome by_borrower = run_in_child([] {
    initialise();
    run_glutton(kStatic, [] {
      package::call_on_master_stack([](void*) -> intptr_t { return recurse(100); }, nullptr);
    });
  });
  check_crash(by_borrower, {"\"glutton\" has used up the master stack of 2097152 bytes"});
}

BOOST_AUTO_TEST_CASE(so_may_one_that_the_program_has_supplied) {
  const Outcome outcome = run_in_child([] {
    auto* stack = static_cast<char*>(
        mmap(nullptr, kMasterBytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    mprotect(stack, 1, PROT_NONE);
    const auto run = [](void*) -> intptr_t {
      initialise();
      run_glutton(kSwapped, [] { recurse(100); });
      return 0;
    };
    package::call_on_stack(run, nullptr, {stack, kMasterBytes});
  });
  check_crash(outcome, {"\"glutton\" has used up the master stack of 209"});
}

BOOST_AUTO_TEST_CASE(every_kernel_thread_reports) {
  for (const size_t kind : kKinds) {
    check_glutton([=] {
      initialise();
      pthread_attr_t attributes;
      pthread_attr_init(&attributes);
      pthread_attr_setstacksize(&attributes, kMasterBytes);
      pthread_setattr_default_np(&attributes);
      std::thread([=] {
        Thread_Module_Init(nullptr);
        run_glutton(kind, [] { recurse(100); });
      }).join();
    });
  }
}

BOOST_AUTO_TEST_CASE(a_small_signal_stack_of_the_programs_stays_and_is_enough) {
  check_glutton([] {
    static std::array<char, 32 << 10> own;
    stack_t stack{.ss_sp = own.data(), .ss_flags = 0, .ss_size = own.size()};
    sigaltstack(&stack, nullptr);
    initialise();
    sigaltstack(nullptr, &stack);
    if (stack.ss_sp == own.data()) run_glutton(kStatic, [] { recurse(100); });
  });
}

BOOST_AUTO_TEST_CASE(other_faults_go_to_the_programs_handler_whenever_it_came) {
  for (const bool handler_first : {true, false}) {
    for (const size_t kind : kKinds) {
      const Outcome outcome = run_in_child([=] {
        initialise_with_handler(handler_first);
        start(kind, [] {
          *mendable = 1;
          dprintf(STDOUT_FILENO, "[mended]");
          write_through_pointer();
        });
        Thread_Run();
      });
      BOOST_TEST(outcome.signal == SIGSEGV);
      BOOST_TEST(outcome.out + outcome.err == "[mended][not mine]");
      check_glutton([=] {
        initialise_with_handler(handler_first);
        run_glutton(kind, [] { recurse(100); });
      });
    }
  }
}

BOOST_AUTO_TEST_CASE(a_wild_pointer_on_a_stack_just_below_is_no_overflow) {
  const Outcome outcome = run_in_child([] {
    constexpr size_t kGap = 4096;
    auto* memory = static_cast<char*>(mmap(nullptr, 2 * kMasterBytes, PROT_READ | PROT_WRITE,
                                           MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    std::signal(SIGSEGV, [](int) { _exit(7); });
    struct sigaction action{};
    action.sa_handler = [](int) { write_through_pointer(); };
    action.sa_flags = SA_ONSTACK;
    sigaction(SIGUSR1, &action, nullptr);
    shared = reinterpret_cast<int*>(0xDEAD'BEEF'DEAD'BEE0);
    const auto run = [](void* signal_stack) -> void* {
      const stack_t own{.ss_sp = signal_stack, .ss_flags = 0, .ss_size = kMasterBytes - kGap};
      sigaltstack(&own, nullptr);
      Thread_Module_Init(nullptr);
      std::raise(SIGUSR1);
      return nullptr;
    };
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstack(&attributes, memory + kMasterBytes, kMasterBytes);
    pthread_t thread{};
    pthread_create(&thread, &attributes, run, memory);
    pthread_join(thread, nullptr);
  });
  BOOST_TEST(outcome.status == 7);
  BOOST_TEST(outcome.err == "");
}

BOOST_AUTO_TEST_CASE(the_fixture_reports_in_a_later_test_case_too) {
  const Outcome outcome = run_in_child([] {
    threadimp::testing::Fixture().run([] {});
    // What Boost.Test does between two cases.
    const stack_t none{.ss_sp = nullptr, .ss_flags = SS_DISABLE, .ss_size = 0};
    sigaltstack(&none, nullptr);
    std::signal(SIGSEGV, [](int) { _exit(1); });
    threadimp::testing::Fixture().run([] { recurse(100); });
  });
  check_crash(outcome, {"stack overflow", "\"test\"", "recurse"});
}

BOOST_AUTO_TEST_CASE(a_sent_signal_meets_the_disposition_that_it_would_have) {
  const auto send_twice = [](sighandler_t handler) {
    return run_in_child([=] {
      sysv_signal(SIGSEGV, handler);  // Reset when it has run once.
      initialise();
      std::raise(SIGSEGV);
      std::raise(SIGSEGV);
    });
  };
  BOOST_TEST(send_twice(SIG_DFL).signal == SIGSEGV);
  BOOST_TEST(send_twice(SIG_IGN).status == 0);
  const Outcome once = send_twice([](int) { dprintf(STDOUT_FILENO, "once"); });
  BOOST_TEST((once.signal == SIGSEGV && once.out == "once" && once.err.empty()));
}

BOOST_AUTO_TEST_SUITE_END()

BOOST_AUTO_TEST_SUITE(locals)

BOOST_AUTO_TEST_CASE(touching_a_waiting_threads_local_stops_with_both_backtraces) {
  for (const size_t kind : kKinds) {
    const Outcome outcome = run_in_child([=] {
      initialise_with_check();
      start_lender();
      Thread_Set_Name(start(kind, write_through_pointer), "borrower");
      Thread_Dispatch();
    });
    check_crash(outcome, {"GTHREAD_CHECK=locals", "\"borrower\"", "write_through_pointer",
                          "\"lender\"", "lend_local"});
  }
}

BOOST_AUTO_TEST_CASE(so_it_does_for_the_master_and_for_another_kernel_thread) {
  const auto after_lending = [](void (*meanwhile)(), void (*then)()) {
    return run_in_child([=] {
      initialise_with_check();
      start_lender(meanwhile);
      Thread_Dispatch();
      then();
    });
  };
  check_crash(after_lending(Thread_Suspend, write_through_pointer),
              {"the master touched", "write_through_pointer", "\"lender\"", "lend_local"});
  check_crash(after_lending(Thread_Suspend, [] { std::thread(write_through_pointer).join(); }),
              {"another kernel thread", "write_through_pointer", "\"lender\"", "lend_local"});
  check_crash(after_lending(Thread_Yield, write_through_pointer),
              {"has ended", "write_through_pointer"});
}

BOOST_AUTO_TEST_CASE(a_sound_program_runs_as_before) {
  const auto run_with = [](const char* check) {
    return run_in_child([=] {
      initialise_with_check(check);
      int damaged = 0;  // The master's locals may be shared, and so may a static thread's.
      start(kStatic, [] { lend_local(Thread_Yield); });
      start(kSwapped, write_through_pointer);
      start(kSwapped, [] { deeper_by(kMasterBytes * 3 / 4, Thread_Yield); });
      start(kSwapped, [] {
        const int local = 0;
        const auto idle = [](intptr_t, intptr_t, intptr_t) {};
        const bool refused = !Thread_Create(idle, reinterpret_cast<intptr_t>(&local), 0, 0);
        std::printf("%d %zu ", refused, info_of(nullptr).stack_bytes);
      });
      // More than there are mappings for, if each needed its own.
      for (int index = 0; index < 40'000; ++index) {
        start(kSwapped, [index, &damaged] {
          const volatile int own = index;
          Thread_Yield();
          damaged += own != index;
        });
      }
      const int result = Thread_Run();
      std::printf("%d %d %lu", result, damaged, counters().reaped);
    });
  };
  for (const char* check : {"", "locals"}) {
    const Outcome outcome = run_with(check);
    BOOST_TEST(outcome.out + outcome.err == "1 0 0 0 40004");
  }
}

BOOST_AUTO_TEST_CASE(it_works_at_low_addresses_with_a_huge_master_stack) {
  const Outcome outcome = run_in_child([] {
    setenv("GTHREAD_CHECK", "locals", 1);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 300 << 20);
    pthread_setattr_default_np(&attributes);
    std::thread([] {
      const Thread_Module_Options options{sizeof options, 0, THREAD_MODULE_LOW_ADDRESSES};
      if (Thread_Module_Init(&options) != 0) return;
      start_lender();
      start(kSwapped, write_through_pointer);
      Thread_Dispatch();
    }).join();
  });
  check_crash(outcome, {"GTHREAD_CHECK=locals", "write_through_pointer", "\"lender\""});
}

BOOST_AUTO_TEST_CASE(an_overflow_is_still_an_overflow) {
  check_glutton([] {
    initialise_with_check();
    start_lender();
    run_glutton(kSwapped, [] { recurse(1000); });
  });
}

BOOST_AUTO_TEST_CASE(an_unknown_check_is_refused) {
  support::check_fault({"GTHREAD_CHECK", "\"local\"", "use locals"},
                       [] { initialise_with_check("local"); });
}

BOOST_AUTO_TEST_SUITE_END()

BOOST_AUTO_TEST_CASE(a_report_from_inside_malloc_does_not_call_it) {
  const Outcome signalled = run_in_child([] {
    initialise();
    Thread_Dump_On_Signal(SIGUSR1, STDOUT_FILENO);
    allocate_with([] { std::raise(SIGUSR1); });
  });
  BOOST_TEST(signalled.status == 0);
  BOOST_TEST(signalled.out.find(" malloc (") != std::string::npos, signalled.out);
  BOOST_TEST(signalled.out.find("13allocate_with") != std::string::npos, signalled.out);
  const Outcome overflowed = run_in_child([] {
    initialise();
    run_glutton(kStatic, [] { allocate_with([] { recurse(kStatic); }); });
  });
  check_crash(overflowed, {"stack overflow", "7recurse", " malloc (", "13allocate_with"});
}

// aligned_alloc jumps to a function that has no name, which calls mmap with the heap locked.
BOOST_AUTO_TEST_CASE(a_dump_signal_inside_the_allocator_leaves_the_heap_alone) {
  const Outcome outcome = run_in_child([] {
    initialise();
    mallopt(M_MMAP_THRESHOLD, 128 << 10);
    Thread_Dump_On_Signal(SIGUSR1, STDOUT_FILENO);
    std::atomic<bool> done = false;
    std::atomic<bool> returned = false;
    std::thread sender([&, target = pthread_self()] {
      for (int count = 0; count < 100; ++count) usleep(5000), pthread_kill(target, SIGUSR1);
      done = true;
      // A handler that hangs has every signal blocked, so the child's alarm must find this thread.
      while (!returned) usleep(1000);
    });
    allocate_aligned_until(done);
    returned = true;
    sender.join();
  });
  BOOST_TEST(outcome.status == 0);
  BOOST_TEST(outcome.out.find("allocate_aligned_until") != std::string::npos);
  // Demangling takes the heap, so a demangled name must not be the caller of the C library.
  std::istringstream lines(outcome.out);
  for (std::string line, inner; std::getline(lines, line); inner = line) {
    if (line.find("::allocate_aligned_until(") == std::string::npos) continue;
    BOOST_TEST(inner.find("(libc.so") == std::string::npos, inner << '\n' << line);
  }
}

BOOST_AUTO_TEST_CASE(a_profiler_may_unwind_at_any_moment) {
  for (const char* check : {"", "locals"}) {
    const Outcome outcome = run_in_child([=] {
      initialise_with_check(check);
      static volatile sig_atomic_t samples = 0;
      static volatile sig_atomic_t runaways = 0;
      const auto sample = [](int) {
        std::array<void*, 64> frames;
        if (backtrace(frames.data(), frames.size()) == frames.size()) runaways = runaways + 1;
        samples = samples + 1;
      };
      sample(0);  // The first call loads the unwinder.
      // The profiling timer ticks too seldom to hit every instruction.
      sigevent event{};
      event.sigev_notify = SIGEV_SIGNAL;
      event.sigev_signo = SIGPROF;
      timer_t timer{};
      const itimerspec often{{0, 100'000}, {0, 100'000}};
      std::signal(SIGPROF, sample);
      timer_create(CLOCK_MONOTONIC, &event, &timer);
      timer_settime(timer, 0, &often, nullptr);
      for (size_t index = 0; index < 6; ++index) {
        start(index % 3 == 0 ? kStatic : kSwapped, [=] {
          while (samples < 2000) deeper_by(index * 200, Thread_Yield);
        });
      }
      while (counters().threads > 0) Thread_Step();
      std::printf("%d runaways", runaways);
    });
    BOOST_TEST(outcome.out + outcome.err == "0 runaways");
  }
}

}  // namespace core_test

// What follows a thread across a switch: its frames, registers, errno, exceptions and rounding.

#define UNW_LOCAL_ONLY
#include <libunwind.h>
#include <sys/time.h>
#include <threadimp.h>
#include <unwind.h>

#include <algorithm>
#include <boost/test/unit_test.hpp>
#include <cerrno>
#include <cfenv>
#include <csignal>
#include <cstring>
#include <deque>
#include <map>
#include <random>
#include <set>
#include <stdexcept>
#include <string>
#include <vector>

#include "tests/support/child.h"
#include "tests/threadimp/core/threads.h"

namespace core_test {
namespace {

int damaged_frames = 0;

// Calls `body` under `bytes` of locals with a pattern of their own, and checks them afterwards.
[[gnu::noinline]] void under_pattern(size_t bytes, unsigned seed, const auto& body) {
  auto* locals = static_cast<unsigned char*>(__builtin_alloca(bytes + 1));
  const auto pattern = [&](size_t index) { return static_cast<unsigned char>(seed + (index * 7)); };
  for (size_t index = 0; index < bytes; ++index) locals[index] = pattern(index);
  touch(locals);
  body();
  touch(locals);
  for (size_t index = 0; index < bytes; ++index) damaged_frames += locals[index] != pattern(index);
}

// A random program: each thread has a list of steps. It runs on the package, and on a model.
struct Step {
  enum Kind { kYield, kSuspend, kReady, kCreate, kSetPriority, kWait, kPost, kKindCount } kind;
  size_t other;
  int priority;
  size_t depth;
};

struct Script {
  size_t stack_bytes;
  std::vector<Step> steps;
};

constexpr size_t kInitialThreads = 5;

std::vector<Script> random_program(unsigned seed) {
  std::mt19937 random(seed);
  std::vector<Script> scripts(10 + (random() % 150));
  for (Script& script : scripts) {
    script.stack_bytes = random() % 3 == 0 ? kStatic : kSwapped;
    script.steps.resize(random() % 14);
    for (Step& step : script.steps) {
      step = {static_cast<Step::Kind>(random() % Step::kKindCount), random() % scripts.size(),
              static_cast<int>(random() % 3) - 1, random() % (size_t{16} << (random() % 14))};
    }
  }
  return scripts;
}

// Whenever no thread is ready, the master posts once and readies every thread, in index order.
class Model {
 public:
  explicit Model(const std::vector<Script>& scripts) : scripts_(scripts) {}

  std::vector<size_t> run() {
    for (size_t index = 0; index < kInitialThreads; ++index) create(0);
    while (std::ranges::any_of(threads_, [](const Thread& thread) { return !thread.ended; })) {
      while (run_best()) {
      }
      post();
      for (size_t index = 0; index < threads_.size(); ++index) ready(index);
    }
    return trace_;
  }

 private:
  struct Thread {
    int priority;
    size_t next_step = 0;
    bool waiting = false;
    bool ended = false;
  };

  void enqueue(size_t index) { ready_[threads_[index].priority].push_back(index); }

  void create(int priority) {
    if (threads_.size() == scripts_.size()) return;
    threads_.push_back({priority});
    enqueue(threads_.size() - 1);
  }

  void ready(size_t index) {
    if (index >= threads_.size() || !std::exchange(threads_[index].waiting, false)) return;
    std::erase(semaphore_waiters_, index);
    enqueue(index);
  }

  void post() { semaphore_waiters_.empty() ? void(++units_) : ready(semaphore_waiters_.front()); }

  bool run_best() {
    for (auto& [priority, queue] : ready_) {
      if (queue.empty()) continue;
      const size_t index = queue.front();
      queue.pop_front();
      while (goes_on(index)) {
      }
      return true;
    }
    return false;
  }

  bool goes_on(size_t index) {
    Thread& self = threads_[index];
    trace_.push_back(index);
    self.ended = self.next_step == scripts_[index].steps.size();
    if (self.ended) return false;
    const Step& step = scripts_[index].steps[self.next_step++];
    if (step.kind == Step::kYield) enqueue(index);
    if (step.kind == Step::kReady) ready(step.other);
    if (step.kind == Step::kCreate) create(step.priority);
    if (step.kind == Step::kSetPriority) self.priority = step.priority;
    if (step.kind == Step::kPost) post();
    if (step.kind == Step::kWait && units_ == 0) semaphore_waiters_.push_back(index);
    self.waiting = step.kind == Step::kSuspend || (step.kind == Step::kWait && units_ == 0);
    if (step.kind == Step::kWait && units_ > 0) --units_;
    return !self.waiting && step.kind != Step::kYield;
  }

  const std::vector<Script>& scripts_;
  std::deque<Thread> threads_;
  std::map<int, std::deque<size_t>, std::greater<>> ready_;
  std::deque<size_t> semaphore_waiters_;
  int units_ = 0;
  std::vector<size_t> trace_;
};

class RealRun {
 public:
  explicit RealRun(const std::vector<Script>& scripts) : scripts_(scripts) {}

  std::vector<size_t> run() {
    for (size_t index = 0; index < kInitialThreads; ++index) create(0);
    while (counters().threads > 0) {
      Thread_Dispatch();
      // Between dispatches the master may use the threads' part of the stack.
      under_pattern(100'000, 0, [] {});
      Thread_Semaphore_Post(semaphore_);
      for (size_t index = 0; index < threads_.size(); ++index) ready(index);
    }
    Thread_Semaphore_Free(semaphore_);
    return trace_;
  }

 private:
  void create(int priority) {
    const size_t index = threads_.size();
    if (index == scripts_.size()) return;
    threads_.push_back(start(scripts_[index].stack_bytes, [=, this] { act(index); }, 0, priority));
  }

  void ready(size_t index) {
    if (index < threads_.size() && threads_[index] != nullptr) Thread_Ready(threads_[index]);
  }

  void act(size_t index) {
    for (const Step& step : scripts_[index].steps) {
      trace_.push_back(index);
      under_pattern(step.depth, index, [&] {
        if (step.kind == Step::kYield) Thread_Yield();
        if (step.kind == Step::kSuspend) Thread_Suspend();
        if (step.kind == Step::kReady) ready(step.other);
        if (step.kind == Step::kCreate) create(step.priority);
        if (step.kind == Step::kSetPriority) Thread_Set_Priority(nullptr, step.priority);
        if (step.kind == Step::kWait) Thread_Semaphore_Wait(semaphore_, -1);
        if (step.kind == Step::kPost) Thread_Semaphore_Post(semaphore_);
      });
    }
    trace_.push_back(index);
    threads_[index] = nullptr;
  }

  const std::vector<Script>& scripts_;
  std::vector<ThreadImp*> threads_;
  Thread_Semaphore* semaphore_ = Thread_Semaphore_New(0);
  std::vector<size_t> trace_;
};

struct YieldsWhenDestroyed {
  int* in_flight;
  ~YieldsWhenDestroyed() {
    Thread_Yield();
    *in_flight = std::uncaught_exceptions();
  }
};

// In both precisions, which x86-64 computes in separate units.
bool rounds_upward() {
  volatile double one = 1;
  volatile long double long_one = 1;
  const bool sse = one + 1e-30 > 1;
  const bool x87 = long_one + 1e-40L > 1;
  BOOST_TEST(sse == x87);
  return sse;
}

int frames_to_the_end() {
#ifdef __ARM_FEATURE_PAC_DEFAULT
  // Debian 12's libunwind stops at a signed return address.
  int frames = -1;
  const auto count = [](_Unwind_Context* frame, void* total) {
    *static_cast<int*>(total) += _Unwind_GetIP(frame) != 0 ? 1 : 0;
    return *static_cast<int*>(total) < 100 ? _URC_NO_REASON : _URC_NORMAL_STOP;
  };
  return _Unwind_Backtrace(count, &frames) == _URC_END_OF_STACK ? frames : -1;
#else
  unw_context_t context;
  unw_cursor_t cursor;
  unw_getcontext(&context);
  unw_init_local(&cursor, &context);
  int frames = 0;
  int result = 0;
  while ((result = unw_step(&cursor)) > 0 && frames < 100) ++frames;
  return result == 0 ? frames : -1;
#endif
}

volatile sig_atomic_t signals_handled = 0;

void scribble(int /*signal*/) {
  std::array<char, 4096> junk;
  junk.fill('!');
  touch(junk.data());
  signals_handled = signals_handled + 1;
}

}  // namespace

BOOST_FIXTURE_TEST_SUITE(frames, Package)

BOOST_AUTO_TEST_CASE(random_programs_keep_their_frames_and_run_as_the_model_does) {
  const uint64_t held = counters().bytes_held;
  for (unsigned seed = 1; seed <= 100; ++seed) {
    const std::vector<Script> scripts = random_program(seed);
    BOOST_TEST((RealRun(scripts).run() == Model(scripts).run()), "the order for seed " << seed);
    BOOST_TEST(damaged_frames == 0, "damage for seed " << seed);
  }
  BOOST_TEST(counters().bytes_held == held);
}

BOOST_AUTO_TEST_CASE(swapped_threads_share_one_place_on_the_master_stack, *on_one_lane()) {
  std::set<uintptr_t> places;
  for (int index = 0; index < 3; ++index) {
    start(kSwapped, [&] {
      Thread_Yield();
      places.insert(reinterpret_cast<uintptr_t>(__builtin_frame_address(0)));
    });
  }
  Thread_Dispatch();
  BOOST_REQUIRE(places.size() == 1U);
  const uintptr_t below = reinterpret_cast<uintptr_t>(__builtin_frame_address(0)) - *places.begin();
  BOOST_TEST((below > (56 << 10) && below < (80 << 10)));
}

BOOST_AUTO_TEST_CASE(a_swap_area_grows_for_a_deep_moment_and_shrinks_after_it, *on_one_lane()) {
  ThreadImp* thread = start(kSwapped, [] {
    Thread_Suspend();
    under_pattern(3 << 20, 1, Thread_Suspend);
    Thread_Suspend();
  });
  std::vector<int32> sizes;
  for (int turn = 0; turn < 3; ++turn) {
    Thread_Dispatch();
    sizes.push_back(GTH_ALLOCATED_SIZE_(reinterpret_cast<GThread_CB>(thread)));
    Thread_Ready(thread);
  }
  Thread_Dispatch();
  BOOST_TEST((sizes[0] < 4096 && sizes[1] > (3 << 20) && sizes[2] <= sizes[0]));
  BOOST_TEST(damaged_frames == 0);
}

BOOST_AUTO_TEST_CASE(signals_in_the_middle_of_a_switch_damage_nothing) {
  std::signal(SIGALRM, scribble);
  const itimerval often{{0, 100}, {0, 100}};
  setitimer(ITIMER_REAL, &often, nullptr);
  const uint64_t enough = counters().switches + 1'000'000;
  for (unsigned index = 0; index < 8; ++index) {
    start(index == 0 ? kStatic : kSwapped, [=] {
      for (unsigned round = 0; counters().switches < enough || signals_handled < 200; ++round) {
        under_pattern(((index * 331) + (round * 48)) % 3000, index, [] {
          for (int turn = 0; turn < 50; ++turn) Thread_Yield();
        });
      }
    });
  }
  while (counters().threads > 0) Thread_Step();
  const itimerval never{};
  setitimer(ITIMER_REAL, &never, nullptr);
  std::signal(SIGALRM, SIG_DFL);
  BOOST_TEST(damaged_frames == 0);
}

BOOST_AUTO_TEST_CASE(errno_follows_its_thread) {
  for (const size_t kind : kKinds) {
    int wrong = 0;
    for (const int own : {EDOM, ERANGE, -123456}) {
      start(kind, [&, own] {
        wrong += errno != 0;
        errno = own;
        Thread_Yield();
        Thread_Sleep(100);
        wrong += Thread_Wait_Fd(1 << 30, POLLIN, -1) != EBADF;
        wrong += errno != own;
      });
    }
    errno = EXDEV;
    Thread_Run();
    wrong += errno != EXDEV;
    BOOST_TEST(wrong == 0);
  }
}

BOOST_AUTO_TEST_CASE(each_thread_rethrows_its_own_exception) {
  for (const size_t kind : kKinds) {
    std::string rethrown;
    for (const char* name : {"a", "b", "c"}) {
      start(kind, [&, name] {
        BOOST_TEST(!std::current_exception());
        try {
          try {
            throw std::runtime_error(name);
          } catch (...) {
            Thread_Yield();
            throw;
          }
        } catch (const std::runtime_error& error) {
          rethrown += error.what();
        }
      });
    }
    try {
      throw std::logic_error("the master's");
    } catch (...) {
      const std::exception_ptr own = std::current_exception();
      Thread_Dispatch();
      BOOST_TEST((std::current_exception() == own));
    }
    BOOST_TEST(rethrown == "abc");
  }
}

BOOST_AUTO_TEST_CASE(a_thread_may_yield_while_it_unwinds) {
  for (const size_t kind : kKinds) {
    int unwinder_sees = -1;
    int other_sees = -1;
    start(kind, [&] {
      try {
        const YieldsWhenDestroyed guard{&unwinder_sees};
        throw std::runtime_error("in flight");
      } catch (const std::runtime_error&) {
        Thread_Yield();
      }
    });
    start(kind, [&] { other_sees = std::uncaught_exceptions(); });
    Thread_Dispatch();
    BOOST_TEST((unwinder_sees == 1 && other_sees == 0));
  }
}

BOOST_AUTO_TEST_CASE(rounding_stays_with_a_thread_that_asks_for_it) {
  for (const size_t kind : kKinds) {
    const auto round_upward = [] {
      std::fesetround(FE_UPWARD);
      Thread_Yield();
      BOOST_TEST(rounds_upward());
    };
    start(kind, round_upward, THREAD_OWN_FLOAT);
    start(kind, [] { BOOST_TEST(!rounds_upward()); }, THREAD_OWN_FLOAT);
    start(kind, [] { BOOST_TEST(!rounds_upward()); });
    Thread_Dispatch();
    BOOST_TEST(!rounds_upward());
  }
}

BOOST_AUTO_TEST_CASE(a_global_that_another_thread_changes_is_read_anew) {
  static int flag = 0;
  static int turns = 0;
  const auto wait = [](intptr_t, intptr_t, intptr_t) {
    for (; flag == 0 && turns < 100; ++turns) Thread_Yield();
  };
  Thread_Create(wait, 0, 0, 0);
  Thread_Create([](intptr_t, intptr_t, intptr_t) { flag = 1; }, 0, 0, 0);
  Thread_Dispatch();
  BOOST_TEST(turns == 1);
}

BOOST_AUTO_TEST_CASE(a_backtrace_ends_at_the_entry_even_on_a_dirty_stack) {
  for (const size_t kind : kKinds) {
    start(kind, [] { under_pattern(20'000, 1, [] {}); });
    Thread_Dispatch();
    int frames = 0;
    start(kind, [&] { frames = frames_to_the_end(); });
    Thread_Dispatch();
    BOOST_TEST((frames >= 2 && frames <= 8), frames << " frames");
  }
}

BOOST_AUTO_TEST_CASE(an_exception_that_leaves_a_thread_calls_terminate) {
  for (const size_t kind : kKinds) {
    const support::Outcome outcome = support::run_in_child([kind] {
      start(kind, [] { throw std::runtime_error("nobody catches this"); });
      try {
        Thread_Dispatch();
      } catch (...) {
        std::puts("it reached the master");
      }
    });
    BOOST_TEST(outcome.signal == SIGABRT);
    BOOST_TEST(outcome.err.find("nobody catches this") != std::string::npos);
  }
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace core_test

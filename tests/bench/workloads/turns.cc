#include "tests/bench/workloads/turns.h"

#include <alloca.h>
#include <st.h>
#include <threadimp.h>

#include <algorithm>
#include <boost/context/detail/fcontext.hpp>
#include <boost/fiber/operations.hpp>
#include <boost/fiber/protected_fixedsize_stack.hpp>
#include <chrono>
#include <cstdlib>
#include <cstring>
#include <numeric>
#include <random>
#include <stdexcept>
#include <utility>
#include <vector>

#include "tests/bench/harness.h"
#include "tests/bench/workloads/fibers.h"

namespace bench {
namespace {

namespace fcontext = boost::context::detail;

constexpr size_t kStackBytes = 64 << 10;
constexpr size_t kMostLiveBytes = 64 << 10;
constexpr size_t kWarmRounds = 2;

// The first thread to run takes the readings, before and after the timed rounds.
struct Run {
  Turns turns{};
  size_t rounds = 0;
  bool has_reader = false;
  size_t resident_before = 0;
  std::chrono::steady_clock::time_point start;
  double result = 0;
} run;

void begin_run(const Turns& turns) {
  run = {};
  run.turns = turns;
  run.rounds = turns.weighed ? 1 : std::max<size_t>(turns.timed_turns / turns.threads, 1);
  if (turns.weighed) run.resident_before = resident_bytes();
}

[[gnu::noinline]] void finish_reading() {
  const std::chrono::duration<double, std::nano> time =
      std::chrono::steady_clock::now() - run.start;
  run.result = run.turns.weighed ? static_cast<double>(resident_bytes() - run.resident_before)
                                 : time.count() / static_cast<double>(run.rounds);
  run.result /= static_cast<double>(run.turns.threads);
}

template <auto kYield>
[[gnu::always_inline]] inline void take_turns() {
  const bool reads = !std::exchange(run.has_reader, true);
  auto* locals = static_cast<unsigned char*>(alloca(run.turns.live_bytes));
  std::memset(locals, 0, run.turns.live_bytes);
  for (size_t round = 0; round < kWarmRounds; ++round) kYield();
  if (reads) run.start = std::chrono::steady_clock::now();
  for (size_t round = run.rounds; round > 0; --round) {
    ++locals[0];
    do_not_optimize(*locals);
    kYield();
  }
  if (reads) finish_reading();
  if (locals[0] != static_cast<unsigned char>(run.rounds)) std::abort();
}

std::vector<size_t> order_of_turns() {
  std::vector<size_t> order(run.turns.threads);
  std::iota(order.begin(), order.end(), 0);
  std::shuffle(order.begin(), order.end(), std::mt19937(1));
  return order;
}

void package_thread(intptr_t /*p1*/, intptr_t /*p2*/, intptr_t /*p3*/) {
  take_turns<Thread_Yield>();
}

double package_turns(const Turns& turns, size_t stack_bytes) {
  const Thread_Module_Options module{sizeof module, 0, THREAD_MODULE_LANES(turns.lanes)};
  if (Thread_Module_Init(&module) != 0) throw std::runtime_error("cannot start the package");
  begin_run(turns);
  Thread_Options options = THREAD_OPTIONS_INIT;
  options.stack_bytes = stack_bytes;
  if (turns.own_float) options.flags = THREAD_OWN_FLOAT;
  std::vector<ThreadImp*> threads;
  for (size_t index = 0; index < turns.threads; ++index) {
    ThreadImp* thread = Thread_Create_With(&options, package_thread, 0, 0, 0);
    if (thread == nullptr) throw std::runtime_error("cannot create a thread");
    if (turns.shuffled) threads.push_back(thread);
  }
  if (turns.shuffled) {
    // It runs after the first round, when each thread has its swap area, and requeues them all.
    const auto shuffle = [](intptr_t all, intptr_t /*p2*/, intptr_t /*p3*/) {
      for (const size_t index : order_of_turns()) {
        ThreadImp* thread = reinterpret_cast<ThreadImp**>(all)[index];
        Thread_Set_Priority(thread, THREAD_PRIORITY_DEFAULT + 1);
      }
    };
    Thread_Create_Static(kStackBytes, shuffle, reinterpret_cast<intptr_t>(threads.data()), 0, 0);
  }
  Thread_Dispatch();
  return run.result;
}

// State Threads has no yield, so each thread wakes the longest waiter and takes its place.
st_cond_t st_turnstile = nullptr;

void state_threads_yield() {
  st_cond_signal(st_turnstile);
  st_cond_wait(st_turnstile);
}

template <class Stacks>
double fiber_turns(const Turns& turns, const Stacks& stacks) {
  begin_run(turns);
  std::vector<boost::fibers::fiber> fibers;
  fibers.reserve(turns.threads);
  for (size_t index = 0; index < turns.threads; ++index) {
    fibers.emplace_back(std::allocator_arg, Stacks(stacks),
                        [] { take_turns<boost::this_fiber::yield>(); });
  }
  for (boost::fibers::fiber& fiber : fibers) fiber.join();
  return run.result;
}

struct CopiedThread {
  fcontext::fcontext_t context = nullptr;
  std::vector<char> frames;
};

fcontext::fcontext_t baseline_master = nullptr;

[[gnu::always_inline]] inline void baseline_yield() {
  baseline_master = fcontext::jump_fcontext(baseline_master, nullptr).fctx;
}

void baseline_thread(fcontext::transfer_t from) {
  baseline_master = from.fctx;
  take_turns<baseline_yield>();
  baseline_yield();
}

}  // namespace

double swapped_turns(const Turns& turns) { return package_turns(turns, 0); }

double static_turns(const Turns& turns) { return package_turns(turns, kStackBytes); }

// Creation is not timed here, so there is no pool. Page-aligned stacks are the smallest, and
// staggered ones the fastest; malloc adds 16 bytes to each of those.
double boost_fiber_turns(const Turns& turns) {
  return turns.weighed ? fiber_turns(turns, boost::fibers::protected_fixedsize_stack(kStackBytes))
                       : fiber_turns(turns, boost::fibers::fixedsize_stack(kFiberStackStride - 16));
}

double state_threads_turns(const Turns& turns) {
  st_init();
  st_randomize_stacks(turns.weighed ? 0 : 1);  // It spares the cache, and may cost a page.
  st_turnstile = st_cond_new();
  begin_run(turns);
  const auto body = [](void* /*unused*/) -> void* {
    st_cond_wait(st_turnstile);
    take_turns<state_threads_yield>();
    st_cond_signal(st_turnstile);
    return nullptr;
  };
  std::vector<st_thread_t> threads(turns.threads);
  const auto stack_bytes = static_cast<int>(kStackBytes + turns.live_bytes);
  for (st_thread_t& thread : threads) thread = st_thread_create(body, nullptr, 1, stack_bytes);
  st_usleep(0);
  st_cond_signal(st_turnstile);
  for (st_thread_t thread : threads) st_thread_join(thread, nullptr);
  st_cond_destroy(st_turnstile);
  return run.result;
}

double copy_baseline_turns(const Turns& turns) {
  alignas(64) static char stack[kStackBytes + kMostLiveBytes];
  char* const top = std::end(stack);
  begin_run(turns);
  std::vector<CopiedThread> threads(turns.threads);
  for (CopiedThread& thread : threads) {
    thread.context = fcontext::make_fcontext(top, sizeof stack, baseline_thread);
    thread.context = fcontext::jump_fcontext(thread.context, nullptr).fctx;
    thread.frames.assign(static_cast<char*>(thread.context), top);
  }
  if (turns.shuffled) {
    std::vector<CopiedThread> shuffled;
    for (const size_t index : order_of_turns()) shuffled.push_back(std::move(threads[index]));
    threads = std::move(shuffled);
  }
  for (size_t round = 0; round < kWarmRounds + run.rounds; ++round) {
    for (CopiedThread& thread : threads) {
      std::memcpy(thread.context, thread.frames.data(), thread.frames.size());
      thread.context = fcontext::jump_fcontext(thread.context, nullptr).fctx;
      thread.frames.resize(top - static_cast<char*>(thread.context));
      std::memcpy(thread.frames.data(), thread.context, thread.frames.size());
    }
  }
  return run.result;
}

}  // namespace bench

// Sound and faulty clients of the package, for the tests to run under each tool.
//
// usage: scenes NAME swapped|static

#include <alloca.h>
#include <sys/mman.h>
#include <threadimp.h>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string_view>

#include "tests/gthread/arrangement.h"
#include "threadimp/scheduler/interface.h"

namespace {

namespace package = threadimp::sched;

size_t stack_bytes = 0;
volatile size_t one_too_many = 40;

void touch(const void* memory) { asm volatile("" : : "r"(memory) : "memory"); }

void require(bool holds) {
  if (!holds) std::abort();
}

ThreadImp* start(size_t bytes, void (*body)()) {
  const Thread_Options options{sizeof options, nullptr, bytes, THREAD_PRIORITY_DEFAULT, 0};
  const auto run = [](intptr_t function, intptr_t, intptr_t) {
    reinterpret_cast<void (*)()>(function)();
  };
  return Thread_Create_With(&options, run, reinterpret_cast<intptr_t>(body), 0, 0);
}

// Calls `body` under `depth` frames with arrays of both kinds, and checks them afterwards.
[[gnu::noinline]] void under_arrays(int depth, void (*body)()) {
  std::array<char, 100> fixed;
  const int bytes = 1 + (depth * 13 % 200);
  auto* variable = static_cast<char*>(alloca(bytes));
  fixed.fill(static_cast<char>(depth));
  std::memset(variable, 'v', bytes);
  touch(fixed.data());
  touch(variable);
  depth > 0 ? under_arrays(depth - 1, body) : body();
  require(fixed[99] == static_cast<char>(depth) && variable[bytes - 1] == 'v');
}

// Trips over any red zone that has been left behind.
[[gnu::noinline]] void sweep() {
  std::array<char, 8000> wide;
  std::memset(wide.data(), 1, wide.size());
  touch(wide.data());
}

void switch_and_throw() {
  static int turn = 0;
  for (int round = 0; round < 5; ++round) {
    try {
      under_arrays(++turn % 7, Thread_Yield);
      under_arrays(++turn % 5, [] {
        Thread_Yield();
        throw 1;
      });
    } catch (int) {
      Thread_Yield();
      sweep();
    }
  }
}

[[gnu::noinline]] void wait_megabytes_deep() {
  std::array<char, 3 << 19> deep;
  deep.front() = deep.back() = 'd';
  touch(deep.data());
  static int calls = 0;
  ++calls % 2 == 1 ? wait_megabytes_deep() : Thread_Yield();
  require(deep.front() == 'd' && deep.back() == 'd');
}

intptr_t throw_from_depth(void* /*argument*/) {
  under_arrays(3, [] { throw 1; });
  return 0;
}

void borrow_stacks() {
  constexpr size_t kBytes = 256 << 10;
  auto* stack = static_cast<char*>(std::malloc(kBytes));
  for (int round = 0; round < 4; ++round) {
    try {
      if (round % 2 == 0) package::call_on_master_stack(throw_from_depth, nullptr);
      package::call_on_stack(throw_from_depth, nullptr, {stack, kBytes});
    } catch (int) {
      sweep();
      under_arrays(2, Thread_Yield);
    }
  }
  std::free(stack);
}

void hold_the_only_pointer(void (*meanwhile)()) {
  void* volatile block = std::malloc(100);
  touch(const_cast<void**>(&block));
  meanwhile();
  std::free(block);
}

void sound() {
  for (int generation = 0; generation < 3; ++generation) {
    for (const size_t bytes : {0, 0, 64 << 10, 0, 64 << 10}) start(bytes, switch_and_throw);
    start(64 << 10, borrow_stacks);
    start(0, wait_megabytes_deep);
    // These leave frames behind, on stacks that the next generation gets.
    start(stack_bytes, [] { under_arrays(9, Thread_Terminate); });
    ThreadImp* victim = start(stack_bytes, [] { under_arrays(9, Thread_Suspend); });
    under_arrays(generation, Thread_Dispatch);
    package::kill(victim);
    under_arrays(400, sweep);
  }
  for (const size_t bytes : {0, 0, 64 << 10}) {
    start(bytes, [] { hold_the_only_pointer(Thread_Suspend); });
  }
  start(stack_bytes, [] {
    hold_the_only_pointer([] {
      std::puts("sound");
      std::exit(0);
    });
  });
  hold_the_only_pointer(Thread_Dispatch);
}

// As a program does whose locals need 32-bit addresses.
void sound_on_another_stack() {
  constexpr size_t kBytes = 8 << 20;
  void* stack = mmap(nullptr, kBytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  const auto run = [](void*) -> intptr_t {
    Thread_Module_Init(nullptr);
    sound();
    return 0;
  };
  package::call_on_stack(run, nullptr, {static_cast<char*>(stack), kBytes});
}

void sound_primitives() {
  constexpr int kInPieces = GTS_SWAPPED | GTS_DISCONTIGUOUS;
  const auto check = [](Protocol protocol, int kind, int third, Calls calls, Copier copier) {
    const Tally tally = run_arrangement({protocol, {kind, kind, third, kind}, calls, copier}, 12);
    require(tally.errors == 0 && tally.ended == kThreads);
    sweep();
  };
  for (const Protocol protocol : {kMaster, kPeer}) {
    for (const Calls calls : {kDocumented, kFused, kBothByTurns}) {
      check(protocol, GTS_STATIC_FILL, GTS_PROTECTED, calls, kLibraryCopies);
      check(protocol, GTS_SWAPPED, GTS_SWAPPED, calls, kLibraryCopies);
      check(protocol, GTS_SWAPPED, GTS_SWAPPED, calls, kClientCopies);
    }
    check(protocol, GTS_SWAPPED, GTS_STATIC, kBothByTurns, kLibraryCopies);
  }
  check(kMaster, kInPieces, kInPieces, kDocumented, kClientCopies);
  std::puts("sound");
}

// Runs `body` while other threads pass over its place, with frames of other shapes.
void among_others(void (*body)()) {
  start(stack_bytes, body);
  start(0, switch_and_throw);
  start(64 << 10, switch_and_throw);
  Thread_Dispatch();
}

[[gnu::noinline]] void write_one_too_many(char* bytes) {
  static_cast<volatile char*>(bytes)[one_too_many] = 1;
}

template <void (*kSwitch)()>
[[gnu::noinline]] void overrun_local() {
  std::array<char, 40> planted{};
  for (int turn = 0; turn < 4; ++turn) kSwitch();
  write_one_too_many(planted.data());
}

[[gnu::noinline]] void overrun_heap() {
  auto* block = static_cast<char*>(std::malloc(40));
  Thread_Yield();
  write_one_too_many(block);
  std::free(block);
}

[[gnu::noinline]] void use_uninitialised() {
  std::array<int, 10> never_set;
  touch(never_set.data());
  Thread_Yield();
  if (never_set[3] == 12345) std::puts("unlikely");
}

[[gnu::noinline]] void leak() {
  std::array<void*, 200> blocks;
  for (void*& block : blocks) block = std::malloc(77);
  touch(blocks.data());
  Thread_Yield();
}

GThread_CB_Template bare_main;
GThread_CB_Template bare_thread;

void bare_swap_in(GThread_CB cb) {
  GTH_STACK_RESTORE_(cb);
  GTHREAD_LONGJMP_(cb, 1, GTH_NULL_PROCADDR);
}

[[gnu::noinline]] void bare_yield() {
  if (GTHREAD_SETJMP_(&bare_thread, GTH_NULL_PROCADDR) != 0) return;
  GTH_STACK_SAVE_(&bare_thread);
  GTHREAD_LONGJMP_(&bare_main, 1, GTH_NULL_PROCADDR);
}

void overrun_with_primitives() {
  alignas(16) static std::array<char, 128 << 10> area;
  GTHREAD_INITIALIZE_(GTHREAD_VERSION, &bare_main);
  GTHREAD_SETJMP_(&bare_main, GTH_NULL_PROCADDR);
  GTHREAD_ORIGIN_SET_(&bare_main);
  GTHREAD_INITIATE_(&bare_thread, &bare_main, area.data(), area.size(),
                    stack_bytes == 0 ? GTS_SWAPPED : GTS_STATIC, overrun_local<bare_yield>, nullptr,
                    0, GTH_NULL_PROCADDR);
  GTHREAD_SETJMP_(&bare_main, GTH_NULL_PROCADDR);
  sweep();
  if (stack_bytes != 0) GTHREAD_LONGJMP_(&bare_thread, 1, GTH_NULL_PROCADDR);
  GTHREAD_SWAPIN_SETUP_(&bare_thread, reinterpret_cast<GTH_FUNC>(bare_swap_in));
}

}  // namespace

int main(int argc, char** argv) {
  require(argc == 3);
  const std::string_view name = argv[1];
  stack_bytes = std::string_view(argv[2]) == "static" ? 64 << 10 : 0;
  if (name == "sound_on_another_stack") sound_on_another_stack();
  if (name == "sound_primitives") sound_primitives();
  if (name == "overrun_with_primitives") overrun_with_primitives();
  Thread_Module_Init(nullptr);
  if (name == "sound") sound();
  if (name == "overrun_local") among_others(overrun_local<Thread_Yield>);
  if (name == "overrun_heap") among_others(overrun_heap);
  if (name == "use_uninitialised") among_others(use_uninitialised);
  if (name == "leak") among_others(leak);
  if (name == "overflow") among_others([] { under_arrays(1 << 30, nullptr); });
  if (name == "wild_write") among_others([] { write_one_too_many(nullptr); });
}

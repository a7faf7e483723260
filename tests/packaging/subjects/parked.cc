// Threads in every state, for a debugger to find when the program aborts.

#include <threadimp.h>

#include <cstdlib>
#include <thread>

namespace {

void touch(void* memory) { asm volatile("" : : "r"(memory) : "memory"); }

[[gnu::noipa]] void innermost(int number) {
  volatile int marker = number * 1000;
  Thread_Suspend();
  touch(const_cast<int*>(&marker));
}

// It realigns the stack, and finds its frame through a saved register.
[[gnu::noipa]] void middle(int number) {
  alignas(128) char aligned[128];
  void* bytes = __builtin_alloca(number * 100);
  touch(aligned), touch(bytes), innermost(number), touch(bytes);
}

[[gnu::noipa]] void outermost(intptr_t number, intptr_t /*p2*/, intptr_t /*p3*/) {
  middle(static_cast<int>(number));
  touch(nullptr);
}

[[gnu::noipa]] void crash(intptr_t /*p1*/, intptr_t /*p2*/, intptr_t /*p3*/) {
  Thread_Dump(1);
  std::abort();
}

// Optimised, it waits with no frames at all.
void suspend(intptr_t /*p1*/, intptr_t /*p2*/, intptr_t /*p3*/) { Thread_Suspend(); }

void start(const char* name, size_t stack_bytes, Thread_Proc* proc, int number) {
  const Thread_Options options{sizeof options, name, stack_bytes, 0, 0};
  Thread_Create_With(&options, proc, number, 0, 0);
}

}  // namespace

int main() {
  // A scheduler that has come and gone leaves nothing behind.
  std::thread([] { Thread_Module_Init(nullptr); }).join();
  Thread_Module_Init(nullptr);
  start("copied out", 0, outermost, 1);
  start("static", 65536, outermost, 2);
  start("in place", 0, outermost, 3);
  start("running", 65536, crash, 0);
  start("new\n", 0, outermost, 5);
  Thread_Set_Priority(Thread_Create(suspend, 0, 0, 0), 1);
  return Thread_Run() == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}

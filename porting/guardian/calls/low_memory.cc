// The model in which every address of a program fits 32 bits.

#include <guardian.h>
#include <sys/resource.h>
#include <threadimp.h>

#include <algorithm>
#include <cerrno>
#include <cstdint>
#include <cstring>

#include "gthread/memory/pages.h"
#include "threadimp/scheduler/interface.h"
#include "threadimp/startup.h"

namespace guardian {

namespace {

namespace package = threadimp::sched;

constexpr auto kLow = gthread::internal::Placement::kBelow2GiB;
constexpr const char* kCall = "Guardian_Run_32";
constexpr std::size_t kGuardBytes = 1 << 20;
constexpr rlim_t kSmallestStack = 4 << 20;
constexpr rlim_t kLargestStack = 128 << 20;

struct Program {
  int (*main)(int, char**);
  int argc;
  char** argv;
};

std::size_t master_stack_bytes() {
  rlimit limit{};
  getrlimit(RLIMIT_STACK, &limit);
  return std::clamp(limit.rlim_cur, kSmallestStack, kLargestStack) / kSmallestStack *
         kSmallestStack;
}

intptr_t run(void* context) {
  const auto& program = *static_cast<Program*>(context);
  if (const int error = package::ensure_initialised(THREAD_MODULE_LOW_ADDRESSES)) {
    package::fault(kCall, "cannot start the thread package: %s", std::strerror(error));
  }
  return program.main(program.argc, program.argv);
}

}  // namespace

}  // namespace guardian

using namespace guardian;

int Guardian_Run_32(int (*program)(int, char**), int argc, char** argv) {
  // A program's globals follow its code.
  if (reinterpret_cast<std::uintptr_t>(program) > INT32_MAX) {
    package::fault(kCall, "the program lies above 2 GiB; link it with -no-pie");
  }
  if (package::is_initialised()) package::fault(kCall, "the thread package has already started");
  const std::size_t size = kGuardBytes + master_stack_bytes();
  // Never freed: threads that are left, and exit handlers, may still use it.
  char* stack = gthread::internal::map_stack(size, kGuardBytes, kLow);
  if (stack == nullptr) {
    package::fault(kCall, "no room for a stack below 2 GiB: %s", std::strerror(errno));
  }
  Program context{program, argc, argv};
  return static_cast<int>(
      package::call_on_stack(run, &context, {stack + kGuardBytes, stack + size}));
}

void* Guardian_Allocate_32(size_t size) { return gthread::internal::map_pages(size, kLow); }

void Guardian_Free_32(void* memory, size_t size) {
  if (memory != nullptr) gthread::internal::unmap_pages(memory, size);
}

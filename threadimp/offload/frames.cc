#include "threadimp/offload/frames.h"

#include <cstdint>
#include <cstring>

#include "gthread/arch/arch.h"
#include "gthread/memory/pages.h"
#include "threadimp/scheduler/scheduler.h"

// Where the first kernel thread's frames end. The arguments and the environment lie above it.
extern "C" void* __libc_stack_end;

namespace threadimp::internal {
namespace {

const char* end_of_frames(const Scheduler& scheduler, const char* tip) {
  if (scheduler.current != scheduler.master) return scheduler.current->cb.StackOrigin;
  static thread_local const auto stack = gthread::internal::kernel_thread_stack();
  const auto [low, high] = stack;
  if (tip < low || high <= tip) return tip;  // The program has moved to a stack of unknown size.
  const auto* first_frame = static_cast<const char*>(__libc_stack_end);
  return tip < first_frame && first_frame < high ? first_frame : high;
}

}  // namespace

bool points_into_frames(const void* object, size_t size) {
  const char* tip = gthread::arch::stack_pointer();
  const auto low = reinterpret_cast<uintptr_t>(tip);
  const auto high = reinterpret_cast<uintptr_t>(end_of_frames(*this_scheduler, tip));
  for (size_t offset = 0; size - offset >= sizeof(uintptr_t); offset += sizeof(uintptr_t)) {
    uintptr_t word = 0;
    std::memcpy(&word, static_cast<const char*>(object) + offset, sizeof word);
    if (low <= word && word < high) return true;
  }
  return false;
}

}  // namespace threadimp::internal

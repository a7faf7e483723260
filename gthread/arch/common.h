// What is declared alike for every CPU.

#ifndef GTHREAD_ARCH_COMMON_H_
#define GTHREAD_ARCH_COMMON_H_

#include <gthread.h>

#include <cstddef>
#include <cstdint>

extern "C" {
int32 gthread_switch(GThread_CB from, GThread_CB to, int32 val, GThread_Swapper* swapper);
void gthread_enter();
void gthread_copy_frames(void* to, const void* from, size_t bytes);
intptr_t gthread_call_on_stack(intptr_t (*function)(void*), void* argument, void* stack_top);
}

namespace gthread::arch {

// page_bytes() is a multiple of this.
constexpr size_t kSmallestPageBytes = 4096;
constexpr size_t kCacheLineBytes = 64;

// mmap of anonymous memory, wholly below 2 GiB. It tries for a multiple of `alignment`.
void* map_below_2gib(size_t bytes, size_t alignment, int protection, int flags);

// Picks the widest copy loop that this CPU runs well, or the one that GTHREAD_COPY names.
void choose_copy_loop();

// At least 16 bytes.
inline void copy_frames(void* to, const void* from, size_t bytes) {
  gthread_copy_frames(to, from, bytes);
}

// Calls `function` with the stack pointer at `stack_top`. Unwinders can step back out of it.
inline intptr_t call_on_stack(intptr_t (*function)(void*), void* argument, void* stack_top) {
  return gthread_call_on_stack(function, argument, stack_top);
}

// Where a control block keeps a register, for unwinders and debuggers.
struct SavedRegister {
  const char* name;  // As gdb spells it.
  int number;        // As DWARF and libunwind count.
  size_t offset;     // In the control block.
};

constexpr size_t context_offset(size_t field) {
  return offsetof(GThread_CB_Template, GThread_Private.Context) + field;
}

}  // namespace gthread::arch

#endif  // GTHREAD_ARCH_COMMON_H_

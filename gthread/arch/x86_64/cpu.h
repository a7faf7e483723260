// What the rest of the library needs of an x86-64 CPU, beside the switches in switch.S.

#ifndef GTHREAD_ARCH_X86_64_CPU_H_
#define GTHREAD_ARCH_X86_64_CPU_H_

#include <gthread.h>
#include <ucontext.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "gthread/arch/common.h"

extern "C" void gthread_enter_with_image();

namespace gthread::arch {

constexpr size_t kRedZoneBytes = 128;  // Below the stack pointer, and a leaf function's to use.

constexpr size_t page_bytes() { return kSmallestPageBytes; }

// A rough clock that is far quicker to read than the kernel's. It counts one to five a nanosecond.
inline uint64_t cycle_count() { return __builtin_ia32_rdtsc(); }

// GThread_Private.Context. The stack pointer is the block's StackStart.
struct [[gnu::may_alias]] Context {
  uintptr_t rip, rbx, rbp, r12, r13, r14, r15;
};

inline Context& context_of(GThread_CB cb) {
  return *reinterpret_cast<Context*>(cb->GThread_Private.Context);
}

inline uintptr_t resume_address_of(GThread_CB cb) { return context_of(cb).rip; }
inline bool has_context(GThread_CB cb) { return resume_address_of(cb) != 0; }

// A new thread's first four arguments wait in its context, so that most threads start with no
// frames at all. The others make up its first image: two for registers, then the stack's.
constexpr size_t kArgumentsInContext = 4;

constexpr size_t first_image_bytes(size_t argument_count) {
  return argument_count <= kArgumentsInContext
             ? 0
             : (argument_count - kArgumentsInContext + 1) / 2 * 2 * sizeof(int64_t);
}

// `argument(i)` gives each argument; `image` has room for first_image_bytes(count).
inline void make_first_context(GThread_CB cb, GTH_FUNC initial, GTH_FUNC final, size_t count,
                               auto argument, char* image) {
  const auto word = [&](size_t index) -> uintptr_t { return index < count ? argument(index) : 0; };
  const size_t image_words = first_image_bytes(count) / sizeof(uintptr_t);
  context_of(cb) = {.rip = reinterpret_cast<uintptr_t>(image_words == 0 ? gthread_enter
                                                                        : gthread_enter_with_image),
                    .rbx = reinterpret_cast<uintptr_t>(initial),
                    .rbp = reinterpret_cast<uintptr_t>(final),
                    .r12 = word(0),
                    .r13 = word(1),
                    .r14 = word(2),
                    .r15 = word(3)};
  for (size_t index = 0; index < image_words; ++index) {
    const uintptr_t value = word(kArgumentsInContext + index);
    std::memcpy(image + (index * sizeof value), &value, sizeof value);
  }
}

[[gnu::always_inline]] inline char* stack_pointer() {
  char* pointer = nullptr;
  asm volatile("mov %%rsp, %0" : "=r"(pointer));
  return pointer;
}

inline char* stack_pointer_of(const ucontext_t& context) {
  return reinterpret_cast<char*>(context.uc_mcontext.gregs[REG_RSP]);
}

// A client request. The rotations cancel out, and the answer is 0 unless Valgrind gives another.
inline uintptr_t ask_valgrind(uintptr_t request, uintptr_t first, uintptr_t second) {
  const std::array<uintptr_t, 6> words{request, first, second};
  uintptr_t answer = 0;
  asm volatile(
      "rolq $3, %%rdi; rolq $13, %%rdi; rolq $61, %%rdi; rolq $51, %%rdi; xchgq %%rbx, %%rbx"
      : "+d"(answer)
      : "a"(words.data())
      : "cc", "memory");
  return answer;
}

struct FloatControl {
  uint32_t sse = 0;
  uint16_t x87 = 0;

  static FloatControl read() {
    FloatControl control;
    asm volatile("stmxcsr %0; fnstcw %1" : "=m"(control.sse), "=m"(control.x87));
    return control;
  }

  void write() const { asm volatile("ldmxcsr %0; fldcw %1" : : "m"(sse), "m"(x87)); }
};

}  // namespace gthread::arch

#endif  // GTHREAD_ARCH_X86_64_CPU_H_

// What the rest of the library needs of an AArch64 CPU, beside the switches in switch.S.

#ifndef GTHREAD_ARCH_AARCH64_CPU_H_
#define GTHREAD_ARCH_AARCH64_CPU_H_

#include <gthread.h>
#include <ucontext.h>
#include <unistd.h>

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "gthread/arch/common.h"

namespace gthread::arch {

// No data lives below the stack pointer. But the store that opens a frame reaches this far down,
// and if it faults then the stack pointer has not moved.
constexpr size_t kRedZoneBytes = 512;

// 4, 16 or 64 KiB, as the kernel was built.
inline size_t page_bytes() { return getpagesize(); }

// A rough clock that is far quicker to read than the kernel's. It counts one to five a nanosecond.
inline uint64_t cycle_count() {
  uint64_t count = 0;
  uint64_t hertz = 0;  // From 1 MHz to 1 GHz.
  asm volatile("mrs %0, cntvct_el0\n\tmrs %1, cntfrq_el0" : "=r"(count), "=r"(hertz));
  return count << std::countl_zero(static_cast<uint32_t>(hertz));
}

// GThread_Private.Context. The stack pointer is the block's StackStart.
struct [[gnu::may_alias]] Context {
  uintptr_t pc, x29, x19, x20;
  std::array<uintptr_t, 8> x21_to_x28;
  std::array<uint64_t, 8> d8_to_d15;
};

inline Context& context_of(GThread_CB cb) {
  return *reinterpret_cast<Context*>(cb->GThread_Private.Context);
}

inline uintptr_t resume_address_of(GThread_CB cb) { return context_of(cb).pc; }
inline bool has_context(GThread_CB cb) { return resume_address_of(cb) != 0; }

// A new thread's first eight arguments wait in its context, so that most threads start with no
// frames at all. The others, which go on the stack, make up its first image.
constexpr size_t kArgumentsInContext = 8;

constexpr size_t first_image_bytes(size_t argument_count) {
  return argument_count <= kArgumentsInContext
             ? 0
             : (argument_count - kArgumentsInContext + 1) / 2 * 2 * sizeof(int64_t);
}

// `argument(i)` gives each argument; `image` has room for first_image_bytes(count).
inline void make_first_context(GThread_CB cb, GTH_FUNC initial, GTH_FUNC final, size_t count,
                               auto argument, char* image) {
  const auto word = [&](size_t index) -> uintptr_t { return index < count ? argument(index) : 0; };
  context_of(cb) = {
      .pc = reinterpret_cast<uintptr_t>(gthread_enter),
      .x29 = 0,
      .x19 = reinterpret_cast<uintptr_t>(initial),
      .x20 = reinterpret_cast<uintptr_t>(final),
      .x21_to_x28 = {word(0), word(1), word(2), word(3), word(4), word(5), word(6), word(7)},
      .d8_to_d15 = {}};
  for (size_t offset = 0; offset < first_image_bytes(count); offset += sizeof(uintptr_t)) {
    const uintptr_t value = word(kArgumentsInContext + (offset / sizeof value));
    std::memcpy(image + offset, &value, sizeof value);
  }
}

[[gnu::always_inline]] inline char* stack_pointer() {
  char* pointer = nullptr;
  asm volatile("mov %0, sp" : "=r"(pointer));
  return pointer;
}

inline char* stack_pointer_of(const ucontext_t& context) {
  return reinterpret_cast<char*>(context.uc_mcontext.sp);
}

// A client request. The rotations cancel out, and the answer is 0 unless Valgrind gives another.
inline uintptr_t ask_valgrind(uintptr_t request, uintptr_t first, uintptr_t second) {
  const std::array<uintptr_t, 6> words{request, first, second};
  const uintptr_t* address = words.data();  // Unoptimised, this call would overwrite x3.
  register uintptr_t answer asm("x3") = 0;
  register const uintptr_t* question asm("x4") = address;
  asm volatile(
      "ror x12, x12, #3\n\tror x12, x12, #13\n\tror x12, x12, #51\n\tror x12, x12, #61\n\t"
      "orr x10, x10, x10"
      : "+r"(answer)
      : "r"(question)
      : "cc", "memory");
  return answer;
}

struct FloatControl {
  uint32_t modes = 0;
  uint32_t flags = 0;

  static FloatControl read() {
    uint64_t fpcr = 0;
    uint64_t fpsr = 0;
    asm volatile("mrs %0, fpcr\n\tmrs %1, fpsr" : "=r"(fpcr), "=r"(fpsr));
    return {static_cast<uint32_t>(fpcr), static_cast<uint32_t>(fpsr)};
  }

  void write() const {
    asm volatile("msr fpcr, %0\n\tmsr fpsr, %1" : : "r"(uint64_t{modes}), "r"(uint64_t{flags}));
  }
};

}  // namespace gthread::arch

#endif  // GTHREAD_ARCH_AARCH64_CPU_H_

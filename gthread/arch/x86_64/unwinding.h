// What unwinders need help with on this CPU: nothing.

#ifndef GTHREAD_ARCH_X86_64_UNWINDING_H_
#define GTHREAD_ARCH_X86_64_UNWINDING_H_

#include <libunwind.h>

#include <array>
#include <cstdint>

namespace gthread::arch {

// What gdb needs in order to unwind, and is the same for every thread.
inline constexpr std::array<const char*, 0> kSharedRegisters{};

struct UnwindAid {
  // The function whose rules will be read next.
  static void expect(const unw_proc_info_t& /*function*/) {}

  // What libunwind is to see at an address.
  static bool read(uintptr_t address, uintptr_t& word, auto& stack) {
    return stack.read_memory(address, word);
  }

  // Moves to the caller's frame, if there is one.
  static bool step(unw_cursor_t& cursor, auto& /*stack*/) { return unw_step(&cursor) > 0; }
};

}  // namespace gthread::arch

#endif  // GTHREAD_ARCH_X86_64_UNWINDING_H_

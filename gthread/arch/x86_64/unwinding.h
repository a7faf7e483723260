// What libunwind needs help with on this CPU: nothing.

#ifndef GTHREAD_ARCH_X86_64_UNWINDING_H_
#define GTHREAD_ARCH_X86_64_UNWINDING_H_

#include <libunwind.h>

#include <cstdint>

namespace gthread::arch {

struct RuleFilter {
  static void expect(const unw_proc_info_t& /*function*/) {}
  static void apply(uintptr_t /*address*/, uintptr_t& /*word*/) {}
};

// Moves to the caller's frame, if there is one.
inline bool step(unw_cursor_t& cursor, auto /*read_register*/) { return unw_step(&cursor) > 0; }

}  // namespace gthread::arch

#endif  // GTHREAD_ARCH_X86_64_UNWINDING_H_

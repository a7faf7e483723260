// What each CPU's fork.cc uses to learn of a frame, and to change its copy.

#ifndef GTHREAD_ARCH_FORK_CALLER_STACK_H_
#define GTHREAD_ARCH_FORK_CALLER_STACK_H_

#include <libunwind.h>

#include <cstddef>
#include <cstdint>
#include <span>

#include "gthread/arch/fork/fork.h"
#include "gthread/unwinder/unwinder.h"

// Where a copy returns to.
extern "C" [[gnu::visibility("hidden")]] void gthread_fork_return();

namespace gthread::arch {

constexpr size_t kWord = sizeof(uintptr_t);
constexpr size_t kCallAlignment = 16;

// Frames hold a sanitizer's red zones.
[[gnu::no_sanitize_address]] inline void store(uintptr_t address, uintptr_t value) {
  using Word [[gnu::may_alias]] = uintptr_t;
  *reinterpret_cast<Word*>(address) = value;
}

// Empty if the function has no unwind information. Ask first: unw_step guesses where it has none.
inline std::span<const uint8_t> code_of(const CallerState& caller) {
  unwinder::Stack::forget_code();
  unw_proc_info_t function{};
  if (unw_get_proc_info_by_ip(unwinder::local_space(), caller.resume_address - 1, &function,
                              nullptr) != 0) {
    return {};
  }
  return {reinterpret_cast<const uint8_t*>(function.start_ip), function.end_ip - function.start_ip};
}

class CallerStack final : public unwinder::Stack {
 public:
  explicit CallerStack(const CallerState& state) : state_(state) {}

  // Steps out of the frame. Returns its top according to the unwind information, or 0.
  uintptr_t step_out(unw_cursor_t& cursor) {
    unw_word_t top = 0;
    const bool found =
        begin(cursor) && unw_step(&cursor) >= 0 && unw_get_reg(&cursor, UNW_REG_SP, &top) == 0;
    return found ? top : 0;
  }

 private:
  bool read_register(unw_regnum_t number, uintptr_t& value) override {
    value = 0;
    if (number == kInstructionPointer) value = state_.resume_address - 1;
    if (number == UNW_REG_SP) value = state_.stack_pointer;
    if (number == kFramePointer) value = state_.frame_pointer;
    return true;
  }

  const CallerState& state_;
};

inline uintptr_t unwind_to_top(const CallerState& state) {
  unw_cursor_t cursor;
  return CallerStack(state).step_out(cursor);
}

}  // namespace gthread::arch

#endif  // GTHREAD_ARCH_FORK_CALLER_STACK_H_

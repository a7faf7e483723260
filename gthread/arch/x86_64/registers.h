// Where a control block keeps each register, for unwinders and debuggers.

#ifndef GTHREAD_ARCH_X86_64_REGISTERS_H_
#define GTHREAD_ARCH_X86_64_REGISTERS_H_

#include <gthread.h>

#include <array>
#include <cstddef>
#include <cstdint>

#include "gthread/arch/x86_64/cpu.h"

namespace gthread::arch {

struct SavedRegister {
  const char* name;  // As gdb spells it.
  int number;        // As DWARF and libunwind count.
  size_t offset;     // In the control block.
};

constexpr size_t context_offset(size_t field) {
  return offsetof(GThread_CB_Template, GThread_Private.Context) + field;
}

// The resume address comes first, and the stack pointer second.
inline constexpr std::array kSavedRegisters{
    SavedRegister{"rip", 16, context_offset(offsetof(Context, rip))},
    SavedRegister{"rsp", 7, offsetof(GThread_CB_Template, StackStart)},
    SavedRegister{"rbx", 3, context_offset(offsetof(Context, rbx))},
    SavedRegister{"rbp", 6, context_offset(offsetof(Context, rbp))},
    SavedRegister{"r12", 12, context_offset(offsetof(Context, r12))},
    SavedRegister{"r13", 13, context_offset(offsetof(Context, r13))},
    SavedRegister{"r14", 14, context_offset(offsetof(Context, r14))},
    SavedRegister{"r15", 15, context_offset(offsetof(Context, r15))},
};

// Where a thread that has not started keeps its InitialProc.
constexpr size_t kInitialProcOffset = context_offset(offsetof(Context, rbx));

inline bool is_first_resume_address(uintptr_t address) {
  return address == reinterpret_cast<uintptr_t>(gthread_enter) ||
         address == reinterpret_cast<uintptr_t>(gthread_enter_with_image);
}

// A function that keeps a frame pointer has its return address this far above where that points.
constexpr int kFramePointer = 6;
constexpr size_t kReturnAddressInFrame = 8;

// Where a call went, if it was a direct one, or else 0. `code` is the word that ends at its return
// address.
inline uintptr_t direct_call_target(uintptr_t return_address, uintptr_t code) {
  constexpr uint8_t kCall = 0xE8;
  const auto distance = static_cast<int32_t>(code >> 32);
  return static_cast<uint8_t>(code >> 24) == kCall ? return_address + distance : 0;
}

}  // namespace gthread::arch

#endif  // GTHREAD_ARCH_X86_64_REGISTERS_H_

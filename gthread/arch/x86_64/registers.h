// Where a control block keeps each register, for unwinders and debuggers.

#ifndef GTHREAD_ARCH_X86_64_REGISTERS_H_
#define GTHREAD_ARCH_X86_64_REGISTERS_H_

#include <gthread.h>

#include <array>
#include <cstddef>
#include <cstdint>

#include "gthread/arch/x86_64/cpu.h"

namespace gthread::arch {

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

constexpr int kInstructionPointer = 16;

// A register of interrupted code, by its number. False if there is no such one.
inline bool read_register(const ucontext_t& context, int number, uintptr_t& value) {
  constexpr std::array kPlaces{REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI,
                               REG_RBP, REG_RSP, REG_R8,  REG_R9,  REG_R10, REG_R11,
                               REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP};
  if (number < 0 || number > kInstructionPointer) return false;
  value = context.uc_mcontext.gregs[kPlaces[number]];
  return true;
}

// What a return address that was read from a frame stands for.
inline uintptr_t without_signature(uintptr_t return_address) { return return_address; }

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

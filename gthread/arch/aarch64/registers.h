// Where a control block keeps each register, for unwinders and debuggers.

#ifndef GTHREAD_ARCH_AARCH64_REGISTERS_H_
#define GTHREAD_ARCH_AARCH64_REGISTERS_H_

#include <gthread.h>

#include <array>
#include <cstddef>
#include <cstdint>

#include "gthread/arch/aarch64/cpu.h"

namespace gthread::arch {

constexpr int kFramePointer = 29;
constexpr int kLinkRegister = 30;
constexpr int kStackPointer = 31;
constexpr int kInstructionPointer = 32;

constexpr SavedRegister x19_to_x28(const char* name, int number) {
  return {name, number,
          context_offset(offsetof(Context, x19)) + ((number - 19) * sizeof(uintptr_t))};
}

// The resume address comes first, and the stack pointer second.
inline constexpr std::array kSavedRegisters{
    SavedRegister{"pc", kInstructionPointer, context_offset(offsetof(Context, pc))},
    SavedRegister{"sp", kStackPointer, offsetof(GThread_CB_Template, StackStart)},
    x19_to_x28("x19", 19),
    x19_to_x28("x20", 20),
    x19_to_x28("x21", 21),
    x19_to_x28("x22", 22),
    x19_to_x28("x23", 23),
    x19_to_x28("x24", 24),
    x19_to_x28("x25", 25),
    x19_to_x28("x26", 26),
    x19_to_x28("x27", 27),
    x19_to_x28("x28", 28),
    SavedRegister{"x29", kFramePointer, context_offset(offsetof(Context, x29))},
};

// Where a thread that has not started keeps its InitialProc.
constexpr size_t kInitialProcOffset = context_offset(offsetof(Context, x19));

inline bool is_first_resume_address(uintptr_t address) {
  return address == reinterpret_cast<uintptr_t>(gthread_enter);
}

// A register of interrupted code, by its number. False if there is no such one.
inline bool read_register(const ucontext_t& context, int number, uintptr_t& value) {
  if (number < 0 || number > kInstructionPointer) return false;
  const mcontext_t& all = context.uc_mcontext;
  value = number == kInstructionPointer ? all.pc
          : number == kStackPointer     ? all.sp
                                        : all.regs[number];
  return true;
}

// What a return address that was read from a frame stands for.
inline uintptr_t without_signature(uintptr_t return_address) {
  register uintptr_t link asm("x30") = return_address;
  asm("hint #7" : "+r"(link));  // xpaclri
  return link;
}

// A function that keeps a frame pointer has its return address this far above where that points.
constexpr size_t kReturnAddressInFrame = 8;

// Where a call went, if it was a direct one, or else 0. `code` is the word that ends at its return
// address.
inline uintptr_t direct_call_target(uintptr_t return_address, uintptr_t code) {
  constexpr uint32_t kBranchWithLink = 0x25;
  const auto instruction = static_cast<uint32_t>(code >> 32);
  const int32_t distance = static_cast<int32_t>(instruction << 6) >> 4;
  return instruction >> 26 == kBranchWithLink ? return_address - sizeof instruction + distance : 0;
}

}  // namespace gthread::arch

#endif  // GTHREAD_ARCH_AARCH64_REGISTERS_H_

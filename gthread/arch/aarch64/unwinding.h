// What unwinders need help with on this CPU: signed return addresses, and the link register.

#ifndef GTHREAD_ARCH_AARCH64_UNWINDING_H_
#define GTHREAD_ARCH_AARCH64_UNWINDING_H_

#include <libunwind.h>

#include <array>
#include <cstdint>
#include <cstring>
#include <string_view>

#include "gthread/arch/aarch64/registers.h"

namespace gthread::arch {

// What gdb needs in order to unwind, and is the same for every thread. A CPU may lack either.
inline constexpr std::array kSharedRegisters{"pauth_cmask", "vg"};

// Before 1.7, libunwind gives up at the unwind rule which says that the return address is now
// signed. It reads rules through our accessor, so this shows it a no-op there.
class RuleFilter {
 public:
  // The function whose rules will be read next.
  void expect(const unw_proc_info_t& function) {
    // The start of libunwind's dwarf_cie_info.
    struct {
      const uint8_t *shared_start, *shared_end, *start, *end;
    } rules{};
    if (function.unwind_info != nullptr && function.format != UNW_INFO_FORMAT_DYNAMIC) {
      std::memcpy(&rules, function.unwind_info, sizeof rules);
    }
    start_ = rules.start;
    end_ = rules.end;
  }

  // `word` has been read from `address`.
  void apply(uintptr_t address, uintptr_t& word) const {
    const auto* first = reinterpret_cast<const uint8_t*>(address);
    if (first >= end_) return;
    for (const uint8_t* rule = start_; rule < end_ && rule < first + sizeof word;
         rule = after(rule)) {
      if (rule >= first && *rule == kToggleSigned) word &= ~(uintptr_t{0xFF} << 8 * (rule - first));
    }
  }

 private:
  static constexpr uint8_t kToggleSigned = 0x2D;  // DW_CFA_AARCH64_negate_ra_state

  // A digit is so many bytes, n is a LEB128 number, and b is a number and then as many bytes.
  static std::string_view operands_of(uint8_t operation) {
    constexpr std::string_view kOfDwarf[] = {"",   "8",  "1",  "2", "4",  "nn", "n", "n",
                                             "n",  "nn", "",   "",  "nn", "n",  "n", "b",
                                             "nb", "nn", "nn", "n", "nn", "nn", "nb"};
    if (operation < std::size(kOfDwarf)) return kOfDwarf[operation];
    return operation >> 6 == 2 || operation == 0x2E ? "n" : "";  // offset, GNU_args_size
  }

  static const uint8_t* after(const uint8_t* rule) {
    for (const char kind : operands_of(*rule++)) {
      if (kind <= '9') {
        rule += kind - '0';
        continue;
      }
      uint64_t number = 0;
      for (int shift = 0, byte = 0x80; byte >= 0x80; shift += 7) {
        byte = *rule++;
        number |= uint64_t{byte & 0x7FU} << (shift % 64);
      }
      if (kind == 'b') rule += number;
    }
    return rule;
  }

  const uint8_t* start_ = nullptr;
  const uint8_t* end_ = nullptr;
};

class UnwindAid {
 public:
  void expect(const unw_proc_info_t& function) { rules_.expect(function); }

  // What libunwind is to see at an address.
  bool read(uintptr_t address, uintptr_t& word, auto& stack) const {
    // It reads the first word of a signal's frame to no purpose. The kernel may not have written
    // there, and after an overflow that may be in the guard.
    if (!stack.read_memory(address, word)) return address == signal_frame_ && address != 0;
    rules_.apply(address, word);
    return true;
  }

  // Moves to the caller's frame, if there is one.
  bool step(unw_cursor_t& cursor, auto& stack) {
    const auto get = [&](int number) {
      unw_word_t value = 0;
      unw_get_reg(&cursor, number, &value);
      return value;
    };
    const uintptr_t address = get(UNW_REG_IP);
    const uintptr_t stack_pointer = get(UNW_REG_SP);
    const int is_signal_frame = unw_is_signal_frame(&cursor);
    signal_frame_ = is_signal_frame > 0 ? stack_pointer : 0;
    uintptr_t next = 0;
    if (is_signal_frame < 0) {
      // There is no code here. If a call has just come here, libunwind would skip its caller.
      if (!stack.read_register(kInstructionPointer, next) || next != address ||
          !stack.read_register(kLinkRegister, next)) {
        return false;
      }
    } else {
      if (unw_step(&cursor) <= 0) return false;
      next = get(UNW_REG_IP);
    }
    next = without_signature(next);
    // This moves the cursor, although the write to the frame is refused.
    unw_set_reg(&cursor, UNW_REG_IP, next);
    // Where it has no rules, libunwind takes the link register, which may have led here.
    return next != address || get(UNW_REG_SP) != stack_pointer;
  }

 private:
  RuleFilter rules_;
  uintptr_t signal_frame_ = 0;
};

}  // namespace gthread::arch

#endif  // GTHREAD_ARCH_AARCH64_UNWINDING_H_

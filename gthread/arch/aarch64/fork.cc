// The frames that gcc and clang lay out for AArch64. See ../fork/fork.h.

#ifdef __aarch64__

#include "gthread/arch/fork/fork.h"

#include <algorithm>
#include <array>
#include <bit>
#include <optional>
#include <span>
#include <utility>

#include "gthread/arch/fork/caller_stack.h"

namespace gthread::arch {
namespace {

static_assert(offsetof(CallerState, stack_pointer) == 8 &&
                  offsetof(CallerState, frame_pointer) == 16 && sizeof(CallerState) == 168,
              "fork.S assumes this");

using Anchor = FrameLayout::Anchor;
using Code = std::span<const uint32_t>;

// A function comes by the address of a stack argument only by adding to the register that anchors
// its frame. A large offset takes several instructions, so this follows what they compute.
class AddressScan {
 public:
  explicit AddressScan(int anchor) : anchor_(anchor) {}

  // The highest offset from the anchor that the code computes, or -1.
  int64_t run(Code code) {
    for (const uint32_t instruction : code) follow(instruction);
    for (int number = 0; number < kStackPointer; ++number) settle(number);
    return highest_;
  }

 private:
  struct Value {
    bool is_address;
    int64_t number;  // From the anchor, if it is an address.
  };

  void follow(uint32_t instruction) {
    const auto field = [=](int low, int bits) -> int {
      return (instruction >> low) & ((1 << bits) - 1);
    };
    const int target = field(0, 5);
    const int source = field(5, 5);
    const int sign = field(30, 1) != 0 ? -1 : 1;
    std::optional<Value> result;
    if ((instruction & 0xBF800000) == 0x91000000) {  // add or sub, of an immediate
      result = sum(source, sign * (int64_t{field(10, 12)} << 12 * field(22, 1)));
    } else if ((instruction & 0xBFE0FC00) == 0x8B206000 ||
               (instruction & 0xBFE0FC00) == 0x8B000000) {
      // The same of a register, which may be an index of unknown value.
      const std::optional<Value> other = values_[field(16, 5)];
      if (other && !other->is_address) result = sum(source, sign * other->number);
    } else if ((instruction & 0x7F800000) == 0x52800000) {  // movz
      result = Value{false, int64_t{field(5, 16)} << 16 * field(21, 2)};
    } else if ((instruction & 0x7F800000) == 0x72800000 && values_[target]) {  // movk
      result = Value{false, values_[target]->number | int64_t{field(5, 16)} << 16 * field(21, 2)};
    } else if ((instruction & 0xFC000000) == 0x94000000 ||
               (instruction & 0xFFFFFC1F) == 0xD63F0000) {
      // A call.
      for (int number = 0; number < 19; ++number) settle(number);
      return;
    }
    // An address that is only a step on the way to another does not count.
    if (!result || source != target) settle(target);
    if (target != kStackPointer && target != anchor_) values_[target] = result;
  }

  std::optional<Value> sum(int source, int64_t addend) const {
    const std::optional<Value> base = source == anchor_ ? Value{true, 0} : values_[source];
    if (!base || !base->is_address) return std::nullopt;
    return Value{true, base->number + addend};
  }

  void settle(int number) {
    const std::optional<Value> value = std::exchange(values_[number], std::nullopt);
    if (value && value->is_address) highest_ = std::max(highest_, value->number);
  }

  int anchor_;
  std::array<std::optional<Value>, 32> values_{};
  int64_t highest_ = -1;
};

// A signature may be zero by chance, so the code is asked and not the return address.
char signing_key(Code code) {
  constexpr uint32_t kPaciasp = 0xD503233F;
  constexpr uint32_t kPacibsp = 0xD503237F;
  if (std::ranges::count(code, kPaciasp) != 0) return 'A';
  return std::ranges::count(code, kPacibsp) != 0 ? 'B' : 0;
}

uintptr_t sign(uintptr_t return_address, uintptr_t top, char key) {
  register uintptr_t pointer asm("x17") = return_address;
  register uintptr_t modifier asm("x16") = top;
  if (key == 'A') asm("hint #8" : "+r"(pointer) : "r"(modifier));   // pacia1716
  if (key == 'B') asm("hint #10" : "+r"(pointer) : "r"(modifier));  // pacib1716
  return pointer;
}

// How far below `top` a register was saved, once the cursor has left the frame; or 0.
size_t depth_of(unw_cursor_t& cursor, int number, uintptr_t top) {
  unw_save_loc_t place{};
  const bool saved = unw_get_save_loc(&cursor, number, &place) == 0 && place.type == UNW_SLT_MEMORY;
  return saved ? top - place.u.addr : 0;
}

}  // namespace

std::optional<FrameLayout> find_layout(const CallerState& caller) {
  const std::span bytes = code_of(caller);
  if (bytes.empty()) return std::nullopt;
  const Code code(reinterpret_cast<const uint32_t*>(bytes.data()), bytes.size() / sizeof(uint32_t));
  CallerStack stack(caller);
  unw_cursor_t cursor;
  const uintptr_t top = stack.step_out(cursor);
  if (top <= caller.stack_pointer) return std::nullopt;

  FrameLayout layout{.anchor = Anchor::kStackPointer,
                     .offset = top - caller.stack_pointer,
                     .addressed_argument_bytes = 0,
                     .return_address_depth = depth_of(cursor, kLinkRegister, top),
                     .frame_pointer_depth = depth_of(cursor, kFramePointer, top),
                     .signing_key = signing_key(code)};
  if (layout.return_address_depth == 0) return std::nullopt;
  CallerState lowered = caller;
  lowered.frame_pointer -= kWord;
  if (unwind_to_top(lowered) != top) {
    layout.anchor = Anchor::kFramePointer;
    layout.offset = top - caller.frame_pointer;
  }
  const int64_t highest =
      AddressScan(layout.anchor == Anchor::kStackPointer ? kStackPointer : kFramePointer).run(code);
  layout.addressed_argument_bytes = std::max<int64_t>(highest + 1 - layout.offset, 0);
  return layout;
}

Frame::Frame(const CallerState& caller, const FrameLayout& layout)
    : caller_(caller), layout_(layout) {
  const bool is_fixed = layout.anchor == Anchor::kStackPointer;
  top_ = (is_fixed ? caller.stack_pointer : caller.frame_pointer) + layout.offset;
  // gcc aligns a variable within a frame of any kind, which has then grown by as much.
  alignment_ = std::max(is_fixed ? kCallAlignment : kSmallestPageBytes,
                        std::bit_floor(top_ - caller.stack_pointer));
  align_for_lookalikes();
}

void Frame::cut_off(const CallerState& /*copy*/, uintptr_t top) const {
  const auto way_out = reinterpret_cast<uintptr_t>(gthread_fork_return);
  store(top - layout_.return_address_depth, sign(way_out, top, layout_.signing_key));
  if (layout_.frame_pointer_depth != 0) store(top - layout_.frame_pointer_depth, 0);
}

}  // namespace gthread::arch

#endif

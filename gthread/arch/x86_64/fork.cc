// The frames that gcc and clang lay out for x86-64. See ../fork/fork.h.

#ifdef __x86_64__

#include "gthread/arch/fork/fork.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <span>

#include "gthread/arch/fork/caller_stack.h"

namespace gthread::arch {
namespace {

static_assert(offsetof(CallerState, stack_pointer) == 8 &&
                  offsetof(CallerState, frame_pointer) == 16 && sizeof(CallerState) == 64,
              "fork.S assumes this");

using unwinder::load;
using Anchor = FrameLayout::Anchor;
using Code = std::span<const uint8_t>;

// The return address and the saved %rbp.
constexpr size_t kLinkageBytes = 2 * kWord;

// The offset in `lea offset(BASE), reg64`, with or without an index, if `code` starts with one.
std::optional<int32_t> lea_offset(Code code, Anchor base) {
  constexpr int kRsp = 4;  // In place of a base register, it says that an SIB byte follows.
  constexpr int kRbp = 5;
  if (code.size() < 4 || (code[0] & 0xF9) != 0x48 || code[1] != 0x8D) return std::nullopt;
  const int mode = code[2] >> 6;
  const bool has_sib = (code[2] & 7) == kRsp;
  if ((code[has_sib ? 3 : 2] & 7) != (base == Anchor::kStackPointer ? kRsp : kRbp)) {
    return std::nullopt;
  }
  const Code rest = code.subspan(has_sib ? 4 : 3);
  if (mode == 1 && !rest.empty()) return static_cast<int8_t>(rest[0]);
  int32_t offset = 0;
  if (mode != 2 || rest.size() < sizeof offset) return std::nullopt;
  std::memcpy(&offset, rest.data(), sizeof offset);
  return offset;
}

// A function comes by the address of a stack argument only through an lea past its frame's top.
size_t addressed_argument_bytes(Code code, const CallerState& caller, const FrameLayout& layout) {
  size_t bytes = 0;
  for (; !code.empty(); code = code.subspan(1)) {
    const int64_t offset = lea_offset(code, layout.anchor).value_or(0);
    auto top = static_cast<int64_t>(layout.offset);
    if (offset < top) continue;
    if (layout.anchor == Anchor::kStackPointer) {
      // The stack pointer is lower wherever arguments are being pushed.
      CallerState there = caller;
      there.resume_address = reinterpret_cast<uintptr_t>(code.data()) + 1;
      top = std::max(top, static_cast<int64_t>(unwind_to_top(there) - caller.stack_pointer));
    }
    if (offset >= top) bytes = std::max<size_t>(bytes, offset - top + 1);
  }
  return bytes;
}

// When gcc realigns a frame of varying size, it puts the top in %r10 and pushes that among the
// registers that it saves. Returns how far below %rbp, or 0.
size_t find_saved_top(const CallerState& caller, uintptr_t top) {
  constexpr size_t kMostPushed = 6 * kWord;
  for (size_t offset = kWord; offset <= kMostPushed; offset += kWord) {
    // A saved register may hold the same address. Ask the unwinder about a mock frame, with it
    // changed in just this word.
    std::array<uintptr_t, (kMostPushed + kLinkageBytes) / kWord> mock{};
    mock.fill(top);
    mock[(kMostPushed - offset) / kWord] = top - kWord;
    CallerState state = caller;
    state.frame_pointer = reinterpret_cast<uintptr_t>(mock.data()) + kMostPushed;
    if (unwind_to_top(state) == top - kWord) return offset;
  }
  return 0;
}

// Such a function reaches its stack arguments, if it has any, through a copy of %r10.
bool copies_r10(Code code) {
  for (; code.size() >= 3; code = code.subspan(1)) {
    if ((code[0] & 0xFE) == 0x4C && code[1] == 0x89 && (code[2] & 0x38) == 0x10) return true;
  }
  return false;
}

}  // namespace

std::optional<FrameLayout> find_layout(const CallerState& caller) {
  const Code code = code_of(caller);
  if (code.empty()) return std::nullopt;
  const uintptr_t top = unwind_to_top(caller);
  if (top <= caller.stack_pointer) return std::nullopt;

  CallerState lowered = caller;
  lowered.stack_pointer -= kWord;
  FrameLayout layout{Anchor::kFramePointer, kLinkageBytes, 0};
  if (unwind_to_top(lowered) == top - kWord) {
    layout = {Anchor::kStackPointer, top - caller.stack_pointer, 0};
  } else if (top != caller.frame_pointer + kLinkageBytes) {
    const size_t offset = find_saved_top(caller, top);
    if (offset == 0) return std::nullopt;
    const Code before_call =
        code.first(caller.resume_address - reinterpret_cast<uintptr_t>(code.data()));
    return FrameLayout{Anchor::kSavedInFrame, offset, copies_r10(before_call) ? 1U : 0U};
  }
  layout.addressed_argument_bytes = addressed_argument_bytes(code, caller, layout);
  return layout;
}

Frame::Frame(const CallerState& caller, const FrameLayout& layout)
    : caller_(caller), layout_(layout) {
  if (layout.anchor == Anchor::kStackPointer) {
    top_ = caller.stack_pointer + layout.offset;
    alignment_ = kCallAlignment;
  } else {
    top_ = layout.anchor == Anchor::kFramePointer ? caller.frame_pointer + layout.offset
                                                  : load(caller.frame_pointer - layout.offset);
    // Only a frame with a frame pointer can have been realigned, and it has grown by as much.
    alignment_ = std::max(kSmallestPageBytes, std::bit_floor(top_ - caller.stack_pointer));
  }
  align_for_lookalikes();
}

void Frame::cut_off(const CallerState& copy, uintptr_t top) const {
  const auto way_out = reinterpret_cast<uintptr_t>(gthread_fork_return);
  store(top - kWord, way_out);
  if (layout_.anchor != Anchor::kStackPointer) {
    // For profilers that follow frame pointers.
    store(copy.frame_pointer, 0);
    store(copy.frame_pointer + kWord, way_out);
  }
  if (layout_.anchor == Anchor::kSavedInFrame) {
    store(copy.frame_pointer - layout_.offset, top);
  }
}

}  // namespace gthread::arch

#endif

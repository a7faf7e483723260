// Finds and copies a frame that gcc or clang has laid out for x86-64.

#include <libunwind.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <span>

#include "gthread/arch/fork/fork.h"
#include "gthread/unwinder/unwinder.h"

extern "C" [[gnu::visibility("hidden")]] void gthread_fork_return();

namespace gthread::arch {
namespace {

static_assert(offsetof(CallerState, stack_pointer) == 8 &&
                  offsetof(CallerState, frame_pointer) == 16 && sizeof(CallerState) == 64,
              "x86_64_entry.S assumes this");

using unwinder::load;
using Anchor = FrameLayout::Anchor;
using Code = std::span<const uint8_t>;
using Word [[gnu::may_alias]] = uintptr_t;

constexpr size_t kWord = sizeof(Word);
constexpr size_t kCallAlignment = 16;
constexpr size_t kPage = 4096;
constexpr int kLargestIndexScale = 3;  // As a shift.

// The return address and the saved %rbp.
constexpr size_t kLinkageBytes = 2 * kWord;

// Frames hold a sanitizer's red zones.
[[gnu::no_sanitize_address]] void store(uintptr_t address, Word value) {
  *reinterpret_cast<Word*>(address) = value;
}

class CallerStack final : public unwinder::Stack {
 public:
  explicit CallerStack(const CallerState& state) : state_(state) {}

 private:
  bool read_register(unw_regnum_t number, uintptr_t& value) override {
    value = 0;
    if (number == UNW_X86_64_RIP) value = state_.resume_address - 1;
    if (number == UNW_X86_64_RSP) value = state_.stack_pointer;
    if (number == UNW_X86_64_RBP) value = state_.frame_pointer;
    return true;
  }

  const CallerState& state_;
};

// The frame's top according to the unwind information, or 0.
uintptr_t unwind_to_top(const CallerState& state) {
  CallerStack stack(state);
  unw_cursor_t cursor;
  unw_word_t top = 0;
  const bool found =
      stack.begin(cursor) && unw_step(&cursor) >= 0 && unw_get_reg(&cursor, UNW_REG_SP, &top) == 0;
  return found ? top : 0;
}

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
  unwinder::Stack::forget_code();
  // Asked first, because unw_step guesses where it has no information.
  unw_proc_info_t function{};
  if (unw_get_proc_info_by_ip(unwinder::local_space(), caller.resume_address - 1, &function,
                              nullptr) != 0) {
    return std::nullopt;
  }
  const Code code(reinterpret_cast<const uint8_t*>(function.start_ip),
                  function.end_ip - function.start_ip);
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
    const Code before_call = code.first(caller.resume_address - function.start_ip);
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
    return;
  }
  top_ = layout.anchor == Anchor::kFramePointer ? caller.frame_pointer + layout.offset
                                                : load(caller.frame_pointer - layout.offset);
  // Only a frame with a frame pointer can have been realigned, and it has grown by as much.
  alignment_ = std::max(kPage, std::bit_floor(top_ - caller.stack_pointer));
}

[[gnu::no_sanitize_address]] CallerState Frame::copy_below(const char* limit,
                                                           size_t argument_bytes) const {
  const uintptr_t top = top_;
  const uintptr_t shift = (reinterpret_cast<uintptr_t>(limit) - top) & -alignment_;
  // A compiler may bias a pointer to below its array, and nothing else lives just under the frame.
  const uintptr_t lowest = caller_.stack_pointer - kPage;
  const uintptr_t extent = top + layout_.addressed_argument_bytes - lowest;
  // gcc may keep the address of a variable-length array divided by the size of its elements.
  const int largest_scale = layout_.anchor == Anchor::kStackPointer ? 0 : kLargestIndexScale;
  const auto moved = [=, bottom = caller_.stack_pointer](Word word) {
    if (word - lowest < extent) return word + shift;
    for (int scale = 1; scale <= largest_scale; ++scale) {
      if (word - (bottom >> scale) < (top - bottom) >> scale) {
        return ((word << scale) + shift) >> scale;
      }
    }
    return word;
  };

  for (uintptr_t at = caller_.stack_pointer; at < top; at += kWord) {
    store(at + shift, moved(load(at)));
  }
  for (uintptr_t at = top; at < top + argument_bytes; at += kWord) store(at + shift, load(at));

  CallerState copy = caller_;
  copy.stack_pointer += shift;
  copy.frame_pointer = moved(copy.frame_pointer);
  for (uintptr_t& value : copy.other_preserved) value = moved(value);

  const auto way_out = reinterpret_cast<Word>(gthread_fork_return);
  store(top + shift - kWord, way_out);
  if (layout_.anchor != Anchor::kStackPointer) {
    // For profilers that follow frame pointers.
    store(copy.frame_pointer, 0);
    store(copy.frame_pointer + kWord, way_out);
  }
  if (layout_.anchor == Anchor::kSavedInFrame) {
    store(copy.frame_pointer - layout_.offset, top + shift);
  }
  return copy;
}

}  // namespace gthread::arch

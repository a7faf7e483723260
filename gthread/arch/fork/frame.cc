#include <algorithm>

#include "gthread/arch/fork/caller_stack.h"
#include "gthread/arch/fork/fork.h"

namespace gthread::arch {

using unwinder::load;

bool Frame::looks_like_own_address(uintptr_t word) const {
  // A compiler may bias a pointer to below its array, and nothing else lives just under the frame.
  const uintptr_t lowest = caller_.stack_pointer - kSmallestPageBytes;
  return word - lowest < top_ + layout_.addressed_argument_bytes - lowest;
}

// A char or short that lies over the low end of a stale address often makes such a word. It keeps
// its value if the word moves by a multiple of 64 KiB. Other frames are spared that, since their
// copies would all compete for the same lines of the cache.
[[gnu::no_sanitize_address]] void Frame::align_for_lookalikes() {
  for (uintptr_t at = caller_.stack_pointer; at < top_; at += kWord) {
    if (!looks_like_own_address(load(at))) continue;
    alignment_ = std::max<size_t>(alignment_, 64 << 10);
    return;
  }
}

[[gnu::no_sanitize_address]] CallerState Frame::copy_below(const char* limit,
                                                           size_t argument_bytes) const {
  constexpr int kLargestIndexScale = 3;  // As a shift.
  const uintptr_t top = top_;
  const uintptr_t shift = (reinterpret_cast<uintptr_t>(limit) - top) & -alignment_;
  // gcc may keep the address of a variable-length array divided by the size of its elements.
  const int largest_scale =
      layout_.anchor == FrameLayout::Anchor::kStackPointer ? 0 : kLargestIndexScale;
  const auto moved = [=, this, bottom = caller_.stack_pointer](uintptr_t word) {
    if (looks_like_own_address(word)) return word + shift;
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
  cut_off(copy, top + shift);
  return copy;
}

}  // namespace gthread::arch

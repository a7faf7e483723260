// Copies a running function's frame to another stack, and resumes it there.
//
//                +------------------+
//                | stack arguments  |  copied as they are
//     top    ->  +------------------+  the canonical frame address
//                | return address   |  in the copy, leads to gthread_fork_child_returned
//                | saved registers, |  copied, and every word that points
//                | locals           |  into the frame moves with it
//     bottom ->  +------------------+
//
// What lies above `top` may as well be the locals of the next function up, and pointers to those
// must stay as they are. So a pointer moves only if the function's code shows it to be an
// argument's.

#ifndef GTHREAD_ARCH_FORK_FORK_H_
#define GTHREAD_ARCH_FORK_FORK_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>

#include "gthread/arch/arch.h"

namespace gthread::arch {

// A function as it will be when the call that it is making returns.
struct CallerState {
  uintptr_t resume_address;
  uintptr_t stack_pointer;
  uintptr_t frame_pointer;
  std::array<uintptr_t, (sizeof(Context) / sizeof(uintptr_t)) - 2> other_preserved;
};

// What holds for every call from one place. Slow to find, so keep it.
struct FrameLayout {
  enum class Anchor : uint8_t {
    kStackPointer,  // The top is `offset` above it.
    kFramePointer,  // The same.
    kSavedInFrame,  // The top is in the word `offset` below the frame pointer.
  };

  Anchor anchor;
  size_t offset;
  size_t addressed_argument_bytes;  // Up to the last stack argument whose address is taken.

  // Where the calling convention does not fix them: how far below the top these are saved, or 0.
  size_t return_address_depth = 0;
  size_t frame_pointer_depth = 0;
  char signing_key = 0;  // Of the return address: 'A', 'B' or none.
};

// Nothing if the function has no unwind information, or a frame of an unknown kind.
std::optional<FrameLayout> find_layout(const CallerState& caller);

class Frame {
 public:
  Frame(const CallerState& caller, const FrameLayout& layout);

  [[nodiscard]] uintptr_t top() const { return top_; }

  // What a copy takes of a stack besides its arguments, and the most that it leaves unused above.
  [[nodiscard]] size_t bytes() const { return top_ - caller_.stack_pointer; }
  [[nodiscard]] size_t alignment() const { return alignment_; }

  // Makes a copy whose top is at or below `limit`, with `argument_bytes` above that.
  CallerState copy_below(const char* limit, size_t argument_bytes) const;

 private:
  [[nodiscard]] bool looks_like_own_address(uintptr_t word) const;

  // The last step of the constructor.
  void align_for_lookalikes();

  // Makes a copy return to gthread_fork_return, and ends the chain of frame pointers there.
  void cut_off(const CallerState& copy, uintptr_t top) const;

  const CallerState& caller_;
  FrameLayout layout_;
  uintptr_t top_;
  size_t alignment_;
};

}  // namespace gthread::arch

extern "C" {

// Takes the address of a copy's CallerState, and returns 0 to it. It has a thread procedure's type,
// and must be called with the stack pointer below the copy.
[[gnu::visibility("hidden")]] void gthread_fork_resume(intptr_t state, intptr_t, intptr_t);

// The library that takes these sources defines the next two. The first does the work of
// LWP_Fork_Caller, and the second must not return.
[[gnu::visibility("hidden")]] void* gthread_fork_requested(
    long extra_stack, long argument_bytes, const gthread::arch::CallerState* caller);
[[gnu::visibility("hidden")]] void gthread_fork_child_returned();
}

#endif  // GTHREAD_ARCH_FORK_FORK_H_

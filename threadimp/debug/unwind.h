// Finding the frames of a stack, wherever it is. A frame is an address inside the instruction that
// it is executing: for all but an interrupted one, its return address less one.

#ifndef THREADIMP_DEBUG_UNWIND_H_
#define THREADIMP_DEBUG_UNWIND_H_

#include <ucontext.h>

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "gthread/unwinder/unwinder.h"
#include "threadimp/scheduler/thread.h"

namespace threadimp::debug {

// How many frames a report shows.
constexpr size_t kReportedFrames = 128;

using Frames = std::span<uintptr_t>;

// Each fills `room` from the innermost frame, and returns the part that it has filled.

// The caller's stack, from the frame that `return_address` returns to.
Frames unwind_caller(const void* return_address, Frames room);

// Async-signal-safe, once the package has started.
Frames unwind_interrupted(const ucontext_t& context, Frames room);

// Another kernel thread's stack, of whose registers only these two are known. If it moves on
// meanwhile the result is wrong, but no harm is done.
Frames unwind_blocked(uintptr_t instruction, uintptr_t stack_pointer, Frames room);

// Copies memory that another kernel thread may be changing or unmapping. False if it is not there.
bool read_foreign(const void* from, void* to, size_t size);

// The registers and frames of a thread that is not running, in place or copied out.
class ParkedStack final : public gthread::unwinder::Stack {
 public:
  // A word of the frames, by its offset; or of the control block, by the complement of its offset.
  using Place = ptrdiff_t;

  explicit ParkedStack(const ThreadImp* thread);

  // Adds to `consulted`, if there is one, the places that the result depends on, in order. That
  // list is complete if bytes() is known and it has not reached its capacity.
  Frames unwind(Frames room, std::vector<Place>* consulted = nullptr);

  // The size of the frames; unknown for the master, and for a thread that has left its own stack.
  static constexpr size_t kUnknownBytes = SIZE_MAX;
  [[nodiscard]] size_t bytes() const { return bytes_; }

  // The word at a place, in a form that does not depend on where the stack is.
  uintptr_t fingerprint(Place place);

 private:
  bool read_register(unw_regnum_t number, uintptr_t& value) override;
  bool read_memory(uintptr_t address, uintptr_t& value) override;
  bool read_place(Place place, uintptr_t& value);

  const ThreadImp* thread_;
  uintptr_t start_;  // Where the frames belong,
  uintptr_t image_;  // and where they are.
  size_t bytes_;
  std::vector<Place>* consulted_ = nullptr;
};

}  // namespace threadimp::debug

#endif  // THREADIMP_DEBUG_UNWIND_H_

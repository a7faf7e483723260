// The Undertaker's work: it takes in threads that have ended and recycles what they held. A thread
// cannot do that for itself, as it still stands on its stack. The package runs this work in a
// background thread.

#ifndef UNDERTAKER_UNDERTAKER_H_
#define UNDERTAKER_UNDERTAKER_H_

#include <gthread.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "gthread/internal/control_block.h"
#include "gthread/internal/fault.h"
#include "gthread/tools/watch.h"
#include "gthread/unchecked.h"
#include "undertaker/block_pool.h"
#include "undertaker/reserve.h"
#include "undertaker/stack_pool.h"

namespace undertaker {

class Undertaker {
 public:
  // Throws std::bad_alloc.
  explicit Undertaker(Placement placement)
      : reserve_(placement), blocks_(placement), stacks_(placement) {}

  // ---- Supplying threads ----

  BlockPool& blocks() { return blocks_; }
  StackPool& stacks() { return stacks_; }
  [[nodiscard]] const Reserve& reserve() const { return reserve_; }

  // Repeats `attempt`, which is false for lack of memory, while the pools have any to spare.
  bool with_spare_memory(auto attempt) {
    while (!attempt()) [[unlikely]] {
      if (!blocks_.give_back_spare() && !stacks_.give_back_spare()) return false;
    }
    return true;
  }

  // Here and below, `swapped` counts the living swapped threads. False if out of memory.
  bool reserve_for(size_t swapped) {
    return reserve_.covers(swapped) ||
           with_spare_memory([&] { return reserve_.cover(swapped, areas_among(swapped)); });
  }

  // Replaces a swap area, whose contents are stale, by one that fits the thread's frames. Faults if
  // they need more room and there is none.
  void fit_swap_area(GThread_CB cb);

  // The same ahead of time, for the running thread, while a failure can still be reported.
  bool prepare_swap_area(GThread_CB cb, size_t frame_bytes, size_t swapped);

  // ---- Disposing of them ----

  // Links an ended thread by its LinkNext. True once enough have gathered to be worth a switch to
  // the Undertaker.
  bool add_dead(GThread_CB cb) {
    cb->LinkNext = dead_;
    dead_ = cb;
    // Stacks are large, so fewer of them are left lying about.
    backlog_ += GTHREAD_STATIC(cb) ? 8 : 1;
    return backlog_ >= 64;
  }

  [[nodiscard]] bool has_work() const { return dead_ != nullptr; }

  // Takes each dead thread out of the primitives' ring of all threads, recycles its stack or swap
  // area, and passes its control block on.
  void bury_all(size_t unburied_threads, auto release_control_block) {
    most_threads_ = std::max(most_threads_, unburied_threads);
    if (gthread::tools::is_watching()) [[unlikely]] {
      wipe_dead();
    }
    for (GThread_CB cb = dead_; cb != nullptr;) {
      GThread_CB next = cb->LinkNext;
      bury(cb);
      release_control_block(cb);
      cb = next;
    }
    dead_ = nullptr;
    backlog_ = 0;
  }

  // For when no thread is ready: gives what a burst has left behind back to the system. `main` is
  // the head of the ring of all threads, whose swap areas this may move.
  void trim(GThread_CB main, size_t living, size_t swapped) {
    if (blocks_.is_fragmented() || reserve_.is_large() || most_threads_ >= kManyThreads) {
      trim_after_burst(main, living, swapped);
    }
    blocks_.trim();
    stacks_.trim();
  }

 private:
  static constexpr size_t kManyThreads = 8192;

  // Dead threads have areas too.
  [[nodiscard]] size_t areas_among(size_t swapped) const { return std::min(areas_, swapped); }

  // `draw` takes a piece of the reserve, or returns false.
  bool grow_swap_area(GThread_CB cb, size_t capacity, auto draw);
  void replace_swap_area(GThread_CB cb, char* area, size_t capacity);
  void trim_after_burst(GThread_CB main, size_t living, size_t swapped);
  void move_swap_areas(GThread_CB main);

  // A pointer left in recycled storage would hide a leak from the tools that look for them.
  void wipe_dead();

  void bury(GThread_CB cb) {
    if (const int16 error = gthread::unchecked::terminate(cb); error != GT_OK) [[unlikely]] {
      gthread::internal::fault("Undertaker", "the control block at %p%s is corrupt",
                               static_cast<void*>(cb), error == GT_BAD_CB ? "" : " or a neighbour");
    }
    const auto bytes = static_cast<size_t>(cb->StackSize);
    if (bytes == 0) [[likely]] {
      return;  // Its frames were never copied out, so it has no swap area.
    }
    if (GTHREAD_STATIC(cb)) {
      stacks_.release({gthread::internal::static_base(cb), bytes});
    } else {
      blocks_.release(cb->SwapArea, bytes);
      --areas_;
    }
  }

  GThread_CB dead_ = nullptr;
  uint32_t backlog_ = 0;
  size_t areas_ = 0;
  size_t most_threads_ = 0;  // Since the heap was last trimmed.
  Reserve reserve_;
  BlockPool blocks_;
  StackPool stacks_;
};

}  // namespace undertaker

#endif  // UNDERTAKER_UNDERTAKER_H_

// Lanes: shared stacks for swapped threads, in place of the master stack.
//
// A thread's frames hold their own addresses, so it keeps the lane that it first runs on. They stay
// in place until another thread of that lane runs.

#ifndef THREADIMP_SCHEDULER_LANES_H_
#define THREADIMP_SCHEDULER_LANES_H_

#include <gthread.h>

#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "gthread/internal/control_block.h"
#include "gthread/memory/pages.h"
#include "threadimp/scheduler/clock.h"
#include "threadimp/scheduler/thread.h"

namespace threadimp::internal {

struct Lane {
  GThread_Swapper swapper{};
  char* low = nullptr;  // Directly above its guard.
  char* origin = nullptr;
  Lane* next_vacant = nullptr;
  uint64_t threads = 0;
  bool is_busy = false;  // A thread has resumed here since a newcomer last looked.
};

// From 1, or 0 for a thread that has none. It stands where a static stack's guard would.
constexpr uint32_t kLaneUnit = gthread::internal::kGuardUnit;
inline size_t lane_number(const ThreadImp* thread) {
  return thread->cb.GThread_Private.Reserved / kLaneUnit;
}

// As many bytes as swapped threads have below `origin` on the master stack, up to `most`.
size_t room_below(const char* origin, size_t most);

class Lanes {
 public:
  Lanes() = default;
  Lanes(const Lanes&) = delete;
  Lanes& operator=(const Lanes&) = delete;
  ~Lanes();

  // Each lane resizes swap areas as the master stack does. False if out of memory.
  bool map(size_t count, const GThread_CB_Template& main, const GThread_Swapper& master_stack,
           gthread::internal::Placement placement);

  [[nodiscard]] std::span<const Lane> all() const { return lanes_; }
  [[nodiscard]] size_t stack_bytes() const { return stack_bytes_; }

  // Whether new threads get one. It must not change while a swapped thread lives.
  [[nodiscard]] bool are_open() const { return are_open_; }
  void set_open(bool open) { are_open_ = open && !lanes_.empty(); }

  // Null if it has none.
  Lane* of(const ThreadImp* thread) {
    return lane_number(thread) == 0 ? nullptr : &lanes_[lane_number(thread) - 1];
  }
  [[nodiscard]] const Lane* of(const ThreadImp* thread) const {
    return lane_number(thread) == 0 ? nullptr : &lanes_[lane_number(thread) - 1];
  }

  // For a swapped thread that is about to run for the first time, and for one that has ended.
  Lane& bind(ThreadImp* thread);
  void unbind(Lane& lane, const ThreadImp* thread);

  // For when no thread is ready: gives back the pages that deep calls have left. Returns the time
  // on the monotonic clock at which it wants to be called again.
  sched::Deadline trim(const ThreadImp* running) {
    return lanes_.empty() ? sched::kForever : trim_if_due(running);
  }

 private:
  Lane& choose();
  sched::Deadline trim_if_due(const ThreadImp* running);
  void discard_unused_pages(const Lane& lane, const ThreadImp* running) const;

  bool are_open_ = false;
  std::vector<Lane> lanes_;
  Lane* vacant_ = nullptr;  // Those that have no thread, the last one used first.
  size_t hand_ = 0;         // Where the search for one to share begins.
  size_t stack_bytes_ = 0;

  sched::Deadline next_look_ = 0;
  sched::Deadline next_trim_ = 0;
  int64_t faults_at_trim_ = 0;
  bool may_have_grown_ = false;
};

inline void Lanes::unbind(Lane& lane, const ThreadImp* thread) {
  if (lane.swapper.Occupant == &thread->cb) {
    lane.swapper.Occupant = nullptr;
    lane.is_busy = false;
  }
  // The next thread takes its place. Otherwise brief threads that come at a steady rate between
  // lasting ones would crowd those onto a few lanes.
  if (--lane.threads == 0) {
    lane.next_vacant = std::exchange(vacant_, &lane);
  } else {
    hand_ = &lane - lanes_.data();
  }
}

}  // namespace threadimp::internal

#endif  // THREADIMP_SCHEDULER_LANES_H_

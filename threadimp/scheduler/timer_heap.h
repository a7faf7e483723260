#ifndef THREADIMP_SCHEDULER_TIMER_HEAP_H_
#define THREADIMP_SCHEDULER_TIMER_HEAP_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "threadimp/scheduler/clock.h"
#include "threadimp/scheduler/thread.h"

namespace threadimp::internal {

// The deadlines of all waits, earliest first and equals in the order they were added. It is a heap
// of four children to a node, and holds the keys itself, so that sifting reads no thread's record.
//
// Adding and removing only take note, and the heap is put in order when it is next consulted. A
// timer that has come and gone by then costs it nothing. The rest are dealt with together, so their
// misses in the cache overlap, and each new timer can take the place of a removed one.
class TimerHeap {
 public:
  using Deadline = sched::Deadline;

  TimerHeap() = default;
  TimerHeap(const TimerHeap&) = delete;
  TimerHeap& operator=(const TimerHeap&) = delete;
  ~TimerHeap() { move_to_room_for(0); }

  [[nodiscard]] bool empty() const { return size_ == gap_count_; }

  // This starts the timeouts that have been added.
  Deadline earliest() {
    if (sorted_ < size_ || gap_count_ > 0) settle();
    return size_ == 0 ? sched::kForever : entries_[0].expiry.deadline_from(0);
  }

  [[nodiscard]] Deadline deadline_of(const ThreadImp* waiter) const {
    if (waiter->timer_slot == 0) return sched::kForever;
    return entries_[waiter->timer_slot - 1].expiry.deadline_from(sched::now());
  }

  // False if out of memory.
  bool add(ThreadImp* waiter, sched::Expiry expiry);
  void remove(ThreadImp* waiter);

  // The same, where that takes only a few stores. Otherwise they do nothing, and return false.
  [[gnu::always_inline]] bool try_add(ThreadImp* waiter, sched::Expiry expiry) {
    if (size_ == entries_.size()) return false;
    entries_[size_] = {expiry, added_++, &waiter->timer_slot};
    waiter->timer_slot = ++size_;
    return true;
  }

  [[gnu::always_inline]] bool try_remove(ThreadImp* waiter) {
    const size_t slot = waiter->timer_slot;
    if (slot <= sorted_) return false;
    if (slot != size_) put(slot - 1, entries_[size_ - 1]);
    --size_;
    waiter->timer_slot = 0;
    return true;
  }

  // Moves the waiters whose deadlines have come to `due`, with ETIMEDOUT unless they are there
  // already.
  void collect(Deadline now, WaitQueue& due);

  // Gives back the room that a burst has left.
  void trim();

 private:
  struct Entry {
    sched::Expiry expiry;
    uint64_t order;
    uint32_t* slot;  // Kept at its index plus 1: a waiter's timer_slot, or one of gaps_.

    bool operator<(const Entry& other) const {
      return expiry != other.expiry ? expiry < other.expiry : order < other.order;
    }
  };

  // False if out of memory. Room for none is no allocation.
  bool move_to_room_for(size_t count);

  void put(size_t index, const Entry& entry) {
    entries_[index] = entry;
    *entry.slot = index + 1;
  }

  void settle();
  void fill_with_last(size_t hole);
  size_t raise_hole(size_t index, const Entry& entry);
  size_t lower_hole(size_t index, const Entry& entry);

  std::span<Entry> entries_;
  size_t size_ = 0;
  size_t sorted_ = 0;  // The heap itself. Newer entries follow it, up to size_, in no order.
  uint64_t added_ = 0;
  size_t gap_count_ = 0;
  std::array<uint32_t, 64> gaps_{};  // The slots of the heap's entries that have been removed.
};

}  // namespace threadimp::internal

#endif  // THREADIMP_SCHEDULER_TIMER_HEAP_H_

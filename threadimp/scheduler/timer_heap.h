#ifndef THREADIMP_SCHEDULER_TIMER_HEAP_H_
#define THREADIMP_SCHEDULER_TIMER_HEAP_H_

#include <cstddef>
#include <cstdint>
#include <vector>

#include "threadimp/scheduler/clock.h"
#include "threadimp/scheduler/thread.h"

namespace threadimp::internal {

// The deadlines of all waits, earliest first and equals in the order they were added. It is a heap
// of four children to a node, and holds the keys itself, so that sifting reads no thread's record.
class TimerHeap {
 public:
  using Deadline = sched::Deadline;

  [[nodiscard]] bool empty() const { return entries_.empty(); }
  [[nodiscard]] Deadline earliest() const {
    return empty() ? sched::kForever : entries_[0].deadline;
  }

  [[nodiscard]] Deadline deadline_of(const ThreadImp* waiter) const {
    return waiter->timer_slot == 0 ? sched::kForever : entries_[waiter->timer_slot - 1].deadline;
  }

  // False if out of memory.
  bool add(ThreadImp* waiter, Deadline deadline);
  void remove(ThreadImp* waiter);

  // Moves the waiters whose deadlines have come to `due`, with ETIMEDOUT unless they are there
  // already.
  void collect(Deadline now, WaitQueue& due);

  // Gives back the room that a burst has left.
  void trim();

 private:
  struct Entry {
    Deadline deadline;
    uint64_t order;
    ThreadImp* waiter;

    bool operator<(const Entry& other) const {
      return deadline != other.deadline ? deadline < other.deadline : order < other.order;
    }
  };

  // A large array is a mapping of its own. Once malloc has freed a large block, it keeps twice
  // that much of the whole program's freed memory from then on.
  template <typename T>
  struct Allocator {
    using value_type = T;

    T* allocate(size_t count) { return static_cast<T*>(allocate_bytes(count * sizeof(T))); }
    void deallocate(T* array, size_t count) { free_bytes(array, count * sizeof(T)); }
    bool operator==(const Allocator&) const = default;
  };

  static void* allocate_bytes(size_t bytes);
  static void free_bytes(void* array, size_t bytes);

  void put(size_t index, const Entry& entry);
  size_t raise_hole(size_t index, const Entry& entry);
  size_t lower_hole(size_t index, const Entry& entry);

  std::vector<Entry, Allocator<Entry>> entries_;
  uint64_t added_ = 0;
};

}  // namespace threadimp::internal

#endif  // THREADIMP_SCHEDULER_TIMER_HEAP_H_

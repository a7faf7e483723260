#ifndef THREADIMP_SCHEDULER_READY_QUEUE_H_
#define THREADIMP_SCHEDULER_READY_QUEUE_H_

#include <array>
#include <bit>
#include <cstdint>

#include "threadimp/scheduler/thread.h"

namespace threadimp::internal {

constexpr uint8_t level_of(int priority) { return priority - THREAD_PRIORITY_MIN; }
constexpr int priority_of(uint8_t level) { return level + THREAD_PRIORITY_MIN; }

constexpr bool is_priority(int priority) {
  return priority >= THREAD_PRIORITY_MIN && priority <= THREAD_PRIORITY_MAX;
}

// Above every client, so that what runs here neither waits for their turns nor disturbs them.
constexpr uint8_t kUrgentLevel = level_of(THREAD_PRIORITY_MAX) + 1;

// A ring of threads for each priority. The running thread stays at the head of its ring, so a yield
// only moves the head on, and writes to no other thread.
class ReadyQueue {
 public:
  [[nodiscard]] bool empty() const { return occupied_ == 0; }

  [[nodiscard]] bool holds_other_than(const ThreadImp* running) const {
    return !std::has_single_bit(occupied_) || next_in_ring(running) != running;
  }

  [[nodiscard]] ThreadImp* first_of(uint8_t level) const { return rings_[level].head; }

  // Null if the queue is empty.
  [[nodiscard]] ThreadImp* best() const { return first_of(std::bit_width(occupied_ | 1) - 1); }

  void push_back(ThreadImp* thread) {
    WaitQueue& ring = rings_[thread->level];
    if (ring.empty()) [[unlikely]] {
      occupied_ |= 1U << thread->level;
      ring.push_back(thread);
    } else {
      link_before(thread, ring.head);
    }
  }

  // The same, for a thread that is likely to be the only one after the running one. Then the
  // stores need not wait for a load, which shortens a chain of hand-offs by a third.
  void hand_over_to(ThreadImp* thread, ThreadImp* running) {
    if (next_in_ring(running) != running || first_of(thread->level) != running) [[unlikely]] {
      return push_back(thread);
    }
    thread->cb.LinkNext = thread->cb.LinkPrev = &running->cb;
    running->cb.LinkNext = running->cb.LinkPrev = &thread->cb;
  }

  void push_front(ThreadImp* thread) {
    push_back(thread);
    rings_[thread->level].head = thread;
  }

  void remove(ThreadImp* thread) {
    WaitQueue& ring = rings_[thread->level];
    ring.remove(thread);
    if (ring.empty()) occupied_ &= ~(1U << thread->level);
  }

  // Sends the running thread to the back, and returns the best.
  ThreadImp* turn(ThreadImp* running) {
    ThreadImp* next = next_in_ring(running);
    rings_[running->level].head = next;
    return best_given(next, running->level);
  }

  // Takes the running thread out, and returns the best that is left.
  ThreadImp* leave(ThreadImp* running) {
    ThreadImp* next = next_in_ring(running);
    const uint8_t level = running->level;
    if (next == running) [[unlikely]] {
      rings_[level].head = nullptr;
      occupied_ &= ~(1U << level);
      return best();
    }
    unlink(running);
    rings_[level].head = next;
    return best_given(next, level);
  }

 private:
  // A branch here is faster than waiting for the head that was just stored.
  ThreadImp* best_given(ThreadImp* head, uint8_t level) const {
    if ((occupied_ >> level) > 1) [[unlikely]] {
      return best();
    }
    return head;
  }

  uint32_t occupied_ = 0;  // A bit for each ring that has a thread.
  std::array<WaitQueue, kUrgentLevel + 1> rings_{};
};

}  // namespace threadimp::internal

#endif  // THREADIMP_SCHEDULER_READY_QUEUE_H_

// Counting semaphores whose storage is the client's, who may overwrite the count, and may free the
// semaphore whenever no call on it is running.
//
// So a waiter that is killed must not touch its semaphore, and the wait queue cannot be there. It
// is in a Line, which the semaphore borrows from here while it has a living waiter. The semaphore
// only numbers its waiters: a ticket that nobody in the line holds belonged to a dead one, which
// still uses up one signal.

#ifndef THREADIMP_PERSONALITY_COMMON_SEMAPHORES_H_
#define THREADIMP_PERSONALITY_COMMON_SEMAPHORES_H_

#include <climits>
#include <cstdint>
#include <deque>
#include <map>
#include <utility>

#include "threadimp/personality/common/package.h"

namespace threadimp::personality {

class Semaphores {
  struct Line;

 public:
  // A semaphore's part, beside its count. It starts zeroed, and may overlay a C array.
  struct [[gnu::may_alias]] Tickets {
    [[nodiscard]] bool empty() const { return served == issued; }

    Line* line;
    uint64_t series;  // New whenever a waiter finds no ticket outstanding.
    uint64_t served;
    uint64_t issued;
  };

  // True if the caller must go on to wait. `count` is null if the semaphore is.
  static bool count_down(const char* call, int* count) {
    if (count == nullptr) fault(call, "the semaphore is null");
    if (*count == INT_MIN) fault(call, "the semaphore's count overflows");
    return --*count < 0;
  }

  // True if the caller must go on to release a waiter.
  static bool count_up(const char* call, int* count) {
    if (count == nullptr) fault(call, "the semaphore is null");
    if (*count == INT_MAX) fault(call, "the semaphore's count overflows");
    return ++*count <= 0;
  }

  // Lets so many threads wait at once with no need for memory. Throws if there is none.
  void reserve(size_t threads) {
    while (line_count_ < threads) [[unlikely]]
      add_line();
  }

  // Waits, uninterruptibly, behind the earlier waiters.
  void wait(const char* call, Tickets& tickets);

  // Readies the oldest waiter and returns its priority, even if it is dead; or returns kNobody.
  int release(Tickets& tickets);

  // The oldest living waiter, or null.
  static ThreadImp* first_alive(const Tickets& tickets);

  // sched::kill, for a thread that may be waiting here.
  void kill(ThreadImp* thread);

 private:
  // A semaphore can be freed unseen, so only so many dead waiters' priorities are remembered.
  static constexpr size_t kDeadRemembered = 4096;

  struct Line {
    WaitQueue waiters;
    uint64_t series = 0;  // 0 while it is spare.
    Line* next_spare = nullptr;
  };

  void add_line();
  void lend_line(const char* call, Tickets& tickets);
  void take_back_if_empty(Line& line);
  int priority_of_dead(uint64_t series, uint64_t ticket);

  uint64_t last_series_ = 0;
  size_t line_count_ = 0;
  Line* spare_ = nullptr;
  std::deque<Line> lines_;  // Never shrinks, since a semaphore may still point at a spare one.
  std::map<std::pair<uint64_t, uint64_t>, int> dead_;  // By series and ticket.
};

}  // namespace threadimp::personality

#endif  // THREADIMP_PERSONALITY_COMMON_SEMAPHORES_H_

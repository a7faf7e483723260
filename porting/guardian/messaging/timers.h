// The timers of SIGNALTIMEOUT. One that has expired stays here until its message is read, so it
// can still be cancelled, and it outlasts a close of $RECEIVE.

#ifndef PORTING_GUARDIAN_MESSAGING_TIMERS_H_
#define PORTING_GUARDIAN_MESSAGING_TIMERS_H_

#include <bit>
#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "porting/guardian/messaging/events.h"

namespace guardian {

class Timers {
 public:
  struct Timer {
    short tag;
    short param1;
    std::int32_t param2;
  };

  // The new timer's tag, if there is a free one.
  std::optional<short> set(Time expiry, short param1, std::int32_t param2) {
    const bool reuses =
        slots_.size() - by_expiry_.size() > kRestingTags || slots_.size() == INT16_MAX;
    if (reuses && first_free_ == 0) return std::nullopt;
    if (!reuses) slots_.reserve(std::bit_ceil(slots_.size() + 1));
    const short tag = reuses ? first_free_ : static_cast<short>(slots_.size() + 1);
    const auto timer = by_expiry_.emplace(expiry, Timer{tag, param1, param2});
    if (reuses) {
      first_free_ = slots_[tag - 1].next_free;
      slots_[tag - 1].timer = timer;
    } else {
      slots_.push_back({timer});
    }
    return tag;
  }

  bool cancel(short tag) {
    if (tag < 1 || tag > std::ssize(slots_)) return false;
    const auto timer = slots_[tag - 1].timer;
    if (!timer) return false;
    by_expiry_.erase(*timer);
    release(tag);
    return true;
  }

  void cancel_all() {
    while (!by_expiry_.empty()) cancel(first().tag);
  }

  [[nodiscard]] Time first_expiry() const {
    return by_expiry_.empty() ? kNever : by_expiry_.begin()->first;
  }

  [[nodiscard]] const Timer& first() const { return by_expiry_.begin()->second; }

 private:
  using ByExpiry = std::multimap<Time, Timer>;

  // Free tags queue up, so that cancelling a spent one seldom hits a new timer.
  static constexpr std::size_t kRestingTags = 4096;

  struct Slot {
    std::optional<ByExpiry::iterator> timer;
    short next_free = 0;
  };

  void release(short tag) {
    slots_[tag - 1] = {};
    (first_free_ == 0 ? first_free_ : slots_[last_free_ - 1].next_free) = tag;
    last_free_ = tag;
  }

  ByExpiry by_expiry_;
  std::vector<Slot> slots_;  // By tag, from 1.
  short first_free_ = 0;
  short last_free_ = 0;
};

}  // namespace guardian

#endif  // PORTING_GUARDIAN_MESSAGING_TIMERS_H_

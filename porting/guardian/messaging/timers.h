// The timers of SIGNALTIMEOUT. One that has expired stays here until its message is read, so it
// can still be cancelled, and it outlasts a close of $RECEIVE.

#ifndef PORTING_GUARDIAN_MESSAGING_TIMERS_H_
#define PORTING_GUARDIAN_MESSAGING_TIMERS_H_

#include <cstdint>
#include <map>
#include <optional>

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
    if (by_tag_.size() == INT16_MAX) return std::nullopt;
    // Tags go round, so that cancelling a spent one seldom hits a new timer.
    do {
      latest_tag_ = static_cast<short>((latest_tag_ % INT16_MAX) + 1);
    } while (by_tag_.contains(latest_tag_));
    by_tag_[latest_tag_] = by_expiry_.emplace(expiry, Timer{latest_tag_, param1, param2});
    return latest_tag_;
  }

  bool cancel(short tag) {
    const auto found = by_tag_.find(tag);
    if (found == by_tag_.end()) return false;
    by_expiry_.erase(found->second);
    by_tag_.erase(found);
    return true;
  }

  void cancel_all() {
    by_tag_.clear();
    by_expiry_.clear();
  }

  [[nodiscard]] Time first_expiry() const {
    return by_expiry_.empty() ? kNever : by_expiry_.begin()->first;
  }

  Timer take_first() {
    const Timer timer = by_expiry_.begin()->second;
    cancel(timer.tag);
    return timer;
  }

 private:
  std::multimap<Time, Timer> by_expiry_;
  std::map<short, decltype(by_expiry_)::iterator> by_tag_;
  short latest_tag_ = 0;
};

}  // namespace guardian

#endif  // PORTING_GUARDIAN_MESSAGING_TIMERS_H_

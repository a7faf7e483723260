#ifndef UNDERTAKER_RETENTION_H_
#define UNDERTAKER_RETENTION_H_

#include <algorithm>
#include <cstddef>

namespace undertaker {

// Decides how much idle storage a pool keeps when the scheduler goes idle. Work that repeats
// keeps its storage, even if it needs somewhat more than last time. A burst, which overflowed the
// pool or came only once, does not.
class Retention {
 public:
  explicit Retention(size_t always_kept) : always_kept_(always_kept) {}

  void note_overflow() { overflowed_ = true; }

  size_t to_keep(size_t idle) {
    if (overflowed_) idle = 0;
    const size_t repeated = std::min(idle, 2 * idle_last_time_);
    idle_last_time_ = idle;
    overflowed_ = false;
    return std::max(repeated, always_kept_);
  }

 private:
  size_t always_kept_;
  size_t idle_last_time_ = 0;
  bool overflowed_ = false;
};

}  // namespace undertaker

#endif  // UNDERTAKER_RETENTION_H_

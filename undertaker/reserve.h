#ifndef UNDERTAKER_RESERVE_H_
#define UNDERTAKER_RESERVE_H_

#include <cstddef>

#include "gthread/memory/pages.h"

namespace undertaker {

// A thread gets its swap area in a switch, where there is no way to report a failure. So address
// space is set aside for that, and never touched: when memory runs short it is creating a thread
// that fails, and the threads that already exist draw on the reserve.
class Reserve {
 public:
  // What is set aside for the first wait of each thread.
  static constexpr size_t kShallowBytes = 768;

  explicit Reserve(gthread::internal::Placement placement) : placement_(placement) {}
  Reserve(const Reserve&) = delete;
  Reserve& operator=(const Reserve&) = delete;
  ~Reserve() { resize(0); }

  // `threads` counts the living swapped threads, and `areas` those of them that have a swap area.

  [[nodiscard]] bool covers(size_t threads) const { return threads <= threads_; }

  // False if out of memory.
  bool cover(size_t threads, size_t areas);

  [[nodiscard]] bool is_large() const { return bytes_ > 3 * kBaseBytes; }
  void shrink_to(size_t threads, size_t areas);

  // Gives a piece back to the system, for the caller to map. False if there is none to give. A wait
  // that is deep and may fail gets only what shallow waits, and those that cannot fail, can spare.
  bool draw();
  bool draw_for_deep_wait(size_t threads, size_t areas) {
    return bytes_ > bytes_for(threads, areas) - (kBaseBytes / 2) && draw();
  }

  // From the first draw until it is covered again.
  [[nodiscard]] bool is_depleted() const { return depleted_; }

 private:
  static constexpr size_t kThreadsPerStep = 2048;
  static constexpr size_t kBaseBytes = 4 << 20;
  static constexpr size_t kGrowthBytes = 192;  // For a thread that has an area.

  static size_t bytes_for(size_t threads, size_t areas) {
    return kBaseBytes + (areas * kGrowthBytes) + ((threads - areas) * kShallowBytes);
  }
  bool resize(size_t bytes);

  size_t threads_ = 0;
  size_t bytes_ = 0;
  char* start_ = nullptr;
  gthread::internal::Placement placement_;
  bool depleted_ = false;
};

}  // namespace undertaker

#endif  // UNDERTAKER_RESERVE_H_

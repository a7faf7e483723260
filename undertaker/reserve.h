#ifndef UNDERTAKER_RESERVE_H_
#define UNDERTAKER_RESERVE_H_

#include <cstddef>

namespace undertaker {

// A thread gets its swap area only when it first waits, where there is no way to report a failure.
// So address space is set aside for that, and never touched: when memory runs short it is creating
// a thread that fails, and the reserve is given up for the threads that already exist.
class Reserve {
 public:
  Reserve() = default;
  Reserve(const Reserve&) = delete;
  Reserve& operator=(const Reserve&) = delete;
  ~Reserve() { give_up(); }

  [[nodiscard]] bool covers(size_t threads) const { return threads <= threads_; }

  // False if out of memory.
  bool cover(size_t threads) { return covers(threads) || resize(threads); }

  void shrink_to(size_t threads) {
    if (threads_ > 2 * (threads + kThreadsPerStep)) resize(threads);
  }

  void give_up();

 private:
  static constexpr size_t kThreadsPerStep = 4096;

  static size_t bytes_for(size_t threads) { return (4 << 20) + (threads * 192); }
  bool resize(size_t threads);

  size_t threads_ = 0;
  void* start_ = nullptr;
};

}  // namespace undertaker

#endif  // UNDERTAKER_RESERVE_H_

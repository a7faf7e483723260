#ifndef THREADIMP_SYNC_REF_COUNT_H_
#define THREADIMP_SYNC_REF_COUNT_H_

#include <atomic>
#include <cstdint>

namespace threadimp::internal {

// The references to an object that any kernel thread may hold. It starts with one.
class RefCount {
 public:
  void retain() { count_.fetch_add(1, std::memory_order_relaxed); }

  // The same without an atomic addition, while no other kernel thread can reach the object.
  void retain_unshared() {
    count_.store(count_.load(std::memory_order_relaxed) + 1, std::memory_order_relaxed);
  }

  // True if that was the last, and the caller must destroy the object.
  [[nodiscard]] bool release() {
    return is_last() || count_.fetch_sub(1, std::memory_order_acq_rel) == 1;
  }

  [[nodiscard]] bool is_last() const { return count_.load(std::memory_order_acquire) == 1; }

 private:
  std::atomic<uint32_t> count_ = 1;
};

}  // namespace threadimp::internal

#endif  // THREADIMP_SYNC_REF_COUNT_H_

// Guarded stacks for static threads.

#ifndef UNDERTAKER_STACK_POOL_H_
#define UNDERTAKER_STACK_POOL_H_

#include <array>
#include <cstddef>
#include <span>

#include "undertaker/mappings.h"
#include "undertaker/retention.h"

namespace undertaker {

class StackPool {
 public:
  // Wide, so that code built without stack probes is unlikely to step over it. It costs no memory.
  static constexpr size_t kGuardBytes = 64 << 10;

  explicit StackPool(Placement placement) : mappings_(placement) {}
  StackPool(const StackPool&) = delete;
  StackPool& operator=(const StackPool&) = delete;
  ~StackPool() { keep_idle(0); }

  // At least `bytes`, directly above a guard and with an aligned top. Empty if out of memory.
  std::span<char> allocate(size_t bytes);
  void release(std::span<char> stack);

  // Gives back the idle stacks that are not likely to be needed.
  void trim();

  // Gives some addresses back to the system. False if it has none to spare.
  bool give_back_spare();

  [[nodiscard]] size_t bytes_in_use() const { return bytes_in_use_; }
  [[nodiscard]] size_t pooled_bytes() const { return idle_bytes_; }

 private:
  static constexpr size_t kMaxIdleBytes = 32 << 20;

  void keep_idle(size_t bytes);
  void unmap_oldest();
  std::span<char> take_idle(size_t index);

  Mappings mappings_;
  bool released_since_trim_ = false;
  Retention retention_{0};
  size_t bytes_in_use_ = 0;
  size_t idle_bytes_ = 0;
  size_t mapped_count_ = 0;
  size_t idle_count_ = 0;
  std::array<std::span<char>, 128> idle_{};  // Oldest first.
};

}  // namespace undertaker

#endif  // UNDERTAKER_STACK_POOL_H_

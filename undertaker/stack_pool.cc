#include "undertaker/stack_pool.h"

#include <algorithm>

#include "gthread/arch/arch.h"
#include "gthread/memory/pages.h"

namespace undertaker {
namespace {

// Tops at the same offset in their pages would all compete for the same few cache sets. They are
// spread over half a page only, so that a shallow thread still touches just one.
constexpr size_t kMaxStagger = gthread::arch::kSmallestPageBytes / 2;

size_t mapped_bytes(size_t stack_bytes) {
  return gthread::internal::round_up(stack_bytes, gthread::arch::page_bytes());
}

Mappings::Shape shape_of(size_t mapped) {
  return {.bytes = StackPool::kGuardBytes + mapped, .guard_bytes = StackPool::kGuardBytes};
}

}  // namespace

std::span<char> StackPool::allocate(size_t bytes) {
  const size_t mapped = mapped_bytes(bytes + kMaxStagger);
  for (size_t index = idle_count_; index-- > 0;) {
    if (mapped_bytes(idle_[index].size()) == mapped) {
      bytes_in_use_ += mapped;
      return take_idle(index);
    }
  }
  char* guard = mappings_.acquire(shape_of(mapped));
  if (guard == nullptr) return {};
  bytes_in_use_ += mapped;
  const size_t stagger = mapped_count_++ * 3 * gthread::arch::kCacheLineBytes % kMaxStagger;
  return {guard + kGuardBytes, mapped - stagger};
}

void StackPool::release(std::span<char> stack) {
  const size_t mapped = mapped_bytes(stack.size());
  while (idle_count_ == idle_.size() || (idle_count_ > 0 && idle_bytes_ + mapped > kMaxIdleBytes)) {
    retention_.note_overflow();
    unmap_oldest();
  }
  idle_[idle_count_++] = stack;
  idle_bytes_ += mapped;
  bytes_in_use_ -= mapped;
  released_since_trim_ = true;
}

void StackPool::trim() {
  if (!released_since_trim_) return;
  released_since_trim_ = false;
  // One stack serves a program that runs its threads one at a time.
  constexpr size_t kOneModestStack = 256 << 10;
  const size_t newest = idle_count_ > 0 ? mapped_bytes(idle_[idle_count_ - 1].size()) : 0;
  keep_idle(std::max(retention_.to_keep(idle_bytes_), std::min(newest, kOneModestStack)));
}

bool StackPool::give_back_spare() {
  if (idle_count_ == 0) return mappings_.unmap_one_vacant();
  unmap_oldest();
  return true;
}

void StackPool::keep_idle(size_t bytes) {
  while (idle_bytes_ > bytes) unmap_oldest();
}

void StackPool::unmap_oldest() {
  const std::span<char> stack = take_idle(0);
  mappings_.release(stack.data() - kGuardBytes, shape_of(mapped_bytes(stack.size())));
}

std::span<char> StackPool::take_idle(size_t index) {
  const std::span<char> stack = idle_[index];
  std::shift_left(idle_.begin() + index, idle_.begin() + idle_count_, 1);
  --idle_count_;
  idle_bytes_ -= mapped_bytes(stack.size());
  return stack;
}

}  // namespace undertaker

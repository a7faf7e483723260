#include "threadimp/personality/lwp/table.h"

#include <new>
#include <utility>

namespace threadimp::lwp {

Lwp* Table::allocate() {
  if (free_ != nullptr) return std::exchange(free_, free_->next_free);
  const std::lock_guard lock(mutex_);
  try {
    Lwp& lwp = records_.emplace_back();
    lwp.descriptor = records_.size();
    return &lwp;
  } catch (const std::bad_alloc&) {
    return nullptr;
  }
}

void Table::release(Lwp& lwp) {
  constexpr uintptr_t kOneUse = uintptr_t{1} << 32;
  lwp.descriptor.store(lwp.descriptor.load(std::memory_order_relaxed) + kOneUse,
                       std::memory_order_relaxed);
  lwp.thread = nullptr;
  lwp.alerted = lwp.waiting = false;
  lwp.next_free = std::exchange(free_, &lwp);
}

bool Table::post(APTR descriptor) {
  const std::lock_guard lock(mutex_);
  Lwp* lwp = find(descriptor);
  if (lwp == nullptr) return false;
  if (std::exchange(lwp->posted, descriptor) == nullptr) {
    (first_posted_ == nullptr ? first_posted_ : last_posted_->next_posted) = lwp;
    last_posted_ = lwp;
  }
  return running_;
}

APTR Table::take_posted() {
  const std::lock_guard lock(mutex_);
  Lwp* lwp = first_posted_;
  if (lwp == nullptr) return nullptr;
  first_posted_ = std::exchange(lwp->next_posted, nullptr);
  return std::exchange(lwp->posted, nullptr);
}

void Table::begin_run() {
  const std::lock_guard lock(mutex_);
  running_ = true;
}

bool Table::try_end_run() {
  const std::lock_guard lock(mutex_);
  running_ = first_posted_ != nullptr;
  return !running_;
}

}  // namespace threadimp::lwp

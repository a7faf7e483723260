#ifndef THREADIMP_SYNC_ITEM_RING_H_
#define THREADIMP_SYNC_ITEM_RING_H_

#include <threadimp.h>

#include <cerrno>
#include <cstddef>
#include <cstring>
#include <memory>
#include <new>

#include "threadimp/scheduler/interface.h"

namespace threadimp::internal {

// Destroys an item that will never be received.
using Discard = void (*)(void* item);

// The usual sizes need no call.
inline void copy_item(void* to, const void* from, size_t size) {
  if (size == 8) {
    std::memcpy(to, from, 8);
  } else if (size == 4) {
    std::memcpy(to, from, 4);
  } else {
    std::memcpy(to, from, size);
  }
}

// The memory of a channel's buffer, and what it knows of its items.
class ItemSlots {
 public:
  // 0, EINVAL or ENOMEM.
  int allocate(size_t capacity, size_t item_size, Discard discard) {
    holds_pointers_ = item_size == THREAD_POINTER_ITEMS;
    item_size_ = holds_pointers_ ? sizeof(void*) : item_size;
    if (item_size_ > THREAD_CHANNEL_BYTES_MAX || capacity > THREAD_CHANNEL_BYTES_MAX / item_size_) {
      return EINVAL;
    }
    capacity_ = capacity;
    discard_ = discard;
    bytes_.reset(new (std::nothrow) std::byte[capacity * item_size_]);
    return bytes_ == nullptr ? ENOMEM : 0;
  }

  [[nodiscard]] size_t item_size() const { return item_size_; }
  [[nodiscard]] size_t capacity() const { return capacity_; }

  [[nodiscard]] bool points_into_swapped_frames(const void* item) const {
    if (!holds_pointers_) return false;
    const void* pointer = nullptr;
    std::memcpy(static_cast<void*>(&pointer), item, sizeof pointer);
    return sched::in_swapped_frames(pointer);
  }

  void copy(void* to, const void* from) const { copy_item(to, from, item_size_); }

 protected:
  // `slot` may have gone past the end once.
  [[nodiscard]] std::byte* at(size_t slot) const {
    return &bytes_[(slot < capacity_ ? slot : slot - capacity_) * item_size_];
  }

  void discard(size_t first, size_t count) const {
    for (size_t index = 0; discard_ != nullptr && index < count; ++index)
      discard_(at(first + index));
  }

 private:
  std::unique_ptr<std::byte[]> bytes_;
  size_t item_size_ = 0;
  size_t capacity_ = 0;
  Discard discard_ = nullptr;
  bool holds_pointers_ = false;
};

// The buffer of a channel within one scheduler.
class ItemRing : public ItemSlots {
 public:
  ItemRing() = default;
  ~ItemRing() { discard(first_, count_); }

  [[nodiscard]] size_t count() const { return count_; }
  [[nodiscard]] bool empty() const { return count_ == 0; }
  [[nodiscard]] bool full() const { return count_ == capacity(); }

  void push(const void* item) { copy(at(first_ + count_++), item); }

  void pop(void* item) {
    copy(item, at(first_));
    if (++first_ == capacity()) first_ = 0;
    --count_;
  }

 private:
  size_t first_ = 0;
  size_t count_ = 0;
};

// A receive where a sender waits with `offered`, which goes behind whatever is in the buffer.
template <typename Ring>
void pop_and_push(Ring& ring, void* item, const void* offered) {
  if (ring.empty()) return ring.copy(item, offered);
  ring.pop(item);
  ring.push(offered);
}

// For a channel of either kind. Null and errno on failure.
template <typename Channel>
Channel* new_channel(size_t capacity, size_t item_size, Discard discard) {
  std::unique_ptr<Channel> channel(new (std::nothrow) Channel);
  const int error =
      channel == nullptr ? ENOMEM : channel->items.allocate(capacity, item_size, discard);
  if (error == 0) return channel.release();
  errno = error;
  return nullptr;
}

Thread_Channel* new_local_channel(size_t capacity, size_t item_size, Discard discard);
Thread_Core_Channel* new_core_channel(size_t capacity, size_t item_size, Discard discard);

}  // namespace threadimp::internal

#endif  // THREADIMP_SYNC_ITEM_RING_H_

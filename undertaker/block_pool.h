// Storage for thread records and swap areas.
//
// Blocks of one capacity are cut from a slab, with no header of their own and in address order, so
// that threads created together lie together. An empty slab can serve any capacity, or go back to
// the system.

#ifndef UNDERTAKER_BLOCK_POOL_H_
#define UNDERTAKER_BLOCK_POOL_H_

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <new>

#include "gthread/memory/pages.h"
#include "undertaker/retention.h"

namespace undertaker {

using gthread::internal::Placement;

class BlockPool {
 public:
  explicit BlockPool(Placement placement) : placement_(placement) {}
  BlockPool(const BlockPool&) = delete;
  BlockPool& operator=(const BlockPool&) = delete;
  ~BlockPool() { trim(0); }

  // Exact for the frames of nearly every thread. Past that, in eight steps to each doubling.
  static constexpr size_t capacity_for(size_t bytes) {
    return gthread::internal::round_up(bytes,
                                       bytes <= kLargestExact ? kGrain : std::bit_floor(bytes) / 8);
  }

  // `capacity` comes from capacity_for. Null if out of memory.
  char* allocate(size_t capacity);
  void release(void* block, size_t capacity);

  // For a capacity that slabs serve: null unless one of them has room now.
  char* try_allocate(size_t capacity);

  // For a block of at most kLargestInSmallSlab bytes, from any pool.
  [[nodiscard]] bool owns(const void* block) const { return slab_of(block, kGrain)->pool == this; }

  // Gives back the idle slabs that are not likely to be needed.
  void rest();

  [[nodiscard]] size_t bytes_in_use() const { return bytes_in_use_; }
  [[nodiscard]] size_t idle_bytes() const { return idle_bytes_; }

 private:
  static constexpr size_t kGrain = 16;
  static constexpr size_t kLargestInSmallSlab = 512;
  static constexpr size_t kLargestExact = 8 << 10;
  static constexpr size_t kLargestInSlab = 128 << 10;
  // One survivor pins a whole slab, so slabs are small, but large enough to waste little.
  static constexpr size_t kSmallSlabBytes = 64 << 10;
  static constexpr size_t kLargeSlabBytes = 1 << 20;
  static constexpr size_t kMaxIdleBytes = 2 << 20;

  struct FreeBlock {
    FreeBlock* next;
  };

  struct alignas(gthread::arch::kCacheLineBytes) Slab {
    BlockPool* pool;
    Slab* next;
    Slab* previous;
    FreeBlock* freed;
    char* unused;  // No block from here on has been handed out since the slab was last empty.
    uint32_t live;
    uint32_t block_count;
    size_t touched_bytes;
  };

  static constexpr size_t slab_bytes(size_t capacity) {
    return capacity <= kLargestInSmallSlab ? kSmallSlabBytes : kLargeSlabBytes;
  }

  static constexpr size_t class_of(size_t capacity) {
    if (capacity <= kLargestExact) return capacity / kGrain;
    const size_t doublings = std::bit_width(capacity) - std::bit_width(kLargestExact);
    return (kLargestExact / kGrain) + (8 * doublings) + (8 * capacity / std::bit_floor(capacity)) -
           8;
  }

  static Slab* slab_of(const void* block, size_t capacity) {
    return reinterpret_cast<Slab*>(reinterpret_cast<uintptr_t>(block) & -slab_bytes(capacity));
  }

  static void link(Slab*& list, Slab* slab);
  static void unlink(Slab*& list, Slab* slab);

  Slab*& idle_list(size_t capacity) {
    return capacity <= kLargestInSmallSlab ? idle_small_ : idle_large_;
  }

  void open_slab(size_t capacity);
  void close_slab(Slab* slab, size_t capacity);
  char* map_block(size_t capacity);
  void unmap_block(void* block, size_t capacity);
  void trim(size_t bytes_to_keep);

  size_t bytes_in_use_ = 0;
  size_t idle_bytes_ = 0;
  Slab* idle_small_ = nullptr;
  Slab* idle_large_ = nullptr;
  Placement placement_;
  bool closed_since_rest_ = false;
  Retention retention_{kSmallSlabBytes};
  // By class, the slabs that are neither full nor empty.
  std::array<Slab*, (kLargestExact / kGrain) + (8 * 4) + 1> open_{};
  static_assert(kLargestInSlab == kLargestExact << 4);
};

inline char* BlockPool::allocate(size_t capacity) {
  if (capacity > kLargestInSlab) [[unlikely]] {
    return map_block(capacity);
  }
  if (open_[class_of(capacity)] == nullptr) [[unlikely]] {
    open_slab(capacity);
  }
  return try_allocate(capacity);
}

inline char* BlockPool::try_allocate(size_t capacity) {
  Slab*& list = open_[class_of(capacity)];
  Slab* slab = list;
  if (slab == nullptr) [[unlikely]] {
    return nullptr;
  }
  char* block = reinterpret_cast<char*>(slab->freed);
  if (block != nullptr) [[likely]] {
    slab->freed = slab->freed->next;
  } else {
    block = slab->unused;
    slab->unused += capacity;
  }
  if (++slab->live == slab->block_count) [[unlikely]] {
    unlink(list, slab);
  }
  bytes_in_use_ += capacity;
  return block;
}

inline void BlockPool::release(void* block, size_t capacity) {
  if (capacity > kLargestInSlab) [[unlikely]] {
    return unmap_block(block, capacity);
  }
  bytes_in_use_ -= capacity;
  Slab* slab = slab_of(block, capacity);
  slab->freed = new (block) FreeBlock{slab->freed};
  if (slab->live-- == slab->block_count) [[unlikely]] {
    link(open_[class_of(capacity)], slab);
  } else if (slab->live == 0) [[unlikely]] {
    close_slab(slab, capacity);
  }
}

inline void BlockPool::link(Slab*& list, Slab* slab) {
  slab->previous = nullptr;
  slab->next = list;
  if (list != nullptr) list->previous = slab;
  list = slab;
}

inline void BlockPool::unlink(Slab*& list, Slab* slab) {
  if (slab->next != nullptr) slab->next->previous = slab->previous;
  (slab->previous != nullptr ? slab->previous->next : list) = slab->next;
}

}  // namespace undertaker

#endif  // UNDERTAKER_BLOCK_POOL_H_

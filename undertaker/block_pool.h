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

#include "gthread/memory/pages.h"
#include "undertaker/mappings.h"
#include "undertaker/retention.h"
#include "undertaker/slab.h"

namespace undertaker {

class BlockPool {
 public:
  // Throws std::bad_alloc.
  explicit BlockPool(Placement placement) : mappings_(placement) {}
  BlockPool(const BlockPool&) = delete;
  BlockPool& operator=(const BlockPool&) = delete;
  ~BlockPool() { keep_idle(0); }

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

  // Whether the address, which may be wild, lies in one of this pool's slabs for small blocks.
  [[nodiscard]] bool owns(const void* block) const {
    return small_slabs_.contains(Slab::around(block, Slab::kSmallBytes));
  }

  // Gives back the idle slabs that are not likely to be needed.
  void trim();

  // Gives some addresses back to the system. False if it has none to spare.
  bool give_back_spare();

  // Whether a few live blocks keep so much else resident that compact is worth its time.
  bool is_fragmented() {
    if (free_bytes_ < free_after_compaction_) free_after_compaction_ = free_bytes_;
    const size_t growth = free_bytes_ - free_after_compaction_;
    return growth > kMaxIdleBytes && growth > bytes_in_use();
  }

  // Sets the sparse slabs aside, calls `move_blocks`, and gives back all of them that it can.
  void compact(auto move_blocks) {
    set_sparse_slabs_aside();
    move_blocks();
    discard_free_pages();
  }

  // For `move_blocks`: a better place for the block, which the caller must fill and then release
  // the old one; or null.
  char* denser_place_for(const void* block, size_t capacity);

  [[nodiscard]] size_t bytes_in_use() const { return carved_bytes_ - free_bytes_; }
  [[nodiscard]] size_t pooled_bytes() const { return free_bytes_ + idle_bytes_; }

 private:
  static constexpr size_t kGrain = 16;
  static constexpr size_t kLargestExact = 8 << 10;
  static constexpr size_t kLargestInSlab = 128 << 10;
  static constexpr size_t kClasses = (kLargestExact / kGrain) + (size_t{8} * 4) + 1;
  static_assert(kLargestInSlab == kLargestExact << 4);
  // Up to this capacity, a small slab wastes too little at its end for a large one to be better.
  static constexpr size_t kAlwaysInSmallSlab = 512;
  static constexpr size_t kMaxIdleBytes = 2 << 20;

  static constexpr size_t class_of(size_t capacity) {
    if (capacity <= kLargestExact) return capacity / kGrain;
    const size_t doublings = std::bit_width(capacity) - std::bit_width(kLargestExact);
    return (kLargestExact / kGrain) + (8 * doublings) + (8 * capacity / std::bit_floor(capacity)) -
           8;
  }

  [[nodiscard]] Slab* slab_of(const void* block, size_t capacity) const {
    const bool small = capacity <= kAlwaysInSmallSlab || owns(block);
    return Slab::around(block, small ? Slab::kSmallBytes : Slab::kLargeBytes);
  }

  Slab*& idle_list(bool large) { return large ? idle_large_ : idle_small_; }

  void find_room(size_t capacity);
  void open_slab(size_t capacity);
  void close_slab(Slab* slab);
  Slab* take_empty_slab(bool large);
  void unmap_slab(Slab* slab);
  char* map_block(size_t capacity);
  void unmap_block(void* block, size_t capacity);
  void keep_idle(size_t bytes);
  void set_sparse_slabs_aside();
  void discard_free_pages();
  void recount(Slab* slab, void (Slab::*change)());

  size_t carved_bytes_ = 0;  // Of blocks in use, and free ones in slabs that are not empty.
  size_t free_bytes_ = 0;    // Of the latter.
  size_t free_after_compaction_ = 0;
  size_t idle_bytes_ = 0;  // Of empty slabs.
  Slab* idle_small_ = nullptr;
  Slab* idle_large_ = nullptr;
  SlabSet small_slabs_;
  Mappings mappings_;
  bool closed_since_trim_ = false;
  Retention retention_{Slab::kSmallBytes};

  // By class. A slab that is neither full nor empty is in one of the two lists.
  std::array<Slab*, kClasses> open_{};
  std::array<Slab*, kClasses> sparse_{};
  std::array<uint32_t, kClasses> slab_counts_{};
};

inline char* BlockPool::allocate(size_t capacity) {
  if (capacity > kLargestInSlab) [[unlikely]] {
    return map_block(capacity);
  }
  if (open_[class_of(capacity)] == nullptr) [[unlikely]] {
    find_room(capacity);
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
    free_bytes_ -= capacity;
  } else {
    block = slab->unused;
    slab->unused += capacity;
    carved_bytes_ += capacity;
  }
  if (++slab->live == slab->block_count) [[unlikely]] {
    slab->leave(list);
  }
  return block;
}

inline void BlockPool::release(void* block, size_t capacity) {
  if (capacity > kLargestInSlab) [[unlikely]] {
    return unmap_block(block, capacity);
  }
  free_bytes_ += capacity;
  Slab* slab = slab_of(block, capacity);
  slab->add_free(block);
  if (slab->live-- == slab->block_count) [[unlikely]] {
    slab->join(open_[class_of(capacity)]);
  } else if (slab->live == 0) [[unlikely]] {
    close_slab(slab);
  }
}

}  // namespace undertaker

#endif  // UNDERTAKER_BLOCK_POOL_H_

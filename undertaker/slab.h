// The memory that a BlockPool cuts its blocks from.

#ifndef UNDERTAKER_SLAB_H_
#define UNDERTAKER_SLAB_H_

#include <cstddef>
#include <cstdint>
#include <new>
#include <vector>

#include "gthread/arch/arch.h"

namespace undertaker {

// The header of a slab, which is aligned to its size. Blocks of one capacity follow it.
struct alignas(gthread::arch::kCacheLineBytes) Slab {
  static constexpr size_t kSmallBytes = 64 << 10;
  static constexpr size_t kLargeBytes = 1 << 20;

  struct FreeBlock {
    FreeBlock* next;
  };

  // Where the header is, if `block` lies in a slab of that size.
  static Slab* around(const void* block, size_t slab_bytes) {
    return reinterpret_cast<Slab*>(reinterpret_cast<uintptr_t>(block) & -slab_bytes);
  }

  [[nodiscard]] size_t bytes() const { return is_large ? kLargeBytes : kSmallBytes; }
  char* first_block() { return reinterpret_cast<char*>(this + 1); }
  void add_free(void* block) { freed = new (block) FreeBlock{freed}; }

  void join(Slab*& list) {
    previous = nullptr;
    next = list;
    if (list != nullptr) list->previous = this;
    list = this;
  }

  void leave(Slab*& list) const {
    if (next != nullptr) next->previous = previous;
    (previous != nullptr ? previous->next : list) = next;
  }

  // For a small slab: gives back each page on which no block is live, and takes the blocks that
  // touch such a page off the free list. The second lists them again.
  void discard_free_pages();
  void restore_free_pages();

  // Of the blocks that are live or on the free list.
  [[nodiscard]] size_t carved_bytes() const;

  Slab* next;
  Slab* previous;
  FreeBlock* freed;
  char* unused;  // No block from here on has been handed out since the slab was last empty.
  uint32_t live;
  uint32_t block_count;
  uint32_t capacity;
  uint32_t touched_bytes;
  Slab* next_in_bucket;
  uint16_t discarded_pages;  // A bit for each.
  uint16_t discarded_blocks;
  bool is_large;
  bool is_sparse;  // Mostly free, and set aside so that it may empty.
};

static_assert(sizeof(Slab) == gthread::arch::kCacheLineBytes);

// A hash set of small slabs. It answers for any address without reading there.
class SlabSet {
 public:
  [[nodiscard]] bool contains(const Slab* slab) const {
    for (const Slab* each = buckets_[index_of(slab)]; each != nullptr;
         each = each->next_in_bucket) {
      if (each == slab) return true;
    }
    return false;
  }

  void add(Slab* slab);
  void remove(const Slab* slab);

 private:
  [[nodiscard]] size_t index_of(const Slab* slab) const {
    return (reinterpret_cast<uintptr_t>(slab) / Slab::kSmallBytes) & mask_;
  }

  void link(Slab* slab);
  void grow();

  size_t mask_ = 63;
  size_t size_ = 0;
  std::vector<Slab*> buckets_ = std::vector<Slab*>(mask_ + 1);
};

}  // namespace undertaker

#endif  // UNDERTAKER_SLAB_H_

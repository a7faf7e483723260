#include "undertaker/block_pool.h"

#include <algorithm>

#include "gthread/memory/pages.h"

namespace undertaker {

using gthread::internal::map_pages;
using gthread::internal::round_up;
using gthread::internal::unmap_pages;

void BlockPool::open_slab(size_t capacity) {
  const size_t bytes = slab_bytes(capacity);
  Slab* slab = idle_list(capacity);
  if (slab != nullptr) {
    unlink(idle_list(capacity), slab);
    idle_bytes_ -= slab->touched_bytes;
  } else {
    char* pages = map_pages(bytes, placement_, bytes);
    if (pages == nullptr) return;
    slab = new (pages) Slab{};
    slab->pool = this;
  }
  slab->freed = nullptr;
  slab->unused = reinterpret_cast<char*>(slab + 1);
  slab->block_count = (bytes - sizeof(Slab)) / capacity;
  link(open_[class_of(capacity)], slab);
}

void BlockPool::close_slab(Slab* slab, size_t capacity) {
  unlink(open_[class_of(capacity)], slab);
  closed_since_rest_ = true;
  const size_t used = slab->unused - reinterpret_cast<char*>(slab);
  slab->touched_bytes = std::max(slab->touched_bytes, round_up(used, gthread::arch::kPageBytes));
  if (idle_bytes_ + slab->touched_bytes > kMaxIdleBytes) {
    retention_.note_overflow();
    unmap_pages(slab, slab_bytes(capacity));
    return;
  }
  idle_bytes_ += slab->touched_bytes;
  link(idle_list(capacity), slab);
}

char* BlockPool::map_block(size_t capacity) {
  char* block = map_pages(capacity, placement_);
  if (block != nullptr) bytes_in_use_ += capacity;
  return block;
}

void BlockPool::unmap_block(void* block, size_t capacity) {
  bytes_in_use_ -= capacity;
  unmap_pages(block, capacity);
}

void BlockPool::rest() {
  if (!closed_since_rest_) return;
  closed_since_rest_ = false;
  trim(retention_.to_keep(idle_bytes_));
}

void BlockPool::trim(size_t bytes_to_keep) {
  for (const size_t capacity : {kLargestInSlab, kLargestInSmallSlab}) {
    Slab*& list = idle_list(capacity);
    while (idle_bytes_ > bytes_to_keep && list != nullptr) {
      Slab* slab = list;
      unlink(list, slab);
      idle_bytes_ -= slab->touched_bytes;
      unmap_pages(slab, slab_bytes(capacity));
    }
  }
}

}  // namespace undertaker

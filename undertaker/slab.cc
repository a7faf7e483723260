#include "undertaker/slab.h"

#include <bit>
#include <bitset>
#include <utility>

#include "gthread/memory/pages.h"

namespace undertaker {
namespace {

using gthread::arch::page_bytes;

constexpr size_t kMostBlocks = Slab::kSmallBytes / 16;

static_assert(Slab::kSmallBytes / gthread::arch::kSmallestPageBytes <= 16,
              "a set of pages is 16 bits");

size_t cut_count(const Slab& slab) {
  return (slab.unused - reinterpret_cast<const char*>(&slab + 1)) / slab.capacity;
}

// A bit for each page that the block touches.
unsigned pages_of(const Slab& slab, size_t index) {
  const size_t start = sizeof(Slab) + (index * slab.capacity);
  return (2U << ((start + slab.capacity - 1) / page_bytes())) - (1U << (start / page_bytes()));
}

}  // namespace

size_t Slab::carved_bytes() const { return (cut_count(*this) - discarded_blocks) * capacity; }

void Slab::discard_free_pages() {
  std::bitset<kMostBlocks> listed;
  for (FreeBlock* block = freed; block != nullptr; block = block->next) {
    listed[(reinterpret_cast<char*>(block) - first_block()) / capacity] = true;
  }
  const size_t count = cut_count(*this);
  unsigned kept = 1;  // The header's.
  for (size_t index = 0; index < count; ++index) {
    const unsigned pages = pages_of(*this, index);
    if (!listed[index] && (pages & discarded_pages) == 0) kept |= pages;
  }

  freed = nullptr;
  discarded_blocks = 0;
  for (size_t index = count; index-- > 0;) {
    if ((pages_of(*this, index) & ~kept) != 0) {
      ++discarded_blocks;
    } else if (listed[index]) {
      add_free(first_block() + (index * capacity));
    }
  }

  const unsigned all_pages = (1U << (kSmallBytes / page_bytes())) - 1;
  unsigned pages = all_pages & ~(kept | discarded_pages);
  discarded_pages |= pages;
  while (pages != 0) {
    const size_t first = std::countr_zero(pages);
    const size_t run = std::countr_one(pages >> first);
    gthread::internal::discard_pages(reinterpret_cast<char*>(this) + (first * page_bytes()),
                                     run * page_bytes());
    pages &= pages + (pages & -pages);  // Clears the lowest run of bits.
  }
}

void Slab::restore_free_pages() {
  for (size_t index = cut_count(*this); index-- > 0;) {
    if ((pages_of(*this, index) & discarded_pages) != 0) {
      add_free(first_block() + (index * capacity));
    }
  }
  discarded_pages = discarded_blocks = 0;
}

void SlabSet::add(Slab* slab) {
  if (++size_ > buckets_.size()) grow();
  link(slab);
}

void SlabSet::remove(const Slab* slab) {
  Slab** place = &buckets_[index_of(slab)];
  while (*place != slab) place = &(*place)->next_in_bucket;
  *place = slab->next_in_bucket;
  --size_;
}

void SlabSet::link(Slab* slab) {
  slab->next_in_bucket = std::exchange(buckets_[index_of(slab)], slab);
}

void SlabSet::grow() {
  std::vector<Slab*> old;
  try {
    old = std::exchange(buckets_, std::vector<Slab*>(4 * buckets_.size()));
  } catch (const std::bad_alloc&) {
    return;  // The chains get longer.
  }
  mask_ = buckets_.size() - 1;
  for (Slab* slab : old) {
    while (slab != nullptr) link(std::exchange(slab, slab->next_in_bucket));
  }
}

}  // namespace undertaker

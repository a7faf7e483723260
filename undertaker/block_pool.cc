#include "undertaker/block_pool.h"

#include <algorithm>
#include <new>
#include <utility>

#include "gthread/memory/pages.h"

namespace undertaker {
namespace {

Mappings::Shape shape_of_slab(bool large) {
  const size_t bytes = large ? Slab::kLargeBytes : Slab::kSmallBytes;
  return {.bytes = bytes, .alignment = bytes};
}

}  // namespace

void BlockPool::find_room(size_t capacity) {
  const size_t size_class = class_of(capacity);
  Slab* slab = sparse_[size_class];
  if (slab == nullptr) return open_slab(capacity);
  slab->leave(sparse_[size_class]);
  slab->is_sparse = false;
  if (!slab->is_large) recount(slab, &Slab::restore_free_pages);
  slab->join(open_[size_class]);
}

// A capacity gets large slabs once it has filled as much in small ones, so that threads at many
// different depths take little address space.
void BlockPool::open_slab(size_t capacity) {
  const size_t size_class = class_of(capacity);
  // With room for only one block, a slab would go from full to empty, which release would miss.
  const bool fits_small = sizeof(Slab) + (2 * capacity) <= Slab::kSmallBytes;
  const bool crowded = capacity > kAlwaysInSmallSlab &&
                       slab_counts_[size_class] >= Slab::kLargeBytes / Slab::kSmallBytes;
  Slab* slab = crowded || !fits_small ? take_empty_slab(true) : nullptr;
  if (slab == nullptr && fits_small) slab = take_empty_slab(false);
  if (slab == nullptr) return;
  ++slab_counts_[size_class];
  slab->freed = nullptr;
  slab->unused = slab->first_block();
  slab->capacity = capacity;
  slab->block_count = (slab->bytes() - sizeof(Slab)) / capacity;
  slab->join(open_[size_class]);
}

Slab* BlockPool::take_empty_slab(bool large) {
  if (Slab* slab = idle_list(large)) {
    slab->leave(idle_list(large));
    idle_bytes_ -= slab->touched_bytes;
    return slab;
  }
  char* pages = mappings_.acquire(shape_of_slab(large));
  if (pages == nullptr) return nullptr;
  auto* slab = new (pages) Slab{};
  slab->is_large = large;
  if (!large) small_slabs_.add(slab);
  return slab;
}

void BlockPool::close_slab(Slab* slab) {
  const size_t size_class = class_of(slab->capacity);
  --slab_counts_[size_class];
  const size_t carved = slab->carved_bytes();
  carved_bytes_ -= carved;
  free_bytes_ -= carved;
  if (slab->is_sparse) {
    slab->leave(sparse_[size_class]);
    return unmap_slab(slab);
  }
  slab->leave(open_[size_class]);
  closed_since_trim_ = true;
  slab->touched_bytes = std::max<size_t>(
      slab->touched_bytes,
      gthread::internal::round_up(sizeof(Slab) + carved, gthread::arch::page_bytes()));
  if (idle_bytes_ + slab->touched_bytes > kMaxIdleBytes) {
    retention_.note_overflow();
    return unmap_slab(slab);
  }
  idle_bytes_ += slab->touched_bytes;
  slab->join(idle_list(slab->is_large));
}

void BlockPool::unmap_slab(Slab* slab) {
  if (!slab->is_large) small_slabs_.remove(slab);
  mappings_.release(slab, shape_of_slab(slab->is_large));
}

char* BlockPool::map_block(size_t capacity) {
  char* block = mappings_.acquire({capacity});
  if (block != nullptr) carved_bytes_ += capacity;
  return block;
}

void BlockPool::unmap_block(void* block, size_t capacity) {
  carved_bytes_ -= capacity;
  mappings_.release(block, {capacity});
}

void BlockPool::trim() {
  if (std::exchange(closed_since_trim_, false)) keep_idle(retention_.to_keep(idle_bytes_));
}

bool BlockPool::give_back_spare() {
  if (idle_bytes_ == 0) return mappings_.unmap_one_vacant();
  keep_idle(0);
  return true;
}

void BlockPool::keep_idle(size_t bytes) {
  for (const bool large : {true, false}) {
    while (idle_bytes_ > bytes && idle_list(large) != nullptr) unmap_slab(take_empty_slab(large));
  }
}

void BlockPool::set_sparse_slabs_aside() {
  for (size_t size_class = 0; size_class < kClasses; ++size_class) {
    for (Slab* next = open_[size_class]; next != nullptr;) {
      Slab* slab = std::exchange(next, next->next);
      if (size_t{2} * slab->live * slab->capacity > slab->carved_bytes()) continue;
      slab->leave(open_[size_class]);
      slab->is_sparse = true;
      slab->join(sparse_[size_class]);
    }
  }
}

char* BlockPool::denser_place_for(const void* block, size_t capacity) {
  if (capacity > kLargestInSlab || !slab_of(block, capacity)->is_sparse) return nullptr;
  if (open_[class_of(capacity)] == nullptr) open_slab(capacity);
  return try_allocate(capacity);
}

// What is left in a sparse slab cannot move, as a record cannot. Those blocks are small.
void BlockPool::discard_free_pages() {
  for (Slab* first : sparse_) {
    for (Slab* slab = first; slab != nullptr; slab = slab->next) {
      if (!slab->is_large) recount(slab, &Slab::discard_free_pages);
    }
  }
  free_after_compaction_ = free_bytes_;
}

// `change` adds or removes free blocks.
void BlockPool::recount(Slab* slab, void (Slab::*change)()) {
  const size_t before = slab->carved_bytes();
  (slab->*change)();
  const size_t after = slab->carved_bytes();
  carved_bytes_ = carved_bytes_ - before + after;
  free_bytes_ = free_bytes_ - before + after;
}

}  // namespace undertaker

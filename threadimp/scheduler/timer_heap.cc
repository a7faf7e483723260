#include "threadimp/scheduler/timer_heap.h"

#include <sys/mman.h>

#include <algorithm>
#include <cerrno>
#include <cstddef>
#include <new>
#include <optional>
#include <utility>

#include "gthread/memory/pages.h"

namespace threadimp::internal {
namespace {

constexpr size_t kChildren = 4;
constexpr size_t kLargeBytes = 64 << 10;
constexpr size_t kHugeBytes = 16 << 20;

}  // namespace

// A large array is a mapping of its own. Once malloc has freed a large block, it keeps twice that
// much of the whole program's freed memory from then on.
bool TimerHeap::move_to_room_for(size_t count) {
  const size_t bytes = count * sizeof(Entry);
  void* array = nullptr;
  if (count > 0) {
    array = bytes < kLargeBytes ? operator new(bytes, std::nothrow)
                                : map_pages(bytes, gthread::internal::Placement::kAnywhere);
    if (array == nullptr) return false;
    // With small pages, most of the time of a removal goes on translating its addresses.
    if (bytes >= kHugeBytes) madvise(array, bytes, MADV_HUGEPAGE);
    std::ranges::copy(entries_.first(size_), static_cast<Entry*>(array));
  }
  if (entries_.size_bytes() < kLargeBytes) {
    operator delete(entries_.data());
  } else {
    gthread::internal::unmap_pages(entries_.data(), entries_.size_bytes());
  }
  entries_ = {static_cast<Entry*>(array), count};
  return true;
}

bool TimerHeap::add(ThreadImp* waiter, sched::Expiry expiry) {
  return try_add(waiter, expiry) || (move_to_room_for((2 * size_) + 1) && try_add(waiter, expiry));
}

void TimerHeap::remove(ThreadImp* waiter) {
  if (try_remove(waiter)) return;
  const size_t index = std::exchange(waiter->timer_slot, 0) - 1;
  uint32_t& gap = gaps_[gap_count_++];
  gap = index + 1;
  entries_[index].slot = &gap;
  // What the entry that fills it will be compared with.
  __builtin_prefetch(&entries_[index / kChildren]);
  if (const size_t last_child = (index + 1) * kChildren; last_child < sorted_) {
    __builtin_prefetch(&entries_[last_child + 1 - kChildren]);
    __builtin_prefetch(&entries_[last_child]);
  }
  if (gap_count_ == gaps_.size()) settle();
}

void TimerHeap::settle() {
  std::optional<Deadline> now;
  for (Entry& entry : entries_.first(size_).subspan(sorted_)) {
    if (!entry.expiry.is_timeout()) continue;
    if (!now) now = sched::now();
    entry.expiry = entry.expiry.deadline_from(*now);
  }
  while (gap_count_ > 0) fill_with_last(gaps_[--gap_count_] - 1);
  for (; sorted_ < size_; ++sorted_) {
    const Entry entry = entries_[sorted_];
    put(raise_hole(sorted_, entry), entry);
  }
}

void TimerHeap::fill_with_last(size_t hole) {
  const Entry last = entries_[--size_];
  sorted_ = std::min(sorted_, size_);
  if (hole == size_) return;
  const size_t raised = raise_hole(hole, last);
  put(raised != hole ? raised : lower_hole(hole, last), last);
}

void TimerHeap::collect(Deadline now, WaitQueue& due) {
  while (earliest() <= now) {
    auto* waiter = reinterpret_cast<ThreadImp*>(reinterpret_cast<char*>(entries_[0].slot) -
                                                offsetof(ThreadImp, timer_slot));
    waiter->timer_slot = 0;
    fill_with_last(0);
    if (waiter->queue != &due) make_due(waiter, ETIMEDOUT, due);
  }
}

void TimerHeap::trim() {
  if (gap_count_ > 0) settle();
  if (entries_.size() > (8 * size_) + 1024) move_to_room_for(size_);
}

// These two move a hole to where `entry` belongs, and return that place.

size_t TimerHeap::raise_hole(size_t index, const Entry& entry) {
  while (index > 0) {
    const size_t parent = (index - 1) / kChildren;
    if (entries_[parent] < entry) break;
    put(index, entries_[parent]);
    index = parent;
  }
  return index;
}

size_t TimerHeap::lower_hole(size_t index, const Entry& entry) {
  while (true) {
    const size_t first = (index * kChildren) + 1;
    if (first >= sorted_) return index;
    const Entry* children = &entries_[first];
    const Entry* least =
        std::min_element(children, children + std::min(kChildren, sorted_ - first));
    if (entry < *least) return index;
    put(index, *least);
    index = least - entries_.data();
  }
}

}  // namespace threadimp::internal

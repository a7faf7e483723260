#include "threadimp/scheduler/timer_heap.h"

#include <algorithm>
#include <cerrno>
#include <new>

#include "gthread/memory/pages.h"

namespace threadimp::internal {
namespace {

constexpr size_t kChildren = 4;
constexpr size_t kLargeBytes = 64 << 10;

}  // namespace

void* TimerHeap::allocate_bytes(size_t bytes) {
  if (bytes < kLargeBytes) return operator new(bytes);
  void* array = gthread::internal::map_pages(bytes, gthread::internal::Placement::kAnywhere);
  if (array == nullptr) throw std::bad_alloc();
  return array;
}

void TimerHeap::free_bytes(void* array, size_t bytes) {
  if (bytes < kLargeBytes) return operator delete(array);
  gthread::internal::unmap_pages(array, bytes);
}

bool TimerHeap::add(ThreadImp* waiter, Deadline deadline) {
  const Entry entry{deadline, added_++, waiter};
  try {
    entries_.push_back(entry);
  } catch (const std::bad_alloc&) {
    return false;
  }
  put(raise_hole(entries_.size() - 1, entry), entry);
  return true;
}

void TimerHeap::remove(ThreadImp* waiter) {
  const size_t hole = waiter->timer_slot - 1;
  waiter->timer_slot = 0;
  const Entry last = entries_.back();
  entries_.pop_back();
  if (hole == entries_.size()) return;
  const size_t raised = raise_hole(hole, last);
  put(raised != hole ? raised : lower_hole(hole, last), last);
}

void TimerHeap::collect(Deadline now, WaitQueue& due) {
  while (earliest() <= now) {
    ThreadImp* waiter = entries_[0].waiter;
    remove(waiter);
    if (waiter->queue != &due) make_due(waiter, ETIMEDOUT, due);
  }
}

void TimerHeap::trim() {
  if (entries_.capacity() > (8 * entries_.size()) + 1024) entries_.shrink_to_fit();
}

void TimerHeap::put(size_t index, const Entry& entry) {
  entries_[index] = entry;
  entry.waiter->timer_slot = index + 1;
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
    if (first >= entries_.size()) return index;
    const Entry* children = &entries_[first];
    const Entry* least =
        std::min_element(children, children + std::min(kChildren, entries_.size() - first));
    if (entry < *least) return index;
    put(index, *least);
    index = least - entries_.data();
  }
}

}  // namespace threadimp::internal
